"""What is decided about a column, and the refusal when its cells do not fit their kind."""

import logging
import shlex
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.columns.binning import WIDTH_BINS
from evensplit.columns.inference.requests import Request
from evensplit.columns.label_blocks import Target
from evensplit.columns.parsing.stacked import Cells
from evensplit.columns.parsing.text_dates import AmbiguousDatesError, look_like_dates
from evensplit.columns.parsing.text_numbers import read_numbers
from evensplit.errors import InputError
from evensplit.model.compact import ColumnRole

logger = logging.getLogger(__name__)

_AMBIGUOUS = "The dates in {!r} can be read with the day or the month first"
_DAY_FIRST = "day_first (--set columns.day_first=true, or false)"
_SAMPLE = 5000


@dataclass(frozen=True)
class Settings:
    """What all the columns of a table are read with."""

    day_first: bool | None = None
    width_bins: int = WIDTH_BINS


class Decision(NamedTuple):
    role: ColumnRole
    content: Target | None = None


def decide(
    request: Request,
    role: Any,
    kind: str,
    content: Target | None = None,
    separator: str | None = None,
) -> Decision:
    is_stated = request.is_stated and role != "carried"
    return Decision(ColumnRole(request.name, role, kind, separator, is_stated), content)


def kind_option(column: str, kind: str) -> str:
    return f"kinds (--kind {shlex.quote(f'{column}={kind}')})"


def misfit(request: Request, finding: str, kind: str = "KIND") -> InputError:
    origin = "as kinds says" if request.is_stated else "as on the run before"
    return InputError(
        f"Column {request.name!r} is read as {request.kind}, {origin}, but {finding}. "
        f"Correct the cells, or set {kind_option(request.name, kind)}."
    )


def require_numbers(request: Request, cells: Cells) -> NDArray:
    if (numbers := cells.numbers(codes_too=True)) is not None:
        return numbers
    texts = cells.texts.distinct[:_SAMPLE]
    cells_alone = (texts[place : place + 1] for place in range(len(texts)))
    strays = (cell for cell in cells_alone if read_numbers(cell, codes_too=True) is None)
    raise misfit(request, _holds(next(strays, None), "its cells are not all numbers or all flags"))


def require_dates(request: Request, cells: Cells, settings: Settings) -> NDArray[np.float64]:
    try:
        if (dates := cells.dates(settings.day_first)) is not None:
            return dates
    except AmbiguousDatesError:
        raise InputError(f"{_AMBIGUOUS.format(request.name)}. Set {_DAY_FIRST}.") from None
    texts = cells.texts.distinct[:_SAMPLE]
    cells_alone = (texts[place : place + 1] for place in range(len(texts)))
    strays = (cell for cell in cells_alone if not look_like_dates(cell))
    raise misfit(request, _holds(next(strays, None), "not all of its dates exist"))


def _holds(cell: Any, otherwise: str) -> str:
    return otherwise if cell is None else f"it holds {cell[0].as_py()[:60]!r}"


def dates_if_clear(request: Request, cells: Cells, settings: Settings) -> NDArray | None:
    try:
        return cells.dates(settings.day_first)
    except AmbiguousDatesError:
        logger.warning(
            "%s, so they are taken as text. To balance them as dates, set %s.",
            _AMBIGUOUS.format(request.name),
            _DAY_FIRST,
        )
        return None
