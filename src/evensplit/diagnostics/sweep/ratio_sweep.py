"""Scores many splits at each ratio, and recommends a ratio."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from evensplit.diagnostics.results import Sweep, ratio_name
from evensplit.diagnostics.stats.bins import Bins, make_bins
from evensplit.diagnostics.stats.counting import count_all
from evensplit.diagnostics.stats.likeness import measure_likeness
from evensplit.diagnostics.stats.sides import SamplingUnits
from evensplit.diagnostics.sweep import score_tables
from evensplit.diagnostics.sweep.advice import advise
from evensplit.diagnostics.sweep.balanced_trials import balanced_trials
from evensplit.diagnostics.sweep.cut_trials import count_cuts, cut_trials
from evensplit.diagnostics.sweep.hold_outs import HoldOuts
from evensplit.diagnostics.sweep.in_use import SplitInUse
from evensplit.diagnostics.sweep.ratio_limits import Supply
from evensplit.diagnostics.sweep.trials import Ratio, Trials, random_trials
from evensplit.engine.units import unit_labels
from evensplit.errors import InputError, some_of
from evensplit.model.counts import Totals
from evensplit.model.timeline import Timeline
from evensplit.model.variables import Variables
from evensplit.options.sweep import TWO_WAY_RATIOS, USUAL_TRIALS, SweepOptions
from evensplit.options.workers import WorkerOptions

_MOST_SCORES = 20_000_000
"""Trials that would make more scores than this are refused. Higher allows more, in more memory."""
_USUAL_SCORES = 2_000_000
"""The budget of scores for the default number of trials. More keeps more trials, in more memory."""
_FEWEST_TRIALS = 8
"""The fewest trials per ratio, even beyond `_USUAL_SCORES`. Fewer is faster, and noisier."""


def sweep_ratios(
    variables: Variables,
    options: SweepOptions,
    *,
    in_use: SplitInUse | None = None,
    row_order: NDArray | None = None,
    workers: WorkerOptions | None = None,
    expects_drift: bool = False,
    timeline: Timeline | None = None,
    whole: Totals | None = None,
) -> Sweep:
    """Score random and balanced splits at several ratios, and recommend a ratio.

    The user's own split, `in_use`, is judged too. With a `row_order`, shuffling the rows does not
    change the result. With a `timeline`, a chronological split replaces the balanced ones. If
    `variables` is a sample, `whole` has the full data's counts, and the results are estimates for
    the full data.
    """
    bins, units = make_bins(variables, options), SamplingUnits.of(variables, row_order)
    totals = count_all(bins, variables)
    scored = bins.scored(totals)
    likeness = measure_likeness(variables, units, options.seed) if units.are_groups else 0
    supply = _supply(variables, bins, HoldOuts(units, likeness, whole), totals)
    supply = replace(supply, expects_drift=expects_drift)
    ratios = _ratios(in_use, supply, options)
    _require_room(ratios, int(scored.sum()), options)
    possible = [ratio for ratio in ratios if len(ratio) <= units.count]
    if timeline:
        counts = count_cuts(timeline, variables.units, bins, possible, in_use)
        possible, supply = list(counts), _after_cuts(supply, counts, bins, in_use)
    notes = _notes(bins, bins.varies(totals), ratios, possible)

    # Chance differences shrink with the root of the number of groups.
    shrink = min(units.count / supply.n_units, 1) ** 0.5
    if whole:
        notes.append(
            f"Scores, and the groups that have each label, are estimated from a sample of "
            f"{variables.n_rows:,} of the {whole.counts.sizes.sum():,} rows."
        )
    trials: list[Trials] = []
    if possible and scored.any():
        n_trials = _affordable_trials(possible, len(bins.names), options)
        if n_trials < options.trials:
            notes.append(
                f"To save memory, each ratio has {n_trials} of {options.trials} random splits."
            )
        fewer = options.model_copy(update={"trials": n_trials})
        trials += random_trials(bins, units, possible, fewer, workers, shrink)
        if timeline:
            trials += cut_trials(counts, bins, options)
        elif options.balanced_trials:
            made, cuts = balanced_trials(
                variables, bins, units, totals, possible, options, workers, shrink
            )
            trials, notes = trials + made, notes + cuts
    trials = [replace(some, scores=some.scores[..., scored]) for some in trials]
    trials.sort(key=lambda some: ratios.index(some.ratio))

    advice = advise(ratios, trials, supply, in_use, options)
    lowest = _lowest_divergence(trials)
    names = bins.names[scored]
    return Sweep(
        **vars(advice),
        lowest_divergence=lowest,
        measure=options.measure,
        threshold=options.threshold,
        scores=score_tables.score_table(trials, names),
        splits=score_tables.split_table(trials, options.threshold),
        variables=score_tables.variable_table(trials, names, bins.roles[scored], options.threshold),
        summary=score_tables.summary_table(trials, options.threshold, lowest, advice.recommended),
        notes=tuple(notes),
    )


def _ratios(in_use: SplitInUse | None, supply: Supply, options: SweepOptions) -> list[Ratio]:
    def distinct(ratios: Sequence[Ratio]) -> list[Ratio]:
        return list({ratio_name(ratio): ratio for ratio in ratios}.values())

    if in_use is None:
        return distinct(options.ratios or TWO_WAY_RATIOS)
    return sorted(distinct([*(options.ratios or in_use.ratios(supply, options)), in_use.ratio]))


def _require_room(ratios: Sequence[Ratio], n_variables: int, options: SweepOptions) -> None:
    """Refuse a number of trials whose scores would not fit in memory."""
    per_trial = n_variables * sum(len(ratio) - 1 for ratio in ratios)
    most = max(_MOST_SCORES // max(per_trial, 1), USUAL_TRIALS)
    for name in ("trials", "balanced_trials"):
        if (asked := getattr(options, name)) > most:
            raise InputError(
                f"sweep.{name} is {asked:,}, which makes {asked * per_trial:,} scores, and the "
                f"limit is {_MOST_SCORES:,}. Set it to {most:,} or less, or try fewer ratios."
            )


def _affordable_trials(ratios: Sequence[Ratio], n_variables: int, options: SweepOptions) -> int:
    """The number of random splits per ratio: as asked, but a default is lowered to save memory."""
    if options.trials != USUAL_TRIALS:
        return options.trials
    per_trial = n_variables * sum(len(ratio) - 1 for ratio in ratios)
    return int(np.clip(_USUAL_SCORES // per_trial, _FEWEST_TRIALS, USUAL_TRIALS))


def _supply(variables: Variables, bins: Bins, hold_outs: HoldOuts, totals: NDArray) -> Supply:
    varies, examples = bins.varies(totals), bins.label_rows(totals)
    if hold_outs.units.are_groups:
        examples = np.bincount(unit_labels(variables).indices, minlength=bins.n_labels)
    if whole := hold_outs.whole:
        rows, sampled = whole.counts.holders.sum(axis=1), bins.label_rows(totals)
        per_row = (examples + 1) / (sampled + 1)
        examples = np.minimum(np.ceil(rows * per_row), hold_outs.groups.n_values).astype(np.int64)
        varies[: bins.n_labels] = (rows > 0) & (rows < whole.counts.sizes.sum())
    labels = np.flatnonzero(varies[: bins.n_labels])
    # Features rule out no ratio: the interval of a score already covers their chance divergence.
    is_feature = bins.roles[bins.scored(totals)] == "feature"
    return Supply(
        variables=bins.names[bins.scored(totals)],
        labels=bins.names[labels],
        examples=examples[labels],
        hold_outs=hold_outs,
        has_say=~is_feature | is_feature.all(),
        is_regression=not bins.n_labels and "target" in bins.roles,
    )


def _after_cuts(
    supply: Supply,
    counts: dict[Ratio, NDArray],
    bins: Bins,
    in_use: SplitInUse | None,
) -> Supply:
    """Return a copy of `supply` with each label's fewest rows in any hold-out of a split by time.

    `counts` has each ratio's rows per subset and bin. The ratio alone would not tell, since labels
    are not spread evenly in time.
    """
    varies, whole = np.isin(bins.names[: bins.n_labels], supply.labels), supply.hold_outs.whole
    scale = supply.hold_outs.groups.n_rows / supply.hold_outs.units.n_rows
    fewest = {
        ratio: (scale * bins.label_rows(own[1:]).min(axis=0)[varies]).astype(np.int64)
        for ratio, own in counts.items()
    }
    if whole and in_use and in_use.ratio in fewest:
        fewest[in_use.ratio] = whole.counts.holders[varies, 1:].min(axis=1)
    by_share = {min(ratio[1:]): rows for ratio, rows in fewest.items()}
    if in_use and in_use.ratio in fewest and not in_use.are_folds:
        by_share[in_use.tested] = fewest[in_use.ratio]
    return replace(supply, after_cuts=by_share)


def _lowest_divergence(trials: Sequence[Trials]) -> Ratio | None:
    """The ratio whose random splits have the lowest mean score plus one standard deviation."""
    means = {some.ratio: some.worst.mean(axis=1) for some in trials if some.method == "random"}
    return min(means, key=lambda ratio: means[ratio].mean() + means[ratio].std(), default=None)


def _notes(bins: Bins, varies: NDArray, ratios: list[Ratio], possible: list[Ratio]) -> list[str]:
    notes = []
    if not varies.any():
        notes.append("No label or feature varies, so no divergence was measured.")
    elif not varies.all():
        notes.append(f"Left out as constant: {some_of(bins.names[~varies].tolist())}.")
    if skipped := [ratio_name(ratio) for ratio in ratios if ratio not in possible]:
        notes.append(f"There are too few rows or groups to try {', '.join(skipped)}.")
    return notes
