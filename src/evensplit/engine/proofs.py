"""Quick proofs that no split can put a count in its range."""

import numpy as np
from numpy.typing import NDArray

_LARGEST_SUM = 1 << 22
"""No subset-sum proof is tried for a larger count.

Higher proves more misses unavoidable, and takes longer.
"""
_MAX_BIT_OPERATIONS = 1 << 31
"""No subset-sum proof is tried if the count times the number of distinct amounts is larger.

This bounds a proof's time.
"""


def out_of_reach(amounts: NDArray, low: NDArray, high: NDArray) -> bool:
    """Whether `amounts` provably cannot be divided so that each subset's sum is in its range.

    `low` and `high` are what each subset still needs and can still take. False proves nothing.
    """
    low, total = np.maximum(low, 0), amounts.sum()
    if (high < 0).any() or not low.sum() <= total <= high.sum():
        return True
    if np.count_nonzero(low) > len(amounts) or amounts.max(initial=0) > high.max():
        return True
    # What one subset leaves must suit all the others.
    low, high = (
        np.maximum(low, total - high.sum() + high),
        np.minimum(high, total - low.sum() + low),
    )
    return not all(map(_may_sum_to, [amounts] * len(low), low.tolist(), high.tolist()))


def _may_sum_to(amounts: NDArray, low: float, high: float) -> bool:
    """Whether some of the `amounts` add up to between `low` and `high` (subset sum, by bitset).

    Also True when checking would take too long.
    """
    values, copies = np.unique(amounts[amounts <= high], return_counts=True)
    if values @ copies < low:
        return False
    if high > _LARGEST_SUM or high * len(values) > _MAX_BIT_OPERATIONS:
        return True
    sums, mask = 1, (2 << int(high)) - 1
    for value, left in zip(values.tolist(), copies.tolist(), strict=True):
        batch = 1
        while left:  # Batches of 1, 2, 4, ... can make up any number of copies.
            taken = min(batch, left)
            sums = (sums | sums << int(value) * taken) & mask
            left, batch = left - taken, 2 * batch
        if sums >> int(low):
            return True
    return bool(sums >> int(low))
