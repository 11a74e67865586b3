"""Simulates and scores random splits at each ratio, and defines `Trials`, which holds scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from evensplit.diagnostics.stats.bins import BinRanges, Bins
from evensplit.diagnostics.stats.fair_splits import Bundles, deal_bundles, draw_splits
from evensplit.diagnostics.stats.measures import MEASURES
from evensplit.diagnostics.stats.sides import SamplingUnits
from evensplit.options.sweep import SweepOptions
from evensplit.options.workers import WorkerOptions
from evensplit.workers import run_each

Ratio = tuple[float, ...]

_BATCH = 32
"""The random splits scored in one task. More has less overhead, and takes more memory."""


@dataclass(frozen=True)
class Trials:
    """The divergence scores of all trial splits made by one method at one ratio."""

    ratio: Ratio
    method: str
    scores: NDArray[np.float64]
    """Shape (n_trials, n_hold_outs, n_variables): each variable's divergence from train."""

    @property
    def worst(self) -> NDArray[np.float64]:
        """Trials x variables: the score in the worst hold-out."""
        return self.scores.max(axis=1)


def random_trials(
    bins: Bins,
    units: SamplingUnits,
    ratios: Sequence[Ratio],
    options: SweepOptions,
    workers: WorkerOptions | None = None,
    shrink: float = 1,
) -> list[Trials]:
    """Simulate random splits at each ratio, and score each variable's divergence in them.

    A trial uses one shuffle at every ratio, so only the sizes differ. Deviations from an even split
    are multiplied by `shrink`, to scale a sample's down to those of the whole data set.
    """
    # The bundles must also suit the hold-outs' combined share.
    shares = [share for ratio in ratios for share in (*ratio[1:], 1 - ratio[0])]
    batches = [(ratio, first) for ratio in ratios for first in range(0, options.trials, _BATCH)]
    blocks = []
    for block in bins.blocks():
        rng = np.random.default_rng(options.seed)
        bundles = deal_bundles(bins, units, shares, rng, block=block)
        score = partial(_score_batch, bundles, bins.ranges.part(block), options, shrink)
        blocks.append(run_each(score, batches, workers, "Random splits"))
    scores = [np.concatenate(parts, axis=-1) for parts in zip(*blocks, strict=True)]
    return by_ratio(ratios, "random", scores)


def shrunk(counts: NDArray, totals: NDArray, ranges: BinRanges, shrink: float) -> NDArray:
    """Counts per bin, with deviations from an even share of `totals` multiplied by `shrink`."""
    first = slice(ranges.starts[1])
    even = counts[..., first].sum(axis=-1, keepdims=True) * totals / totals[first].sum()
    return even + shrink * (counts - even)


def by_ratio(ratios: Sequence[Ratio], method: str, batches: list[NDArray]) -> list[Trials]:
    """Concatenate the score arrays in `batches` into one `Trials` per ratio.

    `batches` must be in the order of `ratios`, with equally many for each.
    """
    each = len(batches) // len(ratios)
    return [
        Trials(ratio, method, np.concatenate(batches[place * each : (place + 1) * each]))
        for place, ratio in enumerate(ratios)
    ]


def _score_batch(
    bundles: Bundles,
    ranges: BinRanges,
    options: SweepOptions,
    shrink: float,
    batch: tuple[Ratio, int],
) -> NDArray:
    ratio, first = batch
    rng = np.random.default_rng([options.seed, 1, first])
    held, train = draw_splits(bundles, ratio[1:], min(_BATCH, options.trials - first), rng)
    if shrink < 1:
        held, train = (shrunk(it, bundles.totals, ranges, shrink) for it in (held, train))
    return np.stack([MEASURES[options.measure](part, train, ranges) for part in held], axis=1)
