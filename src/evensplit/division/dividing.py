"""Splits a table, given its links and pinned rows. The API and the pipelines both use this."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from evensplit.division.by_place import require_enough_blocks, rows_in_gap
from evensplit.division.by_time import divide_by_time, judge_periods
from evensplit.division.known_ids import with_ids_in_train
from evensplit.division.pins import Pins
from evensplit.division.set_aside import SET_ASIDE, SetAside, rows_left
from evensplit.engine.assignment import assign_rows
from evensplit.engine.gaps import Gap, find_gaps
from evensplit.engine.units import FREE, count_units, plan_for
from evensplit.errors import InputError
from evensplit.links.link_sets import Links
from evensplit.model.compact import CompactTable
from evensplit.model.periods import Cuts
from evensplit.options.split import SplitOptions


@dataclass(frozen=True)
class Division:
    """The result of a split: each row's subset, the rows set aside and the targets missed."""

    assignment: NDArray[np.int16]
    """Each row's subset number, or `SET_ASIDE`."""
    set_aside: Sequence[SetAside]
    gaps: list[Gap]
    plan: SplitOptions
    """The options as they were applied: each subset has a share, and not a number of rows."""
    cuts: Cuts = ()
    before_gap: NDArray[np.int16] | None = None
    """For a split by place: the assignment before rows too near another subset were set aside."""


def divide(table: CompactTable, links: Links, options: SplitOptions, pins: Pins) -> Division:
    """Assign every row to a subset or leave it out, respecting the decisions already in `pins`.

    In a split by map location, train rows too near a hold-out are removed last, so the hold-outs
    keep their sizes and train shrinks.
    """
    drawn = _draw(table, links, options, pins)
    if not (in_gap := rows_in_gap(table, drawn.assignment, drawn.plan, pins.is_published)):
        return drawn
    assignment, set_aside = drawn.assignment.copy(), [*drawn.set_aside, *in_gap]
    for some in in_gap:
        assignment[some.rows] = SET_ASIDE
    return replace(drawn, assignment=assignment, set_aside=set_aside, before_gap=drawn.assignment)


def _draw(table: CompactTable, links: Links, options: SplitOptions, pins: Pins) -> Division:
    """Split the rows by time, or else by balancing, ignoring those that `pins` already leaves out.

    The result covers all rows, with the ignored ones marked as set aside.
    """
    method = _by_time if table.timeline else _balanced
    if not pins.set_aside:
        return method(table, links, options, pins)
    is_left = rows_left(pins.set_aside, table.n_rows)
    if not len(left := np.flatnonzero(is_left)):
        raise InputError(f"Every row {pins.set_aside[0].reason}. Start over with --fresh.")
    pinned = None if pins.subsets is None else pins.subsets[left]
    rest = Pins(pinned, past=pins.past.take(left) if pins.past else None)
    part = method(table.take(is_left), links.take(is_left), options, rest)
    assignment = np.full(table.n_rows, SET_ASIDE, dtype=np.int16)
    assignment[left] = part.assignment
    more = [replace(some, rows=left[some.rows]) for some in part.set_aside]
    return replace(part, assignment=assignment, set_aside=[*pins.set_aside, *more])


def _balanced(table: CompactTable, links: Links, options: SplitOptions, pins: Pins) -> Division:
    variables = links.yielding_to(pins.subsets).join(table).variables
    plan = plan_for(variables, options)
    require_enough_blocks(table.schema, count_units(variables), len(plan.names))
    pinned = with_ids_in_train(table, plan, pins.subsets)
    subsets = assign_rows(variables, plan, pinned, table.key_order)
    gaps = find_gaps(variables, subsets, plan, pinned)
    return Division(subsets.astype(np.int16, copy=False), (), gaps, plan)


def _by_time(table: CompactTable, links: Links, options: SplitOptions, pins: Pins) -> Division:
    timeline = table.timeline
    assert timeline
    if pins.subsets is not None and (pins.subsets != FREE).any():
        raise InputError(
            "With time, each row goes by its time, so none can be pinned. Leave out one of them."
        )
    plan = options.for_total(len(timeline.times))
    made = divide_by_time(timeline, links.units, plan, pins.past)
    plan, gaps = judge_periods(timeline, plan, made.sizes, len(timeline.times))
    return Division(made.assignment, made.set_aside, gaps, plan, made.cuts)
