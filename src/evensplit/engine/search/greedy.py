"""Builds the search's starting split greedily.

Each set of interchangeable rows or groups is divided in proportion, rounding down, and the
remainder is placed one at a time.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.compiled import inner_kernel, kernel_step, wide
from evensplit.engine.cost import SIZE
from evensplit.engine.posing.problem import Incidence, Problem
from evensplit.engine.stream import Stream, uniform

_FREEDOM = 2.0
"""About how many rows a subset may fall behind its share before it is sure to get the next."""
_GROUP_FREEDOM = 0.5
"""How many groups a subset may fall behind its share, times the smallest subset's share.

A subset that is ahead cannot give a group back, so a low value favours the groups placed first.
"""
_SPILL_WEIGHT = 10_000.0
"""The penalty for exceeding a count's range, relative to the reward for catching up on one.

It is large because no later placement can undo an excess.
"""


class _Books(NamedTuple):
    shares: NDArray[np.float64]
    """Shape (n_strata, n_subsets): each subset's share of what is left to place of each count."""
    owed: NDArray[np.float64]
    """Shape (n_strata, n_subsets): how far each subset is behind its share of each count so far."""
    room: NDArray[np.float64]
    """Shape (n_strata, n_subsets): how much each count can grow before it exceeds its range."""
    weights: NDArray[np.float64]
    lacking: NDArray[np.float64]
    """Per subset, what it needs to reach its smallest allowed size."""
    claims: NDArray[np.float64]
    """Each subset's score for receiving the row or group that is being placed."""
    freedom: float


def place_greedily(problem: Problem, stream: Stream) -> NDArray[np.int32]:
    """Build a starting split greedily, as a count of rows or groups per subset and profile.

    A profile is a set of interchangeable rows or groups. Groups that are too large for some subset
    are placed in a pass of their own, so that all the others share in filling that subset, and not
    only the next largest.
    """
    if problem.all_ones or not (is_oversized := _are_oversized(problem)).any():
        return _place(problem, problem.copies, problem.pinned, stream)
    first = _place(problem, problem.copies * is_oversized, problem.pinned, stream)
    return first + _place(problem, problem.copies * ~is_oversized, problem.counts(first), stream)


def _are_oversized(problem: Problem) -> NDArray[np.bool_]:
    starts = problem.incidence.holder_starts[: problem.n_hard + 1]
    room = (problem.high - problem.pinned).min(axis=0)[: problem.n_hard]
    entries = np.flatnonzero(problem.amounts.data[: starts[-1]] > room.repeat(np.diff(starts)))
    return np.bincount(problem.incidence.holders[entries], minlength=len(problem.copies)) > 0


def _place(problem: Problem, copies: NDArray, held: NDArray, stream: Stream) -> NDArray[np.int32]:
    """Greedily divide `copies[p]` rows or groups of each kind p among the subsets.

    `held` has the sizes and label counts that the subsets start with. Returns how many each subset
    gets, as shape (n_subsets, n_kinds).
    """
    wanted = np.maximum(np.maximum(problem.exact, problem.required) - held, 1e-9)
    shares = wanted / wanted.sum(axis=0)
    placed = np.floor(shares[:, SIZE, None] * copies + 1e-6).astype(np.int32)
    counts = held + placed @ problem.amounts
    room = problem.high - counts
    room[:, problem.n_hard :] = np.inf
    books = _Books(
        shares=shares.T.copy(),
        owed=np.zeros(shares.T.shape),
        room=room.T.copy(),
        weights=problem.weights / np.maximum(wanted.sum(axis=0), 1),
        lacking=problem.low[:, SIZE] - counts[:, SIZE],
        claims=np.empty(len(placed)),
        freedom=_freedom(problem),
    )
    total = problem.pinned[:, SIZE].sum() + problem.copies @ problem.sizes
    to_place = float(total - counts[:, SIZE].sum())
    _place_rest(problem.incidence, books, copies - placed.sum(axis=0), to_place, placed, stream)
    return placed


def _freedom(problem: Problem) -> float:
    if problem.equal_sizes:
        return _FREEDOM
    sizes = problem.exact[:, SIZE]
    return max(_FREEDOM, float(_GROUP_FREEDOM * sizes.sum() / max(sizes.min(), 1)))


@inner_kernel
def _place_rest(
    incidence: Incidence,
    books: _Books,
    left: NDArray,
    to_place: float,
    placed: NDArray,
    stream: Stream,
) -> None:
    for profile in range(len(left)):
        size = incidence.amounts[incidence.starts[profile]]
        for subset in range(len(placed)):
            if placed[subset, profile]:
                _book(incidence, books, profile, subset, wide(placed[subset, profile]))
        for _ in range(left[profile]):
            _weigh_claims(incidence, books, profile)
            subset = _draw_subset(books, size, to_place, stream)
            _book(incidence, books, profile, subset, wide(1))
            for entry in range(incidence.starts[profile], incidence.starts[profile + 1]):
                books.room[incidence.strata[entry], subset] -= incidence.amounts[entry]
            placed[subset, profile] += 1
            books.lacking[subset] -= size
            to_place -= size


@kernel_step
def _book(incidence: Incidence, books: _Books, profile: int, subset: int, copies: int) -> None:
    for entry in range(incidence.starts[profile], incidence.starts[profile + 1]):
        stratum, amount = incidence.strata[entry], incidence.amounts[entry] * copies
        for other in range(len(books.claims)):
            books.owed[stratum, other] += books.shares[stratum, other] * amount
        books.owed[stratum, subset] -= amount


@kernel_step
def _weigh_claims(incidence: Incidence, books: _Books, profile: int) -> None:
    """Score each subset for receiving a row or group of the kind `profile`, in `books.claims`.

    The score rises with the subset's share, and with how far it is behind on the counts that the
    row adds to, such as its labels'. It falls sharply if a count would exceed its allowed range.
    """
    for subset in range(len(books.claims)):
        books.claims[subset] = 0
    heaviest, leading = 0.0, SIZE
    for entry in range(incidence.starts[profile], incidence.starts[profile + 1]):
        stratum, amount = incidence.strata[entry], incidence.amounts[entry]
        pull = books.weights[stratum] * amount
        if pull * amount > heaviest:
            heaviest, leading = pull * amount, stratum
        for subset in range(len(books.claims)):
            spill = min(max(amount - books.room[stratum, subset], 0.0), amount)
            books.claims[subset] += pull * (books.owed[stratum, subset] - _SPILL_WEIGHT * spill)
    for subset in range(len(books.claims)):
        books.claims[subset] += books.freedom * heaviest * books.shares[leading, subset]


@kernel_step
def _draw_subset(books: _Books, size: float, to_place: float, stream: Stream) -> int:
    """Draw a subset for the next row or group, among those that keep the sizes nearest target.

    `size` is its size, and `to_place` that of all that is unplaced. The odds follow the subsets'
    scores in `books.claims`. Always taking the highest would give the largest group the same subset
    on every seed.
    """
    lacking = 0.0
    for need in books.lacking:
        lacking += need if need > 0 else 0.0
    best, least_harm, best_luck = 0, np.inf, 0.0
    for subset in range(len(books.claims)):
        met = min(max(books.lacking[subset], 0.0), size)
        starved = max(lacking - met - (to_place - size), 0.0)
        harm = max(size - books.room[SIZE, subset], 0.0) + starved
        luck = books.claims[subset]
        if luck > 0:  # The first of exponential clocks wins in proportion to its rate.
            luck /= -np.log(uniform(stream))
        if harm < least_harm or (harm == least_harm and luck > best_luck):
            best, least_harm, best_luck = subset, harm, luck
    return best
