"""Keeps a lone numeric target on its share both value by value and cumulatively.

So it matters little whether whole numbers were taken for classes or for measurements.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from evensplit.columns.variables import Variables
from evensplit.engine.draws import Stream
from evensplit.engine.problem import Problem
from evensplit.engine.running_totals import round_with_running_totals

_DIGITS = 9


def has_lone_order(variables: Variables) -> bool:
    """Whether single rows are to be balanced on one ranked column, and on no other label."""
    if variables.units is not None or len(variables.ranks) != 1:
        return False
    n_targets = sum(column.is_target for column in variables.columns)
    if not variables.labels.names:
        return n_targets == 1
    is_labelled = variables.ranks[0] >= 0
    return not n_targets and np.array_equal(np.diff(variables.labels.counts.indptr), is_labelled)


def without_order(variables: Variables) -> Variables:
    """What is left for the search, which then settles only the sizes and the classes."""
    return replace(variables, columns=(), codes=variables.codes[:, :0], ranks=())


def follow_order(
    ranks: NDArray[np.int32],
    profiles: NDArray[np.int32],
    places: NDArray[np.int32],
    problem: Problem,
    shares: Sequence[float],
    stream: Stream,
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """New profiles, one per rank, and their places. Sizes and covered classes stay as they are."""
    ranked = ranks + np.int32(1)  # Missing values come first.
    copies = np.bincount(ranked)
    exact, sizes = np.round(np.outer(copies, shares), _DIGITS), places.sum(axis=0)
    if problem.n_hard == 1:
        aims = _shifted(exact, sizes)
        aims = np.outer(copies, sizes / sizes.sum()) if aims is None else aims
        return ranked, round_with_running_totals(aims, stream)

    profile_of = np.zeros(len(copies), np.int32)
    profile_of[ranked] = profiles
    placed = places[profile_of] * (copies > 0)[:, None]
    required = (problem.amounts[:, 1:] @ problem.required[:, 1:].T)[profile_of] > 0
    is_free = ((np.abs(placed - exact) < 1) & ~(required & (exact < 1))).all(axis=1)
    aims = _shifted(exact[is_free], placed[is_free].sum(axis=0))
    if aims is not None:
        placed[is_free] = round_with_running_totals(aims, stream)
    return ranked, placed


def _shifted(exact: NDArray[np.float64], sizes: NDArray) -> NDArray[np.float64] | None:
    """Shares that add up to `sizes` and pass no whole number, or None if there is no room."""
    lacking = np.round(sizes - exact.sum(axis=0), _DIGITS - 3)
    if not (is_off := lacking != 0).any():
        return exact if len(exact) else None
    bounds = np.where(lacking > 0, np.ceil(exact), np.floor(exact))
    room = ((bounds - exact)[:, is_off] / lacking[is_off]).min(axis=1)
    return exact + np.outer(room / room.sum(), lacking) if room.sum() > 1 - 1e-9 else None
