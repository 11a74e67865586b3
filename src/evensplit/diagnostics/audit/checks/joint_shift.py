"""Can a classifier tell a hold-out from the reference, using all variables together?

The classifier is a sparse quadratic discriminant: it weighs the variables, and the products of any
two, by how much they differ between the sides. It learns on half of the groups and is scored on
the rest, and then the halves change places.
"""

import numpy as np
from numpy.typing import NDArray

from evensplit.diagnostics.audit.audited_split import AuditedSplit
from evensplit.diagnostics.audit.comparison import JOINT_SHARE, CountedSplit
from evensplit.diagnostics.audit.outcome import (
    Observation,
    Outcome,
    Remedy,
)
from evensplit.diagnostics.audit.remedies import split_again
from evensplit.diagnostics.stats.measures import divide
from evensplit.diagnostics.stats.sides import Sides
from evensplit.diagnostics.stats.significance import centred_ranks
from evensplit.diagnostics.stats.tails import log_choose, sum_p_values
from evensplit.diagnostics.typed_frames import frame_of_rows
from evensplit.model.ranks import mid_ranks

_FOLDS = Remedy("Scores may depend on the draw. Use larger hold-outs, or folds.")
_MOST_ROWS = 4000
"""The rows sampled from a hold-out and the reference. More finds fainter shifts, and is slower."""
_MOST_INPUTS = 128
"""The most inputs to the classifier. More finds shifts in inputs that vary less, and is slower."""
_TYPES = {"subset": str, "auc": float, "p_value": float, "rows": int, "verdict": str}


def check(audited: AuditedSplit) -> Outcome:
    split, notes = audited.split, []
    rows = [_classify(split, subset) for subset in split.hold_outs if split.scored.any()]
    train = split.names[split.reference]
    remedy = _FOLDS if audited.is_own else split_again(audited, "unless that is meant")
    told = {
        name: f"A classifier can tell {name} from {train} (AUC {auc:.2f})."
        for name, auc, *_, verdict in rows
        if verdict == "shifted"
    }
    found = [
        Observation("drift", words)
        if name in audited.drifting
        else Observation("joint_shift", words, remedy)
        for name, words in told.items()
    ]
    if split.sizes.sum() > _MOST_ROWS:
        notes.append(
            f"The classifier check used a sample of up to {_MOST_ROWS:,} rows per hold-out."
        )
    if len(split.bins.names) > _MOST_INPUTS:
        notes.append(f"The classifier check used the {_MOST_INPUTS} inputs that vary most.")
    return Outcome(found, {"joint": frame_of_rows(rows, _TYPES)}, notes)


def _classify(split: CountedSplit, subset: int) -> tuple:
    rng = np.random.default_rng([split.options.seed, subset])
    sides = split.sides(subset)
    rows, units, half_of_row = _sample(sides, rng)
    is_held = split.assignment[rows] == subset
    halves = [half_of_row == half for half in (0, 1)]
    if any(len(np.unique(is_held[half])) < 2 for half in halves):
        return split.names[subset], 0.5, 1.0, len(rows), "too_small"

    inputs = _inputs(split, rows)
    results = [
        _score(_predict(inputs[fit], is_held[fit], inputs[test]), is_held[test], units[test])
        for fit, test in (halves, halves[::-1])
    ]
    aucs, p_values, rarest = np.array(results).T
    level = JOINT_SHARE * split.options.significance / len(split.hold_outs)
    p_value = min(2 * p_values.min(), 1)
    verdict = "shifted" if p_value <= level else "too_small" if 2 * rarest.min() > level else "ok"
    return split.names[subset], aucs.mean(), p_value, len(rows), verdict


def _sample(sides: Sides, rng: np.random.Generator) -> tuple[NDArray, NDArray, NDArray]:
    """Sample rows of a hold-out and of train, for a two-fold test of telling them apart.

    Returns the row indices, each row's group number (its own if ungrouped), and its fold (0 or 1).
    A group's rows are all in one fold.
    """
    half_of_unit = np.full(sides.units.count, -1, dtype=np.int8)
    for side in (sides.held, sides.reference):
        own = np.flatnonzero(side)
        chosen = rng.choice(own, min(len(own), _MOST_ROWS // 2), replace=False)
        half_of_unit[chosen] = np.arange(len(chosen)) % 2
    rows = sides.units.in_order(half_of_unit >= 0)
    units = (
        sides.units.of_row[rows] if sides.units.are_groups else np.flatnonzero(half_of_unit >= 0)
    )
    kept = rng.choice(len(rows), min(len(rows), _MOST_ROWS), replace=False)
    return rows[kept], units[kept], half_of_unit[units[kept]]


def _inputs(split: CountedSplit, rows: NDArray) -> NDArray[np.float32]:
    """Build the feature matrix of `rows`, for a classifier that tells a hold-out from train.

    Numbers become ranks, and the rest one-hot flags. The `_MOST_INPUTS` that vary most are kept and
    standardised, and a constant column is added.
    """
    bins, ranges, row_bins = split.bins, split.bins.ranges, split.bins.of_rows.take(rows)
    totals = split.counts.sum(axis=0)
    is_column = ranges.owner >= bins.n_labels
    is_ranked = ranges.spread(bins.is_ordered) & is_column & ~bins.is_missing
    weights = np.where(is_ranked, centred_ranks(bins, totals) + 1, 1)
    input_of_bin = np.where(is_ranked, ranges.spread(ranges.starts[:-1]), np.arange(ranges.n_bins))

    shares = totals / split.sizes.sum()
    variety = np.where(is_ranked, ranges.spread(split.scored), shares * (1 - shares))
    variety[input_of_bin != np.arange(ranges.n_bins)] = 0
    variety[ranges.starts[: bins.n_labels]] = 0
    kept = np.argsort(-variety, kind="stable")[: min(_MOST_INPUTS, np.count_nonzero(variety))]
    place_of_input = np.full(ranges.n_bins, len(kept))
    place_of_input[kept] = np.arange(len(kept))
    place_of_bin = place_of_input[input_of_bin]

    # A missing number gets the middle rank. Dropped inputs are written to a spare last column.
    inputs = np.zeros((len(rows), len(kept) + 1), dtype=np.float32)
    inputs[:, :-1] = is_ranked[kept]
    of_columns = row_bins.bin_of_code[np.arange(row_bins.codes.shape[1]), row_bins.codes]
    np.put_along_axis(inputs, place_of_bin[of_columns], weights[of_columns], axis=1)
    row_of_entry = np.repeat(np.arange(len(rows)), np.diff(row_bins.entry_starts))
    inputs[row_of_entry, place_of_bin[row_bins.entries]] = 1

    inputs = divide(inputs - inputs.mean(axis=0), inputs.std(axis=0)).astype(np.float32)
    inputs[:, -1] = 1
    return inputs


def _predict(inputs: NDArray, is_held: NDArray[np.bool_], unseen: NDArray) -> NDArray:
    """Fit a classifier of `is_held` on `inputs`, and return its score for each `unseen` row.

    A higher score means that the row looks more like the hold-out.
    """
    contrast = (is_held - is_held.mean()) / np.sqrt(len(is_held) * is_held.var())
    means = inputs.T @ inputs / len(inputs)
    spreads = np.sqrt(np.maximum((inputs**2).T @ inputs**2 / len(inputs) - means**2, 0))
    spreads[spreads < 1e-2] = 0
    deviates = divide(inputs.T @ (inputs * contrast[:, None].astype(np.float32)), spreads)
    # Soft-threshold the terms at the noise level, but always keep the strongest.
    noise = min(np.sqrt(np.log(deviates.size)), 0.8 * np.abs(deviates).max())
    weights = divide(np.sign(deviates) * np.maximum(np.abs(deviates) - noise, 0), spreads)
    return ((unseen @ weights.astype(np.float32)) * unseen).sum(axis=1)


def _score(predictions: NDArray, is_held: NDArray, units: NDArray) -> tuple[float, float, float]:
    """Return the AUC of `predictions` for `is_held`, its one-sided p-value, and a floor on that.

    `units` holds each row's group number, since the test treats a group as one observation. The
    third value is the smallest p-value that so many groups could give.
    """
    _, places, ties = np.unique(predictions, return_inverse=True, return_counts=True)
    ranks = mid_ranks(ties)[places] - 0.5
    surplus = ranks[is_held].sum()
    auc = 0.5 + surplus * len(places) / (is_held.sum() * (~is_held).sum())

    of_unit = np.bincount(np.unique(units, return_inverse=True)[1], ranks)[None]
    n_units, n_held = of_unit.size, len(np.unique(units[is_held]))
    shares = (is_held.mean(), n_held / n_units)
    tail = sum_p_values(of_unit, np.ones_like(of_unit), np.array([surplus]), shares)[0] / 2
    rarest = float(np.exp(-log_choose(n_units, n_held)))
    return auc, max(tail if surplus > 0 else 1 - tail, rarest), rarest
