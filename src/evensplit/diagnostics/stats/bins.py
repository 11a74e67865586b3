"""Bins every label and feature, and numbers all their bins consecutively along one axis."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evensplit.engine.posing.profiles import as_int32
from evensplit.model.ranks import mid_ranks
from evensplit.model.variables import MISSING, BinnedColumn, Labels, Variables
from evensplit.options.audit import ScoringOptions
from evensplit.workers.blocks import gather

_BLOCK_BINS = 10_000
"""The bins that are simulated at once. More means fewer passes over the rows, and more memory."""


@dataclass(frozen=True)
class BinRanges:
    """Where each variable's bins lie along the last axis of an array of counts."""

    starts: NDArray[np.int64]
    """The index of each variable's first bin, followed by the total number of bins."""

    @classmethod
    def of_widths(cls, widths: Sequence[int] | NDArray) -> "BinRanges":
        return cls(np.concatenate([[0], np.cumsum(widths)]).astype(np.int64))

    @property
    def n_bins(self) -> int:
        return int(self.starts[-1])

    @cached_property
    def owner(self) -> NDArray[np.int64]:
        """For each bin, the index of the variable that it belongs to."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def part(self, block: slice) -> "BinRanges":
        return BinRanges(self.starts[block.start : block.stop + 1] - self.starts[block.start])

    def of_block(self, block: slice) -> slice:
        """The slice of bins that belongs to a slice of variables."""
        return slice(self.starts[block.start], self.starts[block.stop])

    def sum(self, values: NDArray) -> NDArray:
        return np.add.reduceat(values, self.starts[:-1], axis=-1, dtype=np.float64)

    def max(self, values: NDArray) -> NDArray:
        return np.maximum.reduceat(values, self.starts[:-1], axis=-1)

    def spread(self, values: NDArray) -> NDArray:
        """Each variable's value, repeated for each of its bins."""
        return np.repeat(values, np.diff(self.starts), axis=-1)

    def running_sum(self, values: NDArray) -> NDArray:
        """Cumulative sums that start afresh at each variable."""
        running = np.cumsum(values, axis=-1)
        return running - self.spread((running - values)[..., self.starts[:-1]])


class RowBins(NamedTuple):
    """The bins that each row falls in, as plain arrays that numba can read.

    A row that lacks a label has no entry for it, so a label's `no` bin is implicit.
    """

    codes: NDArray[np.uint8]
    bin_of_code: NDArray[np.int32]
    """Shape (n_columns, 256): the bin of each code."""
    entry_starts: NDArray[np.int32]
    entries: NDArray[np.int32]
    """The bins of each row's labels, in CSR layout with `entry_starts` as the row offsets."""

    def take(self, rows: NDArray) -> "RowBins":
        starts = self.entry_starts[rows]
        taken = BinRanges.of_widths(self.entry_starts[rows + 1] - starts)
        places = np.arange(taken.n_bins) + taken.spread(starts - taken.starts[:-1])
        return RowBins(
            self.codes[rows], self.bin_of_code, as_int32(taken.starts), self.entries[places]
        )


@dataclass(frozen=True)
class Bins:
    """The histogram bins in which subsets are compared: first each label's, then each column's.

    A label has bins for rows without it and with it, and if needed for rows with many instances and
    rows where it is unknown. A column's last bin holds its missing values.
    """

    ranges: BinRanges
    of_rows: RowBins
    names: NDArray[np.object_]
    roles: NDArray[np.object_]
    kinds: NDArray[np.object_]
    many_above: NDArray[np.int64]
    """For each label, the count above which a row goes in the "many" bin and not the "yes" bin."""
    is_mirror: NDArray[np.bool_]
    """Marks the "no" class of a single yes/no label, which would only repeat the "yes" score."""
    is_missing: NDArray[np.bool_]
    """For each bin, whether it holds a column's missing values or a label's unknown ones."""

    @property
    def n_labels(self) -> int:
        return len(self.many_above)

    @property
    def is_ordered(self) -> NDArray[np.bool_]:
        """For each variable, whether its bins are ordered: true unless it is a category or flag."""
        return (self.kinds != "category") & (self.kinds != "flag")

    def varies(self, totals: NDArray) -> NDArray[np.bool_]:
        return self.ranges.sum(totals > 0) > 1

    def scored(self, totals: NDArray) -> NDArray[np.bool_]:
        return self.varies(totals) & ~self.is_mirror

    def label_rows(self, counts: NDArray) -> NDArray:
        """The number of rows that have each label, given the `counts` of rows per bin."""
        yes = self.ranges.starts[: self.n_labels] + 1
        has_many = self.kinds[: self.n_labels] == "count"
        return counts[..., yes] + has_many * counts[..., yes + has_many]

    def take(self, rows: NDArray) -> "Bins":
        return replace(self, of_rows=self.of_rows.take(rows))

    def labels_alone(self) -> "Bins":
        no_codes = np.empty((len(self.of_rows.codes), 0), dtype=np.uint8)
        return replace(self, of_rows=self.of_rows._replace(codes=no_codes)).with_columns([])

    def part(self, block: slice) -> "Bins":
        """The bins of a slice of the variables, which must include all the labels or none."""
        columns, own_bins = self.columns_in(block), self.ranges.of_block(block)
        codes, bin_of_code, entry_starts, entries = self.of_rows
        return Bins(
            self.ranges.part(block),
            RowBins(
                np.ascontiguousarray(codes[:, columns]),
                bin_of_code[columns] - np.int32(own_bins.start),
                np.zeros_like(entry_starts) if block.start else entry_starts,
                entries,
            ),
            self.names[block],
            self.roles[block],
            self.kinds[block],
            self.many_above[block],
            self.is_mirror[block],
            self.is_missing[own_bins],
        )

    def blocks(self) -> list[slice]:
        """Divide the variables into slices with few enough bins to count many splits at once."""
        starts = self.ranges.starts[self.n_labels : -1]
        cuts = self.n_labels + 1 + np.flatnonzero(np.diff((starts - starts[:1]) // _BLOCK_BINS))
        return [slice(*ends) for ends in pairwise([0, *cuts.tolist(), len(self.names)])]

    def columns_in(self, block: slice) -> slice:
        return slice(max(block.start - self.n_labels, 0), block.stop - self.n_labels)

    def with_columns(self, merges: Sequence[NDArray]) -> "Bins":
        """Return a copy with new bins for the columns, and the same bins for the labels.

        `merges` has an array per column, which gives the new bin for each of the column's stored
        bins.
        """
        label_widths = np.diff(self.ranges.starts[: self.n_labels + 1])
        widths = [merge.max(initial=-1) + 2 for merge in merges]
        ranges = BinRanges.of_widths([*label_widths, *widths])
        firsts, lasts = ranges.starts[self.n_labels : -1], ranges.starts[self.n_labels + 1 :] - 1
        bin_of_code = np.repeat(lasts.astype(np.int32)[:, None], MISSING + 1, axis=1)
        for lookup, first, merge in zip(bin_of_code, firsts, merges, strict=True):
            lookup[: len(merge)] = first + merge
        is_missing = np.zeros(ranges.n_bins, dtype=bool)
        is_missing[: label_widths.sum()] = self.is_missing[: label_widths.sum()]
        is_missing[lasts] = True
        row_bins = self.of_rows._replace(bin_of_code=bin_of_code)
        return replace(self, ranges=ranges, of_rows=row_bins, is_missing=is_missing)


def make_bins(variables: Variables, options: ScoringOptions) -> Bins:
    """Build the bins in which subsets are compared, for every label and then every column."""
    merges = [_merge_codes(column, options) for column in variables.columns]
    return _label_bins(variables).with_columns(merges)


def merge_counts(counts: NDArray, fine: Bins, coarse: Bins) -> NDArray:
    """Counts on the `fine` bins, added up onto the `coarse` ones."""
    target = np.arange(fine.ranges.n_bins, dtype=np.int32)
    target[fine.of_rows.bin_of_code] = coarse.of_rows.bin_of_code
    return np.add.reduceat(counts, np.flatnonzero(np.diff(target, prepend=np.int32(-1))), axis=-1)


def finite_values(column: BinnedColumn) -> NDArray[np.float64]:
    """The mean value in each of a column's bins, interpolated from neighbours if not finite."""
    finite = np.flatnonzero(np.isfinite(column.means))
    if len(finite) == len(column.sizes):
        return _tamed(column.means)
    if not len(finite):
        return np.zeros(len(column.sizes))
    return np.interp(np.arange(len(column.sizes)), finite, _tamed(column.means[finite]))


def _tamed(values: NDArray) -> NDArray:
    """Clip to ±1e300.

    The largest floats, often stand-ins for infinity, overflow when subtracted.
    """
    return np.minimum(np.maximum(values, -1e300), 1e300)


def _merge_codes(column: BinnedColumn, options: ScoringOptions) -> NDArray:
    if column.kind == "category" or len(column.sizes) < 2:
        return np.arange(len(column.sizes))
    if options.binning == "width":
        position = _width_positions(column)
    elif len(column.sizes) <= options.bins:
        return np.arange(len(column.sizes))
    else:
        position = mid_ranks(column.sizes)
    merged = np.minimum((position * options.bins).astype(np.int64), options.bins - 1)
    return np.unique(np.maximum.accumulate(merged), return_inverse=True)[1]


def _width_positions(column: BinnedColumn) -> NDArray:
    values = finite_values(column)
    ends = np.concatenate([column.lows, column.highs, values])
    ends = _tamed(ends[np.isfinite(ends)])
    return (values - ends.min()) / (np.ptp(ends) or 1)


def _label_bins(variables: Variables) -> Bins:
    """Build a `Bins` that names every variable, but so far has histogram bins only for the labels.

    `Bins.with_columns` adds those of the columns.
    """
    labels, columns = variables.labels, variables.columns
    n_labels = len(labels.names)
    many_above, is_count = _count_cuts(labels)
    has_unknown = np.zeros(n_labels, dtype=bool)
    if labels.unknown is not None:
        has_unknown[labels.unknown.indices] = True
    ranges = BinRanges.of_widths(2 + is_count.astype(int) + has_unknown)
    is_missing = np.zeros(ranges.n_bins, dtype=bool)
    is_missing[ranges.starts[1:][has_unknown] - 1] = True

    roles = ["label"] * n_labels + ["target" if c.is_target else "feature" for c in columns]
    kinds = [*np.where(is_count, "count", "flag").tolist(), *(column.kind for column in columns)]
    names = [*labels.names, *(column.name for column in columns)]
    is_mirror = np.zeros(len(names), dtype=bool)
    if flag := _lone_flag(labels):
        names[1], is_mirror[0] = flag, True
    names = _distinct_names(names, roles)
    entry_starts, entries = _entries(labels, ranges, many_above if is_count.any() else None)
    codes = np.require(variables.codes, np.uint8, ["C", "W"])
    row_bins = RowBins(codes, np.empty((0, MISSING + 1), np.int32), entry_starts, entries)
    text = [np.array(values, dtype=object) for values in (names, roles, kinds)]
    return Bins(ranges, row_bins, text[0], text[1], text[2], many_above, is_mirror, is_missing)


def _lone_flag(labels: Labels) -> str | None:
    """The column's name, if the labels are just its classes `name=0` and `name=1`."""
    flag = labels.names[0].removesuffix("=0") if len(labels.names) == 2 else ""
    return flag if flag and list(labels.names) == [f"{flag}=0", f"{flag}=1"] else None


def _count_cuts(labels: Labels) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Return each label's typical number of instances per row, and whether any row has more.

    That number is the geometric mean over the rows that have the label, rounded down.
    """
    counts, n_labels = labels.counts, len(labels.names)
    cuts, is_count = np.ones(n_labels, dtype=np.int64), np.zeros(n_labels, dtype=bool)
    if counts.data.max(initial=1) > 1:
        logs = np.bincount(counts.indices, np.log(counts.data), n_labels)
        rows = np.bincount(counts.indices, minlength=n_labels)
        cuts = (np.exp(logs / np.maximum(rows, 1)) + 1e-6).astype(np.int64)
        is_count[counts.indices[counts.data > cuts[counts.indices]]] = True
    return cuts, is_count


def _entries(
    labels: Labels, ranges: BinRanges, many_above: NDArray | None
) -> tuple[NDArray, NDArray]:
    counts, unknown, starts = labels.counts, labels.unknown, ranges.starts.astype(np.int32)
    entries = gather(starts[:-1] + 1, counts.indices)
    if many_above is not None:
        entries += counts.data > many_above[counts.indices]
    if unknown is None:
        return as_int32(counts.indptr), entries
    shape = (counts.shape[0], ranges.n_bins)
    both = csr_array((counts.data, entries, counts.indptr), shape) + csr_array(
        (unknown.data, (starts[1:] - 1)[unknown.indices], unknown.indptr), shape
    )
    return as_int32(both.indptr), as_int32(both.indices)


def _distinct_names(names: list[str], roles: list[str]) -> list[str]:
    """Make the names unique by adding the role to a repeat, as when a tag is named like a
    column.
    """
    distinct: dict[str, None] = {}
    for name, role in zip(map(str, names), roles, strict=True):
        while name in distinct:
            name = f"{name} ({role})"
        distinct[name] = None
    return list(distinct)
