"""How far apart two distributions lie. Each measure scores all variables of many splits at once.

`held` and `reference` are counts per bin along the last axis, and the result has a score per
variable there. Every score is 0 for equal distributions.
"""

import numpy as np
from numpy.typing import NDArray

from evensplit.compiled import inner_kernel
from evensplit.diagnostics.stats.bins import BinRanges

SMOOTHING = 0.5
"""Rows added to each bin of the smaller side where a logarithm would otherwise be infinite."""


def js_distance(held: NDArray, reference: NDArray, ranges: BinRanges) -> NDArray:
    """The square root of the Jensen-Shannon divergence in nats: from 0 to 0.8326."""
    first, second = _shares(held, ranges), _shares(reference, ranges)
    middle = (first + second) / 2
    divergence = ranges.sum(_surprise(first, middle) + _surprise(second, middle)) / 2
    # The root would magnify rounding errors.
    return np.sqrt(np.where(divergence < 1e-15, 0, divergence))


def kl_divergence(held: NDArray, reference: NDArray, ranges: BinRanges) -> NDArray:
    """Kullback-Leibler divergence of the hold-out from the reference, smoothed, in nats."""
    first, second = _smoothed_shares(held, reference, ranges)
    return np.maximum(ranges.sum(_surprise(first, second)), 0)


def psi(held: NDArray, reference: NDArray, ranges: BinRanges) -> NDArray:
    """The population stability index: Kullback-Leibler in both directions added, in nats."""
    first, second = _smoothed_shares(held, reference, ranges)
    return ranges.sum((first - second) * np.log(divide(first, second, 1)))


def total_variation(held: NDArray, reference: NDArray, ranges: BinRanges) -> NDArray:
    """The total variation distance: the share of rows that would have to change bins."""
    return ranges.sum(np.abs(_shares(held, ranges) - _shares(reference, ranges))) / 2


def cramers_v(held: NDArray, reference: NDArray, ranges: BinRanges) -> NDArray:
    """Cramér's V between a row's bin and its subset, from 0 to 1, with no bias correction."""
    gaps = _shares(held, ranges) - _shares(reference, ranges)
    held_share = divide(ranges.sum(held), ranges.sum(held + reference))
    spread = ranges.sum(divide(gaps**2, _shares(held + reference, ranges)))
    return np.sqrt(held_share * (1 - held_share) * spread)


def ks_and_wasserstein(
    held: NDArray, reference: NDArray, ranges: BinRanges, steps: NDArray, is_ordered: NDArray
) -> tuple[NDArray, NDArray]:
    """Each variable's Kolmogorov-Smirnov statistic and Wasserstein distance, from bin counts.

    `steps` is the distance from each bin's value to the next one's. An unordered variable gets the
    largest difference in any bin's share, and the total variation distance. If only one of `held`
    and `reference` has values, both results are the largest possible.
    """
    shape = (*held.shape[:-1], len(is_ordered))
    largest, area = np.zeros((2, *shape)).reshape(2, -1, len(is_ordered))
    sides = [np.require(side, np.float64, ["C", "W"]) for side in (held, reference)]
    first, second = (side.reshape(-1, ranges.n_bins) for side in sides)
    steps = np.where(ranges.spread(is_ordered), steps, 0.5)
    _add_gaps((first, second), ranges.starts, steps, is_ordered, largest, area)
    one_sided = (ranges.sum(held) > 0) != (ranges.sum(reference) > 0)
    farthest = np.where(is_ordered, ranges.sum(steps), 1)
    return (
        np.where(one_sided, 1, largest.reshape(shape)),
        np.where(one_sided, farthest, area.reshape(shape)),
    )


@inner_kernel
def _add_gaps(
    sides: tuple[NDArray, NDArray],
    starts: NDArray,
    steps: NDArray,
    is_ordered: NDArray,
    largest: NDArray,
    area: NDArray,
) -> None:
    held, reference = sides
    for split in range(len(held)):
        for variable in range(len(is_ordered)):
            n_held = n_reference = gap = widest = total = 0.0
            for place in range(starts[variable], starts[variable + 1]):
                n_held += held[split, place]
                n_reference += reference[split, place]
            # Counts are whole, so cross-multiplying leaves no rounding error in a gap of zero.
            for place in range(starts[variable], starts[variable + 1]):
                own = held[split, place] * n_reference - reference[split, place] * n_held
                gap = gap + own if is_ordered[variable] else own
                widest = max(widest, abs(gap))
                total += abs(gap) / (n_held * n_reference) * steps[place]
            if n_held * n_reference > 0:
                largest[split, variable] = widest / (n_held * n_reference)
                area[split, variable] = total


MEASURES = {
    measure.__name__: measure
    for measure in (js_distance, kl_divergence, psi, total_variation, cramers_v)
}
"""The distance functions by name, for those measures that need no order among the bins."""


def divide(above: NDArray, below: NDArray, otherwise: float = 0) -> NDArray:
    """`above / below`, or `otherwise` where `below` is 0."""
    result = np.full(np.broadcast_shapes(np.shape(above), np.shape(below)), float(otherwise))
    return np.divide(above, below, out=result, where=below != 0)


def _shares(counts: NDArray, ranges: BinRanges) -> NDArray:
    totals = ranges.sum(counts)
    return counts / ranges.spread(np.where(totals > 0, totals, 1))


def _smoothed_shares(
    held: NDArray, reference: NDArray, ranges: BinRanges
) -> tuple[NDArray, NDArray]:
    """Both subsets' shares per bin, smoothed by the same amount so that equal ones stay equal."""
    smaller = np.minimum(ranges.sum(held), ranges.sum(reference))
    extra = ranges.spread(SMOOTHING / np.maximum(smaller, 1)) * (held + reference > 0)
    scale = ranges.spread(1 + ranges.sum(extra))
    return (_shares(held, ranges) + extra) / scale, (_shares(reference, ranges) + extra) / scale


def _surprise(shares: NDArray, expected: NDArray) -> NDArray:
    tiny = np.finfo(float).tiny
    return shares * np.log(np.maximum(shares, tiny) / np.maximum(expected, tiny))
