"""Which searches run, in what order, and how much work each may do."""

import numpy as np
from numpy.typing import NDArray

from evensplit.engine.posing.problem import Problem
from evensplit.engine.posing.strata import SIZE
from evensplit.engine.search.exact import solve_exactly
from evensplit.engine.search.like_groups import are_alike, is_near_enough, swap_nearer
from evensplit.engine.search.local_search import Search, Style
from evensplit.engine.search.priorities import (
    hopeless_labels,
    profiles_per_label,
    rare_first,
    treatments,
)
from evensplit.engine.search.unequal_units import keep_lumpy_promises
from evensplit.engine.stream import Stream

# Budgets are in entries visited, a few nanoseconds each. `effort` multiplies them.
# A pair of numbers is the least and the most.
_SIZE_WORK = 2e6
_ALL_WORK_PER_ENTRY = 150
_WORK_PER_LIKE_GROUP = 400
_SWAPS_PER_ROOT = 3
_ALL_WORK = (3e5, 1e8)
_LABEL_WORK = (3e6, 9e8)
_LUMPY_WORK = (3e6, 4e8)
_WANDER_WORK_PER_PROFILE = 5e5
_MOST_WANDER_WORK = 3e7
FEW_PROFILES = 200
_COVER_WORK = (1e6, 3e7)
_COVER_WORK_PER_LABEL = 2e4
_OVERRIDING_COVER = 1000

# Few samples make a nearly random walk, which finds exact sums where careful steps go in circles.
_SIZE_STYLE = Style(depth=8, samples=2, temperature=0.01)
_WANDER_STYLE = Style(depth=8, samples=2, decay=1)
_ALL_STYLE = Style(depth=4, samples=24, decay=0.4)
_LIKE_GROUPS_STYLE = Style(depth=4, samples=8, decay=0.4, keeps_sizes=True)
_LABEL_STYLE = Style(depth=2, samples=32, pressure=0.1, decay=0.2)


def improve(problem: Problem, placed: NDArray[np.int32], effort: float, stream: Stream) -> NDArray:
    """Search on sizes, then on all strata, and on labels alone if a promise is still broken."""
    alike, has_soft = are_alike(problem), len(problem.weights) > problem.n_hard
    if has_soft or not alike:
        search = search_all(problem, placed, effort, stream)
        if search.keeps_promises:
            return search.best
        problem, placed = search.problem, search.best
    if alike:
        n_groups = problem.n_holders[SIZE]
        placed = swap_nearer(problem, placed, int(effort * _SWAPS_PER_ROOT * n_groups**0.5), stream)
        work = _WORK_PER_LIKE_GROUP * n_groups
        search = _search(problem, placed, problem.n_hard, work, _LIKE_GROUPS_STYLE, effort, stream)
        if search.keeps_promises:
            return search.best

    search = Search(search.problem, search.best, problem.n_hard, stream)
    # The last few rows of like groups take a hundred times the work, and seldom all come right.
    if not (alike and not has_soft and effort <= 1 and is_near_enough(search)):
        _balance_labels(search, effort)
        search = _cover_first(search, effort, stream)
        if not search.keeps_promises and effort >= 1:
            return solve_exactly(search, effort)
    return search.best


def search_all(
    problem: Problem, placed: NDArray[np.int32], effort: float, stream: Stream
) -> Search:
    work = _ALL_WORK_PER_ENTRY * len(problem.links.strata)
    return _search(problem, placed, len(problem.weights), work, _ALL_STYLE, effort, stream)


def _search(
    problem: Problem,
    placed: NDArray[np.int32],
    n_strata: int,
    work: float,
    style: Style,
    effort: float,
    stream: Stream,
) -> Search:
    if not problem.equal_sizes:
        problem, placed = _settle_sizes(problem, placed, effort, stream)
    search, budget = Search(problem, placed, n_strata, stream), _within(_ALL_WORK, work)
    search.run_rounds(effort * budget, budget / 8, style)
    return search


def _balance_labels(search: Search, effort: float) -> None:
    problem, hopeless = search.problem, hopeless_labels(search)
    search.board.treatments[:] = treatments(problem, ~hopeless)
    # Dense labels are the hard case, and they need far more than their share of work.
    hardness = float(problem.links.holder_starts[problem.n_hard]) ** 2
    if problem.all_ones:
        is_done = _keep_promises(search, _within(_LABEL_WORK, 5 * hardness), effort)
    else:
        work = effort * _within(_LUMPY_WORK, 20 * hardness)
        is_done = keep_lumpy_promises(search, hopeless, work)
    if not is_done and len(problem.copies) <= FEW_PROFILES:
        _wander(search, hopeless, effort)


def _within(limits: tuple[float, float], work: float) -> float:
    return min(limits[0] + work, limits[1])


def _settle_sizes(
    problem: Problem, placed: NDArray[np.int32], effort: float, stream: Stream
) -> tuple[Problem, NDArray[np.int32]]:
    """Get the sizes as near as the groups allow, and ask no more of them from then on."""
    search = Search(problem, placed, SIZE + 1, stream)
    search.run_rounds(effort * _SIZE_WORK, _SIZE_WORK / 20, _SIZE_STYLE)
    sizes = problem.pinned[:, SIZE] + search.best @ problem.sizes
    low, high = problem.low.copy(order="K"), problem.high.copy(order="K")
    low[:, SIZE] = np.maximum(np.minimum(low[:, SIZE], sizes), problem.required[:, SIZE])
    high[:, SIZE] = np.maximum(high[:, SIZE], sizes)
    return problem._replace(low=low, high=high), search.best


def _keep_promises(search: Search, budget: float, effort: float) -> bool:
    """Get as many labels right as can be, on single rows with flags. True if that is all."""
    problem, labels = search.problem, slice(SIZE + 1, search.problem.n_hard)
    # Where thousands of rare labels compete, the rarest are no easier than the rest.
    weights = rare_first(problem, 1.1, head_start=np.count_nonzero(search.distances()) / 200)
    # A label whose shares may be rounded either way is easier to get right.
    weights[labels] *= np.maximum((problem.high > problem.low)[:, labels].sum(axis=0), 1)
    search.weigh(weights, cover=3.5)
    search.board.cells["jump"][:, labels] = 0.75
    return search.run_rounds(effort * budget, budget / 300 + 1e5, _LABEL_STYLE)


def _cover_first(search: Search, effort: float, stream: Stream) -> Search:
    """Fill empty cells whatever the shares lose, for classes or where each label can have a row.

    The searches before would sooner leave a rare label out than put a common one off its share.
    """
    problem = search.problem
    required = problem.required[:, SIZE + 1 : problem.n_hard]
    counts = (problem.pinned + search.best @ problem.amounts)[:, SIZE + 1 : problem.n_hard]
    are_classes = profiles_per_label(problem)[SIZE + 1 :].sum() <= len(problem.copies)
    is_simple = (required.sum(axis=1) <= problem.high[:, SIZE]) | are_classes
    is_bare = (required & (counts == 0))[is_simple].any()
    if search.keeps_promises or not (problem.equal_sizes and (is_bare or are_classes)):
        return search
    # The commonest label should make way, as it misses a few rows least.
    rarity = 1 / np.maximum(problem.n_holders, 1)
    problem = problem._replace(weights=problem.weights * rarity**0.1)
    search = Search(problem, search.best, problem.n_hard, stream)
    weights = problem.weights * np.sqrt(rarity * problem.n_holders[SIZE])
    search.weigh(weights[: problem.n_hard], cover=_OVERRIDING_COVER)
    search.board.cells["jump"][:, SIZE + 1 :] = 0.75
    work = _within(_COVER_WORK, _COVER_WORK_PER_LABEL * problem.n_hard)
    search.run_rounds(effort * work, work / 20, _LABEL_STYLE)
    return search


def _wander(search: Search, hopeless: NDArray[np.bool_], effort: float) -> None:
    """On a small problem, a nearly random walk finds the rare splits that keep every promise."""
    problem = search.problem
    search.board.treatments[:] = treatments(problem, ~hopeless)
    search.board.cells["jump"] = 0
    search.weigh(problem.weights[: problem.n_hard])
    work = min(_WANDER_WORK_PER_PROFILE * len(problem.copies), _MOST_WANDER_WORK)
    search.run_rounds(effort * work, 2e5, _WANDER_STYLE)
