"""Audits a split that evensplit made earlier, by the rules that it was made under."""

import numpy as np
from numpy.typing import NDArray

from evensplit.diagnostics.audit.audited_split import Origin
from evensplit.diagnostics.audit.verdict import audit_split
from evensplit.diagnostics.results import Audit
from evensplit.engine.gaps import find_gaps
from evensplit.engine.units import plan_for
from evensplit.links.link_sets import Links
from evensplit.model.compact import CompactTable
from evensplit.model.past_runs import PastRuns
from evensplit.options.audit import AuditOptions
from evensplit.options.split import SplitOptions
from evensplit.options.workers import WorkerOptions


def audit_own_split(
    table: CompactTable,
    links: Links,
    assignment: NDArray,
    asked: SplitOptions,
    options: AuditOptions,
    *,
    had_pins: bool,
    past: PastRuns | None = None,
    workers: WorkerOptions | None = None,
) -> Audit:
    """Audit a split that evensplit made, against the sizes and label shares that were `asked` for.

    `assignment` holds each row's index in `[*asked.names, *asked.fixed]`, or is negative for a row
    in no subset. `had_pins` says that some rows were assigned in advance. Which ones is not
    recorded, so all are then treated as unmovable.
    """
    is_placed, names = assignment >= 0, [*asked.names, *asked.fixed]
    table, links, assignment = table.take(is_placed), links.take(is_placed), assignment[is_placed]
    is_drawn = assignment < len(asked.names)
    drawn, subsets = links.yielding_to(assignment).join(table).take(is_drawn), assignment[is_drawn]
    plan, gaps, is_pinned = plan_for(drawn.variables, asked), [], None
    if table.schema.promises_shares:
        gaps = find_gaps(drawn.variables, subsets, plan, subsets if had_pins else None)
        is_pinned = np.ones(table.n_rows, dtype=bool) if had_pins else None
    sizes = np.bincount(assignment, minlength=len(names))[len(asked.names) :].tolist()
    whole = plan.including_fixed(drawn.n_rows, dict(zip(asked.fixed, sizes, strict=True)))
    origin = Origin(whole, gaps, is_pinned, past or PastRuns())
    return audit_split(table, links, assignment, names, options, origin=origin, workers=workers)
