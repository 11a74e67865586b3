"""Builds the report's table of row counts per variable, bin and subset, and names each bin."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evensplit.diagnostics.audit.comparison import CountedSplit
from evensplit.diagnostics.stats.bins import Bins
from evensplit.diagnostics.stats.measures import divide
from evensplit.diagnostics.typed_frames import frame_of_columns
from evensplit.model.variables import BinnedColumn

_SECONDS_PER_DAY = 86_400


def distribution_table(split: CountedSplit) -> pd.DataFrame:
    bins, ranges, n_subsets = split.bins, split.bins.ranges, len(split.names)
    occupied = split.counts.sum(axis=0) > 0
    shown = np.flatnonzero(occupied & ranges.spread(split.scored))
    names = [*_label_bin_names(bins)]
    for lookup, column in zip(bins.of_rows.bin_of_code, split.variables.columns, strict=True):
        names += [*_column_bin_names(column, lookup[: len(column.sizes)]), "(missing)"]
    rows = split.counts[:, shown].T
    table = {
        "variable": bins.names[ranges.owner[shown]].repeat(n_subsets),
        "bin": (ranges.running_sum(occupied) - 1)[shown].repeat(n_subsets),
        "bin_name": np.array(names, dtype=object)[shown].repeat(n_subsets),
        "subset": np.tile(np.array(split.names, dtype=object), len(shown)),
        "rows": rows.ravel(),
        "share": divide(rows, split.sizes).ravel(),
    }
    return frame_of_columns(table)


def _label_bin_names(bins: Bins) -> Iterator[str]:
    has_unknown = bins.is_missing[bins.ranges.starts[1:] - 1]
    for cut, kind, unknown in zip(bins.many_above, bins.kinds, has_unknown, strict=False):
        if kind == "count":
            yield from ("0", "1" if cut == 1 else f"1 to {cut:,}", f"{cut + 1:,} or more")
        else:
            yield from ("no", "yes")
        if unknown:
            yield "(unknown)"


def _column_bin_names(column: BinnedColumn, bin_of_code: NDArray) -> list[str]:
    if column.kind == "category" or not len(bin_of_code):
        return list(column.categories)
    firsts = np.flatnonzero(np.diff(bin_of_code, prepend=-1))
    lasts = np.append(firsts[1:], len(bin_of_code)) - 1
    spell = _spell_dates if column.kind == "date" else _spell_numbers
    lows, highs = spell(column.lows[firsts], column.highs[lasts])
    pairs = zip(lows, highs, strict=True)
    return [low if low == high else f"{low} to {high}" for low, high in pairs]


def _spell_numbers(lows: NDArray, highs: NDArray) -> tuple[list[str], list[str]]:
    """Format the bins' edges with the fewest digits that tell the bins apart."""
    for digits in range(4, 18):
        spelt = [_spell_number(low, digits) for low in lows.tolist()]
        if len(set(spelt)) == len(spelt):
            break
    return spelt, [_spell_number(high, digits) for high in highs.tolist()]


def _spell_number(number: float, digits: int) -> str:
    return f"{number:.0f}" if 10**digits <= abs(number) < 1e15 else f"{number:.{digits}g}"


def _spell_dates(lows: NDArray, highs: NDArray) -> tuple[list[str], list[str]]:
    one_per_day = (np.diff(lows // _SECONDS_PER_DAY) > 0).all()
    moments = np.floor(np.stack([lows, highs])).astype("datetime64[s]")
    spelt = np.datetime_as_string(moments, unit="D" if one_per_day else "s")
    return spelt[0].tolist(), spelt[1].tolist()
