"""Reads group ids from cells: single ids, lists of ids, several columns, or a part of a text."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evensplit.columns.parsing.keys import as_text, encode_ids
from evensplit.columns.parsing.stacked import Texts, unify
from evensplit.columns.parsing.tags import are_marked, mark_lists, mark_literals, split_tags
from evensplit.errors import InputError
from evensplit.inputs.text_numbers import are_missing
from evensplit.model.buffers import TEXT, bytes_and_offsets, codes_of, matches, plain, to_numpy

_LIST_LITERAL = r"(?s)^\[.*\]$"
_PUNCTUATION_AT_ENDS = r"^[[:punct:]\pP\pZ]+|[[:punct:]\pP\pZ]+$"
_PLACEHOLDER = r"(?i)^(?:unknown|anon(?:ymous)?|deleted|guest|missing)$"


def is_flat_list(kind: pa.DataType) -> bool:
    is_list = hasattr(kind, "value_type") and pa.types.is_nested(kind)
    return is_list and not pa.types.is_map(kind) and not pa.types.is_nested(kind.value_type)


def encode_group(cells: pa.Array) -> pa.DictionaryArray:
    """Dictionary-encode a column of group ids as text. A list of ids is joined into one string."""
    if is_flat_list(cells.type):
        return mark_lists(cells, "").dictionary_encode()
    return encode_ids(cells)


def capture(cells: pa.Array, column: str, pattern: str) -> pa.DictionaryArray:
    """Extract an id from each cell by regex: its first capture group, or else the whole match.

    Null where it does not match.
    """
    texts = as_text(cells)
    try:
        is_match = matches(texts, pattern)
        group = r"\2" if _has_capture(pattern) else r"\1"
        found = pc.replace_substring_regex(texts, f"^(?s:.*?)({pattern})(?s:.*)$", group)
    except pa.ArrowInvalid as error:
        raise InputError(
            f"group_patterns: {pattern!r}, for {column!r}, is no pattern in RE2's syntax. {error}"
        ) from None
    return encode_ids(pc.if_else(is_match, found, pa.scalar(None, TEXT)))


def _has_capture(pattern: str) -> bool:
    """Whether a regex has a capture group, found by asking RE2 to substitute it."""
    try:
        pc.replace_substring_regex(pa.array([""]), pattern, r"\1", max_replacements=1)
    except pa.ArrowInvalid:
        return False
    return True


def found_ids(pieces: Sequence[pa.Array]) -> Texts:
    """The ids in a detected id column, with placeholders such as `unknown` made missing."""
    if all(pa.types.is_signed_integer(it.type) and not it.null_count for it in pieces):
        numbers = np.concatenate([to_numpy(it) for it in pieces])
        if numbers.min() >= 0 and numbers.max() < 4 * len(numbers):  # Quicker than hashing.
            is_used = np.zeros(int(numbers.max()) + 1, bool)
            is_used[numbers] = True
            codes = np.cumsum(is_used, dtype=np.int32) - 1
            return Texts(pa.array(np.flatnonzero(is_used)).cast(TEXT), codes[numbers])
    return without_placeholders(unify([encode_group(plain(it)) for it in pieces]))


def without_placeholders(ids: Texts) -> Texts:
    """Make placeholder ids (`NA`, `unknown`, `[deleted]`, -1) missing, so they link no rows."""
    is_nobody = to_numpy(pc.equal(ids.distinct, "-1"))
    # The patterns are slow, and most ids can be cleared by their many digits.
    doubtful = np.flatnonzero(_count_digits(ids.distinct) < 2)
    texts = ids.distinct.take(doubtful)
    bare = pc.replace_substring_regex(texts, _PUNCTUATION_AT_ENDS, "")
    is_nobody[doubtful] |= are_missing(texts) | are_missing(bare) | matches(bare, _PLACEHOLDER)
    return ids.recoded(pc.if_else(is_nobody, None, ids.distinct)) if is_nobody.any() else ids


def _count_digits(texts: pa.Array) -> np.ndarray:
    content, ends = bytes_and_offsets(texts)
    is_digit = content[: ends[-1]] - np.uint8(ord("0")) < 10
    return np.diff(np.append(np.int32(0), is_digit.cumsum(dtype=np.int32))[ends])


def holds_lists(cells: pa.Array) -> bool:
    """Whether any cell is an encoded list, or most are text that spells one, as `["p0", "q1"]`."""
    is_list = are_marked(cells) | matches(cells, _LIST_LITERAL)
    return bool(len(cells)) and bool(is_list.mean() > 0.5 or are_marked(cells).any())


def group_of(columns: Sequence[Texts]) -> pa.Array:
    """Merge columns that hold the same kind of group id, such as sender and receiver, into one.

    Returns each row's list of ids, or just its id if there is one column and it holds no lists.
    """
    if len(columns) == 1 and not holds_lists(columns[0].distinct):
        return columns[0].to_arrow()
    n_rows = len(columns[0].codes)
    lists = [_as_lists(column) for column in columns]
    rows = np.concatenate([pc.list_parent_indices(one).to_numpy() for one in lists])
    ids = unify([one.flatten() for one in lists])
    order = np.argsort(rows, kind="stable")
    order = order[ids.codes[order] >= 0]
    starts = np.searchsorted(rows[order], np.arange(n_rows + 1))
    return pa.LargeListArray.from_arrays(starts, Texts(ids.distinct, ids.codes[order]).to_arrow())


def ids_of_both(columns: Sequence[Texts]) -> Texts:
    """One id for each combination of the columns' values. It is missing if any of them is."""
    cells = [plain(column.to_arrow()) for column in columns]
    return unify([pc.binary_join_element_wise(*cells, pa.scalar(" & ", TEXT))])


def _as_lists(column: Texts) -> pa.Array:
    cells = column.distinct
    if holds_lists(cells):
        items, starts = split_tags(mark_literals(cells), None)
    else:
        items, starts = cells, np.arange(len(cells) + 1)
    lists = pa.LargeListArray.from_arrays(starts, encode_ids(plain(items)))
    return lists.take(pa.array(column.codes, mask=column.codes < 0))


def entries_of(group: pa.Array) -> tuple[np.ndarray, np.ndarray | None, pa.Array]:
    """Flatten a group column into its id codes, the row of each code, and the ids' texts.

    The rows are None if the column has one code per row, and not lists.
    """
    if pa.types.is_dictionary(group.type):
        return codes_of(group), None, group.dictionary
    ids, rows = group.flatten(), pc.list_parent_indices(group).to_numpy()
    return codes_of(ids), rows.astype(np.int32), ids.dictionary
