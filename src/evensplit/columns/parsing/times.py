"""Reads the time column for a split by time. A missing or invalid time is an error."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from itertools import islice
from operator import eq
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.parsing.stacked import StackedColumn
from evensplit.columns.parsing.text_dates import AmbiguousDatesError, read_dates
from evensplit.errors import InputError, counted, some_of
from evensplit.inputs.text_numbers import are_mostly_numbers, read_numbers
from evensplit.model.buffers import TEXT, matches
from evensplit.model.column_names import names_timestamp
from evensplit.model.compact import first_rows
from evensplit.model.timeline import Timeline, first_shown
from evensplit.options.columns import ColumnOptions
from evensplit.options.lengths import SECONDS, measure

_NAMED = 3
"""How many unreadable times an error quotes. Each costs a search."""
_UNIX_SECONDS = (1e8, 1e10)
"""Plausible Unix seconds, 1973 to 2286: narrow enough to tell them from milliseconds."""
_CALENDAR_DIGITS = r"^(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
_HAS_ZONE = r"(?i):\d\d(?:\.\d+)? ?(?:[ap]m)? ?(?:z|utc|gmt|[-+][\d:]{2,5})$"
_OFFSET = r":\d\d(?:\.\d+)? ?([-+]\d\d:?\d\d)\s*$"
_ROWS_FOR_ZONE = 1000
"""The rows sampled to find the time zone. More sees shorter spells of an offset, and is slower."""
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
    zone = zone or (_zone_of_offsets(cells, times) if are_dates and cells.has_text else None)
    ticks = None if are_dates else _unix_ticks(name, times, options)
    units = {unit: seconds * ticks for unit, seconds in SECONDS.items()} if ticks else {}
    gap = measure("gap", options.gap, SECONDS if are_dates else units | {"": 1})
    cuts = _read_cuts(options, are_dates, zone, ticks) if options.cuts else ()
    times = times.astype(np.float64, copy=False)
    return Timeline(name, times, are_dates or bool(ticks), zone, gap, cuts, ticks or 1)


def _zone_of_offsets(cells: StackedColumn, times: NDArray) -> str | None:
    """Find a time zone that matches the UTC offsets written in the cells, or None.

    This recovers the zone of a column that was saved as text.
    """
    rows = np.linspace(0, len(times) - 1, min(len(times), _ROWS_FOR_ZONE)).astype(np.intp)
    texts = cells.texts.distinct.take(cells.texts.codes[rows]).to_pylist()
    found = [re.search(_OFFSET, text) for text in texts]
    offsets = [datetime.strptime(it[1], "%z").utcoffset() for it in found if it]
    if len(offsets) < len(rows) or not any(offsets):
        return None
    if len(set(offsets)) == 1:
        return str(timezone(offsets[0] or timedelta())).removeprefix("UTC")
    moments = [datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=it) for it in times[rows]]
    for zone in map(ZoneInfo, sorted(available_timezones())):
        shown = (moment.astimezone(zone).utcoffset() for moment in moments)
        if all(map(eq, shown, offsets)):
            return zone.key
    return None


def _unix_ticks(name: str, times: NDArray, options: ColumnOptions) -> float | None:
    """If the numbers are Unix times, their units per second (1, 1e3, 1e6 or 1e9), or else None.

    That is judged by their size, the column's name and the options.
    """
    has_dates = bool(options.cuts) and read_numbers(pa.array(options.cuts, TEXT)) is None
    if not (names_timestamp(name) or has_dates or (options.gap or "")[-1:].isalpha()):
        return None
    some = np.quantile(times, np.linspace(0, 1, 11), method="nearest")
    if matches(pa.array([f"{time:.0f}" for time in some]), _CALENDAR_DIGITS).all():
        return None  # Such as 201501311200.
    low, high = _UNIX_SECONDS
    return next((ticks for ticks in (1, 1e3, 1e6, 1e9) if low <= some[5] / ticks < high), None)


def _strays(texts: pa.Array, day_first: bool | None) -> list[str]:
    """The first few texts that cannot be parsed as the column's dates or numbers, for an error."""

    def fails(part: pa.Array, order: bool | None = day_first) -> bool:
        if are_numbers:
            return read_numbers(part) is None
        with suppress(AmbiguousDatesError):
            return read_dates(part, order) is None
        return False

    texts = texts.cast(TEXT)
    are_numbers = are_mostly_numbers(texts[:1000])
    # If each can be read alone, the fault is that some have the day first and some the month.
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


def _read_cuts(
    options: ColumnOptions, are_dates: bool, zone: str | None, ticks: float | None
) -> tuple[float, ...]:
    """Parse `options.cuts`, the times at which to divide the data, into the time column's unit.

    `are_dates` says whether that column holds dates, and `zone` is its time zone. If it holds Unix
    times, `ticks` is their units per second, and the cuts may be numbers or dates.
    """
    texts, named = pa.array(options.cuts, TEXT), some_of(options.cuts or ())
    are_dates = are_dates or (bool(ticks) and read_numbers(texts) is None)
    try:
        cuts = read_dates(texts, options.day_first) if are_dates else read_numbers(texts)
    except AmbiguousDatesError:
        raise InputError(f"cuts: {named} {_DOUBT[0]}. Write them as 2024-07-01.") from None
    if cuts is None or not np.isfinite(cuts).all():
        wanted = "dates, such as 2024-07-01" if are_dates else "numbers"
        raise InputError(f"cuts is {named}, but like the times they must be {wanted}.")
    if zone:
        cuts = np.where(matches(texts, _HAS_ZONE), cuts, [first_shown(it, zone) for it in cuts])
    if (np.diff(cuts) <= 0).any():
        raise InputError(f"cuts is {named}, but each must be later than the one before.")
    return tuple(map(float, cuts * ticks if are_dates and ticks else cuts))
