"""The sweep's trials for a split by time, where each ratio gives exactly one split."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from numpy.typing import NDArray

from evensplit.diagnostics.stats.bins import Bins
from evensplit.diagnostics.stats.counting import count_bins
from evensplit.diagnostics.stats.measures import MEASURES
from evensplit.diagnostics.sweep.in_use import SplitInUse
from evensplit.diagnostics.sweep.trials import Ratio, Trials
from evensplit.errors import InputError
from evensplit.model.periods import find_cuts, subsets_at
from evensplit.model.timeline import Timeline
from evensplit.options.sweep import SweepOptions
from evensplit.workers import run_each


def count_cuts(
    timeline: Timeline,
    units: NDArray | None,
    bins: Bins,
    ratios: Sequence[Ratio],
    in_use: SplitInUse | None,
) -> dict[Ratio, NDArray]:
    """Split by time at each ratio, and count the rows per subset and bin.

    A ratio that would leave a subset empty is left out.
    """
    count = partial(_count, replace(timeline, cuts=()), units, bins, in_use)
    counts = zip(ratios, run_each(count, ratios), strict=True)
    return {ratio: of_bins for ratio, of_bins in counts if of_bins is not None}


def cut_trials(counts: dict[Ratio, NDArray], bins: Bins, options: SweepOptions) -> list[Trials]:
    score = MEASURES[options.measure]
    return [
        Trials(ratio, "time", score(own[1:], own[0], bins.ranges)[None])
        for ratio, own in counts.items()
    ]


def _count(
    timeline: Timeline, units: NDArray | None, bins: Bins, in_use: SplitInUse | None, ratio: Ratio
) -> NDArray | None:
    subsets = in_use.assignment if in_use and ratio == in_use.ratio == in_use.plan.shares else None
    if subsets is None:
        try:
            subsets = subsets_at(timeline, find_cuts(timeline, ratio, units), units)
        except InputError:
            return None
    counts, sizes = count_bins(bins, subsets, len(ratio) + 1)
    return counts[:-1] if sizes[:-1].all() else None
