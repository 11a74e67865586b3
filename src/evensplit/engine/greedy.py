"""A good first split: whole shares of each profile, then the rest one unit at a time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.compiled import inner_kernel, kernel_step
from evensplit.engine.draws import Stream, uniform
from evensplit.engine.problem import Links, Problem
from evensplit.engine.strata import SIZE
from evensplit.engine.tune import T


class _Books(NamedTuple):
    shares: NDArray[np.float64]
    """Strata x subsets: the part of what is still to come that each subset should get."""
    owed: NDArray[np.float64]
    """Strata x subsets: how far each subset lags behind its share of what was placed."""
    weights: NDArray[np.float64]
    lacking: NDArray[np.float64]
    """Per subset, what it needs to reach its smallest allowed size."""
    room: NDArray[np.float64]
    """Per subset, what it can take before it passes its largest."""
    claims: NDArray[np.float64]


def place_greedily(problem: Problem, stream: Stream) -> NDArray[np.int32]:
    """Subsets x free profiles: how many units of each profile go to each subset."""
    wanted = np.maximum(np.maximum(problem.exact, problem.required) - problem.pinned, 1e-9)
    shares = wanted / wanted.sum(axis=0)
    placed = np.floor(shares[:, SIZE, None] * problem.copies + 1e-6).astype(np.int32)
    counts = placed @ problem.amounts
    sizes = problem.pinned[:, SIZE] + counts[:, SIZE]
    books = _Books(
        shares=shares.T.copy(),
        owed=(shares * counts.sum(axis=0) - counts).T.copy(),
        weights=problem.weights**T.gw,
        lacking=problem.low[:, SIZE] - sizes,
        room=problem.high[:, SIZE] - sizes,
        claims=np.empty(len(sizes)),
    )
    left = problem.copies - placed.sum(axis=0)
    _place_rest(problem.links, books, left, placed, stream, T.noise)
    return placed


@inner_kernel
def _place_rest(
    links: Links,
    books: _Books,
    left: NDArray[np.int64],
    placed: NDArray[np.int32],
    stream: Stream,
    noise: float,
) -> None:
    to_place = 0.0
    for profile in range(len(left)):
        to_place += left[profile] * links.amounts[links.starts[profile]]
    for profile in range(len(left)):
        size = links.amounts[links.starts[profile]]
        for _ in range(left[profile]):
            _weigh_claims(links, books, profile, stream, noise)
            subset = _strongest_claim(books, size, to_place)
            for entry in range(links.starts[profile], links.starts[profile + 1]):
                books.owed[links.strata[entry], subset] -= links.amounts[entry]
            placed[subset, profile] += 1
            books.lacking[subset] -= size
            books.room[subset] -= size
            to_place -= size


@kernel_step
def _weigh_claims(links: Links, books: _Books, profile: int, stream: Stream, noise: float) -> None:
    """Credit each subset with its share of one unit, and sum what it is owed in those strata."""
    for subset in range(len(books.claims)):
        books.claims[subset] = 0
    heaviest = 0.0
    for entry in range(links.starts[profile], links.starts[profile + 1]):
        stratum, amount = links.strata[entry], links.amounts[entry]
        pull = books.weights[stratum] * amount
        if pull * amount > heaviest:
            heaviest = pull * amount
        for subset in range(len(books.claims)):
            books.owed[stratum, subset] += books.shares[stratum, subset] * amount
            books.claims[subset] += pull * books.owed[stratum, subset]
    # Without this lottery, the first holder of every stratum would go to the largest subset.
    for subset in range(len(books.claims)):
        books.claims[subset] += noise * heaviest * uniform(stream)


@kernel_step
def _strongest_claim(books: _Books, size: float, to_place: float) -> int:
    """Among the subsets that harm the sizes least, the one with the strongest claim."""
    lacking = 0.0
    for need in books.lacking:
        lacking += need if need > 0 else 0.0
    best, least_harm = 0, np.inf
    for subset in range(len(books.claims)):
        met = min(max(books.lacking[subset], 0.0), size)
        starved = max(lacking - met - (to_place - size), 0.0)
        harm = max(size - books.room[subset], 0.0) + starved
        if harm < least_harm or (harm == least_harm and books.claims[subset] > books.claims[best]):
            best, least_harm = subset, harm
    return best
