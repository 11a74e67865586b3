"""The last resort on a small problem: HiGHS looks for a perfect split that the search missed."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from evensplit.engine.posing.problem import Problem
from evensplit.engine.search.local_search import Search
from evensplit.engine.search.priorities import hopeless_labels

_MOST_UNKNOWNS = 200
_MOST_STRATA = 30
_NODES = 300


def solve_exactly(search: Search, effort: float) -> NDArray[np.int32]:
    """A split that keeps every promise if the solver finds one, and else the search's best."""
    problem = search.problem
    is_small = search.best.size <= _MOST_UNKNOWNS and problem.n_hard <= _MOST_STRATA
    if not is_small or hopeless_labels(search).any():
        return search.best
    solved = _solve(problem, len(search.best), int(effort * _NODES))
    return search.best if solved is None else solved


def _solve(problem: Problem, n_subsets: int, nodes: int) -> NDArray[np.int32] | None:
    from scipy.optimize import LinearConstraint, milp

    hard = slice(problem.n_hard)
    low, high = ((bound - problem.pinned)[:, hard].ravel() for bound in (problem.low, problem.high))
    counts = sparse.kron(sparse.eye_array(n_subsets), problem.amounts[:, hard].T)
    places = sparse.hstack([sparse.eye_array(len(problem.copies))] * n_subsets)
    constraints = [
        LinearConstraint(counts, low, high),
        LinearConstraint(places, problem.copies, problem.copies),
    ]
    no_costs, limits = np.zeros(counts.shape[1]), {"node_limit": nodes}
    result = milp(no_costs, constraints=constraints, integrality=1, options=limits)
    if not result.success:
        return None
    placed = np.rint(result.x).astype(np.int32).reshape(n_subsets, -1)
    # Among amounts in the millions, the solver's tolerance can hide whole units.
    found = counts @ placed.ravel()
    return placed if ((low <= found) & (found <= high)).all() else None
