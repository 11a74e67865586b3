"""Sorts and looks up hashes. Both are quick because hashes are spread evenly."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_SLOTS_PER_HASH = 16
"""The filter slots per hash in `_sift`. More saves binary searches, until the CPU cache is full."""


def in_order(hashes: NDArray[np.uint64]) -> tuple[NDArray[np.intp], NDArray[np.uint64]]:
    """Return the stable argsort of `hashes`, and the sorted hashes.

    Sorting the high bits with the positions packed below them is several times quicker than
    argsort.
    """
    low_bits = np.uint64(2 ** len(hashes).bit_length() - 1)
    packed = hashes & ~low_bits
    packed |= np.arange(len(hashes), dtype=np.uint64)
    packed.sort()
    packed &= low_bits
    ordered = hashes[order := packed.view(np.intp)]
    if (ordered[1:] < ordered[:-1]).any():
        mended = np.argsort(ordered, kind="stable")
        return order[mended], ordered[mended]
    return order, ordered


class SortedHashes(NamedTuple):
    order: NDArray[np.int64]
    """The row numbers, sorted by hash."""
    repeats: NDArray[np.bool_]
    """For each place in `order`, whether its hash equals the one before."""


def sort_hashes(hashes: NDArray[np.uint64]) -> SortedHashes:
    """Sort 128-bit hashes, given as rows of two integers, and mark repeats."""
    order, first = in_order(hashes[:, 0])
    tied = np.flatnonzero(first[1:] == first[:-1]) + 1
    second = hashes[:, 1]
    is_equal = second[order[tied]] == second[order[tied - 1]]
    if not is_equal.all():  # Different hashes share their first half, which is very rare.
        order = np.lexsort((second, hashes[:, 0]))
        is_equal = second[order[tied]] == second[order[tied - 1]]
    repeats = np.zeros(len(hashes), dtype=bool)
    repeats[tied] = is_equal
    return SortedHashes(order, repeats)


def run_starts(*columns: NDArray) -> NDArray[np.intp]:
    """Return the index of the first row of each run of rows that are equal in all `columns`."""
    is_new = np.zeros(len(columns[0]), bool)
    is_new[:1] = True
    for cells in columns:
        is_new[1:] |= cells[1:] != cells[:-1]
    return np.flatnonzero(is_new)


def run_lengths(starts: NDArray[np.intp], n_rows: int) -> NDArray[np.intp]:
    """Return the length of each run of equal rows, given the index at which each starts."""
    return np.append(starts[1:], n_rows)[: len(starts)] - starts


def places_among(
    ordered: NDArray[np.uint64], hashes: NDArray[np.uint64]
) -> tuple[NDArray, NDArray]:
    """Look up `hashes` in the sorted array `ordered`.

    Returns two index arrays for those that are found: into `hashes`, and into `ordered`.
    """
    likely = np.arange(len(hashes)) if len(hashes) < len(ordered) else _sift(ordered, hashes)
    places = ordered.searchsorted(hashes[likely]).clip(max=len(ordered) - 1)
    is_found = ordered[places] == hashes[likely]
    return likely[is_found], places[is_found]


def _sift(known: NDArray[np.uint64], hashes: NDArray[np.uint64]) -> NDArray[np.intp]:
    """The positions of the `hashes` whose low bits are those of a `known` one."""
    slots = np.zeros(1 << (_SLOTS_PER_HASH * len(known)).bit_length(), bool)
    slots[known & np.uint64(len(slots) - 1)] = True
    return np.flatnonzero(slots[(hashes & np.uint64(len(slots) - 1)).view(np.intp)])
