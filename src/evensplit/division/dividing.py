"""The one way from a table, its links and its pins to a split, for Python and for pipelines."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evensplit.division.by_time import divide_by_time
from evensplit.division.pins import Pins
from evensplit.division.set_aside import SET_ASIDE, SetAside
from evensplit.engine.assignment import assign_rows
from evensplit.engine.gaps import Gap, find_gaps
from evensplit.engine.units import FREE, plan_for
from evensplit.errors import InputError
from evensplit.links.link_sets import Links
from evensplit.model.compact import CompactTable
from evensplit.model.periods import Cuts
from evensplit.model.timeline import Timeline
from evensplit.options.split import SplitOptions


@dataclass(frozen=True)
class Division:
    assignment: NDArray[np.int16]
    """Each row's subset number, or `SET_ASIDE`."""
    set_aside: Sequence[SetAside]
    gaps: list[Gap]
    plan: SplitOptions
    """The options as they were applied: each subset has a share, and not a number of rows."""
    cuts: Cuts = ()


def divide(table: CompactTable, links: Links, options: SplitOptions, pins: Pins) -> Division:
    """Rows that are set aside count towards no share, and link no others."""
    if table.timeline:
        return _in_time(table.timeline, links, options, pins)
    is_placed, pinned = np.ones(table.n_rows, dtype=bool), pins.subsets
    for some in pins.set_aside:
        is_placed[some.rows] = False
    if pins.set_aside and not is_placed.any():
        raise InputError(f"Every row {pins.set_aside[0].reason}. Start over with --fresh.")
    if pins.set_aside and pinned is not None:
        pinned = pinned[is_placed]
    part = links.take(is_placed).yielding_to(pinned).join(table.take(is_placed))
    plan = plan_for(part.variables, options)
    subsets = assign_rows(part.variables, plan, pinned, part.key_order)
    assignment = np.full(table.n_rows, SET_ASIDE, dtype=np.int16)
    assignment[is_placed] = subsets
    gaps = find_gaps(part.variables, subsets, plan, pinned)
    return Division(assignment, pins.set_aside, gaps, plan)


def _in_time(timeline: Timeline, links: Links, options: SplitOptions, pins: Pins) -> Division:
    if pins.subsets is not None and (pins.subsets != FREE).any():
        raise InputError(
            "With time, each row goes by its time, so none can be pinned. Leave out one of them."
        )
    plan = options.for_total(len(timeline.times))
    made = divide_by_time(timeline, links.units, plan, pins.past)
    if timeline.cuts:  # Then the fractions only name the subsets.
        shares = np.maximum(made.sizes, 1) / np.maximum(made.sizes, 1).sum()
        fractions = dict(zip(plan.names, shares.tolist(), strict=True))
        plan = plan.model_copy(update={"fractions": fractions})
    return Division(made.assignment, made.set_aside, made.gaps, plan, made.cuts)
