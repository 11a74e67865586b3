"""How much of a shift in evensplit's own split was not the engine's doing.

Some rows have no free choice of subset: pinned ones, groups too large for a hold-out, and those
that cover rare labels. Leave them where they are and deal the rest fairly: the rows by which a
subset then misses its share are forced, and no more. A row with many of a label's objects also
forces its subset to have few other rows with that label, since the count is to be exact.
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
"""Of a label's count in the smallest subset, what one row must have to displace others."""


@dataclass(frozen=True)
class ForcedRows:
    """Nothing is counted until there is a shift to account for."""

    split: CountedSplit
    origin: Origin

    @property
    def groups_leave_no_choice(self) -> bool:
        """Whole groups could not even meet the labels' shares, which come before any feature."""
        is_unmet = any(gap.promise == "share" for gap in self.origin.gaps)
        return is_unmet and self.split.units.are_groups and self.origin.options.method == "balanced"

    def discounted(self) -> CountedSplit:
        """The split, with each variable moved towards its share by the rows that are forced."""
        split, ranges, exact = self.split, self.split.bins.ranges, exact_counts(self.split)
        actual, pinned, covering = (
            ranges.sum(np.abs(surplus)) / 2 for surplus in (split.counts - exact, *self._surpluses)
        )
        forced = pinned + np.minimum(covering, self._allowance[:, None])
        # Rows that make up for a label or the target may drag any other variable along.
        leading = forced[:, split.bins.roles != "feature"].max(axis=1, keepdims=True, initial=0)
        kept = np.maximum(1 - divide(np.maximum(forced, leading), actual), 0)
        # Rounding the running sum keeps each variable's rows at the subset's size.
        running = np.rint(np.cumsum(exact + (split.counts - exact) * ranges.spread(kept), axis=1))
        return replace(split, counts=np.diff(running, prepend=0).astype(np.int64))

    def among_labels(self) -> NDArray[np.float64]:
        """Per subset, the forced surpluses and shortfalls of all labels, added up."""
        bins, variables = self.split.bins, self.split.variables
        pinned, covering = (np.abs(bins.label_rows(part)).sum(axis=1) for part in self._surpluses)
        labels_per_row = max(variables.labels.counts.nnz / variables.n_rows, 1)
        return pinned + np.minimum(covering, 2 * labels_per_row * self._allowance)

    @cached_property
    def _surpluses(self) -> tuple[NDArray, NDArray]:
        """Subsets x bins: what pins, large groups and counts add to a share, and covering adds."""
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
        """Per subset, the part of its extra rare rows that rounding and the allowance pay for."""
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
        """Per subset, the rows that covering may take from other labels."""
        if self.origin.options.cover_rare_labels is True:
            return self.split.sizes
        return np.maximum(ALLOWANCE * self.split.sizes, LEAST_ALLOWANCE)


def exact_counts(split: CountedSplit) -> NDArray[np.float64]:
    """Subsets x bins, if each subset were just like the whole."""
    return np.outer(split.sizes / split.sizes.sum(), split.counts.sum(axis=0))


def _stuck_rows(split: CountedSplit, origin: Origin) -> NDArray[np.bool_]:
    """Those of groups that have a pinned row, or are too large for some subset."""
    units = split.units
    room = np.maximum(split.sizes, np.array(origin.options.shares) * split.sizes.sum()).min()
    is_stuck = units.sizes > max(room, 1)
    if origin.is_pinned is not None:
        is_stuck[units.of_row[origin.is_pinned]] = True
    return is_stuck[units.of_row]


def _rare_rows(split: CountedSplit, share: float) -> NDArray[np.bool_]:
    """Those of groups with a label of which this `share` is less than one group."""
    labels, units = unit_labels(split.variables), split.variables.units
    holders = np.bincount(labels.indices, minlength=labels.shape[1])
    has_rare = labels @ (holders * share < 1).astype(np.int64) > 0
    return has_rare if units is None else has_rare[units]


def _forced_surplus(split: CountedSplit, is_stuck: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Subsets x bins: the surplus if these rows stay, and the others are dealt fairly."""
    slots = np.where(is_stuck, split.assignment, -1)
    stuck, stuck_sizes = count_bins(split.bins, slots, len(split.names))
    room, free = split.sizes - stuck_sizes, (split.counts - stuck).sum(axis=0)
    return stuck + np.outer(divide(room, room.sum()), free) - exact_counts(split)


def _displaced_by_counts(split: CountedSplit, is_stuck: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Subsets x bins: the surplus if crowded rows stay, and the others fill up each count."""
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
