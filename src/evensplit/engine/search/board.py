"""The running state of a search: each cell's count and cost, and which cells are broken.

A cell is one stratum in one subset.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.compiled import kernel_step
from evensplit.engine.posing.problem import Problem
from evensplit.engine.posing.strata import SIZE

# The faults of a split, gravest first.
EMPTY_SUBSETS, SIZE_ERROR, EMPTY_CELLS, LABELS_OFF, SOFT_ERROR = range(5)

# How the search treats a stratum. It mends the cells of a hard or a soft one, of a covered one only
# those that are empty, and of a resting one none. All of them count in the cost of a move.
HARD, SOFT, COVERED, RESTING = range(4)

_DISTANCE_WEIGHT = 0.1
"""A label that is off counts 1, plus this much of the logarithm of each distance."""

CELL = np.dtype(
    [
        ("count", "f8"),
        ("low", "f8"),
        ("high", "f8"),
        ("weight", "f8"),  # The cost of each unit of distance from the range.
        ("jump", "f8"),  # The distance that is charged for being off at all.
        ("cover", "f8"),  # The further cost of being empty.
        ("cost", "f8"),
        ("settled", "f8"),  # The count that the faults and the lists reflect.
        ("slot", "i8"),  # The cell's place in its list of broken cells, or -1.
    ]
)


class Board(NamedTuple):
    cells: NDArray
    """Subsets x strata."""
    leave: NDArray[np.float32]
    """Subsets x strata: the change in cost if the count falls by one."""
    enter: NDArray[np.float32]
    """The same if it rises by one."""
    treatments: NDArray[np.int8]
    """Per stratum: HARD, SOFT, COVERED or RESTING."""
    broken: NDArray[np.int32]
    """Two lists, hard and soft, of the cells to mend."""
    n_broken: NDArray[np.int64]
    cells_off: NDArray[np.int32]
    """Per stratum."""
    fault_weights: NDArray[np.float64]
    faults: NDArray[np.float64]
    n_hard: int


def new_board(problem: Problem, placed: NDArray[np.int32], n_strata: int) -> Board:
    """A board of the first `n_strata` strata. It needs weights, and then a `survey`."""
    cells = np.zeros((len(placed), n_strata), CELL)
    cells["count"] = problem.counts(placed)[:, :n_strata]
    cells["low"] = problem.low[:, :n_strata]
    cells["high"] = problem.high[:, :n_strata]
    return Board(
        cells=cells,
        leave=np.empty(cells.shape, np.float32),
        enter=np.empty(cells.shape, np.float32),
        treatments=np.where(np.arange(n_strata) < problem.n_hard, HARD, SOFT).astype(np.int8),
        broken=np.empty((2, cells.size), np.int32),
        n_broken=np.zeros(2, np.int64),
        cells_off=np.empty(n_strata, np.int32),
        fault_weights=problem.weights,
        faults=np.empty(SOFT_ERROR + 1),
        n_hard=problem.n_hard,
    )


@kernel_step
def distance(cell: np.void, count: float) -> float:
    """How far `count` lies outside the cell's range."""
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
    """Work out the prices, the faults and the lists from the counts alone."""
    for level in range(len(board.faults)):
        board.faults[level] = 0
    board.n_broken[HARD] = board.n_broken[SOFT] = 0
    for stratum in range(board.cells.shape[1]):
        board.cells_off[stratum] = 0
        for subset in range(len(board.cells)):
            cell = board.cells[subset, stratum]
            cell["settled"], cell["slot"] = cell["low"], -1
            price(board, subset, stratum)
            settle(board, subset, stratum)


@kernel_step
def settle(board: Board, subset: int, stratum: int) -> None:
    """Bring the faults and the lists of broken cells up to date with one cell's count."""
    cell = board.cells[subset, stratum]
    before, after = distance(cell, cell["settled"]), distance(cell, cell["count"])
    is_empty = cell["cover"] > 0 and cell["count"] == 0
    emptied = int(is_empty) - int(cell["cover"] > 0 and cell["settled"] == 0)
    cell["settled"] = cell["count"]
    if before == after and not emptied:
        return
    weight, treatment = board.fault_weights[stratum], board.treatments[stratum]
    if stratum == SIZE:
        board.faults[EMPTY_SUBSETS] += emptied
        board.faults[SIZE_ERROR] += after - before
    elif stratum < board.n_hard:
        was_off = board.cells_off[stratum] > 0
        # A lone example that is lacking is a fault of coverage, and counts once.
        board.cells_off[stratum] += int(after > 0) - int(before > 0) - emptied * (cell["low"] == 1)
        went_off = int(board.cells_off[stratum] > 0) - int(was_off)
        further = np.log((1 + weight * after) / (1 + weight * before))
        board.faults[EMPTY_CELLS] += emptied
        board.faults[LABELS_OFF] += weight * went_off + _DISTANCE_WEIGHT * further
    else:
        board.faults[SOFT_ERROR] += weight * (after - before)
    is_broken = after > 0 if treatment <= SOFT else treatment == COVERED and is_empty
    if is_broken != (cell["slot"] >= 0):
        _toggle_listing(board, subset, stratum)


@kernel_step
def _toggle_listing(board: Board, subset: int, stratum: int) -> None:
    cell, n_strata = board.cells[subset, stratum], board.cells.shape[1]
    which = int(board.treatments[stratum] == SOFT)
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
