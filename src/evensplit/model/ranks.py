"""Ranks of values that are given as bins, or that have ties."""

import numpy as np
from numpy.typing import NDArray


def mid_ranks(sizes: NDArray) -> NDArray[np.float64]:
    """For bins in rising order, the share of all rows that lies below the middle of each.

    >>> mid_ranks(np.array([2, 6]))
    array([0.125, 0.625])
    """
    return (np.cumsum(sizes) - sizes / 2) / (sizes.sum() or 1)
