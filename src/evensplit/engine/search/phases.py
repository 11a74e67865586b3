"""The phases of the search, in order. Each starts from the best split of those before it."""

from collections.abc import Callable, Sequence

import numpy as np

from evensplit.engine.posing.strata import SIZE
from evensplit.engine.search.like_groups import are_alike, fine_tune_like_groups, swap_like_groups
from evensplit.engine.search.local_search import Style
from evensplit.engine.search.priorities import label_search, profiles_per_label, rare_first
from evensplit.engine.search.progress import Progress, budget
from evensplit.engine.search.unequal_units import mend_unequal_units

Phase = Callable[[Progress], Progress]

FEW_PROFILES = 200
_LABEL_STYLE = Style(depth=2, samples=32, pressure=0.1, decay=0.2)
_OFF_AT_ALL = 0.75
"""The distance that a label is charged for being off, so that many exact labels beat near ones."""


def settle_sizes(progress: Progress) -> Progress:
    """With groups: get the sizes as near as they allow, and ask no more of them from then on."""
    problem = progress.problem
    if problem.equal_sizes:
        return progress
    search, style = progress.search(SIZE + 1), Style(depth=8, samples=2, temperature=0.01)
    search.run_rounds(progress.effort * 2e6, 1e5, style)
    sizes = problem.counts(search.best)[:, SIZE]
    low, high = problem.low.copy(order="K"), problem.high.copy(order="K")
    low[:, SIZE] = np.maximum(np.minimum(low[:, SIZE], sizes), problem.required[:, SIZE])
    high[:, SIZE] = np.maximum(high[:, SIZE], sizes)
    return progress._replace(problem=problem._replace(low=low, high=high), placed=search.best)


def balance_all_strata(progress: Progress) -> Progress:
    """Mend labels, pairs and bins together. Most splits end here."""
    problem = progress.problem
    if not problem.has_soft_strata and are_alike(problem):
        return progress
    search = progress.search(len(problem.weights))
    work = budget(150 * len(problem.incidence.strata), least=3e5, most=1e8)
    search.run_rounds(progress.effort * work, work / 8, Style(depth=4, samples=24, decay=0.4))
    return progress.after(search)


def mend_flags(progress: Progress) -> Progress:
    """On single rows with flags: get as many labels exact as can be, rarest first."""
    problem, labels = progress.problem, progress.problem.labels
    if not problem.all_ones:
        return progress
    search, _ = label_search(progress)
    # Where thousands of rare labels compete, the rarest are no easier than the rest.
    weights = rare_first(problem, 1.1, head_start=np.count_nonzero(search.distances()) / 200)
    # A label whose shares may be rounded either way is easier to get right.
    weights[labels] *= np.maximum((problem.high > problem.low)[:, labels].sum(axis=0), 1)
    search.weigh(weights, cover=3.5)
    search.board.cells["jump"][:, labels] = _OFF_AT_ALL
    # Dense labels are the hard case, and they need far more than their share of work.
    work = budget(5 * float(profiles_per_label(problem).sum()) ** 2, least=3e6, most=9e8)
    search.run_rounds(progress.effort * work, work / 300 + 1e5, _LABEL_STYLE)
    return progress.after(search)


def wander(progress: Progress) -> Progress:
    """On a small problem: a nearly random walk finds exact sums where careful steps circle."""
    n_profiles = len(progress.problem.copies)
    if n_profiles > FEW_PROFILES:
        return progress
    search, _ = label_search(progress)
    # With very few unknowns the walk can find a perfect split even if there is only one.
    work = min(2e6 * n_profiles, 9e7 if progress.placed.size <= FEW_PROFILES else 3e7)
    search.run_rounds(progress.effort * work, 2e5, Style(depth=8, samples=2, decay=1))
    return progress.after(search)


def cover_before_shares(progress: Progress) -> Progress:
    """For classes, or where each label can have a row: fill empty cells whatever the shares lose.

    The phases before would sooner leave a rare label out than put a common one off its share.
    """
    problem, labels = progress.problem, progress.problem.labels
    are_classes = profiles_per_label(problem)[labels].sum() <= len(problem.copies)
    has_room = problem.required[:, labels].sum(axis=1) <= problem.high[:, SIZE]
    is_bare = problem.required & (problem.counts(progress.placed) == 0)
    if not (problem.equal_sizes and (are_classes or is_bare[has_room, labels].any())):
        return progress
    # The commonest label should make way, as it misses a few rows least.
    rarity = 1 / np.maximum(problem.n_holders, 1)
    problem = problem._replace(weights=problem.weights * rarity**0.1)
    search = progress._replace(problem=problem).search(problem.n_hard)
    weights = problem.weights * np.sqrt(rarity * problem.n_holders[SIZE])
    search.weigh(weights[: problem.n_hard], cover=1000)
    search.board.cells["jump"][:, labels] = _OFF_AT_ALL
    work = budget(2e4 * problem.n_hard, least=1e6, most=3e7)
    search.run_rounds(progress.effort * work, work / 20, _LABEL_STYLE)
    return progress.after(search)


QUICK_PHASES = (swap_like_groups, settle_sizes, balance_all_strata, fine_tune_like_groups)
PHASES = (*QUICK_PHASES, mend_flags, mend_unequal_units, wander, cover_before_shares)


def improve(progress: Progress, phases: Sequence[Phase] = PHASES) -> Progress:
    """Run the phases until every promise is kept. A phase that does not apply changes nothing."""
    for phase in phases:
        progress = phase(progress)
        if progress.is_finished:
            break
    return progress
