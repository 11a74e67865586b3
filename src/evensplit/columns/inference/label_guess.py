"""Guesses the label columns, from all the rows, when the options name none.

A column named like a label is preferred, if its cells can be labels. Otherwise the yes/no columns
are the labels.
"""

from collections.abc import Collection
from dataclasses import replace
from itertools import islice

import numpy as np

from evensplit.columns.inference.categories import are_id_numbers, are_sentences
from evensplit.columns.inference.decisions import Decision, Request
from evensplit.columns.inference.label_columns import read_label
from evensplit.columns.inference.label_names import (
    FAMILY,
    LIKELY,
    PROPERTY,
    SURE,
    suggests_label,
)
from evensplit.columns.inference.number_kinds import FEW_CLASSES, tally
from evensplit.columns.inference.roles import is_default_label
from evensplit.columns.label_blocks import ManyLabels
from evensplit.columns.parsing.stacked import StackedColumn, Texts
from evensplit.columns.stacking import Stack
from evensplit.errors import InputError
from evensplit.model.column_names import snake_case, words_of

Requests = dict[str, Request]

_LABEL_SET = 3
"""This many yes/no columns are taken as multi-label targets, even beside a column like `class`.

Lower takes more yes/no features for labels, and higher misses small sets of labels.
"""
_PARTNERS = {"y": "x", "target": "source"}
"""A `y` beside an `x` is likely a coordinate, and a `target` beside a `source` a graph's node."""


def guess_labels(stack: Stack, requests: Requests, is_rerun: bool) -> Requests:
    """If no labels were given, make labels of the columns with names like `label` or `target`.

    Other yes/no columns then usually stop being labels by default.
    """
    if settled := [request.name for request in requests.values() if request.role == "label"]:
        was_by_name = is_rerun and all(map(suggests_label, settled))
        return _without_strays(requests, _family(requests)) if was_by_name else requests

    usable = {
        identity: snake_case(request.name)
        for identity, request in requests.items()
        if request.is_named_like_label and _can_be_label(stack, identity, request)
    }
    sure, family, likely = (
        [identity for identity, words in usable.items() if pattern.fullmatch(words)]
        for pattern in (SURE, FAMILY, LIKELY)
    )
    family = [one for one in family if _is_numbered(usable[one]) or _is_flag(stack, one, requests)]
    clear = sure or (family if len(family) > 1 else [])
    chosen = clear or family + likely
    requests = requests | {one: replace(requests[one], role="label") for one in chosen}
    if clear or (chosen and not _have_label_set(stack, requests)):
        return _without_strays(requests)
    return requests


def _without_strays(requests: Requests, kept: Collection[str] = ()) -> Requests:
    return {
        identity: request if identity in kept else replace(request, is_stray=True)
        for identity, request in requests.items()
    }


def _family(requests: Requests) -> set[str]:
    """The columns named like `label_*`, `target_*` or `y_1`, if one of them is already a label."""
    family = {
        one for one, request in requests.items() if FAMILY.fullmatch(snake_case(request.name))
    }
    return family if any(requests[one].role == "label" for one in family) else set()


def _is_numbered(words: str) -> bool:
    return words[-1].isdigit()


def _last_words(stack: Stack) -> set[str]:
    return {word for name in stack.names.values() for word in words_of(name)[-1:]}


def _cells(stack: Stack, identity: str) -> StackedColumn | None:
    if identity in stack.left_out or identity not in stack.pieces:
        return None
    return StackedColumn(stack.pieces[identity], stack.has_semicolons)


def _is_flag(stack: Stack, identity: str, requests: Requests) -> bool:
    cells = _cells(stack, identity)
    return cells is not None and is_default_label(requests[identity], cells.numbers)


def _have_label_set(stack: Stack, requests: Requests) -> bool:
    flags = (
        identity
        for identity, request in requests.items()
        if not PROPERTY.fullmatch(snake_case(request.name)) and _is_flag(stack, identity, requests)
    )
    return len(list(islice(flags, _LABEL_SET))) == _LABEL_SET


def _can_be_label(stack: Stack, identity: str, request: Request) -> bool:
    """Whether a column could be a label: it is not empty, constant, ids, dates or free text.

    Nor may it be a many-valued numeric `y` beside an `x`, or such a `target` beside a `source`.
    """
    if (cells := _cells(stack, identity)) is None:
        return False
    if (numbers := cells.numbers) is None:
        return _are_classes_or_tags(request, cells)
    n_values = len(tally(numbers).values)
    partner = _PARTNERS.get(snake_case(request.name))
    if n_values > FEW_CLASSES and partner in _last_words(stack):
        return False
    return n_values > 1 and not are_id_numbers("", numbers)


def _are_classes_or_tags(request: Request, cells: StackedColumn) -> bool:
    try:
        decision = read_label(request, cells)
    except InputError:
        return False
    texts = cells.texts.trimmed()
    if not isinstance(decision, Decision) or len(texts.distinct) < 2:
        return False
    role, content = decision
    if role.kind == "category":
        return _recur(texts)
    if not isinstance(content, ManyLabels):
        return False
    # The words of prose recur as tags do, so spaces alone do not make a list.
    is_list = role.separator != " " or _recur(texts) or snake_case(request.name).endswith("s")
    is_prose = role.separator is not None and are_sentences(texts.distinct)
    return is_list and not is_prose and 0 < 2 * len(content.names) <= content.counts.nnz


def _recur(texts: Texts) -> bool:
    """Whether most cells share their value with another."""
    sizes = texts.sizes()
    return bool(2 * np.count_nonzero(sizes == 1) < sizes.sum())
