"""The settings for reading one column, the result, and the errors when its cells do not fit."""

import logging
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.binning import QUANTILES, WIDTH_BINS
from evensplit.columns.inference.label_names import suggests_label
from evensplit.columns.label_blocks import Encoded
from evensplit.columns.parsing.stacked import StackedColumn
from evensplit.columns.parsing.text_dates import AmbiguousDatesError, look_like_dates
from evensplit.errors import InputError
from evensplit.inputs.text_numbers import read_numbers
from evensplit.model.compact import ColumnRole

logger = logging.getLogger(__name__)

_SAMPLE = 5000
"""The distinct texts sampled to judge a column. More sees rarer forms, and is slower."""


class Decision(NamedTuple):
    """The role chosen for a column, and its encoded cells, if any."""

    role: ColumnRole
    content: Encoded | None = None


@dataclass(frozen=True)
class Request:
    """How to read one column, as far as the options and the previous run say.

    What is None is inferred from the cells.
    """

    name: str
    role: str | None = None
    """A `ColumnRole.role`, or else why the column is not used: ignored, unused, id or text."""
    kind: str | None = None
    separator: str | None = None
    is_stated: bool = False
    """Whether the user gave the column's kind, now or on an earlier run."""
    may_be_label: bool = False
    may_be_feature: bool = False
    day_first: bool | None = None
    width_bins: int = WIDTH_BINS
    feature_quantiles: int = QUANTILES
    is_stray: bool = False
    """Whether labels were found by name, so this column is not made a label for being yes/no."""
    pool: str | None = None
    """If the column is part of a group over several columns, that group's name, such as `a+b`."""
    pattern: str | None = None
    """A regex whose first capture in each cell is a group id."""
    is_unclaimed: bool = False
    """Whether the column has no given role or kind, and so may be detected as a group."""

    @property
    def is_named_like_label(self) -> bool:
        return self.role is None and self.may_be_label and suggests_label(self.name)

    @property
    def is_ruled_out(self) -> bool:
        """Whether the options alone exclude the column from being a label or a feature."""
        return self.role == "unused" and not (self.may_be_label or self.may_be_feature)

    @property
    def needs_text(self) -> bool:
        return self.role in ("label", "feature") or self.kind is not None

    def decide(
        self, role: Any, kind: str, content: Encoded | None = None, separator: str | None = None
    ) -> Decision:
        is_stated = self.is_stated and role != "carried"
        return Decision(ColumnRole(self.name, role, kind, separator, is_stated), content)

    def kind_option(self, kind: str) -> str:
        return f"kinds (--kind {shlex.quote(f'{self.name}={kind}')})"

    def misfit(self, finding: str, kind: str = "KIND") -> InputError:
        origin = "as kinds says" if self.is_stated else "as on the run before"
        return InputError(
            f"Column {self.name!r} is read as {self.kind}, {origin}, but {finding}. "
            f"Correct the cells, or set {self.kind_option(kind)}."
        )


def require_numbers(request: Request, column: StackedColumn) -> NDArray:
    """Read the column as numbers, or raise an error if its cells are not all numbers or flags."""
    numbers = column.as_numbers(codes_too=True) if column.numbers is None else column.numbers
    if numbers is None:
        stray = _stray(column, lambda cell: read_numbers(cell, codes_too=True) is not None)
        raise request.misfit(stray or "its cells are not all numbers or all flags")
    return numbers


def find_dates(request: Request, column: StackedColumn) -> NDArray | None:
    """Parse the cells as dates, in seconds since 1970.

    If they are not dates, or day and month cannot be told apart, return None (with a warning in the
    second case), or raise if the kind is `date`.
    """
    try:
        dates = column.as_dates(request.day_first)
    except AmbiguousDatesError:
        doubt = f"The dates in {request.name!r} can be read with the day or the month first"
        option = "day_first (--set columns.day_first=true, or false)"
        if request.kind == "date":
            raise InputError(f"{doubt}. Set {option}.") from None
        logger.warning(
            "%s, so they are taken as text. To balance them as dates, set %s.", doubt, option
        )
        return None
    if dates is None and request.kind == "date":
        raise request.misfit(_stray(column, look_like_dates) or "not all of its dates exist")
    return dates


def _stray(column: StackedColumn, fits: Callable[[pa.Array], bool]) -> str | None:
    texts = column.texts.distinct[:_SAMPLE]
    cells = (texts[place : place + 1] for place in range(len(texts)))
    return next((f"it holds {cell[0].as_py()[:60]!r}" for cell in cells if not fits(cell)), None)
