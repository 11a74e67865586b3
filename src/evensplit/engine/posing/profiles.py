"""Finds the rows of a sparse matrix that are equal. Each distinct row is a profile."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evensplit.compiled import inner_kernel, kernel_step
from evensplit.workers.blocks import gather

_ODD = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_FIRST_CAPACITY = 4096
"""The first size of the hash table. More saves regrowing it, and wastes memory on few profiles."""


class Profiles(NamedTuple):
    of_row: NDArray[np.int32]
    matrix: csr_array
    """The distinct rows of the matrix, one per profile."""
    copies: NDArray[np.int64]
    """How many times each distinct row occurs."""


class _Rows(NamedTuple):
    starts: NDArray[np.int32]
    columns: NDArray[np.int32]
    values: NDArray[np.int32]


# What the hash table knows of one profile.
_FOUND = np.dtype([("hash", "u8"), ("bulk", "f4"), ("row", "i4"), ("copies", "i8")], align=True)


def find_profiles(matrix: csr_array, salt: np.uint64) -> Profiles:
    """Return a sparse matrix's distinct rows, how often each occurs, and which one each row equals.

    Those with the largest sums come first, and about equal sums are shuffled by `salt`. The order
    of the input rows does not affect their order.
    """
    rows = _Rows(*map(as_int32, (matrix.indptr, matrix.indices, matrix.data)))
    of_row = np.empty(matrix.shape[0], np.int32)
    found = np.empty(len(of_row), _FOUND)
    done, n_found, capacity = 0, 0, _FIRST_CAPACITY
    while done < len(of_row):
        table = np.full(4 * capacity, -1, np.int32)
        done, n_found = _number_rows(rows, salt, table, found, of_row, done, n_found)
        capacity *= 4
    found = found[:n_found]

    order = np.argsort(found["hash"])
    magnitude = (512 * np.log2(1 + found["bulk"][order])).astype(np.int16)
    order = order[np.argsort(-magnitude, kind="stable")]
    place = np.empty(n_found, np.int32)
    place[order] = np.arange(n_found, dtype=np.int32)
    return Profiles(gather(place, of_row), matrix[found["row"][order]], found["copies"][order])


def as_int32(array: NDArray) -> NDArray[np.int32]:
    """Convert to a contiguous, writable int32 array, the layout that numba is compiled for."""
    return np.require(array, np.int32, ("C", "W"))


@inner_kernel
def _number_rows(
    rows: _Rows,
    salt: np.uint64,
    table: NDArray[np.int32],
    found: NDArray,
    of_row: NDArray[np.int32],
    first_row: int,
    n_found: int,
) -> tuple[int, int]:
    """Give equal rows the same number in `of_row`, using a hash table, from `first_row` on.

    Stops when the table is a quarter full. Returns the numbers of rows done and of distinct rows.
    """
    mask = len(table) - 1
    for profile in range(n_found):
        slot = np.int64(found[profile]["hash"] >> _HALF) & mask
        while table[slot] >= 0:
            slot = (slot + 1) & mask
        table[slot] = profile

    for row in range(first_row, len(of_row)):
        code, bulk = _hash_row(rows, row, salt)
        slot = np.int64(code >> _HALF) & mask
        while table[slot] >= 0:
            known = found[table[slot]]
            if known["hash"] == code and _are_equal(rows, row, known["row"]):
                break
            slot = (slot + 1) & mask
        if table[slot] < 0:
            if 4 * n_found >= len(table):
                return row, n_found
            new = found[n_found]
            new["hash"], new["bulk"], new["row"], new["copies"] = code, bulk, row, 0
            table[slot] = n_found
            n_found += 1
        of_row[row] = table[slot]
        found[table[slot]]["copies"] += 1
    return len(of_row), n_found


@kernel_step
def _hash_row(rows: _Rows, row: int, salt: np.uint64) -> tuple[np.uint64, np.int64]:
    code, bulk = salt, np.int64(0)
    for entry in range(rows.starts[row], rows.starts[row + 1]):
        value = np.int64(rows.values[entry])
        code = (code ^ np.uint64((value << 32) + rows.columns[entry])) * _ODD
        code ^= code >> _HALF
        bulk += value
    return code * _ODD, bulk


@kernel_step
def _are_equal(rows: _Rows, row: int, other: int) -> bool:
    start, other_start = rows.starts[row], rows.starts[other]
    length = rows.starts[row + 1] - start
    if length != rows.starts[other + 1] - other_start:
        return False
    for offset in range(length):
        here, there = start + offset, other_start + offset
        if rows.columns[here] != rows.columns[there] or rows.values[here] != rows.values[there]:
            return False
    return True
