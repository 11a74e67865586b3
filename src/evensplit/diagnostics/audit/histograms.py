"""Equal-width histograms for the report, since the quantile bins that are scored look flat."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evensplit.diagnostics.audit.comparison import CountedSplit
from evensplit.diagnostics.stats.measures import divide
from evensplit.diagnostics.typed_frames import frame_of_columns, frame_of_rows
from evensplit.model.variables import BinnedColumn

_FEWEST_BINS, _MOST_BINS = 8, 36
"""The bounds on a histogram's bins. More show finer shape, and more noise in a small subset."""
_TAIL = 0.007
"""The share of rows at either end that may be cut off as outliers: just over one quantile bin.

Higher shows the middle in more detail, and hides more rows.
"""
_LARGEST = 1e300
_TYPES = {"variable": str, "subset": str, "low": float, "high": float, "share": float}


def histogram_table(split: CountedSplit) -> pd.DataFrame:
    """Build `Audit.histograms`: each subset's share of rows in equal-width bins of each column.

    Categorical columns, and those with few distinct values, are left out.
    """
    fine, names = split.fine, np.array(split.names, dtype=object)
    n_bins = int(np.clip(np.sqrt(split.sizes.min()) * 1.5, _FEWEST_BINS, _MOST_BINS))
    parts = []
    for place, column in enumerate(split.variables.columns, fine.n_labels):
        if column.kind == "category" or len(column.sizes) <= split.options.bins:
            continue
        counts = split.fine_counts[:, fine.ranges.starts[place] : fine.ranges.starts[place + 1] - 1]
        edges, rows = _histogram(column, counts, n_bins)
        shares = divide(rows, split.sizes[:, None]).ravel()
        ends = np.tile(edges[:-1], len(names)), np.tile(edges[1:], len(names))
        variable = np.full(len(shares), fine.names[place], dtype=object)
        parts.append((variable, names.repeat(len(edges) - 1), *ends, shares))
    if not parts:
        return frame_of_rows([], _TYPES)
    columns = map(np.concatenate, zip(*parts, strict=True))
    return frame_of_columns(dict(zip(_TYPES, columns, strict=True)))


def _histogram(column: BinnedColumn, counts: NDArray, n_bins: int) -> tuple[NDArray, NDArray]:
    """Regroup a column's `counts` per subset into about `n_bins` equal-width bins, less outliers.

    Returns the edges, and the rows per subset and new bin. Those may be fractional, since values
    are taken to be uniform within each original bin.
    """
    lows, highs = (np.clip(ends, -_LARGEST, _LARGEST) for ends in (column.lows, column.highs))
    first, last = _central_codes(lows, highs, counts.sum(axis=0))
    span = highs[last] - lows[first]
    # Make the width a multiple of the values' spacing, or integers would show false dips.
    step = max((lows[1:] - highs[:-1]).min(), span * 1e-9)
    width = step * np.ceil((span / step + 1) / n_bins)
    edges = lows[first] - step / 2 + width * np.arange(np.ceil((span + step / 2) / width) + 1)
    knots = np.column_stack([lows - step / 2, highs + step / 2]).ravel()
    running = counts.cumsum(axis=1)
    below = np.stack([running - counts, running], axis=-1).reshape(len(counts), -1)
    return edges, np.diff([np.interp(edges, knots, own) for own in below])


def _central_codes(lows: NDArray, highs: NDArray, sizes: NDArray) -> tuple[int, int]:
    """The first and last bin to plot, leaving out outliers that would squeeze the rest."""
    running = sizes.cumsum()
    first, last = running.searchsorted(np.array([_TAIL, 1 - _TAIL]) * running[-1])
    reach = (highs[last] - lows[first]) / 2 or np.inf
    return (
        int(lows.searchsorted(lows[first] - reach)),
        int(highs.searchsorted(highs[last] + reach, side="right")) - 1,
    )
