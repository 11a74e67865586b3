"""The report: one HTML file that needs nothing else to open."""

from collections.abc import Iterator
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic_core import to_json

from evensplit.diagnostics.results import Audit, ratio_name
from evensplit.report import shortlists, words
from evensplit.report.charts import balance, maps, periods, ratios, shifts
from evensplit.report.charts.style import Chart, subset_colours
from evensplit.report.content import Content
from evensplit.report.shortlists import rows_by, worst_comparisons
from evensplit.report.summary import Summary

_MAX_PROFILES = 50
_MAX_HOLD_OUTS = 4
"""Per profile. More bars than this to a bin cannot be read."""


def render_page(content: Content) -> str:
    page = _environment().get_template("page.html")
    return page.render(
        vars(content),
        summary=Summary.of(content),
        colours=subset_colours(content.audit),
        profiles=list(_profiles(content.audit)),
        style=_asset("evensplit.report", "templates/page.css"),
        script=_asset("evensplit.report", "templates/page.js"),
        plotly=_asset("plotly", "package_data/plotly.min.js"),
    )


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("evensplit.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(words=words, ratio_name=ratio_name, shortlists=shortlists)
    environment.globals.update(
        balance=balance, maps=maps, periods=periods, ratios=ratios, shifts=shifts
    )
    environment.filters["thousands"] = "{:,}".format
    environment.policies["json.dumps_function"] = _strict_json
    environment.policies["json.dumps_kwargs"] = {}
    return environment


def _strict_json(value: Any) -> str:
    return to_json(value, inf_nan_mode="null").decode()


def _asset(package: str, path: str) -> str:
    return files(package).joinpath(path).read_text(encoding="utf-8")


def _profiles(audit: Audit) -> Iterator[tuple[list, Chart]]:
    """The worst variables, each with its rows of `Audit.variables` and its distributions."""
    names = worst_comparisons(audit.variables, _MAX_PROFILES)["variable"]
    compared = rows_by(audit.variables[audit.variables["variable"].isin(names)], "variable")
    binned = rows_by(audit.distributions[audit.distributions["variable"].isin(names)], "variable")
    colours = subset_colours(audit)
    for name, rows in compared.items():
        shown = {audit.reference, *(row.subset for row in rows[:_MAX_HOLD_OUTS])}
        bins = {
            subset: [row for row in binned[name] if row.subset == subset]
            for subset in colours
            if subset in shown
        }
        yield rows[:_MAX_HOLD_OUTS], shifts.distribution(rows[0], bins, colours)
