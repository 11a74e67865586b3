from functools import partial
from typing import Any

import pandas as pd

from evensplit.diagnostics.audit.audited_split import Origin
from evensplit.diagnostics.audit.comparison import compare_new_rows
from evensplit.diagnostics.audit.remedies import with_commands
from evensplit.diagnostics.audit.verdict import audit_split
from evensplit.diagnostics.results import Audit, Sweep
from evensplit.diagnostics.sweep.in_use import SplitInUse
from evensplit.diagnostics.sweep.ratio_sweep import sweep_ratios
from evensplit.history.placement import Placement
from evensplit.links.link_sets import Links
from evensplit.model.compact import CompactTable
from evensplit.options.audit import AuditOptions
from evensplit.options.commands import given_parameters, run_command
from evensplit.options.sweep import SweepOptions
from evensplit.options.workers import WorkerOptions


def audit_subsets(
    table: CompactTable,
    links: Links,
    placement: Placement,
    options: AuditOptions,
    workers: WorkerOptions,
    invocation: dict[str, Any],
    recorded: dict[str, Any],
) -> Audit:
    """Check the subsets for leaks, missing labels and shifts beyond chance."""
    placed = placement.is_placed
    is_pinned = None if placement.is_pinned is None else placement.is_pinned[placed]
    audit = audit_split(
        table.take(placed),
        links.take(placed),
        placement.assignment[placed],
        placement.options.names,
        options,
        origin=Origin(placement.options, placement.gaps, is_pinned),
        workers=workers,
    )
    return with_commands(audit, partial(run_command, given_parameters(invocation | recorded)))


def try_ratios(
    table: CompactTable,
    links: Links,
    placement: Placement,
    options: SweepOptions,
    workers: WorkerOptions,
) -> Sweep:
    """Score trial splits at several ratios, and recommend one."""
    in_use = SplitInUse(
        placement.options,
        list(placement.subset_rows.values()),
        placement.assignment if placement.cuts else None,
    )
    return sweep_ratios(
        links.join(table).variables,
        options,
        in_use=in_use,
        row_order=table.key_order,
        workers=workers,
        expects_drift=table.schema.expects_drift,
        timeline=table.timeline,
    )


def look_for_drift(
    table: CompactTable, placement: Placement, options: AuditOptions
) -> pd.DataFrame:
    """Compare the new rows with those that were published before."""
    return compare_new_rows(table.variables, placement.is_new, options)
