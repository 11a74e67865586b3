"""Rounds a matrix at random so that its row sums and the running totals of its columns hold.

The fractions are removed one binary digit at a time, from the last. Cells whose digit is set are
paired with the next such cell of their row, and of their column. The pairs close into cycles, and
each cycle goes up and down in turn, from a random start. So no cell is favoured, and a running
total is never off by a whole unit.
"""

import numpy as np
from numpy.typing import NDArray

from evensplit.compiled import inner_kernel, kernel_step
from evensplit.engine.stream import Stream, uniform

_BITS = 30
_NONE = -1


def round_with_running_totals(exact: NDArray[np.float64], stream: Stream) -> NDArray[np.int32]:
    """Round each entry up or down at random, keeping row sums and column running totals.

    The rows and columns must have whole sums. A running total ends up off by less than 1.
    """
    cells = _fixed_point(exact)
    partners = np.empty((2, cells.size), np.int64)
    _round(cells.reshape(-1), partners, np.empty(cells.shape[1], np.int64), stream)
    return (cells >> _BITS).astype(np.int32)


def _fixed_point(exact: NDArray[np.float64]) -> NDArray[np.int64]:
    """The cells in fixed point with `_BITS` binary places, keeping row and column sums whole."""
    cells = np.ascontiguousarray(np.rint(exact * 2.0**_BITS), np.int64)
    by_row, by_column = (np.rint(exact.sum(axis=axis)).astype(np.int64) << _BITS for axis in (1, 0))
    cells[np.arange(len(cells)), cells.argmax(axis=1)] += by_row - cells.sum(axis=1)
    cells[cells.min(axis=1).argmax()] += by_column - cells.sum(axis=0)
    return cells


@inner_kernel
def _round(cells: NDArray, partners: NDArray, waiting: NDArray, stream: Stream) -> None:
    for bit in range(_BITS):
        digit = 1 << bit
        _pair(cells, digit, partners, waiting)
        for start in range(len(cells)):
            if cells[start] & digit:
                cell, step = start, digit if uniform(stream) < 0.5 else -digit
                while cells[cell] & digit:
                    beside = partners[0, cell]
                    cells[cell] += step
                    cells[beside] -= step
                    cell = partners[1, beside]


@kernel_step
def _pair(cells: NDArray, digit: int, partners: NDArray, waiting: NDArray) -> None:
    """Pair up the entries of a matrix that have the bit `digit` set, along rows and columns.

    `cells` is the flattened matrix. The index of each entry's partner is written to `partners[0]`
    (in its row) and `partners[1]` (in its column). `waiting` is scratch, with a slot per column.
    """
    for column in range(len(waiting)):
        waiting[column] = _NONE
    in_row = _NONE
    for first in range(0, len(cells), len(waiting)):
        for column in range(len(waiting)):
            if cells[first + column] & digit:
                in_row = _meet(partners[0], first + column, in_row)
                waiting[column] = _meet(partners[1], first + column, waiting[column])


@kernel_step
def _meet(partners: NDArray, cell: int, waiting: int) -> int:
    """Pair the matrix indices `cell` and `waiting` in `partners`, and return the one left unpaired.

    That is `_NONE` once they are paired, or `cell` if `waiting` is `_NONE` (no index is waiting).
    """
    if waiting == _NONE:
        return cell
    partners[cell], partners[waiting] = waiting, cell
    return _NONE
