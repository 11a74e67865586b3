"""Reads a column as a feature, or decides that it cannot be one."""

import logging

from numpy.typing import NDArray

from evensplit.columns.binning import Binned, bin_categories, bin_flags, bin_numbers
from evensplit.columns.inference.categories import (
    are_id_numbers,
    feature_texts,
    name_categories,
    why_not_categories,
)
from evensplit.columns.inference.decisions import Decision, Request, find_dates, require_numbers
from evensplit.columns.inference.requests import LABEL_KINDS
from evensplit.columns.parsing.stacked import StackedColumn
from evensplit.errors import InputError, some_of

logger = logging.getLogger(__name__)


def read_feature(request: Request, column: StackedColumn) -> Decision:
    name, kind = request.name, request.kind
    if kind in LABEL_KINDS:
        raise InputError(f"kinds: only a label can be {kind}, and {name!r} is not.")
    if kind not in ("category", "date"):
        if column.numbers is None and not request.is_stated and (mixed := column.among_words()):
            return _despite_words(request, *mixed, column.sample)
        if kind is not None or column.numbers is not None:
            return _numbers(request, require_numbers(request, column), column.sample)
    if kind != "category":
        if (dates := find_dates(request, column)) is not None:
            binned = bin_numbers(name, dates, "date", request.width_bins, sample=column.sample)
            return _feature(request, "date", binned)
        if request.role is None and (reason := why_not_categories(name, column.texts)):
            return request.decide("carried", reason)
    categories = name_categories(feature_texts(column.texts))
    return _feature(request, "category", bin_categories(name, *categories))


def _despite_words(
    request: Request, numbers: NDArray, words: list[str], sample: NDArray | None
) -> Decision:
    decision = _numbers(request, numbers, sample)
    if decision.content:
        logger.warning(
            "Column %r is read as numbers, with %s as missing. To balance it as text, set %s.",
            request.name,
            some_of(words),
            request.kind_option("category"),
        )
    return decision


def _numbers(request: Request, numbers: NDArray, sample: NDArray | None) -> Decision:
    if request.kind != "number" and (flags := bin_flags(request.name, numbers)):
        return _feature(request, "flag", flags)
    if request.kind == "flag" and request.is_stated:
        raise request.misfit("it holds other numbers")
    binned = bin_numbers(
        request.name,
        numbers,
        "number",
        request.width_bins,
        n_quantiles=request.feature_quantiles,
        sample=sample,
    )
    decision = _feature(request, "number", binned)
    is_default = request.role is None and request.kind is None
    if is_default and decision.content and are_id_numbers(request.name, numbers):
        return request.decide("carried", "id")
    return decision


def _feature(request: Request, kind: str, binned: Binned) -> Decision:
    """Make the column a feature, unless it is empty or constant and its kind was only inferred."""
    sizes = binned.column.sizes
    if request.kind is None and not len(sizes):
        return request.decide("carried", "empty")
    if request.kind is None and sizes[0] == len(binned.codes):
        return request.decide("carried", "constant")
    return request.decide("feature", kind, binned)
