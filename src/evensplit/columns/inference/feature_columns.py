"""Reads a column as a feature, or sets it aside."""

import logging
from typing import Literal

from numpy.typing import NDArray

from evensplit.columns.binning import Binned, bin_categories, bin_flags, bin_numbers
from evensplit.columns.inference.categories import (
    are_id_numbers,
    feature_texts,
    name_categories,
    why_not_categories,
)
from evensplit.columns.inference.decisions import (
    Decision,
    Settings,
    dates_if_clear,
    decide,
    kind_option,
    misfit,
    require_dates,
    require_numbers,
)
from evensplit.columns.inference.requests import LABEL_KINDS, Request
from evensplit.columns.parsing.stacked import Cells
from evensplit.errors import InputError, some_of

logger = logging.getLogger(__name__)


def read_feature(
    request: Request, cells: Cells, numbers: NDArray | None, settings: Settings
) -> Decision:
    """`numbers` are the cells as numbers, if they all are."""
    if request.kind in LABEL_KINDS:
        raise InputError(f"kinds: only a label can be {request.kind}, and {request.name!r} is not.")
    if request.kind == "category":
        return _categories(request, cells)
    if request.kind == "date":
        return _ordered(request, require_dates(request, cells, settings), "date", settings)
    if numbers is None and not request.is_stated and (mixed := cells.numbers_among_words()):
        return _despite_words(request, *mixed, settings)
    if request.kind is not None and numbers is None:
        numbers = require_numbers(request, cells)
    if numbers is not None:
        return _numbers(request, numbers, settings)
    if (dates := dates_if_clear(request, cells, settings)) is not None:
        return _ordered(request, dates, "date", settings)
    if request.role is None and (reason := why_not_categories(request.name, cells.texts)):
        return decide(request, "carried", reason)
    return _categories(request, cells)


def _despite_words(
    request: Request, numbers: NDArray, words: list[str], settings: Settings
) -> Decision:
    decision = _numbers(request, numbers, settings)
    if decision.content:
        logger.warning(
            "Column %r is read as numbers, with %s as missing. To balance it as text, set %s.",
            request.name,
            some_of(words),
            kind_option(request.name, "category"),
        )
    return decision


def _numbers(request: Request, numbers: NDArray, settings: Settings) -> Decision:
    if request.kind != "number" and (flags := bin_flags(request.name, numbers)):
        return _feature(request, "flag", flags)
    if request.kind == "flag" and request.is_stated:
        raise misfit(request, "it holds other numbers")
    decision = _ordered(request, numbers, "number", settings)
    is_default = request.role is None and request.kind is None
    if is_default and decision.content and are_id_numbers(request.name, numbers):
        return decide(request, "carried", "id")
    return decision


def _ordered(
    request: Request, values: NDArray, kind: Literal["number", "date"], settings: Settings
) -> Decision:
    binned = bin_numbers(request.name, values, kind, width_bins=settings.width_bins)
    return _feature(request, kind, binned)


def _categories(request: Request, cells: Cells) -> Decision:
    codes, names = name_categories(feature_texts(cells.texts))
    return _feature(request, "category", bin_categories(request.name, codes, names))


def _feature(request: Request, kind: str, binned: Binned) -> Decision:
    """A column with one value or none is set aside, unless its kind is already settled."""
    sizes = binned.column.sizes
    if request.kind is None and not len(sizes):
        return decide(request, "carried", "empty")
    if request.kind is None and sizes[0] == len(binned.codes):
        return decide(request, "carried", "constant")
    return decide(request, "feature", kind, binned)
