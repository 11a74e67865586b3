"""Classifies each significant distribution shift as a failure, unavoidable, minor or expected.

A shift in a subset that is expected to drift never fails. Otherwise, another tool's split fails if
the shift is above the threshold. evensplit's own split fails only if the shift was avoidable and is
far beyond chance. With `method="balanced"`, its labels and targets can fail below the threshold.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evensplit.diagnostics.audit.audited_split import AuditedSplit
from evensplit.diagnostics.audit.comparison import CountedSplit, compare_variables, weigh_subset
from evensplit.diagnostics.audit.forced_rows import ForcedRows, exact_counts
from evensplit.diagnostics.audit.outcome import (
    Observation,
    Outcome,
    Remedy,
)
from evensplit.diagnostics.audit.remedies import START_OVER, split_again
from evensplit.diagnostics.stats.fair_splits import Bundles, deal_bundles, draw_splits
from evensplit.errors import counted, first_few, quoted

_PLAINLY = 0.02
"""A shift fails evensplit's own split only if its p-value is within this part of `significance`.

It is small so that bad luck stops no run.
"""
_PLAIN_STEPS = 2.5
"""How far above the median of random splits a hold-out's joint label error may lie.

The unit is the distance from their median to their 95th percentile, so this is about four standard
deviations.
"""
_FEWEST_LABELS = 3
"""The fewest labels that are also tested jointly, and not only one by one.

Higher skips the joint test more often, which saves its simulation and misses shifts that are spread
over several labels.
"""

_FORCED = "which earlier runs, whole groups, exact counts or rare labels forced"
_FAULTS = {
    "large": ("shift", "shifted beyond chance and above the threshold of {threshold:g}"),
    "unforced": ("shift", "plainly further from the whole than in a random split"),
    "forced": ("forced_shift", f"shifted, {_FORCED}"),
    "slight": ("small_shift", "shifted beyond chance, but within the threshold of {threshold:g}"),
    "unlucky": ("small_shift", "shifted, though no more than a fair draw now and then is"),
    "drift": ("drift", "different from train, which is to be expected and fails nothing"),
}


def check(audited: AuditedSplit) -> Outcome:
    split = audited.split
    variables = compare_variables(split, audited.threads)
    # A fixed subset with other columns differs in everything, so its shifts mean nothing.
    unlike = [
        it.subset
        for it in audited.table.schema.other_columns
        if it.lacking and not it.compares_rows
    ]
    shifted = variables[(variables["verdict"] == "shifted") & ~variables["subset"].isin(unlike)]
    is_drift = shifted["subset"].isin(audited.drifting)
    drift, shifted = shifted[is_drift], shifted[~is_drift]
    drifted = _of_variables(drift, np.full(len(drift), "drift"), audited)
    if audited.is_own:
        found = _of_own_split(shifted, audited)
    else:
        found = _of_variables(
            shifted, np.where(shifted["above_threshold"], "large", "slight"), audited
        )
    return Outcome([*found, *drifted, *_too_small(variables)], {"variables": variables})


def _too_small(variables: pd.DataFrame) -> Iterator[Observation]:
    if len(names := variables["variable"][variables["verdict"] == "too_small"].unique()):
        subject = counted(len(names), "variable has", "variables have")
        named = first_few(map(quoted, names), len(names))
        yield Observation("too_small", f"{subject} too little data to show a shift: {named}.")


def _of_own_split(shifted: pd.DataFrame, audited: AuditedSplit) -> Iterator[Observation]:
    forced = ForcedRows(audited.split, audited.origin)
    faults = _own_faults(shifted, forced)
    yield from _of_variables(shifted, faults, audited)
    # Test the labels jointly only if no single label has failed already.
    is_told = ((shifted["role"] == "label") & (faults == "unforced")).any()
    if forced.origin.options.method == "balanced" and not (is_told or audited.drifting):
        yield from _of_mixes(list(_odd_mixes(forced.split, forced)), audited)


def _own_faults(shifted: pd.DataFrame, forced: ForcedRows) -> NDArray:
    p_values, level = shifted["adjusted_p_value"].to_numpy(), forced.split.options.significance
    unforced = _p_values(forced.discounted(), shifted) if len(shifted) else p_values
    is_large = shifted["above_threshold"].to_numpy()
    is_feature = (shifted["role"] == "feature").to_numpy()
    is_promised = ~is_feature & (forced.origin.options.method == "balanced")
    is_dragged = is_feature & forced.groups_leave_no_choice
    is_blamed = (unforced <= _PLAINLY * level) & (is_large | is_promised) & ~is_dragged
    is_forced = (p_values <= _PLAINLY * level) | (unforced > level)
    return np.select([is_blamed, ~is_large, is_forced], ["unforced", "slight", "forced"], "unlucky")


def _p_values(split: CountedSplit, cases: pd.DataFrame) -> NDArray:
    """The adjusted p-value in `split` of each variable and subset that `cases` lists."""
    subsets, places = pd.factorize(cases["subset"])
    weighed = [weigh_subset(split, split.names.index(name)) for name in places]
    by_subset = np.stack([columns["adjusted_p_value"] for columns in weighed])
    return by_subset[subsets, pd.Index(split.bins.names).get_indexer(pd.Index(cases["variable"]))]


def _of_variables(
    shifted: pd.DataFrame, faults: NDArray, audited: AuditedSplit
) -> Iterator[Observation]:
    for fault, (name, words) in _FAULTS.items():
        if fault in faults:
            worst = shifted[faults == fault].drop_duplicates("variable")
            named = (
                f"{quoted(row.variable)} in {row.subset} ({row.shifted_in})"
                for row in worst.itertuples()
            )
            subject = counted(len(worst), "variable is", "variables are")
            state = words.format(threshold=audited.split.options.threshold)
            message = f"{subject} {state}: {first_few(named, len(worst))}."
            yield Observation(name, message, _remedy(name, audited), is_minor=name == "small_shift")


def _of_mixes(mixes: list[tuple[str, bool]], audited: AuditedSplit) -> Iterator[Observation]:
    lead = "Taken together, the labels are plainly further from the whole than in a random split"
    if named := [name for name, is_forced in mixes if not is_forced]:
        message = f"{lead}, in {first_few(named, len(named))}."
        yield Observation("shift", message, _remedy("shift", audited))
    if named := [name for name, is_forced in mixes if is_forced]:
        message = f"{lead}, in {first_few(named, len(named))}, {_FORCED}."
        yield Observation("forced_shift", message, _remedy("forced_shift", audited))


def _remedy(check: str, audited: AuditedSplit) -> Remedy:
    if check == "drift":
        return Remedy()
    if check == "small_shift":
        return Remedy("That seldom moves a score. Look at it if the model leans on these.")
    if check == "shift":
        return split_again(audited, "to score on rows that are like the whole")
    if audited.origin.is_pinned is None:
        return Remedy("Scores may depend on the draw. Use larger hold-outs, or folds.")
    return Remedy("Scores may be biased. If published rows may move, start over.", START_OVER)


def _odd_mixes(split: CountedSplit, forced: ForcedRows) -> Iterator[tuple[str, bool]]:
    """Yield each hold-out whose label counts are jointly more skewed than in random splits.

    Each item is a phrase with its name and how far off it is, and whether that was unavoidable.
    This is needed since hundreds of classes can each be within chance, though no random split would
    have so many of them off at once. Yields nothing with fewer than `_FEWEST_LABELS` labels.
    """
    exact = split.bins.label_rows(exact_counts(split))
    misses = _beyond_rounding(split.bins.label_rows(split.counts), exact)
    suspects = [subset for subset in split.hold_outs if misses[subset].any()]
    if split.bins.n_labels < _FEWEST_LABELS or not suspects:
        return
    rng, shares = np.random.default_rng([split.options.seed, 3]), split.sizes / split.sizes.sum()
    bundles = deal_bundles(split.bins.labels_alone(), split.pieces, shares[suspects].tolist(), rng)
    for subset, distance in zip(suspects, _distance(misses, exact)[suspects], strict=True):
        drawn = _by_chance(split, bundles, shares[subset], rng)
        median, high = np.quantile(drawn, [0.5, 0.95])
        limit = max(median + _PLAIN_STEPS * (high - median), drawn.max(), 1)
        if distance > limit:
            kept = 1 - forced.among_labels()[subset] / misses[subset].sum()
            named = f"{split.names[subset]} ({distance / max(median, 1):.1f} times as far)"
            yield named, distance * kept <= limit


def _by_chance(
    split: CountedSplit, bundles: Bundles, share: float, rng: np.random.Generator
) -> NDArray:
    held = draw_splits(bundles, [share], split.n_draws, rng)[0][0]
    sizes = held[:, : split.bins.ranges.starts[1]].sum(axis=1)
    exact = np.outer(sizes / bundles.n_rows, split.bins.label_rows(bundles.totals))
    return _distance(_beyond_rounding(split.bins.label_rows(held), exact), exact)


def _beyond_rounding(counts: NDArray, exact: NDArray) -> NDArray:
    return np.abs(counts - np.clip(counts, np.floor(exact), np.ceil(exact)))


def _distance(misses: NDArray, exact: NDArray) -> NDArray:
    """The square root of Pearson's chi-square for the deviations `misses` from the `exact` counts.

    1 is added to each expected count, so that no one rare label can dominate.
    """
    return np.sqrt((misses**2 / (exact + 1)).sum(axis=-1))
