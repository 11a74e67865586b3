"""The phase for units that add unequal amounts to a label: groups, or rows with counts."""

import numpy as np
from numpy.typing import NDArray

from evensplit.engine.posing.strata import SIZE
from evensplit.engine.search.board import COVERED, HARD, RESTING
from evensplit.engine.search.like_groups import are_alike
from evensplit.engine.search.local_search import Search, Style
from evensplit.engine.search.priorities import (
    label_search,
    profiles_per_label,
    rare_first,
    treatments,
)
from evensplit.engine.search.progress import Progress, budget

_STYLE = Style(depth=4, samples=24, pressure=5)
_LEAST_EXACT_WEIGHT = 0.02
"""A label that weighs less comes in amounts, such as pixels, too large to hit a count exactly."""
_WAITING_WEIGHT = 0.03
"""Of its weight, what a label has while it is not exact. That keeps it near its shares."""
_FIRST_PATIENCE = 0.003
"""The part of the work that one label gets at its first turn."""
_FOR_FIRST_LABEL = 0.1
"""If this part of the work makes not even the easiest label exact, the groups are too coarse."""
_COOLING_STEPS = 30


def mend_unequal_units(progress: Progress) -> Progress:
    """Try all labels at once. If that fails, place the largest units anew and go label by label."""
    if (problem := progress.problem).all_ones:
        return progress
    search, hopeless = label_search(progress)
    n_entries = float(profiles_per_label(problem).sum())
    work = progress.effort * budget(20 * n_entries**2, least=3e6, most=4e8)
    if problem.weights[: problem.n_hard].min() < _LEAST_EXACT_WEIGHT:
        search.run_rounds(0.25 * work, 0.01 * work, _STYLE._replace(pressure=1))
        return progress.after(search)
    if not _mend_at_once(search, weights := rare_first(problem, 1.5), 0.025 * work):
        if not are_alike(problem):
            _anneal(search, 0.25 * work)
        _add_labels_in_turn(search, weights, hopeless, 0.7 * work)
    return progress.after(search)


def _mend_at_once(search: Search, weights: NDArray, work: float) -> bool:
    """Two tries, with a brief annealing between: often one large unit is all that is in the way."""
    search.weigh(weights)
    if search.run_rounds(work, work / 2, _STYLE):
        return True
    _anneal(search, work / 4)
    search.weigh(weights)
    return search.run_rounds(work, work / 2, _STYLE)


def _anneal(search: Search, work: float) -> None:
    """Find places for the largest units, each of which is too costly for a cold search to move."""
    problem = search.problem
    weights = rare_first(problem, 0.7)
    weights[SIZE] /= 2
    search.weigh(weights)
    stakes = problem.amounts[:, : problem.n_hard] @ weights
    for temperature in np.geomspace(stakes.max() / 10, np.median(stakes) / 10, _COOLING_STEPS):
        style = Style(depth=2, samples=1, pressure=0, temperature=float(temperature))
        search.run(work / _COOLING_STEPS, style)


def _add_labels_in_turn(
    search: Search, weights: NDArray, hopeless: NDArray[np.bool_], work: float
) -> None:
    """Make one more label exact at a time, easiest first, and never give one back.

    When not all can be exact, a search on all at once leaves each of them slightly off.
    """
    problem, board = search.problem, search.board
    board.cells["jump"][:, SIZE + 1 :] = 3 * problem.typical[problem.labels] ** 0.75
    end, patience = search.work + work, _FIRST_PATIENCE * work
    is_exact = np.arange(problem.n_hard) == SIZE
    waiting = _cover_labels(search, weights, is_exact, 10 * patience)
    in_vain = search.work + _FOR_FIRST_LABEL * work
    while not (is_exact | hopeless).all():
        queue = np.argsort(profiles_per_label(problem) * (search.distances() + 1) ** 0.7)
        for label in queue[~(is_exact | hopeless)[queue]]:
            is_exact[label] = True
            board.treatments[:] = np.where(is_exact, HARD, waiting)
            search.weigh(np.where(is_exact, weights, _WAITING_WEIGHT * weights))
            is_exact[label] = search.attempt(patience, _STYLE)
            if search.work >= (end if is_exact[problem.labels].any() else in_vain):
                return
        patience *= 2


def _cover_labels(search: Search, weights: NDArray, is_exact: NDArray, work: float) -> NDArray:
    """Restore the sizes and fill empty cells. Returns treatments that keep what this achieved."""
    problem, board = search.problem, search.board
    board.treatments[:] = treatments(problem, is_exact)
    search.weigh(np.where(is_exact, weights, _WAITING_WEIGHT * weights))
    search.run(work, _STYLE)
    is_bare = ((board.cells["count"] == 0) & problem.required[:, : problem.n_hard]).any(axis=0)
    return np.where(is_bare, RESTING, COVERED)
