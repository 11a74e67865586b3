"""Runs the whole search: a greedy start, then local search and simulated annealing.

Each phase starts from the best split so far, and never raises its cost. Work is counted in matrix
entries visited, a few nanoseconds each, and never in seconds.
"""

import numpy as np
from numpy.typing import NDArray

from evensplit.engine.cost import SIZE
from evensplit.engine.posing.problem import Problem
from evensplit.engine.search.annealing import anneal
from evensplit.engine.search.best import EQUAL, Best
from evensplit.engine.search.greedy import place_greedily
from evensplit.engine.search.local_search import Style, mend
from evensplit.engine.stream import Stream

_ALL_STRATA = Style(depth=4, samples=24, pressure=1, decay=0.4, rounds=8)
_FLAGS = Style(depth=2, samples=32, pressure=0.1, decay=0.2, rounds=300, cover=3.5, jump=0.75)
_AMOUNTS = Style(depth=8, samples=24, pressure=5, decay=0.5, rounds=8, jump=3)
_WANDER = Style(depth=8, samples=2, pressure=1, decay=1, rounds=300)
_FEW_PROFILES = 50
"""With at most this many distinct kinds of row or group, the local search is nearly random.

That finds exact sums where careful steps go round in circles.
"""
_FEW_OFF = 3
"""With at most this many labels off, a phase's budget is up to ten times as large.

Higher reaches more exact splits, and spends longer on those that cannot be exact.
"""
_TURNS = (1 / 64, 1 / 8, 1)
"""The parts of its budget that a phase gets in turn, so that an easy problem ends early."""
_LEAST_WORK = 1e6
"""The base of each phase's budget. More searches small inputs harder, and is slower."""
_MOST_WORK, _MOST_WORK_ON_FLAGS = (5e7, 1.5e8), (1e7, 8e8)
"""Caps on the work budget of (annealing, local search): in general, and for yes/no labels.

Higher takes longer, for better results in the `nearest` and `labels` benchmarks.
"""
_FAIR_TRIAL, _LEAST_GAIN = 1e7, 0.01
"""A search phase is dropped if, given more than this work, it cuts the cost by under 1%."""
_FIRMNESS = 10
"""The factor on the weights of sizes, labels and targets while lesser counts are balanced.

It keeps the search from disturbing them.
"""

_LARGE_GROUP, _FEW_GROUPS, _MANY_GROUPS = 15, 20, 500
"""The mean size from which groups are large, and the numbers of them that are few and many.

With few or many large groups, the search may stop at a split that is near enough. Widening either
case saves time, and accepts more inexact splits.
"""
_LEEWAY = 0.1
"""With a few large groups, the share by which a size may be off, so that seeds can differ."""
_LIKE_SIZES = 0.4
"""The largest coefficient of variation at which group sizes count as alike."""


def solve(problem: Problem, effort: float, stream: Stream) -> NDArray[np.int32]:
    """Search for the best split, as the number of rows or groups of each profile in each subset.

    A profile is a set of interchangeable rows or groups. Returns shape (n_subsets, n_profiles).
    With large groups and an `effort` of at most 1, the search may stop at a split that is near
    enough.
    """
    if effort > 1 or not _has_few_large_groups(problem):
        return _search(problem, effort, stream).placed
    # Every seed would find the same best split, so the first that is near enough will do.
    leeway, is_size = _LEEWAY * problem.exact, np.arange(len(problem.weights)) == SIZE
    problem = problem.with_leeway(leeway * is_size)
    lenient = problem.with_leeway(np.minimum(leeway, np.sqrt(problem.exact)))
    start, work = place_greedily(problem, stream), effort * _LEAST_WORK
    near = anneal(lenient, start, problem.n_hard, work, stream)
    if near.cost < EQUAL:
        return _mend_soft_strata(lenient, near, work, stream).placed
    return _search(problem, effort, stream).placed


def _search(problem: Problem, effort: float, stream: Stream) -> Best:
    """Build a greedy split, improve it by local search, and return the best split found.

    Most splits end there, with labels, label pairs and bins balanced together. One that is still
    off target goes on to simulated annealing and more local search.
    """
    has_soft_strata = len(problem.weights) > problem.n_hard
    per_entry = 150 if has_soft_strata or problem.all_ones else 25
    work = effort * min(3e5 + per_entry * len(problem.incidence.strata), 1e8)
    start = place_greedily(problem, stream)
    best = mend(problem, start, problem.weights, _ALL_STRATA, work, stream)
    is_finished = best.cost < EQUAL or (effort <= 1 and _is_near_enough(problem, best))
    if not is_finished:
        best = _take_turns(problem, best, effort, stream)
    if has_soft_strata and (problem.has_counts or not (is_finished or problem.all_ones)):
        best = _mend_soft_strata(problem, best, work, stream)
    return best


def _has_few_large_groups(problem: Problem) -> bool:
    """Whether the rows form only a few large groups, and none has a preassigned subset.

    False for equal subsets, such as folds, which hold out every group anyway.
    """
    is_few = problem.typical[SIZE] >= _LARGE_GROUP and problem.copies.sum() < _FEW_GROUPS
    return bool(is_few and np.ptp(problem.exact[:, SIZE]) > 1 and not problem.pinned.any())


def _is_near_enough(problem: Problem, best: Best) -> bool:
    """Whether `best` is an almost exact split of many large groups of like size, and so will do.

    They have no small group to fine-tune with, so the last few rows would take a hundred times the
    work. The cost must be under twice the sum of the flat penalties for missing each target count.
    """
    mean_size = problem.typical[SIZE]
    if mean_size < _LARGE_GROUP or problem.copies.sum() < _MANY_GROUPS:
        return False
    are_alike = problem.sizes.std() < _LIKE_SIZES * mean_size
    return bool(are_alike and best.cost < 2 * problem.terms["inexact"].sum())


def _take_turns(problem: Problem, best: Best, effort: float, stream: Stream) -> Best:
    """Improve the split `best` by alternating annealing and local search, on growing budgets.

    A method that gains little is dropped. Annealing is better at getting near the target counts,
    and local search at meeting them exactly.
    """
    most_work = _MOST_WORK_ON_FLAGS if problem.all_ones else _MOST_WORK
    phases = dict(zip((_anneal, _make_exact), most_work, strict=True))
    if not problem.terms["inexact"].any():
        del phases[_make_exact]
    for part in _TURNS:
        for phase, most in list(phases.items()):
            before, work = best.cost, effort * part * _budget(problem, best, most)
            if (best := phase(problem, best, work, stream)).cost < EQUAL:
                return best
            if work > effort * _FAIR_TRIAL and best.cost > (1 - _LEAST_GAIN) * before:
                del phases[phase]
    return best


def _budget(problem: Problem, best: Best, most: float) -> float:
    starts, n_profiles = problem.incidence.holder_starts, len(problem.copies)
    # Single rows of one class each are easy, as every move mends or breaks a single count.
    tangle = max(int(starts[1 + problem.n_labels]) - 2 * n_profiles * problem.all_ones, 0)
    # A split that is all but exact is worth a longer look for the one that is.
    patience = 10_000 if 0 < _count_labels_off(problem, best) <= _FEW_OFF else 1000
    least = _LEAST_WORK + 100 * int(starts[problem.n_hard])
    return least + min(patience * n_profiles * tangle, most)


def _count_labels_off(problem: Problem, best: Best) -> int:
    counts = problem.counts(best.placed)
    is_off = (counts < problem.low) | (counts > problem.high)
    return int(is_off[:, 1 : 1 + problem.n_labels].any(axis=0).sum())


def _anneal(problem: Problem, best: Best, work: float, stream: Stream) -> Best:
    return anneal(problem, best.placed, best.cost, work, stream)


def _make_exact(problem: Problem, best: Best, work: float, stream: Stream) -> Best:
    """Run local search for a split that meets every size, label and target count exactly.

    Rare labels weigh most: a common one can be corrected later with rows that have no other.
    """
    hard = slice(problem.n_hard)
    weights, n_holders = problem.weights[hard], np.diff(problem.incidence.holder_starts)[hard]
    if len(problem.copies) <= _FEW_PROFILES:
        return mend(problem, best.placed, weights, _WANDER, work, stream)
    # Where thousands of rare labels compete, the rarest are no easier than the rest.
    n_holders = np.maximum(n_holders, 1) + _count_labels_off(problem, best) / 200
    rarity = n_holders[SIZE] / n_holders
    if not problem.all_ones:
        return mend(problem, best.placed, weights * rarity**1.5, _AMOUNTS, work, stream)
    # A label whose shares may be rounded either way is easier to get right.
    ease = np.maximum((problem.high > problem.low)[:, hard].sum(axis=0), 1)
    ease[SIZE] = 1
    return mend(problem, best.placed, ease * rarity**1.1, _FLAGS, work, stream)


def _mend_soft_strata(problem: Problem, best: Best, work: float, stream: Stream) -> Best:
    """Improve the secondary balance of the split `best` by local search, without raising its cost.

    That covers label pairs, feature bins and, for a label that can occur several times per row, the
    number of rows that have it. The cost covers only sizes, labels and numeric targets.
    """
    counts, is_hard = problem.counts(best.placed), np.arange(len(problem.weights)) < problem.n_hard
    is_off = ((counts < problem.low) | (counts > problem.high)) & is_hard
    settled = problem._replace(
        low=np.where(is_off, counts, problem.low),
        high=np.where(is_off, counts, problem.high),
        required=problem.required & (counts > 0),
    )
    weights = problem.weights * np.where(is_hard, _FIRMNESS, 1)
    return mend(settled, best.placed, weights, _ALL_STRATA, work, stream)
