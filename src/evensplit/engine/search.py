"""Improves a split by local search, raising the weight of each cell that resists."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.compiled import inner_kernel, kernel_step
from evensplit.engine.cells import HARD, SOFT, SOFT_ERROR, Board, new_board, price, settle
from evensplit.engine.chains import MOVE, TIE, Mover, try_chain
from evensplit.engine.draws import Stream, uniform
from evensplit.engine.problem import Problem
from evensplit.engine.tune import T

_WORK_PER_CALL = 200_000_000  # Python sees Ctrl-C only between calls.


class Tune(NamedTuple):
    cap: float
    softcap: float
    bump: float
    softbump: float
    decay: float
    focus: float
    period: int
    y: float


class _Best(NamedTuple):
    """The best split so far, kept up to date by copying only the profiles that moved."""

    placed: NDArray[np.int32]
    faults: NDArray[np.float64]
    moved: NDArray[np.int32]
    has_moved: NDArray[np.bool_]
    n_moved: NDArray[np.int64]
    found_at: NDArray[np.int64]
    """The work done when it was found."""


def improve(problem: Problem, placed: NDArray[np.int32], effort: float, stream: Stream) -> NDArray:
    """Search on all strata, and then, if a promise is still broken, on size and labels alone."""
    n_strata, links = len(problem.weights), problem.links
    if n_strata > problem.n_hard:
        budget = min(T.soft * len(links.strata) + 200_000, 2e8)
        best = _search(problem, placed, n_strata, effort * budget, stream)
        placed = best.placed
        if best.faults[:SOFT_ERROR].max() < 1e-9:
            return placed
    n_entries = int(links.holder_starts[problem.n_hard])
    budget = min(T.hard * n_entries * len(problem.copies) + 2_000_000, T.hardcap)
    return _search(problem, placed, problem.n_hard, effort * budget, stream).placed


def _search(
    problem: Problem, placed: NDArray[np.int32], n_strata: int, budget: float, stream: Stream
) -> _Best:
    links, n_profiles = problem.links, len(problem.copies)
    board = new_board(problem, placed, n_strata)
    lengths = np.bincount(links.holders[: links.holder_starts[n_strata]], minlength=n_profiles)
    all_ones = bool(links.amounts.max() == 1)
    mover = Mover(
        links=links,
        ends=links.starts[:-1] + lengths.astype(np.int32),
        placed=placed,
        chain=np.empty(int(T.depth if all_ones else T.gdepth), MOVE),
        work=np.zeros(1, np.int64),
        stream=stream,
        all_ones=all_ones,
        samples=int(T.samples),
        rigid=int(T.rigid or all_ones),
        skew=float(T.skew),
        temp=float(T.temp),
        x=float(T.x),
    )
    best = _Best(
        placed=placed.copy(),
        faults=np.full(len(board.faults), np.inf),
        moved=np.empty(n_profiles, np.int32),
        has_moved=np.zeros(n_profiles, bool),
        n_moved=np.zeros(1, np.int64),
        found_at=np.zeros(1, np.int64),
    )
    tune = Tune(
        *map(float, (T.cap, T.softcap, T.bump, T.softbump, T.decay, T.focus)),
        int(T.period),
        float(T.y),
    )
    while True:
        limit = min(budget, best.found_at[0] + T.stall * budget)
        if mover.work[0] >= limit:
            break
        _run(board, mover, best, int(min(limit, mover.work[0] + _WORK_PER_CALL)) + 1, tune)
        if T.verbose > 1:
            print("   ", mover.work[0], board.faults, best.faults)
        if not board.n_broken.any():
            break
    if T.verbose:
        print(
            "  strata",
            n_strata,
            "entries",
            lengths.sum(),
            "work",
            mover.work[0],
            "found",
            best.found_at[0],
            best.faults,
            board.faults,
        )
    return best


@inner_kernel
def _run(board: Board, mover: Mover, best: _Best, work_limit: int, tune: Tune) -> None:
    n_subsets, n_strata = board.cells.shape
    if mover.work[0] == 0:
        for subset in range(n_subsets):
            for stratum in range(n_strata):
                price(board, subset, stratum)
                settle(board, subset, stratum)
    fails = 0
    while True:
        _keep_if_best(board, mover, best)
        n_hard, n_soft = board.n_broken[HARD], board.n_broken[SOFT]
        if n_hard + n_soft == 0 or mover.work[0] >= work_limit:
            return
        tier = int(n_hard == 0 or (n_soft > 0 and uniform(mover.stream) > tune.focus))
        focus = board.broken[tier, int(uniform(mover.stream) * board.n_broken[tier])]
        subset, stratum = focus // n_strata, focus % n_strata
        n_kept, change = try_chain(board, mover, subset, stratum)
        for kept in range(n_kept):
            _commit(board, mover, best, mover.chain[kept])
        if change > -TIE:
            cell = board.cells[subset, stratum]
            base = board.weights[stratum]
            if cell["count"] == 0 and cell["cover"] > 0:
                cell["cover"] = min(
                    cell["cover"] + tune.bump, tune.cap * tune.y if tune.y else tune.cap
                )
            elif tier == HARD:
                cell["weight"] = min(cell["weight"] + tune.bump * base, tune.cap * base)
            else:
                cell["weight"] = min(cell["weight"] + tune.softbump * base, tune.softcap * base)
            price(board, subset, stratum)
            fails += 1
            if tune.decay > 0 and fails * 100 >= tune.period * n_subsets * n_strata:
                fails = 0
                for subset in range(n_subsets):
                    for stratum in range(n_strata):
                        cell = board.cells[subset, stratum]
                        cell["weight"] += tune.decay * (board.weights[stratum] - cell["weight"])
                        if cell["cover"] > 0:
                            cell["cover"] += tune.decay * (1 + mover.x - cell["cover"])
                        price(board, subset, stratum)


@kernel_step
def _commit(board: Board, mover: Mover, best: _Best, move: np.void) -> None:
    profile = move["profile"]
    for entry in range(mover.links.starts[profile], mover.ends[profile]):
        for subset in (move["source"], move["target"]):
            settle(board, subset, np.int64(mover.links.strata[entry]))
    if not best.has_moved[profile]:
        best.has_moved[profile] = True
        best.moved[best.n_moved[0]] = profile
        best.n_moved[0] += 1


@kernel_step
def _keep_if_best(board: Board, mover: Mover, best: _Best) -> None:
    level = 0
    while abs(board.faults[level] - best.faults[level]) < 1e-9:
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
    best.found_at[0] = mover.work[0]
