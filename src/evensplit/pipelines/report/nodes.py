import logging
from dataclasses import replace
from typing import Any

import pandas as pd
from plotly.graph_objects import Figure

from evensplit.diagnostics.audit.remedies import START_OVER
from evensplit.diagnostics.overlap import Overlap
from evensplit.diagnostics.results import Audit, Sweep, ratio_name
from evensplit.errors import GateError
from evensplit.history.partition_changes import partition_changes
from evensplit.history.placement import Placement
from evensplit.history.store.manifest import Manifest, Sources
from evensplit.history.store.published import PublishedRun
from evensplit.options.commands import given_parameters, run_command
from evensplit.options.kedro_words import for_kedro
from evensplit.report import charts
from evensplit.report.content import Content
from evensplit.report.dataset_card import dataset_card
from evensplit.report.page import render_page
from evensplit.report.spreadsheet import as_text_cells
from evensplit.report.summary import summarize

_LABELS_LOGGED = 50
"""The most labels whose counts are logged per subset. More shows rarer ones, in longer lines."""

logger = logging.getLogger(__name__)


def write_report(
    sources: Sources,
    placement: Placement,
    label_counts: pd.DataFrame,
    audit: Audit,
    sweep: Sweep,
    drift: pd.DataFrame,
    overlap: Overlap,
    previous: PublishedRun | None,
    run_id: str,
    parameters: dict[str, Any],
    invocation: dict[str, Any],
) -> list[Any]:
    """Record what the run did and found: its manifest, report page, tables and charts."""
    _log_counts(label_counts, placement.subset_rows)
    manifest = placement.manifest(run_id, previous, sources, parameters)
    partitions = partition_changes(
        placement, sources, previous.manifest.sources if previous else None
    )
    content = Content(
        audit,
        manifest.roles,
        manifest.parameters,
        sweep,
        manifest,
        drift,
        placement.set_aside,
        partitions,
        overlap=overlap,
        advised_command=_advised_command(sweep, invocation | parameters),
    )
    changes = map(as_text_cells, [drift, placement.set_aside])
    shown = show_audit(content, invocation)
    return [manifest, dataset_card(manifest), *shown, *_show_sweep(sweep), *changes]


def _advised_command(sweep: Sweep, parameters: dict[str, Any]) -> str:
    if sweep.is_enough or not sweep.fractions:
        return ""
    given = given_parameters(parameters)
    no_cuts = {"columns.cuts": None} if "columns.cuts" in given else {}
    changes = {"split.fractions": sweep.fractions.split(",")} | no_cuts | START_OVER
    return run_command(given, changes)


def publish(manifest: Manifest, summary: dict[str, Any]) -> Manifest:
    """If the audit passed, make this run the one that readers get."""
    require_passed(summary)
    return manifest


def require_passed(summary: dict[str, Any]) -> None:
    """Stop with an error if the audit failed."""
    if not summary["passed"]:
        raise GateError("The split failed its audit. The findings above say how to mend it.")


def show_audit(content: Content, invocation: dict[str, Any]) -> list[Any]:
    if namespace := invocation.get("namespace"):
        content = _in_kedros_words(content, namespace)
    audit = content.audit
    tables = map(as_text_cells, [audit.labels, audit.variables, audit.leaks, audit.disagreements])
    figures = charts.label_balance(audit), charts.worst_variables(audit)
    return [render_page(content), summarize(content), *tables, *figures]


def _in_kedros_words(content: Content, namespace: str) -> Content:
    findings = tuple(
        replace(
            it, message=for_kedro(it.message, namespace), remedy=for_kedro(it.remedy, namespace)
        )
        for it in content.audit.findings
    )
    sweep = content.sweep
    sweep = sweep and replace(sweep, advice=for_kedro(sweep.advice, namespace))
    return replace(content, audit=replace(content.audit, findings=findings), sweep=sweep)


def _show_sweep(sweep: Sweep) -> list[pd.DataFrame | Figure]:
    advised = sweep.recommended and ratio_name(sweep.recommended)
    limits = sweep.limits.assign(recommended=sweep.limits["ratio"] == advised)
    tables = map(as_text_cells, [sweep.summary, limits, sweep.variables, sweep.splits])
    figures = charts.sweep_bars(sweep), charts.sweep_spread(sweep), charts.sweep_heat_map(sweep)
    return [*tables, sweep.scores, *figures]


def _log_counts(counts: pd.DataFrame, subset_rows: dict[str, int]) -> None:
    shown = counts.head(_LABELS_LOGGED)
    for name, rows in subset_rows.items():
        listed = [f"{label} {n}" for label, n in zip(shown.iloc[:, 0], shown[name], strict=True)]
        more = [f"and {len(counts) - len(shown):,} more"] if len(counts) > len(shown) else []
        logger.info("%s has %d rows. Labels: %s", name, rows, ", ".join(listed + more) or "none")
