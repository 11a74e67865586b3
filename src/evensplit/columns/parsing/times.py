"""Reads the column that orders a split in time. A row without a sure time stops the run."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.parsing.stacked import StackedColumn
from evensplit.columns.parsing.text_dates import AmbiguousDatesError, read_dates
from evensplit.errors import InputError, counted, some_of
from evensplit.inputs.text_numbers import are_mostly_numbers, read_numbers
from evensplit.model.buffers import TEXT, matches
from evensplit.model.compact import first_rows
from evensplit.model.timeline import Timeline
from evensplit.options.columns import ColumnOptions
from evensplit.options.lengths import SECONDS, measure

_NAMED = 3
_HAS_ZONE = r"(?i):\d\d(?:\.\d+)? ?(?:[ap]m)? ?(?:z|utc|gmt|[-+][\d:]{2,5})$"
_DOUBT = (
    "can be read with the day or the month first",
    "Set day_first (--set columns.day_first=true, or false).",
)


def read_timeline(
    name: str, cells: StackedColumn, partitions: Mapping[str, int], options: ColumnOptions
) -> Timeline:
    def refuse(rows: NDArray[np.intp], fault: str, remedy: str) -> InputError:
        return InputError(f"time: in {name!r}, {fault}: {first_rows(partitions, rows)}. {remedy}")

    are_dates = cells.numbers is None
    try:
        times = cells.as_dates(options.day_first) if are_dates else cells.numbers
    except AmbiguousDatesError:
        rows = np.flatnonzero(
            cells.texts.spread(matches(cells.texts.distinct, r"^\s*\d\d?[-/]"), 0)
        )
        first = cells.texts.distinct[cells.texts.codes[rows[0]]].as_py()
        raise refuse(rows, f"dates such as {first!r} {_DOUBT[0]}", _DOUBT[1]) from None
    if times is None:
        strays = _strays(cells.texts.distinct, options.day_first)
        fault = f"the cells are not all dates or all numbers. {some_of(strays)} cannot be read"
        is_stray = np.isin(cells.texts.distinct.to_pylist(), strays)
        raise refuse(np.flatnonzero(cells.texts.spread(is_stray, 0)), fault, "Correct them.")
    if len(rows := np.flatnonzero(~np.isfinite(times))):
        fault = f"{counted(len(rows), 'row has', 'rows have')} no time"
        raise refuse(rows, fault, "Fill them in, or remove those rows.")

    zone = next((it.type.tz for it in cells.pieces if getattr(it.type, "tz", None)), None)
    gap = measure("gap", options.gap, SECONDS if are_dates else {"": 1})
    cuts = _read_cuts(options, are_dates, zone) if options.cuts else ()
    return Timeline(name, times.astype(np.float64, copy=False), are_dates, zone, gap, cuts)


def _strays(texts: pa.Array, day_first: bool | None) -> list[str]:
    """The first few texts that keep the column from being read."""

    def fails(part: pa.Array, order: bool | None = day_first) -> bool:
        if are_numbers:
            return read_numbers(part) is None
        with suppress(AmbiguousDatesError):
            return read_dates(part, order) is None
        return False

    texts = texts.cast(TEXT)
    are_numbers = are_mostly_numbers(texts[:1000])
    # Where each can be read alone, some have the day first and others the month.
    found = list(islice(_bisected(texts, fails), _NAMED))
    found = found or list(islice(_bisected(texts, lambda part: fails(part, True)), _NAMED))
    return found or texts[:1].to_pylist()


def _bisected(texts: pa.Array, fails: Callable[[pa.Array], bool]) -> Iterator[str]:
    if not fails(texts):
        return
    if len(texts) == 1:
        yield texts[0].as_py()
    else:
        yield from _bisected(texts[: len(texts) // 2], fails)
        yield from _bisected(texts[len(texts) // 2 :], fails)


def _read_cuts(options: ColumnOptions, are_dates: bool, zone: str | None) -> tuple[float, ...]:
    texts, named = pa.array(options.cuts, TEXT), some_of(options.cuts or ())
    try:
        cuts = read_dates(texts, options.day_first) if are_dates else read_numbers(texts)
    except AmbiguousDatesError:
        raise InputError(f"cuts: {named} {_DOUBT[0]}. Write them as 2024-07-01.") from None
    if cuts is None or not np.isfinite(cuts).all():
        wanted = "dates, such as 2024-07-01" if are_dates else "numbers"
        raise InputError(f"cuts is {named}, but like the times they must be {wanted}.")
    if zone:
        cuts = np.where(matches(texts, _HAS_ZONE), cuts, [_on_the_clock(it, zone) for it in cuts])
    if (np.diff(cuts) <= 0).any():
        raise InputError(f"cuts is {named}, but each must be later than the one before.")
    return tuple(map(float, cuts))


def _on_the_clock(seconds: float, zone: str) -> float:
    """The moment at which the zone's clocks first show what UTC's show at `seconds`."""
    shown = pd.Timestamp(np.datetime64(round(seconds * 1e6), "us"))
    return shown.tz_localize(zone, ambiguous=True, nonexistent="shift_forward").timestamp()
