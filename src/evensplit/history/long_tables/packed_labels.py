"""Labels as they travel between tasks: an Arrow list for each row, and names in a shared order."""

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
    """Each row's labels, as words with the count above the label's number."""
    words = labels.data.astype(np.int64) << 32 | labels.indices
    return pa.ListArray.from_arrays(labels.indptr.astype(np.int32, copy=False), words)


def unpack(columns: Sequence[pa.ListArray], numbers: Sequence[NDArray], n_labels: int) -> csr_array:
    """The rows of all `columns`, end to end. `numbers` renumbers the labels of each."""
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
    """The labels of all partitions. Each partition knows its own by name."""

    names: list[str]
    folded: list[str]
    n_target_bins: int
    """The bins of the continuous targets. They are numbered first, as if they were labels."""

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
        """The shared number of each of a partition's target bins and labels."""
        place = {name: number for number, name in enumerate(self.folded, self.n_target_bins)}
        return np.array([*range(self.n_target_bins), *map(place.get, _folded(names))], np.int32)

    def applied_to(self, variables: Variables) -> Variables:
        """The variables of a sample, with all these labels in place of those that it has."""
        own = variables.labels
        numbers = self.numbers(own.names)[self.real] - self.n_target_bins

        def renumbered(cells: csr_array) -> csr_array:
            moved = sparse_rows(cells.data, numbers[cells.indices], cells.indptr, len(self.names))
            return moved.sorted_indices()

        unknown = None if own.unknown is None else renumbered(own.unknown)
        return replace(variables, labels=Labels(renumbered(own.counts), self.names, unknown))


def _folded(names: Sequence[str]) -> list[str]:
    """Make the spellings of one class equal. Its name may start with its column's, as `a=b`."""
    parts = [name.rpartition("=") for name in names]
    classes = fold_categories(pa.array([last for _, _, last in parts], TEXT)).to_pylist()
    return [column + sign + own for (column, sign, _), own in zip(parts, classes, strict=True)]
