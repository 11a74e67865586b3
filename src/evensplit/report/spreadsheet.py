"""Escapes CSV cells, so that a spreadsheet never runs a user's text as a formula."""

import re
from typing import Any

import pandas as pd

# A spreadsheet may also start a new cell after a semicolon, a tab or a line break.
_FORMULA_START = re.compile(r'(^|[;\t\r\n])(?=[ "]*[=+\-@\uff1d\uff0b\uff0d\uff20])')
_PLAIN_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def as_text_cells(frame: pd.DataFrame) -> pd.DataFrame:
    """A copy to write as CSV, with an apostrophe before any text that would start a formula."""
    safe = frame.rename(columns=_as_text)
    for position, (_, cells) in enumerate(frame.items()):
        if cells.dtype.kind in "OU" and _needs_guarding(cells):
            safe.isetitem(position, cells.map(_as_text, na_action="ignore").array)
    return safe


def _needs_guarding(cells: pd.Series) -> bool:
    return any(_as_text(cell) != cell for cell in cells.dropna().unique().tolist())


def _as_text(cell: Any) -> Any:
    if not isinstance(cell, str) or _PLAIN_NUMBER.fullmatch(cell):
        return cell
    return _FORMULA_START.sub(r"\1'", cell)
