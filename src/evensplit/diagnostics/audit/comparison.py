"""Tests each variable for a difference between a hold-out and the reference subset (train)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evensplit.diagnostics.audit import movements
from evensplit.diagnostics.stats import measures
from evensplit.diagnostics.stats.bins import Bins, finite_values, make_bins, merge_counts
from evensplit.diagnostics.stats.counting import count_subsets
from evensplit.diagnostics.stats.fair_splits import (
    deal_bundles,
    draw_from_totals,
    draw_splits,
    needs_no_rows,
)
from evensplit.diagnostics.stats.sides import SamplingUnits, Sides
from evensplit.diagnostics.stats.significance import WEIGHTS, weigh_evidence
from evensplit.diagnostics.typed_frames import frame_of_columns, frame_of_rows
from evensplit.engine.units import label_counts
from evensplit.model.counts import Counts
from evensplit.model.variables import Variables
from evensplit.options.audit import AuditOptions
from evensplit.options.workers import WorkerOptions
from evensplit.workers import run_each

JOINT_SHARE = 0.1
"""The share of the false-alarm rate that is reserved for the classifier test (`joint_shift`)."""
MOST_DRAWS = 200
"""The most random splits simulated to find the range of distances that chance alone gives.

More is steadier, and slower.
"""

_FEWEST_DRAWS = 40
"""The fewest random splits simulated, however many bins there are. Fewer is faster, and noisier."""
_DRAWN_CELLS = 2_000_000
"""The limit on simulated random splits times bins. More gives steadier ranges, and takes longer."""
_OTHER_MEASURES = [*list(measures.MEASURES)[1:], "ks_statistic", "wasserstein"]
_COLUMN_TYPES: dict[str, type] = {
    **dict.fromkeys(["variable", "subset", "verdict"], str),
    **dict.fromkeys(["js_distance", "p_value", "adjusted_p_value"], float),
    "shifted_in": str,
    "above_threshold": bool,
    **dict.fromkeys(["role", "kind"], str),
    **dict.fromkeys(["chance_low", "chance_median", "chance_high"], float),
    **{name + end: float for name in _OTHER_MEASURES for end in ("", "_chance")},
    **movements.COLUMN_TYPES,
}


@dataclass(frozen=True)
class CountedSplit:
    """A split, with each subset's rows counted per bin of every variable."""

    variables: Variables
    assignment: NDArray[np.int32]
    names: Sequence[str]
    reference: int
    units: SamplingUnits
    """The groups (or single rows), each kept as one even if it spans subsets."""
    pieces: SamplingUnits
    """The groups, with any that spans subsets cut into one piece per subset."""
    subset_of_piece: NDArray[np.int32]
    bins: Bins
    fine: Bins
    """The bins in which the columns are stored, before neighbours are merged into `bins`."""
    counts: NDArray[np.int64]
    """Shape (n_subsets, n_bins): the number of rows."""
    fine_counts: NDArray[np.int32]
    sizes: NDArray[np.int64]
    options: AuditOptions

    @property
    def hold_outs(self) -> list[int]:
        """The indices of the non-empty subsets other than the reference (usually train).

        There are none if the reference is empty.
        """
        filled = np.flatnonzero(self.sizes * self.sizes[self.reference])
        return [int(subset) for subset in filled if subset != self.reference]

    @cached_property
    def scored(self) -> NDArray[np.bool_]:
        return self.fine.scored(self.fine_counts.max(axis=0))

    @property
    def n_draws(self) -> int:
        cells = max(self.fine.ranges.n_bins * len(self.hold_outs), 1)
        return int(np.clip(_DRAWN_CELLS // cells, _FEWEST_DRAWS, MOST_DRAWS))

    def sides(self, subset: int) -> Sides:
        subsets = self.subset_of_piece
        return Sides(self.pieces, subsets == subset, subsets == self.reference)

    def part(self, block: slice) -> "CountedSplit":
        """The same split, restricted to a slice of the variables."""
        fine, columns = self.fine.part(block), self.variables.columns[self.bins.columns_in(block)]
        return replace(
            self,
            variables=replace(self.variables, columns=columns, codes=fine.of_rows.codes),
            bins=self.bins.part(block),
            fine=fine,
            counts=self.counts[:, self.bins.ranges.of_block(block)],
            fine_counts=self.fine_counts[:, self.fine.ranges.of_block(block)],
        )


def count_split(
    variables: Variables,
    assignment: NDArray,
    names: Sequence[str],
    reference: int,
    options: AuditOptions,
    row_order: NDArray | None = None,
) -> CountedSplit:
    assignment = np.require(assignment, np.int32, ["C", "W"])
    bins = make_bins(variables, options)
    fine = bins.with_columns([np.arange(len(column.sizes)) for column in variables.columns])
    fine_counts, sizes = count_subsets(fine, variables, assignment, len(names), reference)
    units = SamplingUnits.of(variables, row_order)
    pieces = units.within(assignment)
    return CountedSplit(
        variables=variables,
        assignment=assignment,
        names=names,
        reference=reference,
        units=units,
        pieces=pieces,
        subset_of_piece=pieces.per_unit(assignment),
        bins=bins,
        fine=fine,
        counts=merge_counts(fine_counts, fine, bins).astype(np.int64),
        fine_counts=fine_counts,
        sizes=sizes,
        options=options,
    )


def count_labels(split: CountedSplit) -> Counts:
    labels, holders = split.variables.labels.counts, split.bins.label_rows(split.counts).T
    if labels.data.max(initial=1) > 1:
        return Counts(
            split.sizes, label_counts(labels, split.assignment, len(split.names)), holders
        )
    return Counts(split.sizes, holders, holders)


def with_label_shares(sample: CountedSplit, whole: Counts) -> CountedSplit:
    """Copy `sample`, with each label divided among the subsets as in the full data, `whole`.

    Only the counts change. A sample of even a perfectly stratified split has sampling noise, which
    would now and then be reported as a shift.
    """
    bins, counted = sample.bins, count_labels(sample).holders
    weights = measures.divide(whole.holders, whole.sizes) * sample.sizes
    shares = measures.divide(weights, weights.sum(axis=1, keepdims=True))
    wanted = np.diff(np.rint(shares.cumsum(axis=1) * counted.sum(axis=1, keepdims=True)), prepend=0)
    nos = bins.ranges.starts[: bins.n_labels]
    moved = np.clip((wanted - counted).T, -sample.counts[:, nos + 1], sample.counts[:, nos]).astype(
        np.int32
    )
    counts, fine_counts = sample.counts.copy(), sample.fine_counts.copy()
    for own in (counts, fine_counts):
        own[:, nos] -= moved
        own[:, nos + 1] += moved
    return replace(sample, counts=counts, fine_counts=fine_counts)


def compare_variables(split: CountedSplit, threads: int | None = None) -> pd.DataFrame:
    """Test every variable for distribution shift between each hold-out and the reference (train).

    Returns the table `Audit.variables`: a row per variable and hold-out, shifted ones first.
    Constant variables and empty subsets are left out.
    """
    if not split.hold_outs or not split.scored.any():
        return frame_of_rows([], _COLUMN_TYPES)
    # These need every row, so they stay on this machine's threads.
    parts = run_each(partial(_compare, split), split.hold_outs, WorkerOptions(threads=threads))
    table = {name: np.concatenate([part[name] for part in parts]) for name in _COLUMN_TYPES}
    verdicts = table["verdict"]
    order = np.lexsort([-table["js_distance"], verdicts == "too_small", verdicts != "shifted"])
    return frame_of_columns({name: values[order] for name, values in table.items()})


def compare_new_rows(variables: Variables, is_new: NDArray, options: AuditOptions) -> pd.DataFrame:
    """Compare the new rows with the old, as in `Audit.variables`. Empty unless there are both."""
    if is_new.all() or not is_new.any():
        return frame_of_rows([], _COLUMN_TYPES)
    return compare_variables(count_split(variables, is_new, ("old", "new"), 0, options))


def _compare(split: CountedSplit, subset: int) -> dict[str, NDArray]:
    # In blocks of columns, since the random splits take a megabyte of memory per column.
    parts = [_scores(split.part(block), subset, split.n_draws) for block in split.fine.blocks()]
    scores = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    weighed, both = weigh_subset(split, subset), split.fine_counts[[split.reference, subset]]
    columns = {
        "variable": split.bins.names,
        "subset": np.full(len(split.bins.names), split.names[subset], dtype=object),
        "role": split.bins.roles,
        "kind": split.bins.kinds,
        "above_threshold": scores["js_distance"] > split.options.threshold,
        **scores,
        **weighed,
        **movements.movements(split.variables, split.fine, both, weighed["shifted_in"]),
    }
    return {name: values[split.scored] for name, values in columns.items()}


def weigh_subset(split: CountedSplit, subset: int) -> dict[str, NDArray]:
    """Test each variable for shift between the hold-out `subset` and the reference (train).

    Returns an array per column of `Audit.variables`: p_value, adjusted_p_value, verdict and
    shifted_in. Each has a value for every variable, even a constant one.
    """
    held, reference = split.counts[subset], split.counts[split.reference]
    evidence = weigh_evidence(split.bins, split.sides(subset), held, reference)
    correction = split.scored.sum() * len(split.hold_outs) / (1 - JOINT_SHARE)
    beyond_chance = evidence.by_test * correction <= split.options.significance
    shifted = beyond_chance.any(axis=0)
    too_small = evidence.of_gross_shift * correction > split.options.significance
    return {
        "p_value": evidence.p_values,
        "adjusted_p_value": np.minimum(evidence.p_values * correction, 1),
        "verdict": np.select([shifted, too_small], ["shifted", "too_small"], "ok"),
        "shifted_in": np.select(list(beyond_chance), list(WEIGHTS), ""),
    }


def _scores(split: CountedSplit, subset: int, n_draws: int) -> dict[str, NDArray]:
    counts = split.fine_counts[[subset, split.reference]].astype(np.int64)
    return _measure(split, *counts) | _chance(split, subset, n_draws)


def _chance(split: CountedSplit, subset: int, n_draws: int) -> dict[str, NDArray]:
    rng = np.random.default_rng([split.options.seed, subset])
    size = split.sizes[subset]
    if needs_no_rows(split.pieces):
        totals = split.fine_counts[[subset, split.reference]].sum(axis=0)
        held, reference = draw_from_totals(totals, split.fine.ranges, size[None], n_draws, rng)
    else:
        share = [size / (size + split.sizes[split.reference])]
        bundles = deal_bundles(split.fine, split.pieces, share, rng, among=split.sides(subset).both)
        held, reference = draw_splits(bundles, share, n_draws, rng)
    scores = _measure(split, held[0], reference)
    low, median, high = np.quantile(scores.pop("js_distance"), [0.05, 0.5, 0.95], axis=0)
    medians = {f"{name}_chance": np.median(drawn, axis=0) for name, drawn in scores.items()}
    return {"chance_low": low, "chance_median": median, "chance_high": high, **medians}


def _measure(split: CountedSplit, held: NDArray, reference: NDArray) -> dict[str, NDArray]:
    """Compute each variable's distances (Jensen-Shannon, KS and so on) between two subsets.

    `held` and `reference` are their row counts in the unmerged bins, `split.fine`.
    """
    fine, bins = split.fine, split.bins
    merged = [merge_counts(counts, fine, bins) for counts in (held, reference)]
    scores = {
        name: measure(merged[0], merged[1], bins.ranges)
        for name, measure in measures.MEASURES.items()
    }
    known = ~fine.is_missing
    scores["ks_statistic"], scores["wasserstein"] = measures.ks_and_wasserstein(
        held * known, reference * known, fine.ranges, _steps(split), fine.is_ordered
    )
    return scores


def _steps(split: CountedSplit) -> NDArray:
    """The distance from each bin of `split.fine` to the next, for the Wasserstein distance.

    It is 1 for a label, 0 for a categorical column, and otherwise in the column's own units.
    """
    fine = split.fine
    steps = np.zeros(fine.ranges.n_bins)
    nos = fine.ranges.starts[: fine.n_labels]
    steps[nos] = steps[nos + 1] = 1
    for first, column in zip(
        fine.ranges.starts[fine.n_labels : -1], split.variables.columns, strict=True
    ):
        if column.kind != "category":
            distances = np.diff(finite_values(column))
            steps[first : first + len(distances)] = distances
    return steps
