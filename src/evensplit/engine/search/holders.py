"""Spreads the rows that hold each counted label, once the counts themselves are settled."""

import numpy as np

from evensplit.engine.posing.size_bands import size_bands, with_size_bands
from evensplit.engine.search.local_search import Style
from evensplit.engine.search.progress import Progress, budget

_FIRMNESS = 10
"""How much more sizes and labels weigh than usual, so that the search seldom leaves them."""
_STYLE = Style(depth=4, samples=24, pressure=0.5, decay=0.8)


def spread_holders(progress: Progress) -> Progress:
    """Mend the soft strata, while no size or count gets further from its range.

    Exact counts of objects alone can give one subset a few crowded images, and another many
    sparse ones.
    """
    if not (problem := progress.problem).has_counts:
        return progress
    counts = problem.counts(progress.placed)
    is_hard = np.arange(len(problem.weights)) < problem.n_hard
    problem = problem.widened(np.where(is_hard, counts, np.inf), counts * is_hard)
    problem = problem._replace(required=problem.required & (counts > 0))
    if (bands := size_bands(problem, progress.placed)) is not None:
        problem = with_size_bands(problem, bands)
    weights = problem.weights.copy()
    weights[: problem.n_hard] *= _FIRMNESS
    search = progress._replace(problem=problem).search(len(weights))
    search.weigh(weights)
    work = budget(1000 * len(problem.incidence.strata), least=3e5, most=5e7)
    search.run_rounds(progress.effort * work, work / 20, _STYLE)
    return progress._replace(placed=search.best)
