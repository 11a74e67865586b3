"""Simulated annealing on the cost, by moves and swaps of single units.

A unit is offered each subset in proportion to that subset's share. So the walk draws a random
split on condition that it is good, and favours small groups no more than the cost does.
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
"""The first and last temperatures, in units of a stratum's average cost at the start."""
_SWEEPS = 500
"""The passes over all entries that it takes to recover from a first temperature of 1."""
_SIZE_SLOPES = 0.03, 50
"""In units of the temperature: what the largest group's size costs at first, and a row at last.
A higher first value holds large groups still, and a lower last one leaves the sizes unsettled."""
_HOPELESS = 12
"""At this many times the temperature, a rise in cost has too small a chance to work out."""
_SWAPS = 0.9
"""The share of steps that try a swap, not a single move. Swaps disturb the sizes less, but take
more work, and only moves change how many rows or groups a subset has.
"""
_PROBES = 16
"""The holders that are tried for a partner, before a swap becomes a move."""


class _Walk(NamedTuple):
    incidence: Incidence
    ends: NDArray[np.int32]
    """Per profile, where its entries in the hard strata end."""
    tickets: NDArray[np.intp]
    """The profiles to draw from. One with many units stands there several times."""
    offers: NDArray[np.float64]
    """The running total of the subsets' shares."""
    placed: NDArray[np.int32]
    terms: NDArray
    """Strata x subsets, like the next two fields."""
    counts: NDArray[np.float64]
    costs: NDArray[np.float64]
    returned: NDArray[np.float64]
    """Per stratum, what comes back in the swap on trial."""
    stream: Stream


def anneal(problem: Problem, placed: NDArray, cost: float, work: float, stream: Stream) -> Best:
    """The best split of one cooling from `placed`, which has about this `cost`.

    Sizes count for little at first, or no large group could move.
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
    """Where a random unit of the profile is, and where it is offered a place."""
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
    """A profile in the subset that shares a stratum with this one and is of like bulk, or -1."""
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
    """What the move or swap would add to the cost, with that of the sizes times `firmness`."""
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
