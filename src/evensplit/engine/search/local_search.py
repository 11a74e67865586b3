"""Local search that raises the weight of each cell that resists, and remembers its best split."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.compiled import inner_kernel, kernel_step, wide
from evensplit.engine.posing.problem import Problem
from evensplit.engine.search.board import (
    HARD,
    SOFT,
    SOFT_ERROR,
    Board,
    new_board,
    price,
    settle,
    survey,
)
from evensplit.engine.search.chains import MOVE, Mover, try_chain
from evensplit.engine.stream import Stream, uniform

_WORK_PER_CALL = 100_000_000  # Python sees Ctrl-C only between calls.
_WORK_TO_START = 20_000
_HARD_FOCUS = 0.35
"""How often a hard cell is picked while soft ones are broken too."""
_FEW_BROKEN = 100
"""With more broken cells than this, few can be mended, and weights rise more slowly."""
_EQUAL = 1e-7


class Style(NamedTuple):
    """How chains are built and weights raised."""

    depth: int
    samples: int
    pressure: float = 1.0
    """What a cell's weight gains, in base weights, each time a chain fails to mend it."""
    decay: float = 0.5
    """How far the weights fall back towards their base between rounds."""
    temperature: float = 0.0
    keeps_sizes: bool = False
    """Refuse chains that harm the sizes, as is always done when every unit has size 1."""


class _Best(NamedTuple):
    """The best split so far, kept up to date by copying only the profiles that moved."""

    placed: NDArray[np.int32]
    faults: NDArray[np.float64]
    moved: NDArray[np.int32]
    has_moved: NDArray[np.bool_]
    n_moved: NDArray[np.int64]


class Search:
    """A search on the first `n_strata` strata of a problem, run a little at a time."""

    def __init__(self, problem: Problem, placed: NDArray, n_strata: int, stream: Stream) -> None:
        incidence, n_profiles = problem.incidence, len(problem.copies)
        lengths = np.bincount(
            incidence.holders[: incidence.holder_starts[n_strata]], minlength=n_profiles
        )
        self.problem = problem
        self.board = new_board(problem, placed, n_strata)
        self._mover = Mover(
            incidence=incidence,
            ends=incidence.starts[:-1] + lengths.astype(np.int32),
            placed=placed.copy(),
            work=np.zeros(1, np.int64),
            stream=stream,
            all_ones=problem.all_ones,
            keeps_sizes=False,
            chain=np.empty(0, MOVE),
            samples=0,
            temperature=0.0,
        )
        self._best = _Best(
            placed=placed.copy(),
            faults=np.full(len(self.board.faults), np.inf),
            moved=np.empty(n_profiles, np.int32),
            has_moved=np.zeros(n_profiles, bool),
            n_moved=np.zeros(1, np.int64),
        )
        self.weigh(problem.weights[:n_strata])

    @property
    def best(self) -> NDArray[np.int32]:
        return self._best.placed

    @property
    def keeps_promises(self) -> bool:
        return bool(self._best.faults[:SOFT_ERROR].max() < _EQUAL)

    @property
    def work(self) -> int:
        return int(self._mover.work[0])

    def weigh(self, weights: NDArray[np.float64], cover: float = 2) -> None:
        """Set each stratum's base weight. An empty cell costs `cover` typical units more."""
        self._weights = weights
        strata = slice(len(weights))
        self._covers = (
            self.problem.required[:, strata] * weights * self.problem.typical[strata] * cover
        )
        self.board.cells["weight"], self.board.cells["cover"] = weights, self._covers

    def run(self, work: float, style: Style) -> bool:
        """Search until nothing is left to mend, which returns True, or the `work` is done."""
        mover = self._mover._replace(
            chain=np.empty(style.depth, MOVE),
            samples=style.samples,
            temperature=style.temperature,
            keeps_sizes=style.keeps_sizes or self.problem.equal_sizes,
        )
        raises, end = style.pressure * self._weights, self.work + int(work)
        while True:
            _mend(self.board, mover, self._best, raises, min(end, self.work + _WORK_PER_CALL))
            mover.work[0] += _WORK_TO_START + 10 * self.board.cells.size
            if not self.board.n_broken.any() or self.work >= end:
                return not self.board.n_broken.any()

    def run_rounds(self, work: float, per_round: float, style: Style) -> bool:
        """Like `run`, but between rounds the weights fall part of the way back."""
        cells, end = self.board.cells, self.work + work
        while not self.run(min(per_round, work), style):
            if self.work >= end:
                return False
            cells["weight"] += style.decay * (self._weights - cells["weight"])
            cells["cover"] += style.decay * (self._covers - cells["cover"])
        return True

    def attempt(self, work: float, style: Style) -> bool:
        """Like `run`, but a failure leaves the current split as it was."""
        counts, placed = self.board.cells["count"].copy(), self._mover.placed.copy()
        if self.run(work, style):
            return True
        self.board.cells["count"], self._mover.placed[:] = counts, placed
        best = self._best
        best.moved[:], best.has_moved[:] = np.arange(len(best.moved)), True
        best.n_moved[0] = len(best.moved)
        return False

    def distances(self) -> NDArray[np.float64]:
        """Per stratum, how far the current split lies from its ranges."""
        cells = self.board.cells
        beyond = np.maximum(cells["low"] - cells["count"], cells["count"] - cells["high"])
        return np.maximum(beyond, 0).sum(axis=0)


@inner_kernel
def _mend(board: Board, mover: Mover, best: _Best, raises: NDArray, work_limit: int) -> None:
    survey(board)
    while True:
        _keep_if_best(board, mover, best)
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
def _commit(board: Board, mover: Mover, best: _Best, move: np.void) -> None:
    profile = move["profile"]
    for entry in range(mover.incidence.starts[profile], mover.ends[profile]):
        for subset in (move["source"], move["target"]):
            settle(board, subset, wide(mover.incidence.strata[entry]))
    if not best.has_moved[profile]:
        best.has_moved[profile] = True
        best.moved[best.n_moved[0]] = profile
        best.n_moved[0] += 1


@kernel_step
def _keep_if_best(board: Board, mover: Mover, best: _Best) -> None:
    level = 0
    while abs(board.faults[level] - best.faults[level]) < _EQUAL:
        level += 1
        if level == len(best.faults):
            return
    if board.faults[level] > best.faults[level]:
        return
    for level in range(len(best.faults)):
        best.faults[level] = board.faults[level]
    for profile in best.moved[: best.n_moved[0]]:
        best.has_moved[profile] = False
        for subset in range(len(best.placed)):
            best.placed[subset, profile] = mover.placed[subset, profile]
    best.n_moved[0] = 0
