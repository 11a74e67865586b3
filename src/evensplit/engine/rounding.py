"""Exact shares, and the whole counts on either side of them."""

import numpy as np
from numpy.typing import NDArray

TOLERANCE = 1e-9  # 0.1 x 30 is 3, whatever floating point says.
MEASURED_FROM = 50
"""A label with this count on a typical row, as of pixels, is measured: no split has it exact."""


def rounded(exact: NDArray[np.float64], required: NDArray[np.bool_]) -> tuple[NDArray, NDArray]:
    """Exact shares (strata x subsets) rounded down and up.

    Large subsets may fall short by what it takes to put one in each subset that requires it.
    """
    low, high = np.floor(exact + TOLERANCE), np.ceil(exact - TOLERANCE)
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
        over = pinned > np.ceil(exact - TOLERANCE)
        newly = (over | (closed & (pinned < np.floor(exact + TOLERANCE)))) & ~stuck
        if not newly.any():
            return exact
        stuck |= newly
        open_shares = np.where(stuck, 0, shares)
        rest = totals - (pinned * stuck).sum(axis=1)
        per_share = rest / np.maximum(open_shares.sum(axis=1), TOLERANCE)
        exact = np.where(stuck, pinned, per_share[:, None] * shares)
