"""Which labels a search should put first, and which it should leave alone."""

import numpy as np
from numpy.typing import NDArray

from evensplit.engine.posing.problem import Problem
from evensplit.engine.posing.strata import SIZE
from evensplit.engine.proofs import out_of_reach
from evensplit.engine.search.board import COVERED, HARD, RESTING
from evensplit.engine.search.local_search import Search
from evensplit.engine.search.progress import Progress

_MOST_PROOFS = 200


def profiles_per_label(problem: Problem) -> NDArray[np.int32]:
    return np.diff(problem.incidence.holder_starts[: problem.n_hard + 1])


def rare_first(problem: Problem, steepness: float, head_start: float = 1) -> NDArray[np.float64]:
    """Weights for size and labels that fall as a power of their number of holders.

    A common label has many holders that touch no rare one, so it can be mended afterwards.
    """
    holders = np.maximum(profiles_per_label(problem), 1) + head_start
    return problem.weights[: problem.n_hard] * (holders[SIZE] / holders) ** steepness


def label_search(progress: Progress) -> tuple[Search, NDArray[np.bool_]]:
    """A search on sizes and labels alone, and the labels that provably cannot be exact.

    Those deserve no work, and are only kept covered.
    """
    problem, search = progress.problem, progress.search(progress.problem.n_hard)
    hopeless = np.zeros(problem.n_hard, bool)
    for stratum in np.flatnonzero(search.distances())[:_MOST_PROOFS]:
        entries = slice(*problem.amounts.indptr[stratum : stratum + 2])
        copies = problem.copies[problem.amounts.indices[entries]]
        pinned = problem.pinned[:, stratum]
        needs, room = problem.low[:, stratum] - pinned, problem.high[:, stratum] - pinned
        hopeless[stratum] = out_of_reach(problem.amounts.data[entries].repeat(copies), needs, room)
    search.board.treatments[:] = treatments(problem, ~hopeless)
    return search, hopeless


def treatments(problem: Problem, is_hard: NDArray[np.bool_]) -> NDArray:
    """The other labels are only kept covered, if their free holders are enough for that."""
    n_lacking = (problem.required & (problem.pinned == 0)).sum(axis=0)
    can_cover = (n_lacking <= problem.n_holders)[: problem.n_hard]
    return np.where(is_hard, HARD, np.where(can_cover, COVERED, RESTING))
