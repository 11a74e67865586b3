"""Runs array operations in parallel over blocks of rows. Small inputs start no thread."""

from collections.abc import Callable
from functools import reduce
from operator import call
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from evensplit.workers import run_each

Result = TypeVar("Result")

BLOCK_ROWS = 1 << 19
"""The rows per block. Smaller blocks use more cores on mid-sized tables, with more overhead."""


def in_blocks(function: Callable[[slice], Result], n_rows: int, least: int = 0) -> list[Result]:
    """Call `function` on consecutive slices of the rows in parallel, and list the results.

    Each slice but the last has `BLOCK_ROWS` rows, or `least` if that is more. The slices do not
    depend on the number of cores, so neither do the results.
    """
    length = max(BLOCK_ROWS, least)
    if n_rows <= length:
        return [function(slice(0, n_rows))]
    return run_each(
        function, [slice(at, min(at + length, n_rows)) for at in range(0, n_rows, length)]
    )


def sum_of_blocks(count: Callable[[slice], NDArray], n_rows: int, least: int) -> NDArray:
    """Call `count` on consecutive slices of the rows in parallel, and add up the arrays."""
    return reduce(np.add, in_blocks(count, n_rows, least))


def bincount(numbers: NDArray, weights: NDArray | None, length: int) -> NDArray[np.int64]:
    """`np.bincount` in parallel blocks, which avoids NumPy's 64-bit copy of the whole input.

    The weights must be whole, and the numbers below `length`.
    """

    def count(rows: slice) -> NDArray:
        own = None if weights is None else weights[rows]
        return np.bincount(numbers[rows], own, length).astype(np.int64, copy=False)

    return sum_of_blocks(count, len(numbers), least=4 * length)


def gather(values: NDArray, places: NDArray | slice) -> NDArray:
    """`values[places]` in parallel, since random access is limited by memory latency."""
    if isinstance(places, slice):
        return values[places]
    found = np.empty(len(places), dtype=values.dtype)
    in_blocks(lambda some: values.take(places[some], out=found[some], mode="wrap"), len(places))
    return found


def scatter(into: NDArray, places: NDArray | slice, values: NDArray) -> NDArray:
    """`into[places] = values` in parallel. `places` must have no repeats."""
    if isinstance(places, slice):
        into[places] = values
    else:
        in_blocks(lambda some: into.put(places[some], values[some]), len(places))
    return into


def side_by_side(n_rows: int, *passes: Callable[[], Any]) -> list[Any]:
    """Call each of `passes` and return their results, in parallel if `n_rows` is large."""
    return run_each(call, passes) if n_rows > BLOCK_ROWS else [one() for one in passes]
