"""Reads a column as labels, in whichever layout it has."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.columns.binning import bin_numbers
from evensplit.columns.inference.categories import name_categories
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
from evensplit.columns.inference.number_kinds import (
    Tally,
    are_counts,
    are_flags,
    are_shares,
    evident_flag_kind,
    is_whole,
    tally,
    target_kinds,
)
from evensplit.columns.inference.requests import Request
from evensplit.columns.inference.separators import are_number_pairs, find_separator
from evensplit.columns.label_blocks import ManyLabels, class_labels, number_target
from evensplit.columns.matrices import sparse_rows
from evensplit.columns.parsing.stacked import Cells, Texts
from evensplit.columns.parsing.tags import COUNT, are_marked, mark_literals, parse_tags
from evensplit.errors import InputError, some_of

_NUMERIC_TAGS = re.compile(r"\d+(?:[ ,;|]+\d+)+")
_FITS = {"flag": are_flags, "soft": are_shares, "count": are_counts}


class Undecided(NamedTuple):
    """A label column of numbers, whose kind depends on the other label columns."""

    request: Request
    numbers: NDArray
    values: Tally


def read_label(
    request: Request, cells: Cells, numbers: NDArray | None, settings: Settings
) -> Decision | Undecided:
    """`numbers` are the cells as numbers, if they all are."""
    kind = request.kind
    if kind == "date":
        return _dates(request, require_dates(request, cells, settings), settings)
    if _must_be_text(request, cells, numbers):
        return _read_text(request, cells.texts.trimmed())
    if numbers is None and kind not in (None, "category"):
        numbers = require_numbers(request, cells)
    if numbers is not None:
        column = Undecided(request, numbers, tally(numbers))
        kind = kind or evident_flag_kind(column.values)
        return column if kind is None or not _fits(column, kind) else _as(column, kind, settings)
    if kind is None and (dates := dates_if_clear(request, cells, settings)) is not None:
        return _dates(request, dates, settings)
    if kind is None:
        _refuse_stray_words(request, cells)
    return _read_text(request, cells.texts.trimmed())


def _must_be_text(request: Request, cells: Cells, numbers: NDArray | None) -> bool:
    if request.kind == "tags" or not cells.has_text:
        return request.kind == "tags"
    texts = cells.spelled.distinct
    if request.kind in (None, "category", "count") and are_marked(texts).any():
        return True
    if request.kind == "category":
        return request.is_stated
    if request.kind == "count":
        return numbers is None and bool(request.separator or are_marked(mark_literals(texts)).any())
    if request.kind is not None or numbers is None:
        return False
    if request.separator:
        return bool(pc.any(pc.match_substring(texts, request.separator)).as_py())
    return not cells.has_semicolons and are_number_pairs(texts)


def _fits(column: Undecided, kind: str) -> bool:
    return kind not in _FITS or _FITS[kind](column.values.values)


def _as(column: Undecided, kind: str, settings: Settings) -> Decision:
    request, numbers, values = column
    target = number_target(request.name, numbers, values, kind, settings.width_bins)
    return decide(request, "label", kind if len(values.values) or request.kind else "empty", target)


def settle(columns: Sequence[Decision | Undecided], settings: Settings) -> list[Decision]:
    """Decide the label columns that are left, now that all are known."""
    left = [column for column in columns if isinstance(column, Undecided)]
    labels = [one.role for one in columns if isinstance(one, Decision) and one.role.role == "label"]
    if labels and not left and all(label.kind == "empty" for label in labels):
        raise InputError(f"The label {labels[0].name!r} is empty in every row.")
    n_targets = len(left) + len(labels)
    kinds = iter(target_kinds([column.values for column in left], n_targets))
    return [
        _as(column, _checked(column, next(kinds), n_targets), settings)
        if isinstance(column, Undecided)
        else column
        for column in columns
    ]


def _checked(column: Undecided, found: str, n_targets: int) -> str:
    """Flags may turn out to be soft, and a lone flag to have more classes, as 0 and 1 still fit."""
    request, _, (values, _) = column
    if request.kind is None:
        return found
    if request.kind == "flag" and not request.is_stated:
        if are_shares(values):
            return "soft"
        if n_targets == 1 and is_whole(values):
            return "category"
    fits = _FITS[request.kind]
    stray = next(value for place, value in enumerate(values) if not fits(values[place : place + 1]))
    raise misfit(request, f"it holds {stray:g}")


def _dates(request: Request, seconds: NDArray[np.float64], settings: Settings) -> Decision:
    binned = bin_numbers(request.name, seconds, "date", True, settings.width_bins)
    return decide(request, "label", "date", binned)


def _read_text(request: Request, texts: Texts) -> Decision:
    if request.kind == "category" and request.is_stated:
        return _classes(request, texts)
    texts = Texts(mark_literals(texts.distinct), texts.codes)
    separator = _separator(request, texts)
    has_tags = separator is not None or are_marked(texts.distinct).any()
    if request.kind == "category" and has_tags:
        raise misfit(request, "its cells now look like lists of tags", "tags")
    if not has_tags and request.kind in (None, "category"):
        return _classes(request, texts)

    has_counts = pc.any(pc.match_substring(texts.distinct, COUNT)).as_py()
    kind = request.kind or ("count" if has_counts else "tags")
    per_text, names = parse_tags(texts.distinct, separator, request.name, kind == "count")
    # One more row, which is empty, serves the cells whose code is -1.
    starts = np.append(per_text.indptr, per_text.nnz)
    per_row = sparse_rows(per_text.data, per_text.indices, starts, len(names))[texts.codes]
    return decide(request, "label", kind, ManyLabels(request.name, per_row, names), separator)


def _refuse_stray_words(request: Request, cells: Cells) -> None:
    """One word among measurements must not turn each of them into a class."""
    if not (mixed := cells.numbers_among_words()):
        return
    numbers, words = mixed
    are_tags = all(_NUMERIC_TAGS.fullmatch(word) for word in words)
    if not are_tags and target_kinds([tally(numbers)], 1) == ["number"]:
        raise InputError(
            f"The label {request.name!r} holds numbers, but also {some_of(words)}. "
            f"Correct those cells, or set {kind_option(request.name, 'category')}."
        )


def _separator(request: Request, texts: Texts) -> str | None:
    if request.separator and (request.is_stated or request.kind is None):
        return request.separator
    found = find_separator(texts.distinct, len(texts.codes), request.name, request.is_stated)
    if request.separator and found not in (None, request.separator):
        raise InputError(
            f"The tags in {request.name!r} were divided by {request.separator!r} on the run "
            f"before, but cells now hold {found!r}. Correct them, or set tag_separator "
            f"(--set \"columns.tag_separator='{found}'\")."
        )
    return request.separator or found


def _classes(request: Request, texts: Texts) -> Decision:
    return decide(request, "label", "category", class_labels(request.name, *name_categories(texts)))
