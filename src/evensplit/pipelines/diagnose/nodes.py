import pandas as pd

from evensplit.columns.compact import CompactTable
from evensplit.diagnostics.audit import audit_split
from evensplit.diagnostics.drift import compare_new_rows
from evensplit.diagnostics.results import Audit, Sweep
from evensplit.diagnostics.sweep import sweep_ratios
from evensplit.history.bridges import placed_part
from evensplit.history.placement import Placement
from evensplit.options.audit import AuditOptions
from evensplit.options.sweep import SweepOptions
from evensplit.options.workers import WorkerOptions


def audit_subsets(
    table: CompactTable, placement: Placement, options: AuditOptions, workers: WorkerOptions
) -> Audit:
    return audit_split(
        placed_part(table, placement.is_placed),
        placement.assignment[placement.is_placed],
        placement.options.names,
        options,
        split=placement.options,
        gaps=placement.gaps,
        is_fresh=not placement.has_pins,
        workers=workers,
    )


def try_ratios(table: CompactTable, options: SweepOptions, workers: WorkerOptions) -> Sweep:
    return sweep_ratios(table.variables, options, row_order=table.key_order, workers=workers)


def look_for_drift(
    table: CompactTable, placement: Placement, options: AuditOptions
) -> pd.DataFrame:
    return compare_new_rows(table.variables, placement.is_new, options)
