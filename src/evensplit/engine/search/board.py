"""The local search's state: each count in each subset, its penalty, and which are out of range.

The penalties only steer the search, and rise for counts that stay out of range. The splits that it
reaches are judged by the cost in `engine.cost`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.compiled import kernel_step
from evensplit.engine.cost import cell_cost
from evensplit.engine.posing.problem import Problem

HARD, SOFT = range(2)

CELL = np.dtype(
    [
        ("count", "f8"),
        ("low", "f8"),
        ("high", "f8"),
        ("weight", "f8"),  # The cost of each unit of distance from the range.
        ("jump", "f8"),  # The distance that is charged for being off at all.
        ("cover", "f8"),  # The further cost of being empty.
        ("cost", "f8"),
        ("scored", "f8"),  # Its part of the scores.
        ("slot", "i8"),  # The cell's place in its list of broken cells, or -1.
    ]
)


class Board(NamedTuple):
    cells: NDArray
    """Shape (n_subsets, n_strata): each count with its range and penalty, as `CELL` records."""
    leave: NDArray[np.float32]
    """Shape (n_subsets, n_strata): the change in penalty if the count falls by one."""
    enter: NDArray[np.float32]
    """Shape (n_subsets, n_strata): the change in penalty if the count rises by one."""
    broken: NDArray[np.int32]
    """Flat indices of the counts that are out of range: one list for `HARD`, one for `SOFT`."""
    n_broken: NDArray[np.int64]
    terms: NDArray
    soft_weights: NDArray[np.float64]
    scores: NDArray[np.float64]
    """The split's cost, and its error in the tie-breaking counts, such as label pairs."""


def new_board(problem: Problem, placed: NDArray[np.int32], n_strata: int) -> Board:
    """Create the local search's state for the split `placed`: each subset's counts and ranges.

    Only the first `n_strata` counts to balance (the size, labels and so on) are included. The
    caller must then set their weights in `cells`, and call `survey` to compute the penalties.
    """
    cells = np.zeros((len(placed), n_strata), CELL)
    cells["count"] = problem.counts(placed)[:, :n_strata]
    cells["low"] = problem.low[:, :n_strata]
    cells["high"] = problem.high[:, :n_strata]
    return Board(
        cells=cells,
        leave=np.empty(cells.shape, np.float32),
        enter=np.empty(cells.shape, np.float32),
        broken=np.empty((2, cells.size), np.int32),
        n_broken=np.zeros(2, np.int64),
        terms=problem.terms,
        soft_weights=problem.weights,
        scores=np.empty(2),
    )


@kernel_step
def distance(cell: np.void, count: float) -> float:
    """Return how far `count` is below `cell["low"]` or above `cell["high"]`, or else 0."""
    under, over = cell["low"] - count, count - cell["high"]
    worse = under if under > over else over
    return worse if worse > 0 else 0.0


@kernel_step
def cost(cell: np.void, count: float) -> float:
    off = distance(cell, count)
    off += cell["jump"] if off > 0 else 0.0
    return cell["weight"] * off + (cell["cover"] if count == 0 else 0.0)


@kernel_step
def price(board: Board, subset: int, stratum: int) -> None:
    cell = board.cells[subset, stratum]
    cell["cost"] = cost(cell, cell["count"])
    board.leave[subset, stratum] = cost(cell, cell["count"] - 1) - cell["cost"]
    board.enter[subset, stratum] = cost(cell, cell["count"] + 1) - cell["cost"]


@kernel_step
def survey(board: Board) -> None:
    """Recompute the local search's penalties, scores and lists of out-of-range counts, in place.

    They are derived from `board.cells`, which has each subset's size, label counts and so on.
    """
    for which in (HARD, SOFT):
        board.scores[which] = board.n_broken[which] = 0
    for stratum in range(board.cells.shape[1]):
        for subset in range(len(board.cells)):
            cell = board.cells[subset, stratum]
            cell["scored"], cell["slot"] = 0, -1
            price(board, subset, stratum)
            settle(board, subset, stratum)


@kernel_step
def settle(board: Board, subset: int, stratum: int) -> None:
    """Update the local search's scores and lists of out-of-range counts after one count changed.

    That count, such as a label's total, is number `stratum` in `subset`.
    """
    cell, which = board.cells[subset, stratum], int(stratum >= len(board.terms))
    miss, before = distance(cell, cell["count"]), cell["scored"]
    if which == HARD:
        cell["scored"] = cell_cost(board.terms[stratum, subset], cell["count"])
    else:
        cell["scored"] = board.soft_weights[stratum] * miss
    board.scores[which] += cell["scored"] - before
    if (miss > 0) != (cell["slot"] >= 0):
        _toggle_listing(board, which, subset, stratum)


@kernel_step
def _toggle_listing(board: Board, which: int, subset: int, stratum: int) -> None:
    cell, n_strata = board.cells[subset, stratum], board.cells.shape[1]
    if cell["slot"] < 0:
        cell["slot"] = board.n_broken[which]
        board.broken[which, cell["slot"]] = subset * n_strata + stratum
        board.n_broken[which] += 1
    else:
        board.n_broken[which] -= 1
        last = board.broken[which, board.n_broken[which]]
        board.broken[which, cell["slot"]] = last
        board.cells[last // n_strata, last % n_strata]["slot"] = cell["slot"]
        cell["slot"] = -1
