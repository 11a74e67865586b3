"""The running state of a search: each cell's count and cost, and which cells are broken.

A cell is one stratum in one subset.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.compiled import kernel_step
from evensplit.engine.problem import Problem
from evensplit.engine.strata import SIZE
from evensplit.engine.tune import T

# The faults of a split, gravest first.
EMPTY_SUBSETS, SIZE_ERROR, EMPTY_CELLS, LABELS_OFF, SOFT_ERROR = range(5)
HARD, SOFT = range(2)

_MISS_WEIGHT = 0.1
"""What one more row of error adds to a label that is off, which itself counts 1."""

CELL = np.dtype(
    [
        ("count", "f8"),
        ("low", "f8"),
        ("high", "f8"),
        ("weight", "f4"),  # The cost of being off by one. It grows while the cell stays broken.
        ("cover", "f4"),  # The further cost of being empty.
        ("jump", "f4"),
        ("settled", "f8"),  # The count that the faults and the lists reflect.
        ("slot", "i4"),  # The cell's place in its list of broken cells, or -1.
    ],
    align=True,
)


class Board(NamedTuple):
    cells: NDArray
    """Subsets x strata."""
    leave: NDArray[np.float32]
    """Subsets x strata: the change in cost if the count falls by one."""
    enter: NDArray[np.float32]
    """The same if it rises by one."""
    weights: NDArray[np.float64]
    """Per stratum, the weight that its cells start from."""
    broken: NDArray[np.int32]
    """Two lists, hard and soft, of the cells outside their ranges."""
    n_broken: NDArray[np.int64]
    broken_in_stratum: NDArray[np.int32]
    faults: NDArray[np.float64]
    n_hard: int


def new_board(problem: Problem, placed: NDArray[np.int32], n_strata: int) -> Board:
    """A board of the first `n_strata` strata. Each cell must be priced and settled before use."""
    cells = np.empty((len(placed), n_strata), CELL)
    cells["count"] = (problem.pinned + placed @ problem.amounts)[:, :n_strata]
    cells["low"] = cells["settled"] = problem.low[:, :n_strata]
    cells["high"] = problem.high[:, :n_strata]
    cells["weight"] = problem.weights[:n_strata]
    cells["cover"] = problem.required[:, :n_strata] * T.cover
    cells["jump"] = 0
    cells["jump"][:, 1 : problem.n_hard] = T.jump
    cells["slot"] = -1
    return Board(
        cells=cells,
        leave=np.empty(cells.shape, np.float32),
        enter=np.empty(cells.shape, np.float32),
        weights=problem.weights,
        broken=np.empty((2, cells.size), np.int32),
        n_broken=np.zeros(2, np.int64),
        broken_in_stratum=np.zeros(n_strata, np.int32),
        faults=np.zeros(5),
        n_hard=problem.n_hard,
    )


@kernel_step
def miss(cell: np.void, count: float) -> float:
    """How far `count` lies outside the cell's range."""
    under, over = cell["low"] - count, count - cell["high"]
    worse = under if under > over else over
    return worse if worse > 0 else 0.0


@kernel_step
def cost(cell: np.void, count: float) -> float:
    m = miss(cell, count)
    return cell["weight"] * (m + (cell["jump"] if m > 0 else 0.0)) + (
        cell["cover"] if count == 0 else 0.0
    )


@kernel_step
def price(board: Board, subset: int, stratum: int) -> None:
    cell = board.cells[subset, stratum]
    now = cost(cell, cell["count"])
    board.leave[subset, stratum] = cost(cell, cell["count"] - 1) - now
    board.enter[subset, stratum] = cost(cell, cell["count"] + 1) - now


@kernel_step
def settle(board: Board, subset: int, stratum: int) -> None:
    """Bring the faults and the lists of broken cells up to date with one cell's count."""
    cell = board.cells[subset, stratum]
    before, after = miss(cell, cell["settled"]), miss(cell, cell["count"])
    emptied = int(cell["count"] == 0) - int(cell["settled"] == 0) if cell["cover"] > 0 else 0
    cell["settled"] = cell["count"]
    if before == after:
        return
    broke = int(after > 0) - int(before > 0)
    was_off = board.broken_in_stratum[stratum] > 0
    board.broken_in_stratum[stratum] += broke
    if stratum == SIZE:
        board.faults[EMPTY_SUBSETS] += emptied
        board.faults[SIZE_ERROR] += after - before
    elif stratum < board.n_hard:
        went_off = int(board.broken_in_stratum[stratum] > 0) - int(was_off)
        change = went_off + _MISS_WEIGHT * (after - before)
        board.faults[EMPTY_CELLS] += emptied
        board.faults[LABELS_OFF] += board.weights[stratum] * change
    else:
        board.faults[SOFT_ERROR] += board.weights[stratum] * (after - before)

    tier, n_strata = int(stratum >= board.n_hard), board.cells.shape[1]
    if broke > 0:
        cell["slot"] = board.n_broken[tier]
        board.broken[tier, cell["slot"]] = subset * n_strata + stratum
    elif broke < 0:
        last = board.broken[tier, board.n_broken[tier] - 1]
        board.broken[tier, cell["slot"]] = last
        board.cells[last // n_strata, last % n_strata]["slot"] = cell["slot"]
    board.n_broken[tier] += broke
