"""Counts rows per bin, for subsets or for any other division of the rows."""

import numpy as np
from numpy.typing import NDArray

from evensplit.compiled import inner_kernel
from evensplit.diagnostics.stats.bins import Bins, RowBins

_CACHED_HISTOGRAMS = 2048


def count_bins(bins: Bins, slots: NDArray, n_slots: int) -> tuple[NDArray, NDArray]:
    """Slots x bins, and the rows per slot. `slots` has a number per row; -1 leaves the row out."""
    counts = np.zeros((n_slots, bins.ranges.n_bins), dtype=np.int32)
    sizes = np.zeros(n_slots, dtype=np.int64)
    _count(bins.of_rows, np.require(slots, np.int32, ["C", "W"]), counts, sizes)
    if bins.n_labels:
        nos, end = bins.ranges.starts[: bins.n_labels], bins.ranges.starts[bins.n_labels]
        others = np.add.reduceat(counts[:, :end], nos, axis=1, dtype=np.int32)
        counts[:, nos] = sizes.astype(np.int32)[:, None] - others
    return counts, sizes


@inner_kernel
def _count(row_bins: RowBins, slots: NDArray, counts: NDArray, sizes: NDArray) -> None:
    codes, bin_of_code, entry_starts, entries = row_bins
    # With many slots, the counts of only a few columns fit the processor's cache at once.
    width = max(_CACHED_HISTOGRAMS // len(sizes), 1)
    for first in range(0, codes.shape[1], width):
        end = min(first + width, codes.shape[1])
        for row in range(len(slots)):
            if slots[row] >= 0:
                # Unsigned indices spare the test for a negative one.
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
