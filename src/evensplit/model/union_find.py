"""Finds the connected components of rows that share an id, directly or through other rows."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray

from evensplit.compiled import kernel, kernel_step, wide


def link_rows(
    id_codes: Sequence[NDArray], n_rows: int, holders: Sequence[NDArray | None] = ()
) -> NDArray[np.int32]:
    """Each row's connected component, where rows that share an id code are connected.

    Components are numbered by first appearance, and a negative code links nothing. Each array of
    `id_codes` has a code per row, unless its `holders` say which row each code belongs to.
    """
    earlier = np.arange(n_rows, dtype=np.int32)
    for codes, rows in zip_longest(id_codes, holders):
        if len(codes) != (n_rows if rows is None else len(rows)):
            raise ValueError(f"There are {len(codes):,} ids for {n_rows:,} rows.")
        if rows is not None and len(rows) and not 0 <= rows.min() <= rows.max() < n_rows:
            raise ValueError(f"An id is held by none of the {n_rows:,} rows.")
        n_ids = int(codes.max(initial=0)) + 1
        if n_ids > 4 * n_rows + 1024:
            distinct, ranks = np.unique(codes, return_inverse=True)
            codes, n_ids = np.where(codes < 0, -1, ranks), len(distinct)
        rows = np.array(() if rows is None else rows, dtype=np.int32)
        _join(earlier, codes.astype(np.int32), rows, np.full(n_ids, -1, dtype=np.int32))
    _number_roots(earlier)
    return earlier


@kernel
def _join(earlier: NDArray, codes: NDArray, rows: NDArray, seen: NDArray) -> None:
    """Merge the rows that share a code, in place in the union-find parent array `earlier`.

    Every row there points to itself or to an earlier row of its set. `rows` gives each code's row,
    or is empty if there is one code per row. `seen` starts at -1 and records each code's first row.
    Negative codes are skipped.
    """
    for entry in range(len(codes)):
        code, row = codes[entry], rows[entry] if len(rows) else entry
        if code < 0:
            continue
        if seen[code] < 0:
            seen[code] = row
            continue
        unite(earlier, wide(row), wide(seen[code]))


@kernel_step
def root_of(earlier: NDArray[np.int32], item: int) -> int:
    while earlier[item] != item:
        earlier[item] = earlier[earlier[item]]
        item = earlier[item]
    return item


@kernel_step
def unite(earlier: NDArray[np.int32], one: int, other: int) -> int:
    """Merge the sets of two items. Returns the root that was absorbed, or -1 if already merged."""
    roots = root_of(earlier, one), root_of(earlier, other)
    low, high = min(roots), max(roots)
    earlier[high] = low
    return high if low != high else -1


@kernel
def _number_roots(earlier: NDArray[np.int32]) -> None:
    n_units = 0
    for row in range(len(earlier)):
        if earlier[row] == row:
            earlier[row] = n_units
            n_units += 1
        else:
            earlier[row] = earlier[earlier[row]]
