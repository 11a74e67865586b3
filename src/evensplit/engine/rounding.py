"""Computes each subset's fractional target counts, and rounds them to allowed integer ranges."""

import numpy as np
from numpy.typing import NDArray

TOLERANCE = 1e-9  # 0.1 x 30 is 3, whatever floating point says.
MEASURED_FROM = 50
"""A label with this count on a typical row, such as pixels, is treated as a measurement.

No split is expected to meet its target exactly.
"""


def rounded(exact: NDArray[np.float64], required: NDArray[np.bool_]) -> tuple[NDArray, NDArray]:
    """Round fractional target counts down and up, giving the lowest and highest allowed counts.

    `exact` has a column per subset. Both bounds are at least 1 where `required`. If a row's lower
    bounds then exceed its total, they drop by the excess, but not below a required 1.
    """
    low, high = np.floor(exact + TOLERANCE), np.ceil(exact - TOLERANCE)
    shortfall = np.maximum(low, required).sum(axis=1) - np.rint(exact.sum(axis=1))
    low = np.maximum(low - np.maximum(shortfall, 0)[:, None], required)
    return low, np.maximum(high, required)


def attainable_shares(
    totals: NDArray[np.float64], shares: NDArray, pinned: NDArray, closed: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """Divide each of `totals` among the subsets by `shares`, given what each already has, `pinned`.

    A subset that already has too many, or has too few but is `closed` to more rows, keeps what it
    has. The others divide the rest in proportion.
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
