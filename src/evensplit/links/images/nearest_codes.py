"""Approximate nearest-neighbour search among image patches' binary descriptors ("codes").

Codes are sorted on a sample of their bits, several times over, and compared only with the next few
in each order. The work for a patch is therefore fixed, however many share a watermark.
"""

import numpy as np
from numpy.typing import NDArray

from evensplit.compiled import inner_kernel, kernel_step
from evensplit.links.images.image_records import CODE_BITS
from evensplit.workers.progress_display import progress

SORTS = 24
"""How often the descriptors are sorted, each time on other bits. More finds more, and is slower."""
WINDOW = 6
"""The neighbours compared in each sort. A wider window finds more, and takes longer."""
KEPT = 3
"""The nearest matches kept per patch. More finds copies among look-alikes, and is slower."""
FARTHEST = 34
"""Two 128-bit descriptors match below this Hamming distance. Unrelated ones differ by about 64."""
BLOCK = 1024
"""The descriptors copied at once for comparing, to fit the CPU cache. It affects only speed."""


def nearest_codes(codes: NDArray[np.uint64], groups: NDArray[np.int32]) -> tuple[NDArray, NDArray]:
    """Find each binary descriptor's `KEPT` approximate nearest neighbours in other `groups`.

    Returns their indices, nearest first, and their Hamming distances. Unused places have the
    distance `FARTHEST`.
    """
    neighbours = np.zeros((len(codes), KEPT), np.int32)
    distances = np.full((len(codes), KEPT), FARTHEST, np.uint8)
    keys, block = np.empty(len(codes), np.uint64), np.empty((BLOCK + WINDOW, 3), np.uint64)
    generator = np.random.default_rng(0)
    with progress("Matching images", SORTS) as advance:
        for _ in range(SORTS):
            _fill_keys(codes.view(np.uint8), _bit_sample(generator), keys)
            keys.sort()
            _compare_in_order(keys, codes, groups, block, neighbours, distances)
            advance()
    return neighbours, distances


def _bit_sample(generator: np.random.Generator) -> NDArray[np.uint64]:
    """Build a lookup table that picks 32 random bits of a descriptor, to sort by.

    The bits of low frequencies are favoured, since they are more stable.
    """
    weights = np.exp(-np.arange(CODE_BITS) / 24)
    bits = generator.choice(CODE_BITS, 32, replace=False, p=weights / weights.sum())
    parts = np.zeros((CODE_BITS // 8, 256), np.uint64)
    for place, bit in enumerate(bits.tolist()):
        parts[bit // 8] |= (np.arange(256, dtype=np.uint64) >> bit % 8 & 1) << 63 - place
    return parts


@inner_kernel
def _fill_keys(code_bytes: NDArray, parts: NDArray, keys: NDArray) -> None:
    """Fill `keys` with a sort key per binary descriptor: 32 of its bits, followed by its index.

    `parts[position, value]` has the key bits that a descriptor's byte contributes.
    """
    for patch in range(len(keys)):
        key = np.uint64(patch)
        for byte in range(CODE_BITS // 8):
            key |= parts[byte, code_bytes[patch, byte]]
        keys[patch] = key


@inner_kernel
def _compare_in_order(
    keys: NDArray,
    codes: NDArray,
    groups: NDArray,
    block: NDArray,
    neighbours: NDArray,
    distances: NDArray,
) -> None:
    for start in range(0, len(keys), BLOCK):
        size = min(len(block), len(keys) - start)
        for place in range(size):  # Fetching ahead lets the cache misses overlap.
            patch = np.uint32(keys[start + place])
            block[place, 0], block[place, 1], block[place, 2] = (
                codes[patch, 0],
                codes[patch, 1],
                patch,
            )
        for left in range(min(BLOCK, size)):
            for right in range(left + 1, min(left + WINDOW + 1, size)):
                distance = _ones(block[left, 0] ^ block[right, 0])
                distance += _ones(block[left, 1] ^ block[right, 1])
                first, second = block[left, 2], block[right, 2]
                if distance < FARTHEST and groups[first] != groups[second]:
                    _keep(neighbours[first], distances[first], second, distance)
                    _keep(neighbours[second], distances[second], first, distance)


@kernel_step
def _ones(word: np.uint64) -> int:
    """Count the set bits. LLVM turns this loop into one instruction."""
    count = 0
    while word:
        word &= word - np.uint64(1)
        count += 1
    return count


@kernel_step
def _keep(neighbours: NDArray, distances: NDArray, patch: int, distance: int) -> None:
    if distance >= distances[KEPT - 1]:
        return
    for place in range(KEPT):
        if neighbours[place] == patch and distances[place] == distance:
            return
    place = KEPT - 1
    while place and distances[place - 1] > distance:
        neighbours[place], distances[place] = neighbours[place - 1], distances[place - 1]
        place -= 1
    neighbours[place], distances[place] = patch, distance
