"""A fast path from a matrix of flags, soft labels or counts to sparse labels.

A property test checks that it gives the same result as reading the columns one by one.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evensplit.columns.inference.number_kinds import (
    HARD_FROM,
    are_counts,
    are_flags,
    are_shares,
    are_unknown,
    present,
)
from evensplit.compiled import kernel
from evensplit.model.limits import MAX_LABELS, MAX_ROWS, require_within
from evensplit.model.variables import Labels


def sparse_rows(values: NDArray, indices: NDArray, indptr: NDArray, n_columns: int) -> csr_array:
    """Build a CSR matrix with 32-bit indices. Raises `InputError` if it has too many entries."""
    require_within(len(values), MAX_ROWS, "label cells")
    parts = values, indices.astype(np.int32, copy=False), indptr.astype(np.int32, copy=False)
    return csr_array(parts, shape=(len(indptr) - 1, n_columns))


def matrix_labels(matrix: Any, names: Sequence[str] | None = None) -> Labels | None:
    """Convert a matrix to sparse labels. None unless it is all flags, soft labels or counts.

    Soft labels become yes from `HARD_FROM` up. Integers are counts in an unnamed or sparse matrix.
    In dense columns with `names` they may be classes or measurements, so those give None.
    """
    n_rows, n_columns = matrix.shape
    require_within(n_columns, MAX_LABELS, "labels")
    is_dense = isinstance(matrix, np.ndarray)
    values, indices, indptr = _compress(matrix) if is_dense else _canonical(matrix)
    spelled = names or list(map(str, range(n_columns)))
    if (values == 1).all():
        ones = np.ones(len(values), dtype=np.int32)
        return Labels(sparse_rows(ones, indices, indptr, n_columns), spelled)

    def per_column(cells: NDArray[np.bool_]) -> NDArray[np.intp]:
        return np.bincount(indices[cells], minlength=n_columns)

    def as_matrix(cells: NDArray) -> csr_array:
        rows = sparse_rows(cells.astype(np.int32), indices.copy(), indptr.copy(), n_columns)
        rows.eliminate_zeros()
        return rows

    known = present(values)
    if are_flags(known) or are_shares(known):
        counts = as_matrix(values >= HARD_FROM)
    elif are_counts(known) and (names is None or not is_dense):
        counts = as_matrix(np.nan_to_num(values))
    else:
        return None
    if len(known) == len(values) and known.min() >= 0:
        return Labels(counts, spelled)
    holds_zero, n_ones = per_column(values != 0) < n_rows, per_column(values == 1)
    only_ones = (n_ones > 0) & (n_ones + per_column(values != values) == n_rows)
    unknown = as_matrix(are_unknown(values, holds_zero[indices], only_ones[indices]))
    return Labels(counts, spelled, unknown if unknown.nnz else None)


def _canonical(matrix: Any) -> tuple[NDArray, NDArray, NDArray]:
    """The CSR values, indices and row starts of a sparse matrix, sorted and without duplicates."""
    if matrix.format == "coo" and matrix.dtype.kind in "iu":
        matrix = matrix.astype(np.int64)  # Conversion adds up repeats, which could overflow.
    rows = matrix.tocsr()
    if not rows.has_canonical_format:
        rows = rows.astype(bool if rows.dtype == bool else np.float64, copy=True)
        rows.sum_duplicates()
    n_cells = rows.indptr[-1]
    indices, indptr = (
        np.require(part, np.int32, ["C", "W"]) for part in (rows.indices[:n_cells], rows.indptr)
    )
    return rows.data[:n_cells], indices, indptr


def _compress(matrix: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """The values, columns and row starts of the cells that are not zero."""
    if matrix.flags.f_contiguous and not matrix.flags.c_contiguous:
        rows = sparse_rows(*_compress(matrix.T), len(matrix)).T.tocsr()
        return rows.data, rows.indices, rows.indptr
    flat = matrix.reshape(-1)
    is_set = flat if flat.dtype == bool else flat != 0
    n_set = int(np.count_nonzero(is_set))
    require_within(n_set, MAX_ROWS, "label cells")
    words = np.zeros(len(flat) // 64 + 1, dtype=np.uint64)
    words.view(np.uint8)[: (len(flat) + 7) // 8] = np.packbits(is_set, bitorder="little")
    places, indices = np.empty(n_set, dtype=np.int64), np.empty(n_set, dtype=np.int32)
    indptr = np.zeros(len(matrix) + 1, dtype=np.int32)
    _list_bits(words, matrix.shape[1], places, indices, indptr)
    values = np.ones(n_set, dtype=bool) if flat.dtype == bool else flat.take(places)
    return values.astype(np.float32) if values.dtype == np.float16 else values, indices, indptr


@kernel
def _list_bits(
    words: NDArray[np.uint64],
    n_columns: int,
    places: NDArray[np.int64],
    indices: NDArray[np.int32],
    indptr: NDArray[np.int32],
) -> None:
    """Fill the CSR `indices` and `indptr` of a boolean matrix whose bits are packed into `words`.

    The bits run row by row, and `places` receives the flat position of each set one. This is faster
    than `flatnonzero`.
    """
    per_column = 1.0 / n_columns
    found = 0
    for position in range(len(words)):
        word = words[position]
        while word:
            place = position * 64 + np.int64(trailing_zeros(word))  # type: ignore[call-arg]
            row = np.int64((place + 0.5) * per_column)
            places[found] = place
            indices[found] = place - row * n_columns
            found += 1
            indptr[row + 1] = found
            word &= word - np.uint64(1)
    end = 0
    for row in range(len(indptr)):
        end = indptr[row] if indptr[row] > end else end
        indptr[row] = end
