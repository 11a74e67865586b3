"""Computes the published measures of a multi-label split's balance: ED, LD, LPD and rLD.

They measure the errors in subset sizes, label odds, label pair odds and label rates.
"""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evensplit.compiled import inner_kernel
from evensplit.diagnostics.audit.comparison import CountedSplit
from evensplit.diagnostics.stats.bins import RowBins
from evensplit.diagnostics.stats.fair_splits import (
    deal_bundles,
    draw_from_totals,
    draw_splits,
    needs_no_rows,
)
from evensplit.diagnostics.stats.measures import divide
from evensplit.diagnostics.typed_frames import frame_of_rows
from evensplit.model.counts import Totals
from evensplit.workers.blocks import sum_of_blocks

MOST_PAIRED_LABELS = 256
"""The most labels whose pairs are measured (LPD). Memory grows with the square of this."""

_DRAWS = 21
"""The random splits simulated for each measure's baseline. More is steadier, and takes longer."""
_TYPES = {"measure": str, "value": float, "chance": float, "meaning": str}
_MEANINGS = {
    "ED": "Rows by which a subset misses its share, on average",
    "LD": "Mean gap between a label's odds in a subset and in the whole",
    "LPD": "Mean gap between a label pair's odds in a subset and in the whole",
    "rLD": "Mean relative error of a label's rate in a subset",
}


def label_set_table(
    split: CountedSplit, shares: tuple[float, ...], totals: Totals | None
) -> pd.DataFrame:
    values: list[tuple[NDArray, float]] = []
    rows = split.bins.label_rows(split.counts)
    if rows.any():
        rng, sizes = np.random.default_rng(split.options.seed), split.sizes
        drawn_rows, drawn_sizes = _draw_labels(split, rng)
        pairs = _count_pairs(split, rows.sum(axis=0))
        values = [
            (np.abs(sizes - sizes.sum() * np.array(shares)).mean(), np.nan),
            (odds_gap(rows, sizes), _median(odds_gap(drawn_rows, drawn_sizes))),
            (odds_gap(pairs, sizes), _chance_of_pairs(split, pairs.sum(axis=0), rng)),
            (rate_error(rows, sizes), _median(rate_error(drawn_rows, drawn_sizes))),
        ]
    if totals and values:  # The chance of a sample would be no yardstick for all the rows.
        rows, sizes = totals.counts.holders.T, totals.counts.sizes
        values[0] = np.abs(sizes - sizes.sum() * np.array(shares)).mean(), np.nan
        values[1], values[3] = (odds_gap(rows, sizes), np.nan), (rate_error(rows, sizes), np.nan)
    lines = [(name, *pair, _MEANINGS[name]) for name, pair in zip(_MEANINGS, values, strict=False)]
    return frame_of_rows(lines, _TYPES)


def odds_gap(rows: NDArray, sizes: NDArray) -> NDArray:
    """The mean difference between a label's odds in a subset and overall (LD, or LPD for pairs).

    `rows` has shape (..., n_subsets, n_labels), and `sizes` has shape (..., n_subsets).
    """
    totals, sizes = rows.sum(axis=-2, keepdims=True), sizes[..., None]
    overall = totals / np.maximum(sizes.sum(axis=-2, keepdims=True) - totals, 1)
    return _mean_over_present(np.abs(rows / np.maximum(sizes - rows, 1) - overall), totals)


def rate_error(rows: NDArray, sizes: NDArray) -> NDArray:
    totals, sizes = rows.sum(axis=-2, keepdims=True), sizes[..., None]
    overall = totals / sizes.sum(axis=-2, keepdims=True)
    return _mean_over_present(divide(np.abs(divide(rows, sizes) - overall), overall), totals)


def _mean_over_present(errors: NDArray, totals: NDArray) -> NDArray:
    return divide(errors.mean(axis=-2).sum(axis=-1), np.count_nonzero(totals, axis=(-2, -1)))


def _median(values: NDArray) -> float:
    return float(np.median(values)) if len(values) else np.nan


def _draw_labels(split: CountedSplit, rng: np.random.Generator) -> tuple[NDArray, NDArray]:
    """Simulate random splits with about the subset sizes of `split`, and count their labels.

    Returns the rows with each label (n_draws, n_subsets, n_labels), and the subset sizes (n_draws,
    n_subsets). Train comes first, and empty subsets are left out.
    """
    bins = split.bins.labels_alone()
    if not split.hold_outs:
        return np.empty((0, 1, bins.n_labels)), np.empty((0, 1))
    sizes = split.sizes[split.hold_outs]
    if needs_no_rows(split.pieces):
        totals = split.counts.sum(axis=0)[: bins.ranges.n_bins]
        held, train = draw_from_totals(totals, bins.ranges, sizes, _DRAWS, rng)
    else:
        shares = sizes / split.sizes.sum()
        bundles = deal_bundles(bins, split.pieces, shares, rng)
        held, train = draw_splits(bundles, shares, _DRAWS, rng)
    counts = np.stack([train, *held], axis=1)
    return bins.label_rows(counts), counts[..., : bins.ranges.starts[1]].sum(axis=-1)


def _chance_of_pairs(split: CountedSplit, totals: NDArray, rng: np.random.Generator) -> float:
    """The median error in label pair odds (LPD) over random splits. NaN if there are groups.

    `totals` has the number of rows with each pair of labels.
    """
    if split.pieces.are_groups:
        return np.nan
    distinct, repeats = np.unique(totals, return_counts=True)
    shape = (_DRAWS, len(split.sizes), len(distinct))
    rows = rng.hypergeometric(distinct, split.sizes.sum() - distinct, split.sizes[:, None], shape)
    odds = rows / np.maximum(split.sizes[:, None] - rows, 1)
    gaps = np.abs(odds - distinct / np.maximum(split.sizes.sum() - distinct, 1))
    return _median(gaps.mean(axis=1) @ repeats / max(repeats.sum(), 1))


def _count_pairs(split: CountedSplit, totals: NDArray) -> NDArray:
    """Shape (n_subsets, n_pairs): how many rows have each pair of the commonest labels.

    `totals` has the number of rows with each label. Pairs that no row has are left out.
    """
    bins = split.bins
    paired = np.sort(np.argsort(-totals, kind="stable")[:MOST_PAIRED_LABELS])
    places = np.full(len(bins.names), -1, dtype=np.int32)
    places[paired] = np.arange(len(paired))
    place_of_bin = np.where(bins.is_missing, -1, bins.ranges.spread(places)).astype(np.int32)
    shape, of_rows = (len(split.names), len(paired), len(paired)), bins.of_rows

    def count(rows: slice) -> NDArray:
        own = of_rows._replace(entry_starts=of_rows.entry_starts[rows.start :])
        counts, seen = np.zeros(shape, dtype=np.int32), np.empty(len(paired), np.int32)
        _add_pairs(own, split.assignment[rows], place_of_bin, seen, counts)
        return counts

    counts = sum_of_blocks(count, len(split.assignment), least=4 * math.prod(shape))
    return counts[:, counts.any(axis=0)].astype(np.int64)


@inner_kernel
def _add_pairs(
    row_bins: RowBins, subsets: NDArray, place_of_bin: NDArray, seen: NDArray, counts: NDArray
) -> None:
    for row in range(len(subsets)):
        n_seen = 0
        for entry in range(row_bins.entry_starts[row], row_bins.entry_starts[row + 1]):
            place = place_of_bin[row_bins.entries[entry]]
            if place >= 0:
                for earlier in range(n_seen):
                    counts[subsets[row], place, seen[earlier]] += 1
                seen[n_seen] = place
                n_seen += 1
