"""The search's input: the rows or groups to place, and the target counts for each subset."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from evensplit.engine.cost import SIZE, Aims, set_terms
from evensplit.engine.covering import must_appear
from evensplit.engine.posing.profiles import as_int32
from evensplit.engine.posing.strata import Strata
from evensplit.engine.rounding import attainable_shares, rounded
from evensplit.model.counts import Counts
from evensplit.options.split import SplitOptions
from evensplit.workers.blocks import bincount

_TARGET_LEEWAY = 0.1
"""How far a numeric target's bin count may be off, as a share of a typical group's amount.

The rest is left to the swaps that balance features.
"""


class Incidence(NamedTuple):
    """A sparse matrix of profiles by strata, indexed both by row and by column.

    A profile is a set of interchangeable rows or groups, and a stratum is a count to balance, such
    as a label's. An entry is what one row or group adds to that count.
    """

    starts: NDArray[np.int32]
    """The CSR row pointers: where each profile's entries start in `strata` and `amounts`.

    Each profile's strata are in rising order.
    """
    strata: NDArray[np.int32]
    amounts: NDArray[np.float64]
    holder_starts: NDArray[np.int32]
    """The CSC column pointers: where each stratum's profiles start in `holders`.

    Within a stratum, the profiles with the largest sums of counts come first.
    """
    holders: NDArray[np.int32]


class Problem(NamedTuple):
    """The input to the search for a balanced split: what rows add to each count, and its targets.

    A count is something to balance across subsets, such as the size or a label's total.
    """

    incidence: Incidence
    amounts: csc_array
    """Shape (n_profiles, n_strata): what one unpinned row or group of a profile adds to a count."""
    profiles: NDArray[np.intp]
    """The profiles that have unpinned rows or groups, as indices into `Strata.copies`."""
    copies: NDArray[np.int64]
    """The number of unpinned rows or groups in each profile (a set of interchangeable ones)."""
    sizes: NDArray[np.float64]
    """For each profile, what one of its rows or groups adds to a subset's size."""
    weights: NDArray[np.float64]
    """The weight in the cost of each count to balance (stratum)."""
    typical: NDArray[np.float64]
    """For the size and each label: its mean amount in the unpinned rows or groups that have it."""
    terms: NDArray
    """Shape (n_hard, n_subsets): the cost coefficients for the size, label and target counts."""
    n_labels: int
    has_counts: bool
    """Whether some row has a label more than once."""
    all_ones: bool
    """Whether no row or group adds more than 1 to any count."""
    equal_sizes: bool
    """Whether every unpinned row or group adds exactly 1 to a subset's size."""
    pinned: NDArray[np.float64]
    """Shape (n_subsets, n_strata): the counts from rows that already have a subset.

    The fields below have the same shape.
    """
    exact: NDArray[np.float64]
    low: NDArray[np.float64]
    high: NDArray[np.float64]
    required: NDArray[np.bool_]
    """Marks the counts, in each subset, that should be at least 1."""

    @property
    def n_hard(self) -> int:
        return len(self.terms)

    def ends(self, n_strata: int) -> NDArray[np.int32]:
        """Return the row end pointers of the CSR matrix `incidence`, cut to `n_strata` columns."""
        incidence = self.incidence
        if n_strata == len(self.weights):
            return incidence.starts[1:]
        held = incidence.holders[: incidence.holder_starts[n_strata]]
        return incidence.starts[:-1] + as_int32(np.bincount(held))

    def with_leeway(self, leeway: NDArray[np.float64]) -> "Problem":
        """Return a copy that lets each size or label count be `leeway` off target at no cost."""
        low = np.minimum(self.low, np.maximum(np.ceil(self.exact - leeway), self.required))
        high, terms = np.maximum(self.high, np.floor(self.exact + leeway)), self.terms.copy()
        terms["low"] = np.minimum(terms["low"], low.T[: self.n_hard])
        terms["high"] = high.T[: self.n_hard]
        return self._replace(low=low, high=high, terms=terms)

    def counts(self, placed: NDArray[np.int32]) -> NDArray[np.float64]:
        """Compute each subset's size, label totals and other counts for the split `placed`.

        `placed[s, p]` is how many rows or groups subset s gets from set p of interchangeable ones.
        Preassigned rows are included. The result has shape (n_subsets, n_counts).
        """
        return self.pinned + placed @ self.amounts


def pose_problem(
    strata: Strata,
    pins: NDArray[np.int32] | None,
    options: SplitOptions,
    sizes: Sequence[int] | None = None,
    elsewhere: Counts | None = None,
) -> Problem:
    """Build the input to the search for a split: the rows to place, target counts and penalties.

    `strata` has the counts to balance, such as label totals. `pins` has each row's or group's
    preassigned subset, or -1. Without `pins`, `sizes` overrides the target sizes. `elsewhere`
    counts the rows outside this table that already have a subset.
    """
    amounts, copies = strata.amounts, strata.copies
    hard = slice(strata.n_hard)
    n_holders, squares = (_sum_of_powers(amounts, copies, strata.n_hard, power) for power in (0, 2))
    by_size = _sum_of_powers(amounts, copies * amounts.data[: len(copies)], strata.n_hard, 1)
    required = np.zeros((len(strata.weights), len(options.shares)), bool)
    counted, pinned = slice(1 + strata.n_labels), np.zeros(required.shape)
    all_holders, n_units = n_holders[counted].copy(), float(len(strata.of_unit))
    if elsewhere:  # Their groups are unknown, so they are taken to be like those at hand.
        pinned[counted] = np.vstack([elsewhere.sizes, elsewhere.amounts])
        all_holders[1:] += elsewhere.holders.sum(axis=1)
        growth = 1 + elsewhere.sizes.sum() / (copies @ amounts.data[: len(copies)])
        squares, by_size, n_units = squares * growth, by_size * growth, round(n_units * growth)
    required[counted] = must_appear(all_holders, options)
    required[SIZE] = True
    if pins is not None:
        held = _pinned_per_profile(strata, pins, len(options.shares))
        pinned, copies = pinned + amounts.T @ held, copies - held.sum(axis=1)
        amounts = amounts[copies > 0]
    profiles = np.flatnonzero(copies)
    copies = copies[profiles]
    if pins is not None:
        n_holders = _sum_of_powers(amounts, copies, strata.n_hard, 0)

    free_totals = copies @ amounts
    exact, required = _aims(free_totals + pinned.sum(axis=1), pinned, required, options)
    if sizes is not None and pins is None:
        exact[SIZE] = sizes
    low, high = rounded(exact, required)
    if strata.n_hard > 1 + strata.n_labels:
        targets = slice(1 + strata.n_labels, strata.n_hard)
        leeway = (_TARGET_LEEWAY * squares // np.maximum(exact.sum(axis=1), 1))[targets, None]
        low[targets], high[targets] = low[targets] - leeway, high[targets] + leeway
    aims = Aims(exact[hard], low[hard], high[hard], required[hard], squares[hard], by_size[hard])
    incidence = _incidence(amounts)
    unit_sizes = incidence.amounts[incidence.starts[:-1]]
    return Problem(
        incidence=incidence,
        amounts=amounts,
        profiles=profiles,
        copies=copies,
        sizes=unit_sizes,
        weights=strata.weights,
        typical=np.maximum(free_totals, 1) / np.maximum(n_holders, 1),
        terms=set_terms(aims, strata.weights[hard], int(n_units), options),
        n_labels=strata.n_labels,
        has_counts=strata.has_counts,
        all_ones=bool(incidence.amounts.max() == 1),
        equal_sizes=bool(unit_sizes.max() == 1),
        pinned=pinned.T,
        exact=exact.T,
        low=low.T,
        high=high.T,
        required=required.T,
    )


def _sum_of_powers(amounts: csc_array, copies: NDArray, n_hard: int, power: int) -> NDArray:
    """For each column of `amounts`, sum its non-zero entries to `power`, weighted by `copies`.

    Columns from `n_hard` on get 0.
    """
    starts = np.minimum(amounts.indptr, amounts.indptr[n_hard])
    terms = copies[amounts.indices[: starts[-1]]] * amounts.data[: starts[-1]] ** power
    return np.diff(np.concatenate([[0], np.cumsum(terms)])[starts])


def _pinned_per_profile(strata: Strata, pins: NDArray[np.int32], n_subsets: int) -> NDArray:
    cells = strata.of_unit * np.intp(n_subsets + 1)
    cells += pins + 1
    counts = bincount(cells, None, len(strata.copies) * (n_subsets + 1))
    return counts.reshape(-1, n_subsets + 1)[:, 1:]


def _aims(
    totals: NDArray, pinned: NDArray, required: NDArray[np.bool_], options: SplitOptions
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Divide each of `totals` into a target per subset, allowing for preassigned (`pinned`) rows.

    Also returns `required`, the mask of counts that must be at least 1, without those that a subset
    lacks and has no room left for.
    """
    shares = np.array(options.shares)
    if not pinned[SIZE].any():
        return np.outer(totals, shares), required
    sizes = attainable_shares(totals[:1], shares, pinned[:1], np.zeros(len(shares), bool))
    closed = pinned[SIZE] >= rounded(sizes, required[:1])[1][SIZE]
    return attainable_shares(totals, shares, pinned, closed), required & (~closed | (pinned > 0))


def _incidence(amounts: csc_array) -> Incidence:
    by_profile = amounts.tocsr()
    return Incidence(
        as_int32(by_profile.indptr),
        as_int32(by_profile.indices),
        by_profile.data,
        as_int32(amounts.indptr),
        as_int32(amounts.indices),
    )
