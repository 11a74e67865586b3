"""The problem that the greedy start and the search solve: free units, and cells to fill."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from evensplit.engine.covering import Cover, Holders, may_conflict, must_appear, plan_cover
from evensplit.engine.posing.profiles import as_int32
from evensplit.engine.posing.strata import SIZE, Strata
from evensplit.engine.rounding import attainable_shares, rounded
from evensplit.options.split import SplitOptions
from evensplit.workers.blocks import bincount


class Incidence(NamedTuple):
    """Which profiles add how much to which strata, both ways round."""

    starts: NDArray[np.int32]
    """Per profile, where its entries in `strata` and `amounts` start. Strata rise."""
    strata: NDArray[np.int32]
    amounts: NDArray[np.float64]
    holder_starts: NDArray[np.int32]
    """Per stratum, where its entries in `holders` start. Bulky profiles come first."""
    holders: NDArray[np.int32]


class Problem(NamedTuple):
    incidence: Incidence
    amounts: csc_array
    """Free profiles x strata."""
    profiles: NDArray[np.intp]
    """The number of each free profile among all profiles."""
    copies: NDArray[np.int64]
    """Free units per free profile."""
    sizes: NDArray[np.float64]
    """Per free profile, the size of a unit."""
    weights: NDArray[np.float64]
    """Per stratum, like the next two fields."""
    n_holders: NDArray[np.int64]
    """The free units that hold it. Soft strata have 0."""
    typical: NDArray[np.float64]
    """Their mean amount."""
    n_hard: int
    has_counts: bool
    """Whether some row has a label more than once."""
    all_ones: bool
    """Whether every amount is 1."""
    equal_sizes: bool
    """Whether every free unit has size 1."""
    pinned: NDArray[np.float64]
    """Subsets x strata, like the fields below: the counts before any free unit is placed."""
    exact: NDArray[np.float64]
    low: NDArray[np.float64]
    high: NDArray[np.float64]
    required: NDArray[np.bool_]
    """The cells that must not stay empty."""
    cover: Cover | None
    """What to settle for, if exact shares leave no room for every rare label."""

    @property
    def labels(self) -> slice:
        return slice(SIZE + 1, self.n_hard)

    @property
    def has_soft_strata(self) -> bool:
        return len(self.weights) > self.n_hard

    def counts(self, placed: NDArray[np.int32]) -> NDArray[np.float64]:
        """Subsets x strata, from the units of each free profile in each subset."""
        return self.pinned + placed @ self.amounts

    def widened(self, low: NDArray[np.float64], high: NDArray[np.float64]) -> "Problem":
        return self._replace(low=np.minimum(self.low, low), high=np.maximum(self.high, high))


def pose_problem(
    strata: Strata,
    pins: NDArray[np.int32] | None,
    options: SplitOptions,
    sizes: Sequence[int] | None = None,
) -> Problem:
    """`pins` has a subset number for each unit that stays put, and -1 for the others."""
    amounts, copies = strata.amounts, strata.copies
    n_holders = all_holders = _count_holders(amounts, copies, strata.n_hard)
    required = must_appear(n_holders, options)
    required[SIZE] = True
    pinned = np.zeros(required.shape)
    if pins is not None:
        held = _pinned_per_profile(strata, pins, len(options.shares))
        pinned, copies = amounts.T @ held, copies - held.sum(axis=1)
        amounts = amounts[copies > 0]
    profiles = np.flatnonzero(copies)
    copies = copies[profiles]
    if pins is not None:
        n_holders = _count_holders(amounts, copies, strata.n_hard)

    free_totals = copies @ amounts
    exact, required = _aims(free_totals + pinned.sum(axis=1), pinned, required, options)
    if sizes is not None and pins is None:
        exact[SIZE] = sizes
    low, high = rounded(exact, required)
    incidence = incidence_of(amounts)
    unit_sizes = incidence.amounts[incidence.starts[:-1]]
    return Problem(
        incidence=incidence,
        amounts=amounts,
        profiles=profiles,
        copies=copies,
        sizes=unit_sizes,
        weights=strata.weights,
        n_holders=n_holders,
        typical=np.maximum(free_totals, 1) / np.maximum(n_holders, 1),
        n_hard=strata.n_hard,
        has_counts=strata.has_counts,
        all_ones=bool(incidence.amounts.max() == 1),
        equal_sizes=bool(unit_sizes.max() == 1),
        pinned=pinned.T,
        exact=exact.T,
        low=low.T,
        high=high.T,
        required=required.T,
        cover=_cover(strata, all_holders, exact, required, pinned, options),
    )


def make_room(problem: Problem, cover: Cover) -> Problem:
    """The problem with only the affordable rare labels, and with others making way for them."""
    labels = problem.labels
    low, high = problem.low.copy(order="K"), problem.high.copy(order="K")
    required = problem.required.copy(order="K")
    low[:, labels], high[:, labels] = cover.low.T, cover.high.T
    required[:, labels] = cover.required.T
    return problem._replace(low=low, high=high, required=required, cover=None)


def _cover(
    strata: Strata,
    n_holders: NDArray[np.int64],
    exact: NDArray[np.float64],
    wanted: NDArray[np.bool_],
    pinned: NDArray,
    options: SplitOptions,
) -> Cover | None:
    labels = slice(SIZE + 1, strata.n_hard)
    if not may_conflict(exact[labels], n_holders[labels], wanted[labels], options):
        return None
    sizes = strata.amounts.data[: len(strata.copies)]
    holders = Holders(strata.amounts[:, labels], sizes, strata.copies)
    return plan_cover(holders, exact[labels], wanted[labels], pinned[labels], exact[SIZE], options)


def _count_holders(amounts: csc_array, copies: NDArray[np.int64], n_hard: int) -> NDArray[np.int64]:
    starts = amounts.indptr[: n_hard + 1]
    running = np.concatenate([[0], np.cumsum(copies[amounts.indices[: starts[-1]]])])
    n_holders = np.zeros(amounts.shape[1], np.int64)
    n_holders[:n_hard] = np.diff(running[starts])
    return n_holders


def _pinned_per_profile(strata: Strata, pins: NDArray[np.int32], n_subsets: int) -> NDArray:
    cells = strata.of_unit * np.intp(n_subsets + 1)
    cells += pins + 1
    counts = bincount(cells, None, len(strata.copies) * (n_subsets + 1))
    return counts.reshape(-1, n_subsets + 1)[:, 1:]


def _aims(
    totals: NDArray, pinned: NDArray, required: NDArray[np.bool_], options: SplitOptions
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The exact shares and the required cells, less what pinned rows have put out of reach."""
    shares = np.array(options.shares)
    if not pinned[SIZE].any():
        return np.outer(totals, shares), required
    sizes = attainable_shares(totals[:1], shares, pinned[:1], np.zeros(len(shares), bool))
    closed = pinned[SIZE] >= rounded(sizes, required[:1])[1][SIZE]
    return attainable_shares(totals, shares, pinned, closed), required & (~closed | (pinned > 0))


def incidence_of(amounts: csc_array) -> Incidence:
    by_profile = amounts.tocsr()
    return Incidence(
        as_int32(by_profile.indptr),
        as_int32(by_profile.indices),
        by_profile.data,
        as_int32(amounts.indptr),
        as_int32(amounts.indices),
    )
