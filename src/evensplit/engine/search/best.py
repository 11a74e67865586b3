"""Tracks the best split that a search has found, copying only the entries that have changed."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.compiled import kernel_step

EQUAL = 1e-6
"""Costs that differ by less than this are equal but for floating-point error."""


class Best(NamedTuple):
    """The lowest-cost split found so far while optimising, with its cost and tie-breaking error."""

    placed: NDArray[np.int32]
    """Shape (n_subsets, n_profiles): how many rows or groups of each profile each subset gets."""
    scores: NDArray[np.float64]
    """The split's cost, and its error in the tie-breaking counts, such as label pairs."""
    moved: NDArray[np.int32]
    has_moved: NDArray[np.bool_]
    n_moved: NDArray[np.int64]

    @property
    def cost(self) -> float:
        return float(self.scores[0])


def new_best(placed: NDArray[np.int32]) -> Best:
    moved, has_moved = np.empty(placed.shape[1], np.int32), np.zeros(placed.shape[1], bool)
    return Best(placed.copy(), np.full(2, np.inf), moved, has_moved, np.zeros(1, np.int64))


@kernel_step
def note_move(best: Best, profile: int) -> None:
    if not best.has_moved[profile]:
        best.has_moved[profile] = True
        best.moved[best.n_moved[0]] = profile
        best.n_moved[0] += 1


@kernel_step
def keep_if_best(best: Best, placed: NDArray[np.int32], cost: float, soft_error: float) -> None:
    gain = best.scores[0] - cost
    if gain < -EQUAL or (gain < EQUAL and soft_error > best.scores[1] - EQUAL):
        return
    best.scores[0], best.scores[1] = cost, soft_error
    for profile in best.moved[: best.n_moved[0]]:
        best.has_moved[profile] = False
        for subset in range(len(placed)):
            best.placed[subset, profile] = placed[subset, profile]
    best.n_moved[0] = 0
