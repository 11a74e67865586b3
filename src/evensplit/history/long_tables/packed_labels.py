"""Packs label matrices as Arrow lists to pass between tasks, and numbers all partitions' labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evensplit.columns.inference.categories import fold_categories
from evensplit.columns.label_blocks import name_order
from evensplit.columns.matrices import sparse_rows
from evensplit.model.buffers import TEXT
from evensplit.model.limits import MAX_LABELS, require_within
from evensplit.model.variables import Labels, Variables


def pack(labels: csr_array) -> pa.Array:
    """Convert a label matrix to an Arrow list per row, of int64 values `count << 32 | label`."""
    words = labels.data.astype(np.int64) << 32 | labels.indices
    return pa.ListArray.from_arrays(labels.indptr.astype(np.int32, copy=False), words)


def unpack(columns: Sequence[pa.ListArray], numbers: Sequence[NDArray], n_labels: int) -> csr_array:
    """Stack the `columns` that `pack` made into one label matrix.

    `numbers` has an array for each column, which maps its label indices to those of the result.
    """
    lengths, labels, amounts = (
        [np.zeros(1, np.int32)],
        [np.empty(0, np.int32)],
        [np.empty(0, np.int32)],
    )
    for column, number_of in zip(columns, numbers, strict=True):
        halves = column.flatten().to_numpy().view("<i4")
        lengths.append(np.diff(column.offsets.to_numpy()))
        labels.append(number_of.take(halves[::2]))
        amounts.append(halves[1::2])
    starts = np.concatenate(lengths).cumsum(dtype=np.int32)
    matrix = sparse_rows(np.concatenate(amounts), np.concatenate(labels), starts, n_labels)
    matrix.sort_indices()
    return matrix


@dataclass(frozen=True)
class LabelNames:
    """The labels of all partitions in one order, to which each partition's are mapped by name."""

    names: list[str]
    folded: list[str]
    n_target_bins: int
    """The number of bins of all continuous targets. They are numbered first, as if labels."""

    @classmethod
    def of(cls, rows_by_name: Sequence[dict[str, int]], n_target_bins: int) -> "LabelNames":
        """Merge each partition's labels. Of several spellings, the commonest names the label."""
        rows = Counter[str]()
        for own in rows_by_name:
            rows.update(own)
        spellings = sorted(rows, key=lambda name: (rows[name], name))
        named = dict(zip(_folded(spellings), spellings, strict=True))
        require_within(len(named), MAX_LABELS, "labels")
        order = sorted(named, key=lambda it: name_order(named[it]))
        return cls([named[it] for it in order], order, n_target_bins)

    @property
    def count(self) -> int:
        return self.n_target_bins + len(self.names)

    @property
    def real(self) -> slice:
        return slice(self.n_target_bins, None)

    def numbers(self, names: Sequence[str]) -> NDArray[np.int32]:
        """Return an array that maps a partition's label indices to those all partitions share.

        The first `n_target_bins` entries, the bins of continuous targets, map to themselves. The
        rest are for the partition's label `names`.
        """
        place = {name: number for number, name in enumerate(self.folded, self.n_target_bins)}
        return np.array([*range(self.n_target_bins), *map(place.get, _folded(names))], np.int32)

    def applied_to(self, variables: Variables) -> Variables:
        """Return a copy of a sample's `variables` whose label matrix has the whole table's columns.

        A label that the sample lacks gets an empty column.
        """
        own = variables.labels
        numbers = self.numbers(own.names)[self.real] - self.n_target_bins

        def renumbered(cells: csr_array) -> csr_array:
            moved = sparse_rows(cells.data, numbers[cells.indices], cells.indptr, len(self.names))
            return moved.sorted_indices()

        unknown = None if own.unknown is None else renumbered(own.unknown)
        return replace(variables, labels=Labels(renumbered(own.counts), self.names, unknown))


def _folded(names: Sequence[str]) -> list[str]:
    """Normalise label names so that spellings of a class are equal. A `column=` prefix is kept."""
    parts = [name.rpartition("=") for name in names]
    classes = fold_categories(pa.array([last for _, _, last in parts], TEXT)).to_pylist()
    return [column + sign + own for (column, sign, _), own in zip(parts, classes, strict=True)]
