"""A good first split: whole shares of each profile, then the rest one unit at a time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.compiled import inner_kernel, kernel_step, wide
from evensplit.engine.cost import SIZE
from evensplit.engine.posing.problem import Incidence, Problem
from evensplit.engine.stream import Stream, uniform

_FREEDOM = 2.0
"""About how many units a subset may lag behind before its turn is certain."""
_GROUP_FREEDOM = 0.5
"""The same for groups, in turns of the smallest subset.

A subset that is ahead cannot give a group back, so a tight rein favours the groups placed first.
"""
_SPILL_WEIGHT = 10_000.0
"""No later unit can undo an overfilled label, so that outweighs all that a subset is owed."""


class _Books(NamedTuple):
    shares: NDArray[np.float64]
    """Strata x subsets: the part of what is still to come that each subset should get."""
    owed: NDArray[np.float64]
    """Strata x subsets: how far each subset lags behind its share of what was placed."""
    room: NDArray[np.float64]
    """Strata x subsets: what each subset can take before it passes its range."""
    weights: NDArray[np.float64]
    lacking: NDArray[np.float64]
    """Per subset, what it needs to reach its smallest allowed size."""
    claims: NDArray[np.float64]
    """Per subset, its claim to the unit in hand."""
    freedom: float


def place_greedily(problem: Problem, stream: Stream) -> NDArray[np.int32]:
    """Subsets x free profiles: how many units of each profile go to each subset.

    Groups that are too large for some subset go first, and all others then share what that subset
    still lacks. In one pass the next largest groups would make up for it alone.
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
    """Place `copies` of each profile in subsets that hold the counts `held` already."""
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
    """A subset claims its share of a unit, and more or less by what it is owed in its strata."""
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
    """Among the subsets that harm the sizes least, draw one in proportion to its claim.

    Always taking the strongest claim would give the largest group the same subset on every seed.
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
