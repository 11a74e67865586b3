"""Counts rows per bin, for subsets or for any other division of the rows."""

import math
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from evensplit.compiled import inner_kernel
from evensplit.diagnostics.stats.bins import Bins, RowBins
from evensplit.model.variables import Variables
from evensplit.workers.blocks import bincount, in_blocks

_CACHED_COUNTS = 1 << 20
"""The counters updated in one pass. More saves passes, until they outgrow the CPU cache."""


def count_bins(bins: Bins, slots: NDArray, n_slots: int) -> tuple[NDArray, NDArray]:
    """Count the rows in each slot: a set of rows, such as a subset.

    `slots` has each row's slot number, or -1 to skip the row. Returns the counts, of shape
    (n_slots, n_bins), and the size of each slot.
    """
    shape, (codes, bin_of_code, entry_starts, entries) = (n_slots, bins.ranges.n_bins), bins.of_rows
    # With many slots, the counts of only a few columns fit the processor's cache at once.
    width = max(_CACHED_COUNTS * codes.shape[1] // max(math.prod(shape), 1), 1)

    def count(rows: slice) -> tuple[NDArray, NDArray]:
        own = RowBins(codes[rows], bin_of_code, entry_starts[rows.start :], entries)
        counts, sizes = np.zeros(shape, dtype=np.int32), np.zeros(n_slots, dtype=np.int64)
        _count(own, np.require(slots[rows], np.int32, ["C", "W"]), width, counts, sizes)
        return counts, sizes

    blocks = in_blocks(count, len(slots), least=4 * math.prod(shape))
    counts, sizes = (reduce(np.add, parts) for parts in zip(*blocks, strict=True))
    if bins.n_labels:
        nos, end = bins.ranges.starts[: bins.n_labels], bins.ranges.starts[bins.n_labels]
        others = np.add.reduceat(counts[:, :end], nos, axis=1, dtype=np.int32)
        counts[:, nos] = sizes.astype(np.int32)[:, None] - others
    return counts, sizes


def count_all(bins: Bins, variables: Variables) -> NDArray[np.int64]:
    """Count all rows by bin. Columns already know their counts, so only labels need a pass."""
    totals, starts = bincount(bins.of_rows.entries, None, bins.ranges.n_bins), bins.ranges.starts
    for lookup, column in zip(bins.of_rows.bin_of_code, variables.columns, strict=True):
        np.add.at(totals, lookup[: len(column.sizes)], column.sizes)
    rests = np.append(starts[: bins.n_labels], starts[bins.n_labels + 1 :] - 1)
    if len(rests):  # The rows without a label, and those without a value.
        totals[rests] = variables.n_rows - np.add.reduceat(totals, starts[:-1])
    return totals


def count_subsets(
    bins: Bins, variables: Variables, assignment: NDArray, n_subsets: int, largest: int
) -> tuple[NDArray, NDArray]:
    """Count the rows per subset and bin, and per subset.

    It is faster than `count_bins`, since the `largest` subset's counts are found by subtraction.
    """
    slots = assignment | -(assignment == largest).view(np.int8)
    counts, sizes = count_bins(bins, slots, n_subsets)
    counts[largest] = count_all(bins, variables) - counts.sum(axis=0)
    sizes[largest] = len(assignment) - sizes.sum()
    return counts, sizes


@inner_kernel
def _count(row_bins: RowBins, slots: NDArray, width: int, counts: NDArray, sizes: NDArray) -> None:
    codes, bin_of_code, entry_starts, entries = row_bins
    for first in range(0, codes.shape[1], width):
        end = min(first + width, codes.shape[1])
        for row in range(len(slots)):
            if slots[row] >= 0:
                # An unsigned index saves numba's check for a negative one.
                place = np.uint32(slots[row])
                for column in range(np.uint32(first), np.uint32(end)):
                    counts[place, np.uint32(bin_of_code[column, codes[row, column]])] += 1
    for row in range(len(slots)):
        slot = slots[row]
        if slot < 0:
            continue
        sizes[slot] += 1
        place = np.uint32(slot)
        for entry in range(entry_starts[row], entry_starts[row + 1]):
            counts[place, np.uint32(entries[entry])] += 1
