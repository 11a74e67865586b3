from typing import Any

import pandas as pd
from plotly.graph_objects import Figure

from evensplit.diagnostics.results import Audit, Sweep
from evensplit.errors import GateError
from evensplit.history.placement import Placement
from evensplit.history.store.manifest import Manifest, Sources
from evensplit.history.store.published import PublishedRun
from evensplit.report import charts
from evensplit.report.content import Content
from evensplit.report.dataset_card import dataset_card
from evensplit.report.page import render_page
from evensplit.report.spreadsheet import as_text_cells
from evensplit.report.summary import summarize


def describe_run(
    sources: Sources,
    placement: Placement,
    previous: PublishedRun | None,
    run_id: str,
    parameters: dict[str, Any],
    *diagnostics: Any,
) -> Manifest:
    """It records the parameters of the `diagnostics`, so it runs again whenever they do."""
    return placement.manifest(run_id, previous, sources, parameters)


def write_report(
    audit: Audit, sweep: Sweep, drift: pd.DataFrame, placement: Placement, manifest: Manifest
) -> tuple[str, dict[str, Any]]:
    content = Content(
        audit, manifest.roles, manifest.parameters, sweep, manifest, drift, placement.set_aside
    )
    return render_page(content), summarize(content)


def write_dataset_card(manifest: Manifest) -> str:
    """Names the subsets in a README.md, so that Hugging Face loads each as a split."""
    return dataset_card(manifest)


def show_audit(audit: Audit) -> list[pd.DataFrame | Figure]:
    tables = map(as_text_cells, [audit.labels, audit.variables, audit.leaks])
    return [*tables, charts.label_balance(audit), charts.worst_variables(audit)]


def show_sweep(sweep: Sweep) -> list[pd.DataFrame | Figure]:
    tables = map(as_text_cells, [sweep.summary, sweep.variables, sweep.splits])
    figures = charts.sweep_bars(sweep), charts.sweep_spread(sweep), charts.sweep_heat_map(sweep)
    return [*tables, sweep.scores, *figures]


def show_changes(drift: pd.DataFrame, placement: Placement) -> list[pd.DataFrame]:
    return [as_text_cells(drift), as_text_cells(placement.set_aside)]


def publish(manifest: Manifest, audit: Audit, *finished: Any) -> Manifest:
    """`finished` has an output of every other last node, so that this one runs after them."""
    require_passed(audit)
    return manifest


def read_subset(subset: str, published: PublishedRun) -> pd.DataFrame:
    return published.frame_of(subset)


def require_passed(audit: Audit, *finished: Any) -> None:
    if not audit.passed:
        raise GateError("The split failed its audit. audit.fail_on sets what fails.")
