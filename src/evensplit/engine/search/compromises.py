"""What gives way when not every promise can be kept: a rare label's cover, or the fair draw."""

import numpy as np
from numpy.typing import NDArray

from evensplit.engine.covering import ALLOWANCE
from evensplit.engine.posing.problem import Problem, make_room
from evensplit.engine.posing.size_bands import size_bands, with_size_bands
from evensplit.engine.posing.strata import SIZE
from evensplit.engine.search.greedy import place_greedily
from evensplit.engine.search.like_groups import are_alike
from evensplit.engine.search.losses import with_shared_losses
from evensplit.engine.search.phases import FEW_PROFILES, improve, search_all
from evensplit.engine.stream import Stream

_UNEVEN = 0.01
"""Of a subset's labels, what some may lose beyond their own part of the allowance."""
_DOUBTFUL_EFFORT = 0.1
_NEARLY_EXACT = 4
"""With more labels off than this, freeing the sizes of groups will not mend them all."""


def solve(problem: Problem, effort: float, stream: Stream) -> NDArray[np.int32]:
    """Subsets x free profiles: how many units of each profile go to each subset.

    Labels make way for rare ones only if no split is found that spares them.
    """
    if (cover := problem.cover) is not None:
        if not cover.is_certain:
            placed = _draw_fairly(problem, effort, stream)
            if _spares_common_labels(problem, placed):
                return placed
        problem = make_room(problem, cover)
    placed = _draw_fairly(problem, effort, stream)
    if (shared := with_shared_losses(problem, placed)) is not None:
        search = search_all(shared, placed, effort, stream)
        return search.best if search.keeps_promises else placed
    return placed


def _spares_common_labels(problem: Problem, placed: NDArray[np.int32]) -> bool:
    """Whether covering all that the search could cost no more than the allowance, evenly spread."""
    labels = slice(SIZE + 1, problem.n_hard)
    counts, low = (problem.pinned + placed @ problem.amounts)[:, labels], problem.low[:, labels]
    lost = np.maximum(low - counts, 0) * (problem.exact[:, labels] >= 1)
    uneven = np.maximum(lost - np.ceil(ALLOWANCE * low), 0)
    whole = problem.exact[:, labels].sum(axis=1)
    is_small = lost.sum(axis=1) <= ALLOWANCE * whole
    return bool((is_small & (uneven.sum(axis=1) <= _UNEVEN * whole)).all())


def _draw_fairly(problem: Problem, effort: float, stream: Stream) -> NDArray[np.int32]:
    """Large groups keep their chance of being held out, unless that stops labels being exact."""
    start = place_greedily(problem, stream)
    bands = None if problem.equal_sizes or are_alike(problem) else size_bands(problem, start)
    if bands is None:
        return improve(problem, start, effort, stream)
    # Most splits are mended by a few small groups, and need no guard.
    quick = search_all(problem, start, effort, stream)
    is_fair = bands.admit(quick.best)
    if quick.keeps_promises and is_fair:
        return quick.best
    fair = improve(
        with_size_bands(problem, bands), quick.best if is_fair else start, effort, stream
    )
    if (n_off := _labels_off(problem, fair)) and quick.keeps_promises:
        return quick.best
    if not 0 < n_off <= _NEARLY_EXACT:
        return fair
    brief = effort if len(problem.copies) <= FEW_PROFILES else _DOUBTFUL_EFFORT * effort
    free = improve(problem, fair, brief, stream)
    return fair if _labels_off(problem, free) else free


def _labels_off(problem: Problem, placed: NDArray[np.int32]) -> int:
    counts = problem.pinned + placed @ problem.amounts
    is_off = (counts < problem.low) | (counts > problem.high)
    return int(is_off[:, SIZE + 1 : problem.n_hard].any(axis=0).sum())
