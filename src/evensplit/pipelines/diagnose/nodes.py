from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from evensplit.diagnostics.audit.audited_split import Origin
from evensplit.diagnostics.audit.comparison import compare_new_rows
from evensplit.diagnostics.audit.remedies import with_commands
from evensplit.diagnostics.audit.verdict import audit_split
from evensplit.diagnostics.results import Audit, Sweep
from evensplit.diagnostics.sweep.in_use import SplitInUse
from evensplit.diagnostics.sweep.ratio_sweep import sweep_ratios
from evensplit.division.fixed import Fixed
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
        origin=Origin(
            placement.options, placement.gaps, is_pinned, placement.past, placement.totals
        ),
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
    fixed = Fixed.of(table, links, table.fixed_subsets)
    (table, links), plan = fixed.cleaned(), placement.options.excluding(fixed.names)
    assignment = placement.assignment[: fixed.table.n_rows][fixed.is_clean]
    in_use = SplitInUse(plan, assignment, is_by_time=bool(placement.cuts))
    return sweep_ratios(
        links.join(table).variables,
        options,
        in_use=in_use if len(plan.names) > 1 else None,
        row_order=table.key_order,
        workers=workers,
        expects_drift=table.schema.expects_drift,
        timeline=table.timeline,
        whole=placement.totals,
    )


def look_for_drift(
    table: CompactTable, placement: Placement, options: AuditOptions
) -> pd.DataFrame:
    """Compare the new rows with those that were published before."""
    n_input = table.n_input
    of_input = table.take(np.arange(table.n_rows) < n_input) if n_input < table.n_rows else table
    return compare_new_rows(of_input.variables, placement.is_new[:n_input], options)
