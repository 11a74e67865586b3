"""A small random number generator for numba functions, whose state the caller passes in."""

import numpy as np
from numpy.typing import NDArray

from evensplit.compiled import kernel_step

Stream = NDArray[np.uint64]

_MULTIPLIER = np.uint64(6364136223846793005)  # Knuth's 64-bit linear congruential generator.
_INCREMENT = np.uint64(1442695040888963407)
_WEAK_BITS = np.uint64(11)


def new_stream(generator: np.random.Generator) -> Stream:
    return generator.bit_generator.random_raw(1)


@kernel_step
def uniform(stream: Stream) -> float:
    """Advance the generator state `stream`, and return a uniform random number in [0, 1)."""
    stream[0] = stream[0] * _MULTIPLIER + _INCREMENT
    return np.int64(stream[0] >> _WEAK_BITS) * 2.0**-53
