"""Summarises each group's deviation from the average, per bin and score, in fixed memory.

A group's residual is its count in a bin (or its sum of a score) minus what its size predicts. A
hold-out's excess is the sum of its groups' residuals, so they determine its null distribution.
Residuals within a factor of two of each other are pooled, keeping their sum of squares.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.compiled import inner_kernel
from evensplit.diagnostics.stats.bins import RowBins
from evensplit.diagnostics.stats.measures import divide
from evensplit.diagnostics.stats.sides import Sides

_OCTAVES = 32
"""The number of buckets for residuals of each sign, one per power of two.

More covers a wider range, in more memory.
"""
_SMALLEST_OCTAVE = -6
"""Residuals under 2 to this power share one pool. Lower tells tiny residuals apart, and leaves
fewer pools for huge ones.
"""


class RankScores(NamedTuple):
    """The score of each histogram bin in rank tests for a shift in a variable's location or spread.

    Arrays that hold both bin counts and score sums have the bins first, and then two sums for each
    scored variable.
    """

    of_bin: NDArray[np.float64]
    """Shape (n_bins, 2): each bin's location score and spread score.

    A variable's first bin scores 0, so rows without a label can be skipped.
    """
    first_of_bin: NDArray[np.int64]
    """For each bin, the index of its variable's location score, or -1 if it has none."""


class Residuals(NamedTuple):
    values: NDArray[np.float64]
    """Shape (n_bins + n_scores, n_pools): the typical residual in each pool of similar groups.

    `repeats` has the number of groups in each pool.
    """
    repeats: NDArray[np.float64]
    groups_reached: NDArray[np.float64]
    """For each bin, the number of groups that have a row in it."""
    clumping: NDArray[np.float64]
    """For each bin, the sum over its rows of their group's size."""


class _Tally(NamedTuple):
    pools: NDArray[np.float64]
    """Shape (n_bins + n_scores, 3 * _OCTAVES, 2): a count and a sum of squares per power of two.

    The thirds of the middle axis are for the positive residuals, the negative ones, and the sizes
    of the groups that these belong to.
    """
    clumping: NDArray[np.float64]
    sums: NDArray[np.float64]
    reached: NDArray[np.int64]


def group_residuals(
    row_bins: RowBins, sides: Sides, scores: RankScores, averages: NDArray
) -> Residuals:
    """Compute each group's bin counts and rank-score sums, minus those expected for its size.

    To keep shift tests cheap, residuals of the same sign and power of two are pooled into one value
    with a count. `averages` holds the mean per row of each bin's indicator, and then of each score.
    """
    n_sums, members = len(averages), sides.units.members
    pools = np.zeros((n_sums, 3 * _OCTAVES, 2))
    tally = _Tally(pools, np.zeros(n_sums), np.zeros(n_sums), np.zeros(n_sums + 1, np.int64))
    groups = np.flatnonzero(sides.both)
    starts, rows = members.indptr.astype(np.int64), members.indices.astype(np.int32, copy=False)
    _tally_groups(row_bins, groups, starts, rows, scores, averages, tally)

    # The groups that have no row in a bin lie below the average in proportion to their size.
    sizes = sides.units.sizes[groups].astype(np.float64)
    octaves = np.frexp(sizes)[1] - 1
    everyone = [np.bincount(octaves, weights, _OCTAVES) for weights in (None, sizes**2)]
    by_size = pools[:, 2 * _OCTAVES :]
    groups_reached = by_size[:, :, 0].sum(axis=1)
    by_size[:] = np.maximum(np.stack(everyone, axis=1) - by_size, 0)
    by_size[:, :, 1] *= averages[:, None] ** 2

    used = np.flatnonzero(pools[:, :, 0].any(axis=0))
    repeats, squares = pools[:, used, 0], pools[:, used, 1]
    signs = np.where(used < _OCTAVES, 1, -1)
    signs = np.where(used < 2 * _OCTAVES, signs, -np.sign(averages)[:, None])
    values = signs * np.sqrt(divide(squares, repeats))
    return Residuals(values, repeats, groups_reached, tally.clumping)


@inner_kernel
def _tally_groups(
    row_bins: RowBins,
    groups: NDArray,
    starts: NDArray,
    rows: NDArray,
    scores: RankScores,
    averages: NDArray,
    tally: _Tally,
) -> None:
    pools, clumping, sums, reached = tally
    for group in groups:
        size = float(starts[group + 1] - starts[group])
        size_pool = 2 * _OCTAVES + math.frexp(size)[1] - 1
        n_bins = _count_group(row_bins, rows, starts[group], starts[group + 1], tally)
        for place in range(_add_scores(scores, n_bins, tally)):
            which = reached[place]
            residual = sums[which] - averages[which] * size
            octave = min(max(math.frexp(residual)[1] - _SMALLEST_OCTAVE, 0), _OCTAVES - 1)
            pool = octave + _OCTAVES * (residual < 0)
            pools[which, pool, 0] += 1
            pools[which, pool, 1] += residual * residual
            pools[which, size_pool, 0] += 1
            pools[which, size_pool, 1] += size * size
            clumping[which] += sums[which] * size
            sums[which] = 0


@inner_kernel
def _count_group(row_bins: RowBins, rows: NDArray, start: int, end: int, tally: _Tally) -> int:
    """Count one group's rows per bin into `tally`, and return how many bins they occupy.

    Those bins are listed in `tally.reached`.
    """
    n_reached = 0
    for place in range(start, end):
        row = rows[place]
        for column in range(row_bins.codes.shape[1]):
            which = row_bins.bin_of_code[column, row_bins.codes[row, column]]
            tally.reached[n_reached] = which
            n_reached += tally.sums[which] == 0
            tally.sums[which] += 1
        for entry in range(row_bins.entry_starts[row], row_bins.entry_starts[row + 1]):
            which = row_bins.entries[entry]
            tally.reached[n_reached] = which
            n_reached += tally.sums[which] == 0
            tally.sums[which] += 1
    return n_reached


@inner_kernel
def _add_scores(scores: RankScores, n_bins: int, tally: _Tally) -> int:
    """Add to `tally.sums` one group's total of each rank score, computed from its counts per bin.

    The group's rows are in the first `n_bins` bins listed in `tally.reached`. The totals' indices
    are appended to that list, whose new length is returned.
    """
    n_reached = n_bins
    for place in range(n_bins):
        which = tally.reached[place]
        first = scores.first_of_bin[which]
        # The first score rises from bin to bin, so its sum is 0 only until a bin adds to it.
        if first >= 0 and scores.of_bin[which, 0] > 0:
            if tally.sums[first] == 0:
                tally.reached[n_reached] = first
                tally.reached[n_reached + 1] = first + 1
                n_reached += 2
            tally.sums[first] += tally.sums[which] * scores.of_bin[which, 0]
            tally.sums[first + 1] += tally.sums[which] * scores.of_bin[which, 1]
    return n_reached
