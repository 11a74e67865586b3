"""What gives way when not every promise can be kept: a rare label's cover, or the fair draw."""

import numpy as np
from numpy.typing import NDArray

from evensplit.engine.covering import ALLOWANCE
from evensplit.engine.posing.problem import Problem, make_room
from evensplit.engine.posing.size_bands import size_bands, with_size_bands
from evensplit.engine.posing.strata import SIZE
from evensplit.engine.search.greedy import place_greedily
from evensplit.engine.search.holders import spread_holders
from evensplit.engine.search.like_groups import LARGE_GROUP, are_alike
from evensplit.engine.search.losses import with_shared_losses
from evensplit.engine.search.phases import FEW_PROFILES, QUICK_PHASES, improve
from evensplit.engine.search.progress import Progress
from evensplit.engine.stream import Stream

_UNEVEN = 0.01
"""Of a subset's labels, what some may lose beyond their own part of the allowance."""
_DOUBTFUL_EFFORT = 0.1
_NEARLY_EXACT = 4
"""With more labels off than this, freeing the sizes of groups will not mend them all."""
_FEW_GROUPS = 20
_LEEWAY = 0.1
"""Of its share, what a count may miss so that a few groups have more than one split."""


def solve(problem: Problem, effort: float, stream: Stream) -> NDArray[np.int32]:
    """Subsets x free profiles: how many units of each profile go to each subset."""
    placed = _keep_promises(problem, effort, stream)
    return spread_holders(Progress(problem, placed, effort, stream)).placed


def _keep_promises(problem: Problem, effort: float, stream: Stream) -> NDArray[np.int32]:
    """Labels make way for rare ones only if no split is found that spares them."""
    if (cover := problem.cover) is not None:
        if not cover.is_certain:
            placed = _draw_fairly(problem, effort, stream)
            if _spares_common_labels(problem, placed):
                return placed
        problem = make_room(problem, cover)
    elif effort <= 1 and _has_few_large_groups(problem):
        low, high = np.ceil((1 - _LEEWAY) * problem.exact), np.floor((1 + _LEEWAY) * problem.exact)
        problem = problem.widened(np.maximum(low, problem.required), high)
    placed = _draw_fairly(problem, effort, stream)
    if (shared := with_shared_losses(problem, placed)) is None:
        return placed
    spread = improve(Progress(shared, placed, effort, stream), QUICK_PHASES)
    return spread.placed if spread.is_finished else placed


def _has_few_large_groups(problem: Problem) -> bool:
    """Then every seed would find the same best split. Folds hold out every group anyway."""
    is_few = problem.n_holders[SIZE] < _FEW_GROUPS and problem.typical[SIZE] >= LARGE_GROUP
    return bool(is_few and np.ptp(problem.exact[:, SIZE]) > 1 and not problem.pinned.any())


def _spares_common_labels(problem: Problem, placed: NDArray[np.int32]) -> bool:
    """Whether covering all that the search could cost no more than the allowance, evenly spread."""
    low, exact = problem.low[:, problem.labels], problem.exact[:, problem.labels]
    lost = np.maximum(low - problem.counts(placed)[:, problem.labels], 0) * (exact >= 1)
    uneven = np.maximum(lost - np.ceil(ALLOWANCE * low), 0)
    is_small = lost.sum(axis=1) <= ALLOWANCE * exact.sum(axis=1)
    return bool((is_small & (uneven.sum(axis=1) <= _UNEVEN * exact.sum(axis=1))).all())


def _draw_fairly(problem: Problem, effort: float, stream: Stream) -> NDArray[np.int32]:
    """Large groups keep their chance of being held out, unless that stops labels being exact."""
    start = Progress(problem, place_greedily(problem, stream), effort, stream)
    if are_alike(problem) or (bands := size_bands(problem, start.placed)) is None:
        return improve(start).placed
    # Most splits are mended by a few small groups, and need no guard.
    quick = improve(start, QUICK_PHASES)
    if bands.admit(quick.placed):
        if quick.is_finished:
            return quick.placed
        start = start._replace(placed=quick.placed)
    fair = improve(start._replace(problem=with_size_bands(problem, bands))).placed
    if (n_off := _labels_off(problem, fair)) and quick.is_finished:
        return quick.placed
    if not 0 < n_off <= _NEARLY_EXACT:
        return fair
    brief = effort if len(problem.copies) <= FEW_PROFILES else _DOUBTFUL_EFFORT * effort
    free = improve(Progress(problem, fair, brief, stream))
    return free.placed if free.is_finished else fair


def _labels_off(problem: Problem, placed: NDArray[np.int32]) -> int:
    counts = problem.counts(placed)
    is_off = (counts < problem.low) | (counts > problem.high)
    return int(is_off[:, problem.labels].any(axis=0).sum())
