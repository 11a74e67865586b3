"""Many large groups of like size: no small group can fine-tune, but two similar ones can swap."""

import numpy as np
from numpy.typing import NDArray

from evensplit.engine.posing.problem import Problem
from evensplit.engine.posing.strata import SIZE
from evensplit.engine.search.local_search import Style
from evensplit.engine.search.progress import Progress, budget

_FEWEST_GROUPS = 100
_MANY_GROUPS = 500
LARGE_GROUP = 15
_LIKE_SIZES = 0.4
"""The largest coefficient of variation of sizes that count as alike."""
_MOST_STRATA = 128
_SAMPLE = 128
_SIZE_WEIGHT = 2
_LAST_SIZE_WEIGHT = 8
_NEAR = 0.01


def are_alike(problem: Problem) -> bool:
    mean_size = problem.typical[SIZE]
    if mean_size < LARGE_GROUP or problem.n_holders[SIZE] < _FEWEST_GROUPS:
        return False
    variance = np.average((problem.sizes - mean_size) ** 2, weights=problem.copies)
    return bool(np.sqrt(variance) < _LIKE_SIZES * mean_size) and problem.n_hard <= _MOST_STRATA


def swap_like_groups(progress: Progress) -> Progress:
    """Swap for all counts, and then for the sizes, which later phases would mend blindly."""
    if not are_alike(problem := progress.problem):
        return progress
    generator, placed = np.random.default_rng(progress.stream), progress.placed.copy()
    n_swaps = progress.effort * 3 * problem.n_holders[SIZE] ** 0.5
    _swap(problem, placed, _SIZE_WEIGHT, int(0.85 * n_swaps), generator)
    _swap(problem, placed, _LAST_SIZE_WEIGHT, int(0.15 * n_swaps), generator)
    return progress._replace(placed=placed)


def _swap(
    problem: Problem,
    placed: NDArray[np.int32],
    size_weight: int,
    n_swaps: int,
    generator: np.random.Generator,
) -> None:
    """Lower the squared distance from the shares, each time by the best of many pairs of groups.

    All numbers are whole, so that the result does not depend on how BLAS adds them up.
    """
    scale = np.where(np.arange(problem.n_hard) == SIZE, 2.0 * size_weight, 2.0)
    amounts = problem.amounts[:, : problem.n_hard].toarray() * scale
    middles = (problem.low + problem.high) / 2
    surplus = placed @ amounts + (problem.pinned - middles)[:, : problem.n_hard] * scale
    lengths = (amounts**2).sum(axis=1)
    for _ in range(n_swaps):
        first, second = generator.choice(len(placed), 2, replace=False)
        out, back = (_sample(placed[subset], generator) for subset in (first, second))
        gap = surplus[first] - surplus[second]
        changes = amounts[out] @ (-2 * amounts[back].T)
        changes += (lengths[out] - amounts[out] @ gap)[:, None]
        changes += lengths[back] + amounts[back] @ gap
        if changes.size and changes.flat[best := changes.argmin()] <= 0:
            leaver, comer = out[best // len(back)], back[best % len(back)]
            for subset, sign in ((first, 1), (second, -1)):
                placed[subset, leaver] -= sign
                placed[subset, comer] += sign
                surplus[subset] += sign * (amounts[comer] - amounts[leaver])


def _sample(places: NDArray[np.int32], generator: np.random.Generator) -> NDArray[np.intp]:
    drawn = generator.integers(0, len(places), 8 * _SAMPLE)
    return drawn[places[drawn] > 0][:_SAMPLE]


def fine_tune_like_groups(progress: Progress) -> Progress:
    """Search briefly, keeping the sizes. At the default effort, near enough is the end.

    The last few rows take a hundred times the work, and seldom all come right.
    """
    if not are_alike(problem := progress.problem):
        return progress
    search = progress.search(problem.n_hard)
    work = budget(400 * problem.n_holders[SIZE], least=3e5, most=1e8)
    style = Style(depth=4, samples=8, decay=0.4, keeps_sizes=True)
    search.run_rounds(progress.effort * work, work / 8, style)
    tuned = progress.after(search)
    if progress.effort <= 1 and not problem.has_soft_strata and _is_near_enough(tuned):
        return min(tuned, progress, key=_misses)._replace(is_finished=True)
    return tuned


def _misses(progress: Progress) -> tuple[float, int, float]:
    """The size error, the empty cells and the worst miss, which making labels exact can raise."""
    problem, counts = progress.problem, progress.problem.counts(progress.placed)
    misses = np.abs(counts - np.clip(counts, problem.low, problem.high))
    return misses[:, SIZE].sum(), int((problem.required & (counts == 0)).sum()), misses.max()


def _is_near_enough(progress: Progress) -> bool:
    """With many groups: whether each count is within 1%, or within 5% and two typical groups."""
    problem, counts = progress.problem, progress.problem.counts(progress.placed)
    slack = np.clip(2 * problem.typical, _NEAR * problem.low, 5 * _NEAR * problem.low)
    is_near = (problem.low - slack <= counts) & (counts <= problem.high + slack)
    return bool(is_near.all() and problem.n_holders[SIZE] >= _MANY_GROUPS)
