"""The problem that the greedy start and the search solve: free units, and cells to fill."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from evensplit.engine.profiles import as_int32
from evensplit.engine.strata import SIZE, Strata
from evensplit.engine.targets import attainable_shares, must_appear, rounded
from evensplit.options.split import SplitOptions


class Links(NamedTuple):
    """Which profiles add how much to which strata, both ways round."""

    starts: NDArray[np.int32]
    """Per profile, where its entries in `strata` and `amounts` start. Strata rise."""
    strata: NDArray[np.int32]
    amounts: NDArray[np.float64]
    holder_starts: NDArray[np.int32]
    """Per stratum, where its entries in `holders` start. Bulky profiles come first."""
    holders: NDArray[np.int32]


class Problem(NamedTuple):
    links: Links
    amounts: csc_array
    """Free profiles x strata."""
    profiles: NDArray[np.intp]
    """The number of each free profile among all profiles."""
    copies: NDArray[np.int64]
    """Free units per free profile."""
    weights: NDArray[np.float64]
    n_hard: int
    pinned: NDArray[np.float64]
    """Subsets x strata, like the fields below: the counts before any free unit is placed."""
    exact: NDArray[np.float64]
    low: NDArray[np.float64]
    high: NDArray[np.float64]
    required: NDArray[np.bool_]
    """The cells that must not stay empty."""


def pose_problem(strata: Strata, pins: NDArray[np.int32] | None, options: SplitOptions, sizes: Sequence[int] | None = None) -> Problem:
    """`pins` has a subset number for each unit that stays put, and -1 for the others."""
    shares = np.array(options.shares)
    amounts, copies = strata.amounts, strata.copies
    totals = copies @ amounts
    required = _required_cells(strata, options)
    pinned = np.zeros(required.shape)
    if pins is not None:
        cells = strata.of_unit[pins >= 0].astype(np.int64) * len(shares) + pins[pins >= 0]
        held = np.bincount(cells, minlength=len(copies) * len(shares)).reshape(-1, len(shares))
        pinned, copies = amounts.T @ held, copies - held.sum(axis=1)
        amounts = amounts[copies > 0]

    fair_sizes = attainable_shares(totals[:1], shares, pinned[:1], np.zeros(len(shares), bool))
    closed = pinned[SIZE] >= rounded(fair_sizes, required[:1])[1][SIZE]
    required &= ~closed | (pinned > 0)
    exact = attainable_shares(totals, shares, pinned, closed)
    if sizes is not None and pins is None:
        exact[SIZE] = sizes
    by_subset = (part.T.copy() for part in (pinned, exact, *rounded(exact, required), required))
    profiles = np.flatnonzero(copies)
    return Problem(
        _links(amounts),
        amounts,
        profiles,
        copies[profiles],
        strata.weights,
        strata.n_hard,
        *by_subset,
    )


def _required_cells(strata: Strata, options: SplitOptions) -> NDArray[np.bool_]:
    starts = strata.amounts.indptr[: strata.n_hard + 1]
    running = np.concatenate([[0], np.cumsum(strata.copies[strata.amounts.indices[: starts[-1]]])])
    required = np.zeros((len(strata.weights), len(options.shares)), bool)
    required[: strata.n_hard] = must_appear(np.diff(running[starts]), options)
    required[SIZE] = True
    return required


def _links(amounts: csc_array) -> Links:
    by_profile = amounts.tocsr()
    return Links(
        as_int32(by_profile.indptr),
        as_int32(by_profile.indices),
        by_profile.data,
        as_int32(amounts.indptr),
        as_int32(amounts.indices),
    )
