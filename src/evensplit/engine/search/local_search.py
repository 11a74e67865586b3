"""Local search that raises the weight of counts that stay out of range, to escape minima."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.compiled import inner_kernel, kernel_step, wide
from evensplit.engine.posing.problem import Problem
from evensplit.engine.search.best import Best, keep_if_best, new_best, note_move
from evensplit.engine.search.board import HARD, SOFT, Board, new_board, price, settle, survey
from evensplit.engine.search.chains import MOVE, Mover, try_chain
from evensplit.engine.stream import Stream, uniform

_WORK_PER_CALL = 100_000_000  # Python sees Ctrl-C only between calls.
_WORK_TO_START = 20_000
"""The work charged for starting a round. Higher ends the search after fewer rounds."""
_LEAST_ROUND = 50_000
"""The work added to every round. More means fewer, longer rounds, so raised weights decay less
often.
"""
_HARD_FOCUS = 0.35
"""The chance of working on a size, label or target count while lesser counts are off too."""
_FEW_BROKEN = 100
"""With more counts out of range than this, few can be fixed, so weights rise more slowly."""


class Style(NamedTuple):
    """Settings of the local search for a split: the moves it tries, and how its penalties adapt."""

    depth: int
    samples: int
    pressure: float
    """How much a count's weight rises, in base weights, each time a chain of moves fails on it."""
    decay: float
    """How far the weights fall back towards their base between rounds."""
    rounds: int
    cover: float = 2
    """The extra penalty for a required count that is zero, in typical rows or groups."""
    jump: float = 0
    """What is added to a label's miss whenever it is out of range, scaled up for larger amounts."""


def mend(
    problem: Problem,
    placed: NDArray[np.int32],
    weights: NDArray[np.float64],
    style: Style,
    work: float,
    stream: Stream,
) -> Best:
    """Improve the split `placed` by local search, and return the best split found.

    Only the first `len(weights)` counts to balance (the size, labels and so on) are searched, with
    those weights. The search stops when they are in range, or after visiting about `work` matrix
    entries.
    """
    n_strata, best = len(weights), new_best(placed)
    board = new_board(problem, placed, n_strata)
    mover = Mover(
        incidence=problem.incidence,
        ends=problem.ends(n_strata),
        placed=placed.copy(),
        work=np.zeros(1, np.int64),
        stream=stream,
        all_ones=problem.all_ones,
        keeps_sizes=problem.equal_sizes,
        chain=np.empty(style.depth, MOVE),
        samples=style.samples,
    )
    covers = problem.required[:, :n_strata] * weights * problem.typical[:n_strata] * style.cover
    cells, per_round = board.cells, min(work / style.rounds + _LEAST_ROUND, work, _WORK_PER_CALL)
    cells["weight"], cells["cover"] = weights, covers
    cells["jump"][:, 1:] = style.jump * problem.typical[1:n_strata] ** 0.75
    while True:
        _mend(board, mover, best, style.pressure * weights, int(mover.work[0] + per_round))
        mover.work[0] += _WORK_TO_START + 10 * cells.size
        if not board.n_broken.any() or mover.work[0] >= work:
            return best
        cells["weight"] += style.decay * (weights - cells["weight"])
        cells["cover"] += style.decay * (covers - cells["cover"])


@inner_kernel
def _mend(board: Board, mover: Mover, best: Best, raises: NDArray, work_limit: int) -> None:
    survey(board)
    while True:
        keep_if_best(best, mover.placed, board.scores[HARD], board.scores[SOFT])
        n_hard, n_soft = board.n_broken[HARD], board.n_broken[SOFT]
        if n_hard + n_soft == 0 or mover.work[0] >= work_limit:
            return
        which = int(n_hard == 0 or (n_soft > 0 and uniform(mover.stream) > _HARD_FOCUS))
        focus = board.broken[which, int(uniform(mover.stream) * board.n_broken[which])]
        subset, stratum = focus // len(raises), focus % len(raises)
        n_kept, has_gained = try_chain(board, mover, subset, stratum)
        for kept in range(n_kept):
            _commit(board, mover, best, mover.chain[kept])
        if not has_gained:
            cell = board.cells[subset, stratum]
            rise = raises[stratum] * min(1.0, _FEW_BROKEN / (n_hard + 1))
            if cell["count"] == 0 and cell["cover"] > 0:
                cell["cover"] += rise
            else:
                cell["weight"] += rise
            price(board, subset, stratum)


@kernel_step
def _commit(board: Board, mover: Mover, best: Best, move: np.void) -> None:
    profile = move["profile"]
    for entry in range(mover.incidence.starts[profile], mover.ends[profile]):
        for subset in (move["source"], move["target"]):
            settle(board, subset, wide(mover.incidence.strata[entry]))
    note_move(best, profile)
