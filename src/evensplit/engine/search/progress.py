"""What one phase of the search hands to the next."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.engine.posing.problem import Problem
from evensplit.engine.search.local_search import Search
from evensplit.engine.stream import Stream


class Progress(NamedTuple):
    problem: Problem
    placed: NDArray[np.int32]
    """Subsets x free profiles: the best split so far."""
    effort: float
    """Multiplies every budget. Budgets count entries visited, a few nanoseconds each."""
    stream: Stream
    is_finished: bool = False

    def search(self, n_strata: int) -> Search:
        return Search(self.problem, self.placed, n_strata, self.stream)

    def after(self, search: Search) -> "Progress":
        return self._replace(placed=search.best, is_finished=search.keeps_promises)


def budget(work: float, least: float, most: float) -> float:
    return min(least + work, most)
