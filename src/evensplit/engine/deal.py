"""Assigns interchangeable rows or groups to subsets at random, in the numbers the search chose."""

import numpy as np
from numpy.typing import NDArray

from evensplit.compiled import inner_kernel
from evensplit.engine.stream import Stream, uniform


def deal(profiles: NDArray[np.int32], places: NDArray[np.int32], stream: Stream) -> NDArray:
    """Draw a subset for each row or group, so that `places[p, s]` of profile p go to subset s.

    A profile is a set of interchangeable rows or groups, and `profiles` gives each one's.
    """
    subsets = np.empty(len(profiles), np.int32)
    _draw_places(profiles, np.cumsum(places, axis=1, dtype=np.int32), subsets, stream)
    return subsets


@inner_kernel
def _draw_places(
    profiles: NDArray[np.int32], ends: NDArray[np.int32], subsets: NDArray[np.int32], stream: Stream
) -> None:
    last = ends.shape[1] - 1
    for unit in range(len(profiles)):
        profile = profiles[unit]
        place = int(uniform(stream) * ends[profile, last])
        subset = 0
        # No branches: the processor could not predict them.
        for other in range(last + 1):
            passed = place >= ends[profile, other]
            subset += passed
            ends[profile, other] -= 1 - passed
        subsets[unit] = subset
