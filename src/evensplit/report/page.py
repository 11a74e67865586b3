"""Renders the report as one self-contained HTML file."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.resources import files
from importlib.util import cache_from_source
from typing import Any

from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined
from jinja2.bccache import Bucket
from pydantic_core import to_json

from evensplit.diagnostics.results import Audit, ratio_name
from evensplit.diagnostics.stats.precision import points
from evensplit.report import shortlists, words
from evensplit.report.charts import balance, maps, ratios, shapes, shifts, time_lines
from evensplit.report.charts.style import Chart, subset_colours
from evensplit.report.content import Content
from evensplit.report.long_tables import long_tables
from evensplit.report.packing import pack_tables
from evensplit.report.shortlists import rows_by, worst_comparisons
from evensplit.report.summary import Summary

_STYLES = ("templates/page.css", "templates/tables.css")
_SCRIPTS = (
    ("evensplit.report", "vendor/tanstack-table-core-8.21.3.min.js"),
    ("evensplit.report", "templates/tables.js"),
    ("plotly", "package_data/plotly.min.js"),
    ("evensplit.report", "templates/page.js"),
)
_MAX_PROFILES = 30
"""The most variables charted per role (label, target, feature). More make a heavier page."""
_MAX_HOLD_OUTS = 4
"""The most hold-outs in one variable's chart. More bars per bin cannot be read."""


def render_page(content: Content) -> str:
    page = _environment().get_template("page.html")
    audit = content.audit
    profiles = list(_profiles(audit))
    return page.render(
        vars(content),
        summary=Summary.of(content),
        colours=subset_colours(audit),
        profiles=profiles,
        targets=[profile for profile in profiles if profile[0][0].role == "target"],
        long_tables=pack_tables(long_tables(content)),
        styles=[_asset("evensplit.report", path) for path in _STYLES],
        scripts=[_asset(*place) for place in _SCRIPTS],
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("evensplit.report"),
        bytecode_cache=_CompiledTemplates(),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        words=words, points=points, ratio_name=ratio_name, shortlists=shortlists
    )
    environment.globals.update(
        balance=balance, maps=maps, time_lines=time_lines, ratios=ratios, shifts=shifts
    )
    environment.filters["thousands"] = words.thousands
    environment.policies["json.dumps_function"] = _strict_json
    environment.policies["json.dumps_kwargs"] = {}
    return environment


class _CompiledTemplates(FileSystemBytecodeCache):
    """Caches compiled templates in __pycache__, since compiling is slower than rendering."""

    def __init__(self) -> None:
        version = os.stat(__file__).st_mtime_ns  # They have this file's options built in.
        super().__init__(os.path.dirname(cache_from_source(__file__)), f"%s.{version}.jinja")

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(Exception):  # A damaged file is compiled again.
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        if not sys.dont_write_bytecode:
            with suppress(OSError):
                super().dump_bytecode(bucket)


def _strict_json(value: Any) -> str:
    return to_json(value, inf_nan_mode="null").decode()


def _asset(package: str, path: str) -> str:
    return files(package).joinpath(path).read_text(encoding="utf-8")


def _profiles(audit: Audit) -> Iterator[tuple[list, Chart]]:
    """Yield the rows of `Audit.variables`, and a distribution chart, for each variable to show.

    These are the worst `_MAX_PROFILES` variables of each role, shifted or not, each with its worst
    `_MAX_HOLD_OUTS` hold-outs.
    """
    worst = worst_comparisons(audit.variables, len(audit.variables))
    names = worst.groupby("role").head(_MAX_PROFILES)["variable"]
    compared, binned, shaped = (
        rows_by(table[table["variable"].isin(names)], "variable")
        for table in (audit.variables, audit.distributions, audit.histograms)
    )
    colours = subset_colours(audit)
    for name, rows in compared.items():
        rows = rows[:_MAX_HOLD_OUTS]
        compared_subsets = {row.subset for row in rows}
        shown = [audit.reference, *(subset for subset in colours if subset in compared_subsets)]
        own, draw = (
            (shaped[name], shapes.histogram)
            if name in shaped
            else (binned[name], shifts.distribution)
        )
        bins = {subset: [row for row in own if row.subset == subset] for subset in shown}
        yield rows, draw(rows[0], bins, colours)
