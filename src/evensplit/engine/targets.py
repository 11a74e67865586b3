"""The range of counts that each subset should hold, for its size and for each label."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evensplit.columns.variables import Variables
from evensplit.options.split import SplitOptions

_TOLERANCE = 1e-9  # 0.1 x 30 is 3, whatever floating point says.


class Targets(NamedTuple):
    size_low: NDArray[np.int64]
    """Per subset, in rows, or in groups where the fractions count groups."""
    size_high: NDArray[np.int64]
    label_low: NDArray[np.int64]
    """Labels x subsets. At least 1 wherever the label is promised to appear."""
    label_high: NDArray[np.int64]


def target_ranges(variables: Variables, options: SplitOptions) -> Targets:
    return ranges_of(unit_sizes(variables, options), unit_labels(variables), options)


def ranges_of(sizes: NDArray[np.int64], labels: csr_array, options: SplitOptions) -> Targets:
    """The targets, from each unit's size and label counts."""
    shares = np.array(options.shares)
    size_low, size_high = rounded(sizes.sum() * shares[None], np.ones((1, len(shares)), bool))
    totals = np.bincount(labels.indices, labels.data, labels.shape[1])
    holders = np.bincount(labels.indices, minlength=labels.shape[1])
    low, high = rounded(np.outer(totals, shares), must_appear(holders, options))
    return Targets(*(part.astype(np.int64) for part in (size_low[0], size_high[0], low, high)))


def unit_sizes(variables: Variables, options: SplitOptions) -> NDArray[np.int64]:
    if variables.units is None:
        return np.ones(variables.n_rows, np.int64)
    rows = np.bincount(variables.units)
    return rows if options.fractions_count == "rows" else np.ones_like(rows)


def unit_labels(variables: Variables) -> csr_array:
    """Units x labels."""
    counts, units = variables.labels.counts, variables.units
    if units is None:
        return counts
    rows = np.arange(len(units), dtype=np.int32)
    return csr_array((np.ones(len(units), np.int64), (units, rows))) @ counts


def must_appear(holders: NDArray, options: SplitOptions) -> NDArray[np.bool_]:
    """Labels x subsets: where a label that so many units hold is promised to appear."""
    required = np.zeros((len(holders), len(options.shares)), bool)
    if options.cover_rare_labels:
        required[holders >= len(options.shares)] = True
        if options.train is not None:
            required[:, options.train] = holders > 0
    return required


def rounded(exact: NDArray[np.float64], required: NDArray[np.bool_]) -> tuple[NDArray, NDArray]:
    """Exact shares (strata x subsets) rounded down and up.

    Large subsets may fall short by what it takes to put one in each subset that requires it.
    """
    low, high = np.floor(exact + _TOLERANCE), np.ceil(exact - _TOLERANCE)
    shortfall = np.maximum(low, required).sum(axis=1) - np.rint(exact.sum(axis=1))
    low = np.maximum(low - np.maximum(shortfall, 0)[:, None], required)
    return low, np.maximum(high, required)


def attainable_shares(
    totals: NDArray[np.float64], shares: NDArray, pinned: NDArray, closed: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """Each stratum's exact share per subset, given the counts that are `pinned` there.

    A subset that is overfilled, or `closed` and short, keeps what it has. The others divide the
    rest in proportion.
    """
    exact = np.outer(totals, shares)
    stuck = np.zeros(exact.shape, bool)
    while True:
        over = pinned > np.ceil(exact - _TOLERANCE)
        newly = (over | (closed & (pinned < np.floor(exact + _TOLERANCE)))) & ~stuck
        if not newly.any():
            return exact
        stuck |= newly
        open_shares = np.where(stuck, 0, shares)
        rest = totals - (pinned * stuck).sum(axis=1)
        per_share = rest / np.maximum(open_shares.sum(axis=1), _TOLERANCE)
        exact = np.where(stuck, pinned, per_share[:, None] * shares)
