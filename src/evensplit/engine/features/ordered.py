"""Stratifies a single numeric target, both value by value and in its cumulative distribution.

It then matters little whether integers were read as classes or as measurements.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from evensplit.engine.features.running_totals import round_with_running_totals
from evensplit.engine.posing.problem import Problem
from evensplit.engine.rounding import TOLERANCE
from evensplit.engine.stream import Stream
from evensplit.model.variables import Variables

_DIGITS = 6


def has_lone_order(variables: Variables) -> bool:
    """Whether the only label is one ordered numeric column, and the rows have no groups."""
    if variables.units is not None or len(variables.ranks) != 1:
        return False
    n_targets = sum(column.is_target for column in variables.columns)
    if not variables.labels.names:
        return n_targets == 1
    return not n_targets and variables.labels.counts.nnz == np.count_nonzero(
        variables.ranks[0] >= 0
    )


def without_order(variables: Variables) -> Variables:
    """Return a copy without binned columns or ranks, so only sizes and classes get balanced."""
    return replace(variables, columns=(), codes=variables.codes[:, :0], ranks=())


def follow_order(
    ranks: NDArray[np.int32],
    profiles: NDArray[np.int32],
    places: NDArray[np.int32],
    problem: Problem,
    shares: Sequence[float],
    stream: Stream,
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Reallocate rows so that each subset matches the whole's distribution of a numeric label.

    `ranks` has each row's rank in that label. `profiles` numbers each row's set of interchangeable
    rows, and `places[p, s]` is how many rows of set p go to subset s. Returns new `profiles` and
    `places`. Subsets keep their sizes.
    """
    if problem.n_hard == 1:
        profiles = ranks + np.int32(1)  # Missing values come first.
        return profiles, _place_stretches(np.bincount(profiles), places.sum(axis=0), shares, stream)
    rank_of = np.empty(len(places), np.int32)
    rank_of[profiles] = ranks
    exact = _exact(places.sum(axis=1), shares)
    required = problem.amounts[:, 1:] @ problem.required[:, 1:].T > 0
    # Classes that are covered, or that made way for those, stay as the search placed them.
    is_free = ((np.abs(places - exact) < 1) & ~(required & (exact < 1))).all(axis=1)
    free = np.flatnonzero(is_free)[np.argsort(rank_of[is_free])]
    if (aims := _shifted(exact[free], places[free].sum(axis=0))) is not None:
        places = places.copy()
        places[free] = round_with_running_totals(aims, stream)
    return profiles, places


def _place_stretches(
    copies: NDArray, sizes: NDArray, shares: Sequence[float], stream: Stream
) -> NDArray[np.int32]:
    aims = _shifted(_exact(copies, shares), sizes)
    aims = np.outer(copies, sizes / sizes.sum()) if aims is None else aims
    return round_with_running_totals(aims, stream)


def _exact(copies: NDArray, shares: Sequence[float]) -> NDArray[np.float64]:
    """Return the outer product of the row counts `copies` and the subsets' `shares`.

    Only nearly whole products are rounded, since rounding all would add up errors down the columns.
    """
    exact = np.outer(copies, shares)
    return np.where(np.abs(exact - np.rint(exact)) < TOLERANCE, np.rint(exact), exact)


def _shifted(exact: NDArray[np.float64], sizes: NDArray) -> NDArray[np.float64] | None:
    """Adjust the fractional counts `exact` so that each subset's column sums to its size.

    Returns None if that would move a count beyond the whole number above or below it.
    """
    lacking = np.round(sizes - exact.sum(axis=0), _DIGITS)
    if not (is_off := lacking != 0).any():
        return exact if len(exact) else None
    bounds = np.where(lacking > 0, np.ceil(exact), np.floor(exact))
    room = ((bounds - exact)[:, is_off] / lacking[is_off]).min(axis=1)
    return exact + np.outer(room / room.sum(), lacking) if room.sum() > 1 - TOLERANCE else None
