"""Spreads what whole groups of rare classes displace over all the common classes.

The search prefers many exact labels, so it would take all those rows from one class.
"""

import numpy as np
from numpy.typing import NDArray

from evensplit.engine.posing.problem import Problem
from evensplit.engine.posing.strata import SIZE

_COMMON_GROUPS = 10
"""What a common class has for its share of the smallest subset."""
_UNFAIR = 0.03
"""Of its share, how much more than its part a class may lose, beside one typical group."""


def with_shared_losses(problem: Problem, placed: NDArray[np.int32]) -> Problem | None:
    """Ranges in which common classes miss their shares alike, or None if they do so already."""
    exact, labels = problem.exact, problem.labels
    if problem.equal_sizes or exact[:, labels].sum() > exact[:, SIZE].sum() + 0.5:
        return None
    is_common = problem.n_holders * exact[:, SIZE].min() >= _COMMON_GROUPS * exact[:, SIZE].sum()
    common = np.flatnonzero(is_common[labels]) + SIZE + 1
    counts = problem.counts(placed)
    held, shares = counts[:, common], exact[:, common]
    fair = shares * (held.sum(axis=1) / np.maximum(shares.sum(axis=1), 1))[:, None]
    if (np.abs(held - fair) <= _UNFAIR * fair + problem.typical[common]).all():
        return None
    is_hard = np.arange(len(problem.weights)) < problem.n_hard
    shared = problem.widened(np.where(is_hard, counts, np.inf), counts * is_hard)
    shared.low[:, common], shared.high[:, common] = np.floor(fair) - 1, np.ceil(fair) + 1
    return shared._replace(required=problem.required & (counts > 0))
