"""The report: one HTML file that needs nothing else to open."""

from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic_core import to_json

from evensplit.diagnostics.results import Audit, Sweep, ratio_name
from evensplit.report import audit_tables, run_tables, sweep_tables, words
from evensplit.report.charts import balance, ratios, shifts
from evensplit.report.charts.style import Chart, subset_colours
from evensplit.report.content import Content
from evensplit.report.shortlists import rows_by, worst_comparisons
from evensplit.report.summary import Summary
from evensplit.report.table import Cell, Table

_MAX_PROFILES = 50
_MAX_HOLD_OUTS = 4
"""Per profile. More bars than this to a bin cannot be read."""


@dataclass(frozen=True)
class Profile:
    """One variable in full."""

    worst: Any
    """Its worst row of `Audit.variables`."""
    verdict: Cell
    measures: Table
    chart: Chart


def render_page(content: Content) -> str:
    audit, sweep = content.audit, content.sweep
    return (
        _environment()
        .get_template("page.html")
        .render(
            summary=Summary.of(content),
            audit=audit,
            roles=content.roles,
            colours=subset_colours(audit),
            profiles=_profiles(audit),
            charts=_audit_charts(audit) | (_sweep_charts(sweep) if sweep else {}),
            tables=_audit_tables(audit) | _run_tables(content) | _sweep_tables(sweep),
            sweep=sweep,
            style=_asset("evensplit.report", "templates/page.css"),
            script=_asset("evensplit.report", "templates/page.js"),
            plotly=_asset("plotly", "package_data/plotly.min.js"),
        )
    )


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("evensplit.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(words=words, ratio_name=ratio_name)
    environment.policies["json.dumps_function"] = _strict_json
    environment.policies["json.dumps_kwargs"] = {}
    return environment


def _strict_json(value: Any) -> str:
    return to_json(value, inf_nan_mode="null").decode()


def _asset(package: str, path: str) -> str:
    return files(package).joinpath(path).read_text(encoding="utf-8")


def _profiles(audit: Audit) -> list[Profile]:
    names = worst_comparisons(audit.variables, _MAX_PROFILES)["variable"]
    compared = rows_by(audit.variables[audit.variables["variable"].isin(names)], "variable")
    binned = rows_by(audit.distributions[audit.distributions["variable"].isin(names)], "variable")
    colours = subset_colours(audit)
    return [
        _profile(rows[:_MAX_HOLD_OUTS], binned[name], audit.reference, colours)
        for name, rows in compared.items()
    ]


def _profile(rows: list, bins: list, reference: str, colours: dict[str, str]) -> Profile:
    shown = {reference, *(row.subset for row in rows)}
    by_subset = {
        subset: [row for row in bins if row.subset == subset]
        for subset in colours
        if subset in shown
    }
    return Profile(
        worst=rows[0],
        verdict=audit_tables.verdict_cell(rows[0]),
        measures=audit_tables.comparisons(rows),
        chart=shifts.distribution(rows[0], by_subset, colours),
    )


def _audit_charts(audit: Audit) -> dict[str, Chart]:
    return {
        "label_balance": balance.label_shares(audit),
        "worst_variables": shifts.distances(audit),
    }


def _sweep_charts(sweep: Sweep) -> dict[str, Chart]:
    return {
        "sweep_bars": ratios.bars(sweep),
        "sweep_spread": ratios.spread(sweep),
        "sweep_heat_map": ratios.heat_map(sweep),
    }


def _audit_tables(audit: Audit) -> dict[str, Table]:
    return {
        "labels": audit_tables.labels(audit),
        "label_measures": audit_tables.label_measures(audit),
        "joint": audit_tables.joint(audit),
        "leaks": audit_tables.leaks(audit),
        "set_aside": audit_tables.set_aside(audit),
    }


def _sweep_tables(sweep: Sweep | None) -> dict[str, Table]:
    if sweep is None:
        return {}
    return {
        "limits": sweep_tables.limits(sweep),
        "sweep_scores": sweep_tables.scores(sweep),
        "unservable_labels": sweep_tables.unservable_labels(sweep),
    }


def _run_tables(content: Content) -> dict[str, Table]:
    tables = {
        "columns": run_tables.columns(content.roles),
        "parameters": run_tables.parameters(content.parameters),
    }
    if content.manifest:
        tables["partitions"] = run_tables.partitions(content.manifest)
    if content.drift is not None and len(content.drift):
        tables["drift"] = audit_tables.drift(content.drift)
    if content.set_aside_rows is not None and len(content.set_aside_rows):
        tables["set_aside_rows"] = run_tables.set_aside_rows(content.set_aside_rows)
    return tables
