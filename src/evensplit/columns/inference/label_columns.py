"""Reads a column as labels: flags, soft labels, counts, classes, tags or a numeric target."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.columns.binning import Binned, bin_numbers, ordered_codes
from evensplit.columns.inference.categories import name_categories
from evensplit.columns.inference.decisions import Decision, Request, find_dates, require_numbers
from evensplit.columns.inference.number_kinds import (
    Tally,
    are_counts,
    are_flags,
    are_shares,
    evident_flag_kind,
    is_whole,
    kind_beside,
    tally,
    target_kinds,
)
from evensplit.columns.inference.separators import are_number_pairs, find_separator
from evensplit.columns.label_blocks import ManyLabels, class_labels, number_target
from evensplit.columns.matrices import sparse_rows
from evensplit.columns.parsing.stacked import StackedColumn, Texts
from evensplit.columns.parsing.tags import COUNT, are_marked, mark_literals, parse_tags
from evensplit.errors import InputError, some_of
from evensplit.model.buffers import any_holds

_NUMERIC_TAGS = re.compile(r"\d+(?:[ ,;|]+\d+)+")
_FITS = {"flag": are_flags, "soft": are_shares, "count": are_counts}


class Undecided(NamedTuple):
    """A label column of numbers, whose kind depends on the other label columns."""

    request: Request
    numbers: NDArray
    values: Tally


def read_label(request: Request, cells: StackedColumn) -> Decision | Undecided:
    """Parse a label column as text, numbers or dates, and decide its kind.

    Returns `Undecided` for numbers whose kind depends on the other label columns.
    """
    kind = request.kind
    if kind != "date" and _must_be_text(request, cells):
        return _read_text(request, cells.texts.trimmed())
    if kind != "date" and (cells.numbers is not None or kind not in (None, "category")):
        numbers = require_numbers(request, cells)
        column = Undecided(request, numbers, tally(numbers))
        kind = kind or evident_flag_kind(column.values)
        return column if kind is None or not _fits(column, kind) else _as(column, kind)
    if kind != "category":
        if (dates := find_dates(request, cells)) is not None:
            binned = bin_numbers(request.name, dates, "date", request.width_bins, is_target=True)
            return request.decide("label", "date", binned)
        _refuse_stray_words(request, cells)
    return _read_text(request, cells.texts.trimmed())


def _must_be_text(request: Request, cells: StackedColumn) -> bool:
    if request.kind == "tags" or not cells.has_text:
        return request.kind == "tags"
    texts, numbers = cells.spelled.distinct, cells.numbers
    if request.kind in (None, "category", "count") and are_marked(texts).any():
        return True
    if request.kind == "category":
        return request.is_stated
    if request.kind == "count":
        return numbers is None and bool(request.separator or are_marked(mark_literals(texts)).any())
    if request.kind is not None or numbers is None:
        return False
    if request.separator:
        return any_holds(texts, request.separator)
    return not cells.has_semicolons and are_number_pairs(texts)


def _fits(column: Undecided, kind: str) -> bool:
    return kind not in _FITS or _FITS[kind](column.values.values)


def _as(column: Undecided, kind: str) -> Decision:
    request, numbers, values = column
    target = number_target(request.name, numbers, values, kind, request.width_bins)
    return request.decide("label", kind if len(values.values) or request.kind else "empty", target)


def settle(columns: Sequence[Decision | Undecided]) -> list[Decision]:
    """Decide and encode the `Undecided` label columns, now that all label columns are known.

    Returns a decision for each of `columns`, in order. Raises if every label column is empty.
    """
    left = [column for column in columns if isinstance(column, Undecided)]
    labels = [one.role for one in columns if isinstance(one, Decision) and one.role.role == "label"]
    if labels and not left and all(label.kind == "empty" for label in labels):
        raise InputError(f"The label {labels[0].name!r} is empty in every row.")
    n_targets = len(left) + len(labels)
    kinds = iter(target_kinds([column.values for column in left], n_targets))
    contents = [one.content for one in columns if isinstance(one, Decision)]
    features = [one for one in contents if isinstance(one, Binned)]
    return [
        _as(column, _checked(column, next(kinds), n_targets, features))
        if isinstance(column, Undecided)
        else column
        for column in columns
    ]


def _checked(column: Undecided, found: str, n_targets: int, features: Sequence[Binned]) -> str:
    """Decide the final kind of a numeric label column, such as `flag`, `category` or `number`.

    With no kind set, it is `found`, the kind inferred from the values, unless the `features` show
    that the classes are really a quantity. A set kind that the values do not fit is an error. But a
    column only inferred as yes/no on an earlier run may become soft labels or, if it is the only
    label column, classes.
    """
    request, numbers, (values, _) = column
    if request.kind is None:
        return kind_beside(found, numbers, column.values, ordered_codes(features))
    if request.kind == "flag" and not request.is_stated:
        if are_shares(values):
            return "soft"
        if n_targets == 1 and is_whole(values):
            return "category"
    fits = _FITS[request.kind]
    stray = next(value for place, value in enumerate(values) if not fits(values[place : place + 1]))
    raise request.misfit(f"it holds {stray:g}")


def _read_text(request: Request, texts: Texts) -> Decision:
    if request.kind == "category" and request.is_stated:
        return _classes(request, texts)
    texts = Texts(mark_literals(texts.distinct), texts.codes)
    separator = _separator(request, texts)
    has_tags = separator is not None or are_marked(texts.distinct).any()
    if request.kind == "category" and has_tags:
        raise request.misfit("its cells now look like lists of tags", "tags")
    if not has_tags and request.kind in (None, "category"):
        return _classes(request, texts)

    has_counts = any_holds(texts.distinct, COUNT)
    kind = request.kind or ("count" if has_counts else "tags")
    per_text, names = parse_tags(texts.distinct, separator, request.name, kind == "count")
    # Append an empty row, which the missing cells (code -1) then index.
    starts = np.append(per_text.indptr, per_text.nnz)
    per_row = sparse_rows(per_text.data, per_text.indices, starts, len(names))[texts.codes]
    return request.decide("label", kind, ManyLabels(request.name, per_row, names), separator)


def _refuse_stray_words(request: Request, cells: StackedColumn) -> None:
    """Refuse a numeric target with a few words in it, which would make every value a class."""
    if not (mixed := cells.among_words()):
        return
    numbers, words = mixed
    are_tags = all(_NUMERIC_TAGS.fullmatch(word) for word in words)
    if not are_tags and target_kinds([tally(numbers)], 1) == ["number"]:
        raise InputError(
            f"The label {request.name!r} holds numbers, but also {some_of(words)}. "
            f"Correct those cells, or set {request.kind_option('category')}."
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
    return request.decide("label", "category", class_labels(request.name, *name_categories(texts)))
