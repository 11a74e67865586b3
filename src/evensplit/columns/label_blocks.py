"""Builds the labels of single columns, and joins them into one matrix."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from evensplit.columns.binning import WIDTH_BINS, Binned, bin_numbers, stack_codes
from evensplit.columns.inference.number_kinds import (
    FEW_CLASSES,
    HARD_FROM,
    Tally,
    are_unknown,
    number_names,
    rank,
    rank_stretches,
)
from evensplit.columns.matrices import sparse_rows
from evensplit.model.limits import MAX_LABELS, require_within
from evensplit.model.variables import Labels, Variables

_HEAD = 4096
"""How many rows are searched for a class's first row before all are. It affects only speed."""


class OneLabel(NamedTuple):
    """A column of flags, soft labels or counts, stored as the `rows` that have its one label."""

    column: str
    rows: NDArray[np.int32]
    counts: NDArray[np.int32] | None
    """The label's count in each of `rows`. None for a yes/no label."""
    unknown_rows: NDArray[np.int32]


class ManyLabels(NamedTuple):
    """A column of classes or tags, stored as sparse `counts` of shape (n_rows, len(names))."""

    column: str
    counts: csr_array
    names: Sequence[str]
    ranks: NDArray[np.int32] | None = None
    """Each row's rank, for integer classes that may really be measurements. Otherwise None."""


Encoded = OneLabel | ManyLabels | Binned
"""A label or feature column, encoded as sparse labels or bin codes."""


def name_order(name: str) -> tuple[str, str]:
    """A sort key that orders names without regard to case, which only breaks ties."""
    return name.casefold(), name


def number_target(
    name: str, numbers: NDArray, column: Tally, kind: str, width_bins: int = WIDTH_BINS
) -> Encoded:
    if kind == "number":
        binned = bin_numbers(name, numbers, "number", width_bins, is_target=True)
        return binned._replace(ranks=rank_stretches(numbers, column))
    if kind == "category":
        ranks = rank(numbers, column.values)
        classes = class_labels(name, ranks, number_names(column.values))
        return classes._replace(ranks=ranks) if len(column.values) > FEW_CLASSES else classes
    only_ones = np.bool(column.values.tolist() == [1])
    is_plain = column.sizes.sum() == len(numbers) and column.values.min(initial=0) >= 0
    others = np.empty(0, np.int32) if is_plain else _rows_where(~(numbers >= 0))
    unknown = others[are_unknown(numbers[others], column.rows_with(0) > 0, only_ones)]
    rows = _rows_where(numbers >= (HARD_FROM if numbers.dtype.kind == "f" else 1))
    counts = numbers[rows].astype(np.int32) if kind == "count" else None
    return OneLabel(name, rows, counts, unknown)


def _rows_where(mask: NDArray[np.bool_]) -> NDArray[np.int32]:
    return np.flatnonzero(mask).astype(np.int32)


def class_labels(column: str, codes: NDArray[np.int32], names: Sequence[str]) -> ManyLabels:
    """One label per class. A row whose code is -1 has none."""
    if codes.min(initial=0) >= 0:
        indptr = np.arange(len(codes) + 1, dtype=np.int32)
    else:
        indptr = np.concatenate([[0], np.cumsum(codes >= 0)])
        codes = codes[codes >= 0]
    ones = np.ones(len(codes), dtype=np.int32)
    return ManyLabels(column, sparse_rows(ones, codes, indptr, len(names)), names)


def assemble(
    contents: Sequence[Encoded], labels: Labels, units: NDArray | None = None
) -> Variables:
    """Combine `labels` and the encoded columns in `contents` into one `Variables` for splitting.

    `units` holds a number per row, shared by rows that must stay together.
    """
    binned = [one for one in contents if isinstance(one, Binned)]
    ranks = [one.ranks for one in contents if not isinstance(one, OneLabel)]
    codes = stack_codes(binned, labels.counts.shape[0])
    columns = [one.column for one in binned]
    return Variables(labels, columns, codes, units, [own for own in ranks if own is not None])


def join_labels(targets: Sequence[Encoded], n_rows: int, by_name: bool = False) -> Labels:
    """Join the encoded label columns into one sparse `Labels`, sorted by name if `by_name`.

    Binned columns, such as continuous targets, are skipped. A yes/no column that is the only label
    becomes two classes.
    """
    singles = [target for target in targets if isinstance(target, OneLabel)]
    blocks = [target for target in targets if isinstance(target, ManyLabels)]
    if not singles and not blocks:
        return Labels(csr_array((n_rows, 0), dtype=np.int32), [])
    if len(singles) == 1 and not blocks and singles[0].counts is None:
        return _two_classes(singles[0], n_rows)

    names = _label_names(singles, blocks)
    require_within(len(names), MAX_LABELS, "labels")
    matrices = [block.counts for block in blocks]
    if singles:
        matrices.insert(0, _from_columns([(one.rows, one.counts) for one in singles], n_rows))
    counts = matrices[0] if len(matrices) == 1 else hstack(matrices, format="csr")
    unknown = None
    if any(len(one.unknown_rows) for one in singles):
        unknown = _from_columns([(one.unknown_rows, None) for one in singles], n_rows)
        unknown.resize(counts.shape)
    order = sorted(range(len(names)), key=lambda label: name_order(names[label])) if by_name else []
    return _in_order(Labels(counts, names, unknown), order)


def _two_classes(flag: OneLabel, n_rows: int) -> Labels:
    """Turn a single yes/no label into two classes, since "no" may be the rare one."""
    codes = np.zeros(n_rows, dtype=np.int32)
    codes[flag.rows], codes[flag.unknown_rows] = 1, -1
    names = [f"{flag.column}=0", f"{flag.column}=1"]
    unknown = _from_columns([(flag.unknown_rows, None)] * 2, n_rows) if codes.min() < 0 else None
    return Labels(class_labels(flag.column, codes, names).counts, names, unknown)


def _label_names(singles: Sequence[OneLabel], blocks: Sequence[ManyLabels]) -> Sequence[str]:
    if len(blocks) == 1 and not singles:
        return blocks[0].names
    names = [one.column for one in singles]
    names += [f"{block.column}={name}" for block in blocks for name in block.names]
    unique: dict[str, None] = {}
    for name in names:
        while name in unique:
            name += "'"
        unique[name] = None
    return list(unique)


def _from_columns(columns: Sequence[tuple[NDArray, NDArray | None]], n_rows: int) -> csr_array:
    """Build a sparse matrix from each column's row indices and values (None for all ones)."""
    indptr = np.cumsum([0, *(len(rows) for rows, _ in columns)])
    values = np.ones(indptr[-1], dtype=np.int32)
    for start, (_, counts) in zip(indptr, columns, strict=False):
        if counts is not None:
            values[start : start + len(counts)] = counts
    indices = np.concatenate([rows for rows, _ in columns])
    return sparse_rows(values, indices, indptr, n_rows).T.tocsr()


def in_order_of_appearance(labels: Labels) -> Labels:
    """Reorder the classes by first appearance, so that renaming them does not change the split.

    The labels are returned unchanged if there are over `FEW_CLASSES`, or more entries than rows.
    """
    n_labels, held = len(labels.names), labels.counts.indices
    if not 1 < n_labels <= FEW_CLASSES or len(held) > labels.counts.shape[0]:
        return labels
    # A search of the first rows spares a pass over all of them for each common class.
    firsts = [
        head.argmax() if (head := held[:_HEAD] == label).any() else (held == label).argmax()
        for label in range(n_labels)
    ]
    return _in_order(labels, np.argsort(firsts, kind="stable").tolist())


def _in_order(labels: Labels, order: list[int]) -> Labels:
    """Reorder the label columns. An empty `order` leaves them as they are."""
    if order == list(range(len(order))):
        return labels
    place = np.argsort(order).astype(np.int32)

    def reordered(matrix: csr_array) -> csr_array:
        moved = sparse_rows(matrix.data, place.take(matrix.indices), matrix.indptr, len(order))
        moved.sort_indices()
        return moved

    unknown = None if labels.unknown is None else reordered(labels.unknown)
    return Labels(reordered(labels.counts), [labels.names[label] for label in order], unknown)
