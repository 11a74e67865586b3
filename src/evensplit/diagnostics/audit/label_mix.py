"""Are the labels, taken together, plainly further from the whole than in a random split?

Hundreds of classes can each be off by an amount that chance allows, while no fair split has so
many of them off at once.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evensplit.diagnostics.audit.comparison import CountedSplit
from evensplit.diagnostics.audit.excuses import Excuses, exact_counts
from evensplit.diagnostics.stats.fair_splits import Bundles, deal_bundles, draw_splits
from evensplit.diagnostics.typed_frames import frame_of_rows
from evensplit.options.audit import AuditOptions

_FEWEST_LABELS = 3
_PLAINLY = 2.5
"""Steps from chance's median to its 95th percentile: about four standard deviations."""
_TYPES = {"subset": str, "times_chance": float, "is_forced": bool}


def odd_label_mixes(split: CountedSplit, excuses: Excuses, options: AuditOptions) -> pd.DataFrame:
    """A row per hold-out that is plainly off: how many times a random split's distance it has."""
    exact = split.bins.label_rows(exact_counts(split))
    misses = _beyond_rounding(split.bins.label_rows(split.counts), exact)
    suspects = [subset for subset in split.hold_outs if misses[subset].any()]
    if split.bins.n_labels < _FEWEST_LABELS or not suspects:
        return frame_of_rows([], _TYPES)

    rng, shares = np.random.default_rng([options.seed, 3]), split.sizes / split.sizes.sum()
    bundles = deal_bundles(split.bins.labels_alone(), split.pieces, shares[suspects].tolist(), rng)
    distances = _distance(misses, exact)
    rows = []
    for subset in suspects:
        drawn = _by_chance(split, bundles, shares[subset], rng)
        median, high = np.quantile(drawn, [0.5, 0.95])
        limit = max(median + _PLAINLY * (high - median), drawn.max(), 1)
        if distances[subset] > limit:
            kept = 1 - excuses.among_labels()[subset] / misses[subset].sum()
            is_forced = distances[subset] * kept <= limit
            rows.append((split.names[subset], distances[subset] / max(median, 1), is_forced))
    return frame_of_rows(rows, _TYPES)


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
    """The root of Pearson's chi-square, padded so that no one rare label can decide it."""
    return np.sqrt((misses**2 / (exact + 1)).sum(axis=-1))
