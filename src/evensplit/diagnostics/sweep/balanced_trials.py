"""Makes and scores balanced trial splits at each ratio, on a sample if the data is large."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from evensplit.diagnostics.stats.bins import Bins
from evensplit.diagnostics.stats.counting import count_bins
from evensplit.diagnostics.stats.measures import MEASURES
from evensplit.diagnostics.stats.sides import SamplingUnits
from evensplit.diagnostics.sweep.trials import Ratio, Trials, by_ratio, shrunk
from evensplit.engine.assignment import assign_rows
from evensplit.model.variables import Variables
from evensplit.options.split import TRAIN, SplitOptions
from evensplit.options.sweep import TWO_WAY_RATIOS, SweepOptions
from evensplit.options.workers import WorkerOptions
from evensplit.workers import run_each

_CELLS_PER_SPLIT = 300_000
"""The size of the sample that each trial splits, as its rows, values and labels added up.

More is nearer a real split, and slower.
"""
_FEWEST_UNITS, _ENOUGH_UNITS = 400, 2000
"""A trial's sample has at least the first number of rows or groups, and the second if
`_MOST_OVERRUN` allows. More is nearer a real split on wide tables, and slower.
"""
_MOST_OVERRUN = 10
"""How many times `_CELLS_PER_SPLIT` a sample may be, to reach `_ENOUGH_UNITS` groups or rows."""
_MANY_LABELS_PER_ROW = 5
"""With more labels per row, trials use `_LOW_EFFORT`. Higher is nearer a real split, and slower."""
_MANY_LABELS = 1000
"""With more labels, each ratio gets one trial, at `_LOW_EFFORT`. Higher is steadier, and slower."""
_LOW_EFFORT = 0.1
"""The `effort` of trial splits whose labels are costly to balance.

More lowers the scores slightly, and takes much longer.
"""


@dataclass(frozen=True)
class _Sample:
    """The rows that are split to try out each ratio: a sample, or all of a small data set."""

    variables: Variables
    bins: Bins
    row_order: NDArray | None
    totals: NDArray
    """Rows per bin in the whole data set."""
    effort: float

    @property
    def coverage(self) -> float:
        """The share of all rows that is in the sample."""
        return self.variables.n_rows / int(self.totals[: self.bins.ranges.starts[1]].sum())


def balanced_trials(
    variables: Variables,
    bins: Bins,
    units: SamplingUnits,
    totals: NDArray,
    ratios: Sequence[Ratio],
    options: SweepOptions,
    workers: WorkerOptions | None,
    shrink: float = 1,
) -> tuple[list[Trials], list[str]]:
    """Run the balancing splitter at each ratio, and score each variable's divergence from train.

    Large data is sampled. Returns the scores by ratio, and notes on such shortcuts. `totals` has
    the rows per bin. A `shrink` below 1 scales deviations down, for when `variables` is itself a
    sample.
    """
    sample = _take_sample(variables, bins, units, totals, options.seed)
    n_trials = options.balanced_trials
    if options.ratios is None:  # With more ratios, run fewer trials of each.
        n_trials = max(min(n_trials, n_trials * len(TWO_WAY_RATIOS) // len(ratios)), 1)
    if _cells(sample.variables) > 2 * _CELLS_PER_SPLIT or bins.n_labels > _MANY_LABELS:
        n_trials = 1
    items = [(ratio, trial) for ratio in ratios for trial in range(n_trials)]
    scores = run_each(
        partial(_score_trial, sample, options, shrink), items, workers, "Balanced splits"
    )

    notes = []
    if sample.coverage < 1 and shrink == 1:
        notes.append(
            f"Balanced splits were made on a sample of {sample.variables.n_rows:,} of the "
            f"{variables.n_rows:,} rows. Their scores are estimates for the full size, as if "
            "each part of that size were balanced on its own; a real split does better."
        )
    if n_trials < options.balanced_trials:
        notes.append(
            f"To save time, each ratio has {n_trials} of {options.balanced_trials} balanced splits."
        )
    if sample.effort < 1:
        notes.append(f"To save time, balanced splits had {sample.effort:.0%} of the usual effort.")
    return by_ratio(ratios, "balanced", scores), notes


def _cells(variables: Variables) -> int:
    return variables.n_rows + variables.codes.size + variables.labels.counts.nnz


def _is_hard(variables: Variables, units: SamplingUnits) -> bool:
    """Whether the labels are costly to balance: many in all, many per row, or in groups.

    Such labels would use the whole search budget, for little change in the scores.
    """
    counts = variables.labels.counts
    is_dense = counts.nnz > _MANY_LABELS_PER_ROW * variables.n_rows
    return is_dense or counts.shape[1] > _MANY_LABELS or (units.are_groups and counts.nnz > 0)


def _take_sample(
    variables: Variables, bins: Bins, units: SamplingUnits, totals: NDArray, seed: int
) -> _Sample:
    effort = _LOW_EFFORT if _is_hard(variables, units) else 1
    affordable = units.count * _CELLS_PER_SPLIT // _cells(variables)
    n_chosen = max(affordable, min(_ENOUGH_UNITS, _MOST_OVERRUN * affordable), _FEWEST_UNITS)
    if n_chosen >= units.count:
        return _Sample(variables, bins, units.row_order, totals, effort)
    chosen = np.zeros(units.count, dtype=bool)
    chosen[np.random.default_rng([seed, 2]).choice(units.count, n_chosen, replace=False)] = True
    rows = units.in_order(chosen)
    return _Sample(variables.take(rows), bins.take(rows), None, totals, effort)


def _score_trial(
    sample: _Sample, options: SweepOptions, shrink: float, item: tuple[Ratio, int]
) -> NDArray:
    ratio, trial = item
    names = [TRAIN, *(f"held_{place}" for place in range(1, len(ratio)))]
    plan = SplitOptions.of(
        fractions=dict(zip(names, ratio, strict=True)),
        seed=options.seed + trial,
        effort=sample.effort,
        order=1,  # No score looks at pairs of labels.
        # A label that is rare only in the sample must not get more than its share.
        cover_rare_labels="auto" if sample.coverage == 1 else False,
    )
    subsets = assign_rows(sample.variables, plan, row_order=sample.row_order)
    counts = _at_full_size(*count_bins(sample.bins, subsets, len(ratio)), sample)
    if shrink < 1:
        counts = shrunk(counts, sample.totals, sample.bins.ranges, shrink)
    return MEASURES[options.measure](counts[1:], counts[0], sample.bins.ranges)[None]


def _at_full_size(counts: NDArray, sizes: NDArray, sample: _Sample) -> NDArray:
    """Extrapolate a sample's `counts` per subset and bin to the whole data set.

    Deviations from proportional counts are scaled only by the square root of the size ratio, as
    sampling noise is. `sizes` holds the sample's rows per subset.
    """
    if sample.coverage == 1:
        return counts
    shares = (sizes / sizes.sum())[:, None]
    surplus = (counts - shares * counts.sum(axis=0)) / np.sqrt(sample.coverage)
    return np.maximum(shares * sample.totals + surplus, 0)
