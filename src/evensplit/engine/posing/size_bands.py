"""Keeps the search from trading large groups for small ones, which are easier to fit."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, hstack

from evensplit.engine.posing.problem import Problem, incidence_of
from evensplit.engine.posing.strata import SIZE

_N_BANDS = 5
_FEWEST_GROUPS = 50
_TOLERANCE = 0.1
"""Of a band's share of the smallest subset."""
_GROUP_TOLERANCE = 0.25
"""Of a typical group in the band, if that is more."""


class SizeBands(NamedTuple):
    """Fifths of the rows, by the size of their groups."""

    amounts: csc_array
    """Free profiles x bands."""
    n_holders: NDArray[np.int64]
    drawn: NDArray[np.float64]
    """Subsets x bands: the rows in a fair draw, which allows for groups that do not fit."""
    slack: NDArray[np.float64]

    def admit(self, placed: NDArray[np.int32]) -> bool:
        return bool((np.abs(placed @ self.amounts - self.drawn) <= self.slack).all())


def size_bands(problem: Problem, start: NDArray[np.int32]) -> SizeBands | None:
    """The bands of a fair `start`, or None if the groups are few or of one size."""
    if problem.equal_sizes or problem.n_holders[SIZE] < _FEWEST_GROUPS or not np.ptp(problem.sizes):
        return None
    amounts = _bands(problem.sizes, problem.copies)
    drawn = start @ amounts
    rows, n_holders = drawn.sum(axis=0), problem.copies @ amounts.sign().astype(np.int64)
    least_share = problem.exact[:, SIZE].min() / problem.exact[:, SIZE].sum()
    slack = np.ceil(rows * np.maximum(_TOLERANCE * least_share, _GROUP_TOLERANCE / n_holders))
    return SizeBands(amounts, n_holders, drawn, slack)


def with_size_bands(problem: Problem, bands: SizeBands) -> Problem:
    """The problem with each band as one more label, to be kept near its count in the draw."""
    at, n_bands = problem.n_hard, len(bands.slack)
    amounts = hstack([problem.amounts[:, :at], bands.amounts, problem.amounts[:, at:]], "csc")
    added: dict[str, Any] = {
        "weights": 1,
        "n_holders": bands.n_holders,
        "typical": bands.drawn.sum(axis=0) / bands.n_holders,
        "pinned": 0,
        "exact": bands.drawn,
        "low": np.maximum(bands.drawn - bands.slack, 0),
        "high": bands.drawn + bands.slack,
        "required": False,
    }
    for field, values in added.items():
        added[field] = np.insert(getattr(problem, field), [at] * n_bands, values, axis=-1)
    return problem._replace(
        incidence=incidence_of(amounts), amounts=amounts, n_hard=at + n_bands, **added
    )


def _bands(sizes: NDArray[np.float64], copies: NDArray[np.int64]) -> csc_array:
    """Profiles x bands: a group's size, in its band. Groups of one size share a band."""
    of_profile = np.unique(sizes, return_inverse=True)[1]
    rows = np.bincount(of_profile, sizes * copies)
    fifths = (np.cumsum(rows) - rows / 2) * _N_BANDS // rows.sum()
    band = np.unique(fifths, return_inverse=True)[1].astype(np.int32)[of_profile]
    return csc_array((sizes, (np.arange(len(sizes), dtype=np.int32), band)))
