"""Reads text as dates, and never guesses between day and month.

pandas does the parsing. On its own it would take "3" or "May" for a date, and swap day and month
cell by cell, so the spellings are checked and the order is settled first.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.inputs.text_numbers import are_missing
from evensplit.model.buffers import matches, to_numpy

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_TIME = r"(?:(?:t|,? +)\d\d?:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m)? ?(?:z|utc|gmt|[-+][\d:]{2,5})?)?"
_SPELLINGS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"(?:19|20)\d\d-(?:0[1-9]|1[0-2])",
    r"\d\d?[-/]\d\d?[-/](?:\d\d|\d{4})|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d",
    rf"(?:[a-z]{{3,9}}, )?(?:{_DAY}[- /]?{_MONTH}|{_MONTH}[- /]{_DAY}),?[- /]?(?:\d\d|\d{{4}})",
    rf"{_MONTH}[- ]\d{{4}}",
)
_DATE = rf"(?i)^(?:{'|'.join(_SPELLINGS)}){_TIME}$"
_BEFORE_YEAR = (
    rf"(?i)^(\d\d?[-/.]\d\d?[-/.]|(?:[a-z]{{3,9}}, )?"
    rf"(?:{_DAY}[- /]?{_MONTH},?[- /]?|{_MONTH}[- /]{_DAY}(?:,? |[-/,])))"
)
_CENTURIES = {"19": r"69|[7-9]\d", "20": r"\d\d"}
"""The century of a two-digit year, by the POSIX rule."""
_YEAR_LAST = r"^(?P<first>\d\d?)[-/](?P<second>\d\d?)[-/]"


class AmbiguousDatesError(Exception):
    """Every date can be read with the day first and with the month first."""


def look_like_dates(texts: pa.Array) -> bool:
    trimmed = pc.utf8_trim_whitespace(texts)
    # The first few settle it for most columns.
    return all((matches(part, _DATE) | are_missing(part)).all() for part in (trimmed[:64], trimmed))


def to_seconds(dates: pa.Array) -> NDArray[np.float64]:
    """Seconds since 1970 in UTC, with NaN where missing."""
    moments = to_numpy(dates if pa.types.is_timestamp(dates.type) else dates.cast("timestamp[ms]"))
    return (moments.astype("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")


def read_dates(texts: pa.Array, day_first: bool | None) -> NDArray[np.float64] | None:
    """Parse texts as seconds since 1970, with NaN where missing. None if any text is not a date.

    If `day_first` is None and the texts do not show the order, raises `AmbiguousDatesError`.
    """
    if not look_like_dates(texts):
        return None
    import pandas as pd
    from pandas.tseries.api import guess_datetime_format

    cells = pc.if_else(are_missing(texts), None, pc.utf8_upper(pc.utf8_trim_whitespace(texts)))
    cells = _with_year_first(_with_centuries(cells), day_first)
    if matches(cells, r"^\d{4}\D(?:1[3-9]|[2-9]\d)").any():  # pandas would swap day and month.
        return None
    seconds = np.full(len(cells), np.nan)
    unread = to_numpy(cells.is_valid())
    for attempt in ("ISO8601", None, "mixed"):  # From the quickest to the most lenient.
        if not len(rest := to_numpy(cells.filter(unread))):
            break
        spelling = attempt or next(filter(None, map(guess_datetime_format, rest[:20])), "mixed")
        dates = pd.to_datetime(rest, format=spelling, utc=True, errors="coerce")
        seconds[unread] = to_seconds(pa.array(dates))
        unread &= np.isnan(seconds)
    return None if unread.any() else seconds


def _with_centuries(cells: pa.Array) -> pa.Array:
    """Expand two-digit years. pandas' own choice depends on the format and on today's date."""
    for century, years in _CENTURIES.items():
        pattern, replacement = f"{_BEFORE_YEAR}({years})({_TIME})$", rf"\1{century}\2\3"
        cells = pc.replace_substring_regex(cells, pattern, replacement, max_replacements=1)
    return cells


def _with_year_first(cells: pa.Array, day_first: bool | None) -> pa.Array:
    """Rewrite numeric dates as year-month-day. In a date with dots, the day is always first."""
    if not matches(cells, r"^\d\d?[-/.]\d").any():
        return cells
    if day_first is None:
        day_first = _shows_day_first(cells)
    rewrites = (
        (r"^(\d\d?)\.(\d\d?)\.(\d{4})", r"\3-\2-\1"),
        (r"^(\d\d?)[-/](\d\d?)[-/](\d{4})", r"\3-\2-\1" if day_first else r"\3-\1-\2"),
    )
    for pattern, replacement in rewrites:
        cells = pc.replace_substring_regex(cells, pattern, replacement, max_replacements=1)
    return cells


def _shows_day_first(cells: pa.Array) -> bool:
    parts = pc.extract_regex(cells, _YEAR_LAST).drop_null().flatten()
    first, second = (to_numpy(part.cast(pa.int8())) for part in parts)
    if (first != second).any() and max(first.max(), second.max()) <= 12:
        raise AmbiguousDatesError
    return bool((first > 12).any())
