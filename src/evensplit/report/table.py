"""A table as the page shows it: text in cells, and a word on what was left out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import pandas as pd

from evensplit.report import words

MAX_ROWS = 200

Tone = Literal["", "good", "warn", "bad"]


class Cell(NamedTuple):
    text: str
    tone: Tone = ""
    aside: str = ""
    """Smaller text beside the main one, such as what chance would give."""


class Column(NamedTuple):
    title: str
    cell: Callable[[Any], Cell | str]
    """Makes this column's cell from a row."""
    align: Literal["name", "number", "prose", "aside"] = "number"


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    rows: list[list[Cell]]
    total: int
    """Rows before the cut."""
    file: str
    """The file that holds them all, relative to the page."""


def tabulate(
    rows: pd.DataFrame | Sequence[Any],
    columns: Sequence[Column],
    file: str = "",
    total: int | None = None,
) -> Table:
    """The first rows. `total` is for rows that were already chosen from a longer list."""
    first: Iterable[Any] = (
        rows.head(MAX_ROWS).itertuples(index=False)
        if isinstance(rows, pd.DataFrame)
        else rows[:MAX_ROWS]
    )
    cells = [[_as_cell(column.cell(row)) for column in columns] for row in first]
    return Table(columns, cells, len(rows) if total is None else total, file)


def _as_cell(value: Cell | str) -> Cell:
    cell = value if isinstance(value, Cell) else Cell(value)
    return cell._replace(text=words.shortened(cell.text, 300))
