"""Estimates how much of a shift in evensplit's own split was unavoidable.

Some rows have no free choice of subset: pinned rows, groups too large for a hold-out, and rows
placed to cover rare labels. If those stay and the rest are spread evenly, whatever shift remains is
*forced*. A row with many objects of one label also forces its subset to have few other rows with
that label, since the object counts are balanced.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from evensplit.diagnostics.audit.audited_split import Origin
from evensplit.diagnostics.audit.comparison import CountedSplit
from evensplit.diagnostics.stats.counting import count_bins
from evensplit.diagnostics.stats.measures import divide
from evensplit.engine.covering import ALLOWANCE, LEAST_ALLOWANCE
from evensplit.engine.units import unit_labels

_CROWDED = 0.1
"""A row with this share of a label's objects in the smallest subset counts as hard to place.

Lower excuses more shifts as unavoidable, and higher blames the split for more.
"""


@dataclass(frozen=True)
class ForcedRows:
    """Estimates how much of a split's distribution shift no splitter could have avoided."""

    split: CountedSplit
    origin: Origin

    @property
    def groups_leave_no_choice(self) -> bool:
        """Whether the split keeps groups whole, and missed some label's share despite balancing.

        If so, the groups are taken to have left no freedom to balance the features either.
        """
        is_unmet = any(gap.promise == "share" for gap in self.origin.gaps)
        return is_unmet and self.split.units.are_groups and self.origin.options.method == "balanced"

    def discounted(self) -> CountedSplit:
        """A copy of the split with the unavoidable part of each shift removed from its counts."""
        split, ranges, exact = self.split, self.split.bins.ranges, exact_counts(self.split)
        actual, pinned, covering = (
            ranges.sum(np.abs(surplus)) / 2 for surplus in (split.counts - exact, *self._surpluses)
        )
        forced = pinned + np.minimum(covering, self._allowance[:, None])
        # Rows forced by a label or the target may shift any other variable as much.
        leading = forced[:, split.bins.roles != "feature"].max(axis=1, keepdims=True, initial=0)
        kept = np.maximum(1 - divide(np.maximum(forced, leading), actual), 0)
        # Rounding the running sum keeps each variable's rows at the subset's size.
        running = np.rint(np.cumsum(exact + (split.counts - exact) * ranges.spread(kept), axis=1))
        return replace(split, counts=np.diff(running, prepend=0).astype(np.int64))

    def among_labels(self) -> NDArray[np.float64]:
        """For each subset, the unavoidable deviations of all label counts, summed."""
        bins, variables = self.split.bins, self.split.variables
        pinned, covering = (np.abs(bins.label_rows(part)).sum(axis=1) for part in self._surpluses)
        labels_per_row = max(variables.labels.counts.nnz / variables.n_rows, 1)
        return pinned + np.minimum(covering, 2 * labels_per_row * self._allowance)

    @cached_property
    def _surpluses(self) -> tuple[NDArray, NDArray]:
        """Estimate the unavoidable deviations from proportional counts, in rows per subset and bin.

        Returns two arrays: those caused by rows that cannot be spread evenly (such as a huge
        group), and those caused by giving every subset an example of the rare labels.
        """
        split, options = self.split, self.origin.options
        covers = options.method == "balanced" and options.cover_rare_labels
        is_stuck = _stuck_rows(split, self.origin)
        if covers and options.train is not None:  # Train gets every label, at any cost.
            is_stuck |= _rare_rows(split, options.shares[options.train])
        pinned = _forced_surplus(split, is_stuck)
        is_rare = _rare_rows(split, min(options.shares)) & ~is_stuck & bool(covers)
        covering = _forced_surplus(split, is_stuck | is_rare) - pinned
        if options.method == "balanced":
            pinned += _displaced_by_counts(split, is_stuck)
        return pinned, covering * self._affordable(is_rare, is_stuck)[:, None]

    def _affordable(self, is_rare: NDArray, is_stuck: NDArray) -> NDArray:
        """For each subset, the fraction of its imbalance in `is_rare` rows that is excused.

        Those rows have rare labels, and the options allow some imbalance so that every subset gets
        such labels. `is_stuck` marks the rows that the splitter could not move.
        """
        split = self.split
        rare, free = (
            np.bincount(split.assignment[rows], minlength=len(split.names))
            for rows in (is_rare, ~is_stuck)
        )
        surplus = np.abs(rare - rare.sum() * divide(free, free.sum()))
        exact = split.bins.label_rows(exact_counts(split))
        rounding = np.where(exact >= 1, exact % 1, 0).sum(axis=1)
        return np.minimum(divide(self._allowance + rounding, surplus, 1), 1)

    @property
    def _allowance(self) -> NDArray:
        """For each subset, how many rows of other labels it may give up to include rare labels."""
        if self.origin.options.cover_rare_labels is True:
            return self.split.sizes
        return np.maximum(ALLOWANCE * self.split.sizes, LEAST_ALLOWANCE)


def exact_counts(split: CountedSplit) -> NDArray[np.float64]:
    """Shape (n_subsets, n_bins): the counts if every subset were distributed like the whole."""
    return np.outer(split.sizes / split.sizes.sum(), split.counts.sum(axis=0))


def _stuck_rows(split: CountedSplit, origin: Origin) -> NDArray[np.bool_]:
    """Mask the rows whose group has a pre-assigned row, or exceeds the smallest subset."""
    units = split.units
    room = np.maximum(split.sizes, np.array(origin.options.shares) * split.sizes.sum()).min()
    is_stuck = units.sizes > max(room, 1)
    if origin.is_pinned is not None:
        is_stuck[units.of_row[origin.is_pinned]] = True
    return is_stuck[units.of_row]


def _rare_rows(split: CountedSplit, share: float) -> NDArray[np.bool_]:
    """Mask the rows whose group has a label that occurs in fewer than `1 / share` groups.

    A subset with that `share` of the data expects less than one such group. An ungrouped row counts
    as a group.
    """
    labels, units = unit_labels(split.variables), split.variables.units
    holders = np.bincount(labels.indices, minlength=labels.shape[1])
    has_rare = labels @ (holders * share < 1).astype(np.int64) > 0
    return has_rare if units is None else has_rare[units]


def _forced_surplus(split: CountedSplit, is_stuck: NDArray[np.bool_]) -> NDArray[np.float64]:
    """The deviation from an even split that the `is_stuck` rows cause, per subset and bin.

    Those rows stay where they are, and all others are taken to be spread evenly.
    """
    slots = np.where(is_stuck, split.assignment, -1)
    stuck, stuck_sizes = count_bins(split.bins, slots, len(split.names))
    room, free = split.sizes - stuck_sizes, (split.counts - stuck).sum(axis=0)
    return stuck + np.outer(divide(room, room.sum()), free) - exact_counts(split)


def _displaced_by_counts(split: CountedSplit, is_stuck: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Estimate how far balancing object totals skews the row counts, per subset and bin.

    This concerns labels that a row can have many of, such as cars in an image. Rows with very many
    stay where they are, and the other rows make up each subset's total. `is_stuck` marks rows that
    could not move, which are accounted for elsewhere.
    """
    surplus, bins = np.zeros(split.counts.shape), split.bins
    counted = np.flatnonzero(bins.kinds[: bins.n_labels] == "count")
    if not len(counted):
        return surplus
    cells, shares = split.variables.labels.counts[:, counted].tocoo(), split.sizes / len(is_stuck)
    totals, typical = np.bincount(cells.col, cells.data), bins.many_above[counted]
    limits = np.maximum(_CROWDED * shares.min() * totals, 2 * typical)
    is_crowded = (cells.data > limits[cells.col]) & ~is_stuck[cells.row]
    crowded, objects = np.zeros((2, len(shares), len(counted)))
    places = split.assignment[cells.row[is_crowded]], cells.col[is_crowded]
    np.add.at(crowded, places, 1)
    np.add.at(objects, places, cells.data[is_crowded])
    room = np.maximum(np.outer(shares, totals) - objects, 0)
    gain = divide(room, room.sum(axis=0)) - shares[:, None]
    no, in_all, n_crowded = bins.ranges.starts[counted], split.counts.sum(axis=0), crowded.sum(0)
    few = gain * in_all[no + 1]
    many = gain * (in_all[no + 2] - n_crowded) + crowded - np.outer(shares, n_crowded)
    surplus[:, no], surplus[:, no + 1], surplus[:, no + 2] = -few - many, few, many
    return surplus
