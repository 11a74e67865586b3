"""Counts of rows by subset, label and value, which summarise rows that are not in memory."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Counts:
    """The number of rows in each subset, and the count of each label in each subset."""

    sizes: NDArray[np.int64]
    amounts: NDArray[np.int64]
    """Shape (n_labels, n_subsets): the sum of each label's counts."""
    holders: NDArray[np.int64]
    """Shape (n_labels, n_subsets): the number of rows that have each label."""

    @classmethod
    def none(cls, n_labels: int, n_subsets: int) -> "Counts":
        return cls(np.zeros(n_subsets, np.int64), *np.zeros((2, n_labels, n_subsets), np.int64))

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.sizes + other.sizes, self.amounts + other.amounts, self.holders + other.holders
        )

    def of_labels(self, labels: NDArray | slice) -> "Counts":
        return Counts(self.sizes, self.amounts[labels], self.holders[labels])

    def renumbered(self, numbers: NDArray, n_labels: int) -> "Counts":
        """Re-index the counts to a list of `n_labels` labels: label i becomes `numbers[i]`."""
        moved = Counts.none(n_labels, len(self.sizes))
        np.add.at(moved.amounts, numbers, self.amounts)
        np.add.at(moved.holders, numbers, self.holders)
        return Counts(self.sizes, moved.amounts, moved.holders)

    def part(self, number: int, n_parts: int) -> "Counts":
        """Divide every count into `n_parts` nearly equal integers, and return part `number`."""
        wholes = self.sizes, self.amounts, self.holders
        return Counts(*(it * (number + 1) // n_parts - it * number // n_parts for it in wholes))


@dataclass(frozen=True)
class Frequencies:
    """How often values occur: `counts[i]` values have `sizes[i]` rows each."""

    sizes: NDArray[np.int64]
    counts: NDArray[np.int64]

    @classmethod
    def of(cls, rows_per_value: NDArray) -> "Frequencies":
        return cls(*np.unique(rows_per_value.astype(np.int64, copy=False), return_counts=True))

    @classmethod
    def of_distinct(cls, n_rows: int) -> "Frequencies":
        return cls(np.ones(1, np.int64), np.array([n_rows], np.int64))

    @classmethod
    def sum(cls, parts: Iterable["Frequencies"]) -> "Frequencies":
        sizes, counts = map(
            np.concatenate, zip(*((it.sizes, it.counts) for it in parts), strict=True)
        )
        distinct, places = np.unique(sizes[counts > 0], return_inverse=True)
        return cls(distinct, np.bincount(places, counts[counts > 0]).astype(np.int64))

    @property
    def n_values(self) -> int:
        return int(self.counts.sum())

    @property
    def n_rows(self) -> int:
        return int(self.sizes @ self.counts)

    @property
    def n_pairs(self) -> int:
        """The number of pairs of rows that have the same value."""
        return int((self.sizes * (self.sizes - 1) // 2) @ self.counts)

    @property
    def median_size(self) -> int:
        """The median, over all rows, of the number of rows that have that row's value."""
        return int(self.sizes[np.cumsum(self.sizes * self.counts).searchsorted(self.n_rows / 2)])


@dataclass(frozen=True)
class Totals:
    """Row, label and group counts of a whole split, for when only a sample of it is in memory."""

    counts: Counts
    groups: list[Frequencies]
    """For each subset, the sizes of its groups. A row with no links is a group of one."""
    quotas: tuple[NDArray, ...]
    """The allowed ranges of subset sizes and label counts, as the fields of `Quotas`.

    Empty for a split by time.
    """
    spans: list[NDArray[np.float64]]
    """For each subset of a split by time: the first and last times of its partitions."""
    n_without_id: dict[str, int]
    """For each group column that has empty cells, their number."""

    @property
    def all_groups(self) -> Frequencies:
        return Frequencies.sum(self.groups)
