"""For a split by place: checks the number of blocks, and finds rows too near another subset."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from evensplit.division.reasons import Reason
from evensplit.division.set_aside import SetAside
from evensplit.errors import InputError
from evensplit.links.nearness import are_near
from evensplit.model.compact import CompactTable, Schema
from evensplit.options.split import TRAIN, SplitOptions


def require_enough_blocks(schema: Schema, n_units: int, n_subsets: int) -> None:
    if (rule := schema.place) and n_units < n_subsets:
        joined = ", once groups have joined them" if schema.named_groups else ""
        advice = " For degrees, give one of the units m, km, mi." if rule.is_planar else ""
        raise InputError(
            f"{n_subsets} subsets need as many blocks, but the rows lie in only {n_units} of "
            f"{rule.spell(rule.block)}{joined}. Choose smaller blocks (--block).{advice}"
        )


def rows_in_gap(
    table: CompactTable,
    assignment: NDArray[np.int16],
    plan: SplitOptions,
    is_settled: NDArray[np.bool_] | None,
) -> list[SetAside]:
    """Return the rows to leave out so that train keeps a minimum map distance from every hold-out.

    The distance is `table.schema.place.gap`. Of two rows that are too near, the train row is left
    out. Rows that an earlier run published (`is_settled`) always stay, so next to such a train row
    the held-out one goes. Returns nothing if train is ready-made, and raises `InputError` if there
    is no train or none of it would be left.
    """
    rule, places = table.schema.place, table.places
    if not (rule and rule.gap) or places is None or TRAIN in plan.fixed:
        return []
    if plan.train is None:
        raise InputError("gap keeps train away from the hold-outs, but equal folds have no train.")
    is_train, train = assignment == plan.train, plan.names[plan.train]
    is_held_out = (assignment >= 0) & ~is_train
    is_settled = np.zeros(len(places), dtype=bool) if is_settled is None else is_settled
    leaves_hold_out = are_near(places, is_held_out & ~is_settled, is_train & is_settled, rule.gap)
    leaves_train = are_near(
        places, is_train & ~is_settled, is_held_out & ~leaves_hold_out, rule.gap
    )
    if is_train.any() and leaves_train[is_train].all():
        raise InputError(
            f"Every row of {train} lies within {rule.spell(rule.gap)} of a hold-out. Choose a "
            f"shorter gap, or blocks larger than {rule.spell(rule.block)} (--block)."
        )
    pairs = np.array([f"{train} and {name}" for name in plan.names], dtype=object)
    pairs[plan.train] = f"{train} and a hold-out"
    reasons = {Reason.NEAR_HOLD_OUT: leaves_train, Reason.NEAR_TRAIN: leaves_hold_out}
    return [
        SetAside(reason, rows, pairs[assignment[rows]].tolist())
        for reason, leaves in reasons.items()
        if len(rows := np.flatnonzero(leaves))
    ]


def rows_near_fixed(table: CompactTable, is_left: NDArray[np.bool_]) -> Iterator[SetAside]:
    """Yield the input rows to leave out for lying too near, on the map, to a ready-made subset.

    The least distance is `table.schema.place.gap`. `is_left` has an entry per input row, and marks
    those to check. The table's later rows are those of ready-made subsets, such as a benchmark's
    test set.
    """
    rule, places = table.schema.place, table.places
    if rule and rule.gap and places is not None:
        is_asked = np.pad(is_left, (0, len(places) - len(is_left)))
        is_fixed = np.arange(len(places)) >= len(is_left)
        if len(rows := np.flatnonzero(are_near(places, is_asked, is_fixed, rule.gap))):
            yield SetAside(Reason.NEAR_FIXED, rows, ["a fixed subset"] * len(rows))
