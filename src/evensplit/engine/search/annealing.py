"""Lowers a split's cost by simulated annealing, moving or swapping single rows or groups.

A move's destination is drawn in proportion to the subsets' shares. The result is thus a random
split among the good ones, and favours small groups no more than the cost does.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.compiled import inner_kernel, kernel_step, wide
from evensplit.engine.cost import SIZE, cell_cost
from evensplit.engine.posing.problem import Incidence, Problem
from evensplit.engine.search.best import EQUAL, Best, keep_if_best, new_best, note_move
from evensplit.engine.stream import Stream, uniform

_STAGES = 40
"""The temperature steps of one cooling. More cools more smoothly, with less work at each."""
_HOT, _COLD = 15, 0.003
"""The highest starting and the final temperature, relative to the initial cost per count."""
_SWEEPS = 500
"""The passes over all matrix entries that annealing needs per unit of starting temperature.

A smaller work budget therefore starts cooler.
"""
_SIZE_SLOPES = 0.03, 50
"""The penalty for wrong subset sizes at the start and end of annealing, in temperatures.

The first is for being off by the largest group, and the second by one row. A higher first value
keeps large groups from moving, and a lower last one leaves the sizes off target.
"""
_HOPELESS = 12
"""A move that raises the cost by this many times the temperature is rejected without a draw."""
_SWAPS = 0.9
"""The share of steps that try a swap, not a single move. Swaps disturb the sizes less, but take
more work, and only moves change how many rows or groups a subset has.
"""
_PROBES = 16
"""How many candidates are tried for a swap partner, before a one-way move is tried instead."""


class _Walk(NamedTuple):
    incidence: Incidence
    ends: NDArray[np.int32]
    """The end of each profile's row in `incidence`, counting only the columns in the cost."""
    tickets: NDArray[np.intp]
    """The profiles to draw moves from. A profile of n rows or groups is listed about √n times."""
    offers: NDArray[np.float64]
    """The cumulative probabilities with which a move's destination subset is drawn."""
    placed: NDArray[np.int32]
    terms: NDArray
    """The cost coefficients, of shape (n_strata, n_subsets) like the next two fields."""
    counts: NDArray[np.float64]
    costs: NDArray[np.float64]
    returned: NDArray[np.float64]
    """Scratch space: what the partner in the swap being evaluated adds to each count."""
    stream: Stream


def anneal(problem: Problem, placed: NDArray, cost: float, work: float, stream: Stream) -> Best:
    """Run simulated annealing from the split `placed`, and return the best split found.

    `cost` is roughly that of `placed`, and scales the temperature. `work` is the budget, in matrix
    entries visited. Wrong sizes are penalised little at first, or no large group could move.
    """
    counts = problem.counts(placed)[:, : problem.n_hard].T.copy()
    room = np.maximum(problem.exact[:, SIZE] - problem.pinned[:, SIZE], 1)
    walk = _Walk(
        incidence=problem.incidence,
        ends=problem.ends(problem.n_hard),
        tickets=np.arange(len(problem.copies)).repeat(np.sqrt(problem.copies).astype(int)),
        offers=np.cumsum(room / room.sum()),
        placed=placed.copy(),
        terms=problem.terms,
        counts=counts,
        costs=np.empty_like(counts),
        returned=np.zeros(problem.n_hard),
        stream=stream,
    )
    best = new_best(placed)
    warmth = np.clip(work / _SWEEPS / problem.incidence.holder_starts[problem.n_hard], 0.1, _HOT)
    heats = np.geomspace(warmth, _COLD, _STAGES) * cost / problem.n_hard
    first, last = heats[[0, -1]] * _SIZE_SLOPES
    # In the end a row of size must outweigh a rare label, or each would get a place.
    last = max(last, 2 * problem.terms["lacking"][-1].min()) if problem.n_hard > 1 else last
    slopes = np.geomspace(
        last if problem.equal_sizes else first / problem.sizes.max(), last, _STAGES
    )
    firmness = np.minimum(slopes / problem.terms["slope"][SIZE].max(), 1)
    firmness[-2:] = 1
    for heat, firm in zip(heats.tolist(), firmness.tolist(), strict=True):
        _walk(walk, best, heat, firm, int(work / _STAGES))
        if best.cost < EQUAL:
            break
    return best


@inner_kernel
def _walk(walk: _Walk, best: Best, heat: float, firmness: float, work: int) -> None:
    cost = 0.0
    for stratum in range(len(walk.counts)):
        for subset in range(len(walk.placed)):
            walk.costs[stratum, subset] = 0
            cost += _add(walk, wide(stratum), wide(subset), 0.0)
    keep_if_best(best, walk.placed, cost, 0.0)
    starts = walk.incidence.starts
    while work > 0 and cost > EQUAL:
        work -= 2
        leaver = walk.tickets[int(uniform(walk.stream) * len(walk.tickets))]
        source, target = _pick_subsets(walk, leaver)
        if source == target:
            continue
        comer = _pick_partner(walk, leaver, target) if uniform(walk.stream) < _SWAPS else wide(-1)
        work -= 6 + walk.ends[leaver] - starts[leaver]
        work -= (8 + walk.ends[comer] - starts[comer]) * (comer >= 0)
        change = _change(walk, leaver, comer, source, target, firmness)
        if change < _HOPELESS * heat and uniform(walk.stream) < math.exp(min(-change / heat, 0.0)):
            cost += _move(walk, best, leaver, source, target)
            if comer >= 0:
                cost += _move(walk, best, comer, target, source)
            keep_if_best(best, walk.placed, cost, 0.0)


@kernel_step
def _pick_subsets(walk: _Walk, profile: int) -> tuple[int, int]:
    """Draw the source and destination subsets for one move of simulated annealing.

    The source is the subset of a random member of `profile`, a set of interchangeable rows or
    groups. The two may be the same.
    """
    n_units, source, target = 0, 0, 0
    for subset in range(len(walk.placed)):
        n_units += walk.placed[subset, profile]
    unit, offer = int(uniform(walk.stream) * n_units), uniform(walk.stream)
    for subset in range(len(walk.placed) - 1):
        unit -= walk.placed[subset, profile]
        source += unit >= 0
        target += offer >= walk.offers[subset]
    return source, target


@kernel_step
def _pick_partner(walk: _Walk, profile: int, subset: int) -> int:
    """Draw a profile in `subset` to swap with `profile`, or return -1 if none is found.

    A profile is a set of interchangeable rows or groups. The one drawn adds to one of the same
    counts, such as a label's, and is most likely of similar size.
    """
    incidence, start = walk.incidence, walk.incidence.starts[profile]
    stratum = incidence.strata[start + int(uniform(walk.stream) * (walk.ends[profile] - start))]
    first, last = incidence.holder_starts[stratum], incidence.holder_starts[stratum + 1]
    place, end = first, last
    while end - place > 1:
        middle = (place + end) >> 1
        is_after = incidence.holders[middle] > profile
        place, end = place if is_after else middle, middle if is_after else end
    offset = 2 * uniform(walk.stream) - 1
    step = 1 if offset > 0 else -1
    place += int(offset * offset * offset * (last - first))
    for _ in range(min(_PROBES, last - first)):
        place += step
        place += (last - first) * (int(place < first) - int(place >= last))
        if walk.placed[subset, incidence.holders[place]] and incidence.holders[place] != profile:
            return wide(incidence.holders[place])
    return wide(-1)


@kernel_step
def _change(
    walk: _Walk, leaver: int, comer: int, source: int, target: int, firmness: float
) -> float:
    """Return the change in the split's cost if two rows or groups swap subsets.

    `leaver` and `comer` number sets of interchangeable ones. A member of the first moves from
    `source` to `target`, and one of the second moves back. `comer` is -1 for a one-way move. The
    cost of wrong sizes is multiplied by `firmness`.
    """
    # Unsigned indices spare the check for negative ones.
    starts, strata, amounts = walk.incidence.starts, walk.incidence.strata, walk.incidence.amounts
    back = range(np.uint32(starts[comer]), np.uint32(walk.ends[comer] if comer >= 0 else 0))
    for entry in back:
        walk.returned[np.uint32(strata[entry])] = amounts[entry]
    change, weight = 0.0, firmness
    for entry in range(np.uint32(starts[leaver]), np.uint32(walk.ends[leaver])):
        stratum = np.uint32(strata[entry])
        amount = amounts[entry] - walk.returned[stratum]
        change += weight * _change_in_stratum(walk, stratum, source, target, amount)
        walk.returned[stratum], weight = 0, 1.0
    for entry in back:
        stratum = np.uint32(strata[entry])
        change += _change_in_stratum(walk, stratum, source, target, -walk.returned[stratum])
        walk.returned[stratum] = 0
    return change


@kernel_step
def _change_in_stratum(
    walk: _Walk, stratum: np.uint32, source: int, target: int, amount: float
) -> float:
    giver, taker = np.uint32(source), np.uint32(target)
    after = cell_cost(walk.terms[stratum, giver], walk.counts[stratum, giver] - amount)
    after += cell_cost(walk.terms[stratum, taker], walk.counts[stratum, taker] + amount)
    return after - walk.costs[stratum, giver] - walk.costs[stratum, taker]


@kernel_step
def _move(walk: _Walk, best: Best, profile: int, source: int, target: int) -> float:
    walk.placed[source, profile] -= 1
    walk.placed[target, profile] += 1
    note_move(best, profile)
    change = 0.0
    for entry in range(walk.incidence.starts[profile], walk.ends[profile]):
        stratum, amount = wide(walk.incidence.strata[entry]), walk.incidence.amounts[entry]
        change += _add(walk, stratum, source, -amount) + _add(walk, stratum, target, amount)
    return change


@kernel_step
def _add(walk: _Walk, stratum: int, subset: int, amount: float) -> float:
    before = walk.costs[stratum, subset]
    walk.counts[stratum, subset] += amount
    walk.costs[stratum, subset] = cell_cost(
        walk.terms[stratum, subset], walk.counts[stratum, subset]
    )
    return walk.costs[stratum, subset] - before
