"""Finds the tags in label cells: separated text, list literals and real lists.

Every layout is brought to one spelling, the marked list, in which `ITEM` stands before each tag and
`COUNT` before its count, if it has one. Real lists can then be dictionary-coded like any text.
"""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evensplit.columns.inference.categories import name_categories
from evensplit.columns.inference.number_kinds import HARD_FROM, are_counts, are_shares
from evensplit.columns.label_blocks import name_order
from evensplit.columns.matrices import sparse_rows
from evensplit.columns.parsing.keys import as_text
from evensplit.columns.parsing.stacked import Texts
from evensplit.errors import InputError
from evensplit.inputs.text_numbers import read_numbers
from evensplit.model.buffers import TEXT, any_holds, codes_of, list_items, matches, plain, to_numpy
from evensplit.model.limits import MAX_LABELS, require_within

ITEM, COUNT = "\x1f", "\x1e"

_LITERAL = r"(?s)^(?:\[.*\]|\{.*\}|\(.*,.*\)|\(\s*\)|set\(\))$"
_QUOTED_LIST = r"""^\[['"].*['"]\]$"""
_SIMPLE_ITEM = r"""(?:'[^'",\\]*'|"[^'",\\]*"|\d+)"""
_SIMPLE_LITERAL = rf"^\[(?:{_SIMPLE_ITEM}(?:, ?{_SIMPLE_ITEM})*)?\]$"
_QUOTED = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_LITERAL_ITEM = re.compile(
    rf"({_QUOTED})(?:\s*:\s*([^,\s]+))?|(-?[\d.]+)(?=[\s\d.-]*$)|([^,\s][^,]*)", re.DOTALL
)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|(.))", re.DOTALL)


def _text(value: str) -> pa.Scalar:
    return pa.scalar(value, TEXT)


def mark_lists(cells: pa.Array, column: str) -> pa.Array:
    """Encode each cell's list of tags, or map or struct of tag counts, as one string.

    The separator character `ITEM` goes before each tag. `column` names the column in errors.
    """
    if pa.types.is_struct(cells.type):
        entries = [
            _with_count(_text(ITEM + field.name), plain(child), column).fill_null(_text(""))
            for field, child in zip(cells.type, cells.flatten(), strict=True)
        ]
        return pc.binary_join_element_wise(pa.repeat(_text(ITEM), len(cells)), *entries, _text(""))
    items, starts = list_items(cells)
    if pa.types.is_map(cells.type):
        names, counts = (plain(child) for child in items.flatten())
        tags = _with_count(as_text(names), counts, column)
    else:
        tags = _flat_text(items, column)
    lists = pa.LargeListArray.from_arrays(starts, tags.fill_null(_text("")))
    return pc.binary_join_element_wise(_text(""), pc.binary_join(lists, _text(ITEM)), _text(ITEM))


def _with_count(names: pa.Array | pa.Scalar, counts: pa.Array, column: str) -> pa.Array:
    return pc.binary_join_element_wise(names, _flat_text(counts, column), _text(COUNT))


def _flat_text(items: pa.Array, column: str) -> pa.Array:
    if pa.types.is_nested(items.type):
        raise InputError(
            f"The label {column!r} is nested too deeply. Give a list of tags, or a count per tag."
        )
    return as_text(items.cast(pa.int8()) if pa.types.is_boolean(items.type) else items)


def mark_literals(texts: pa.Array) -> pa.Array:
    """Rewrite texts such as `["a", "b"]` or `{"a": 2}` as tags, each after the separator `ITEM`.

    If under half of the texts are lists and none is a list of quoted items, all are left unchanged:
    a stray `[unknown]` is then a class name.
    """
    is_literal = matches(texts, _LITERAL)
    if not is_literal.any():
        return texts
    if (is_literal | are_marked(texts)).mean() < 0.5 and not matches(texts, _QUOTED_LIST).any():
        return texts
    is_simple = matches(texts, _SIMPLE_LITERAL)
    simple = pc.utf8_rtrim(pc.utf8_slice_codeunits(texts.filter(is_simple), 0, -1), "'\"")
    simple = pc.replace_substring_regex(simple, r"""^\[['"]?|['"]?, ?['"]?""", ITEM)
    is_hard = is_literal & ~is_simple
    hard = pa.array([_mark_literal(cell) for cell in texts.filter(is_hard).to_pylist()], TEXT)
    return pc.replace_with_mask(pc.replace_with_mask(texts, is_simple, simple), is_hard, hard)


def _mark_literal(literal: str) -> str:
    tags = []
    for quoted, count, number, bare in _LITERAL_ITEM.findall(literal.removeprefix("set")[1:-1]):
        tag = _unescape(quoted[1:-1]) if quoted else number or bare
        tags.append(tag + COUNT + count if count else tag)
    return ITEM + ITEM.join(tags)


def _unescape(tag: str) -> str:
    tag = _ESCAPE.sub(lambda found: found[2] or chr(int(found[1], 16)), tag)
    return tag.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def are_marked(texts: pa.Array) -> NDArray[np.bool_]:
    """For each text, whether it is an encoded list of tags, which starts with `ITEM`."""
    return to_numpy(pc.starts_with(texts, ITEM))


def parse_tags(
    texts: pa.Array, separator: str | None, column: str, count_repeats: bool = False
) -> tuple[csr_array, list[str]]:
    """Parse cells into a sparse matrix with a row per cell and a column per tag, and the names.

    An entry is 1 unless the cells give counts or `count_repeats` is set. Tags are sorted by name.
    Equal-length lists of numbers from 0 to 1 are read as 0/1 vectors, named by position.
    """
    tokens, starts = split_tags(texts, separator)
    encoded = tokens.dictionary_encode()
    codes, tags = codes_of(encoded), pc.utf8_trim_whitespace(encoded.dictionary)
    if (vectors := _as_vectors(tags, codes, starts)) is not None:
        return vectors, [str(place) for place in range(vectors.shape[1])]
    has_counts = any_holds(encoded.dictionary, COUNT)
    counts = np.ones(len(tags), dtype=np.int32)
    if has_counts:
        tags, counts = _split_counts(encoded.dictionary, column)
    counts[to_numpy(pc.equal(tags, ""))] = 0

    tags = _in_commonest_spelling(tags, codes)
    distinct = tags.filter(counts > 0).unique()
    require_within(len(distinct), MAX_LABELS, f"tags in {column!r}")
    names = sorted(distinct.to_pylist(), key=name_order)
    label_of = to_numpy(pc.index_in(tags, pa.array(names, TEXT)).fill_null(0))
    matrix = sparse_rows(counts[codes], label_of[codes], starts, len(names))
    matrix.eliminate_zeros()
    matrix.sum_duplicates()
    if not (has_counts or count_repeats):
        matrix.data[:] = 1
    return matrix, names


def _in_commonest_spelling(tags: pa.Array, uses: NDArray) -> pa.Array:
    """Merge tags that differ only in case. `uses` has an index into `tags` for each occurrence."""
    encoded = tags.dictionary_encode()
    places, names = name_categories(Texts(encoded.dictionary, codes_of(encoded)[uses]))
    place_of = np.zeros(len(tags), dtype=np.int32)
    place_of[uses] = places
    return pa.array(names, TEXT).take(place_of)


def split_tags(texts: pa.Array, separator: str | None) -> tuple[pa.Array, NDArray[np.int64]]:
    is_marked = are_marked(texts)
    if separator and not is_marked.any():
        return list_items(pc.split_pattern(texts, separator))
    unmarked = pc.replace_substring(texts, separator, ITEM) if separator else texts
    joined = pc.if_else(is_marked, pc.utf8_replace_slice(texts, 0, 1, ""), unmarked)
    return list_items(pc.split_pattern(joined, ITEM))


def _as_vectors(tags: pa.Array, codes: NDArray, starts: NDArray) -> csr_array | None:
    """Read equal-length lists of numbers from 0 to 1 as the rows of a 0/1 label matrix, or None.

    List i holds the items of `tags` at `codes[starts[i]:starts[i + 1]]`. A number of at least
    `HARD_FROM` becomes 1.
    """
    numbers = read_numbers(tags)
    if numbers is None or not are_shares(np.nan_to_num(numbers)):
        return None
    lengths = np.diff(starts)
    is_empty = (lengths == 1) & np.isnan(numbers[codes[starts[:-1]]])
    if lengths.max(initial=0) < 2 or (lengths[~is_empty] != lengths.max()).any():
        return None
    places = np.arange(len(codes)) - np.repeat(starts[:-1], lengths)
    flags = (numbers >= HARD_FROM).astype(np.int32)[codes]
    matrix = sparse_rows(flags, places, starts, lengths.max())
    matrix.eliminate_zeros()
    return matrix


def _split_counts(tokens: pa.Array, column: str) -> tuple[pa.Array, NDArray[np.int32]]:
    parts = pc.extract_regex(tokens, f"(?s)^(?P<tag>[^{COUNT}]*){COUNT}?(?P<count>.*)$")
    tags, spelled = parts.flatten()
    encoded = pc.if_else(pc.equal(spelled, ""), _text("1"), spelled).dictionary_encode()
    counts = read_numbers(encoded.dictionary)
    counts = np.array([-1.0]) if counts is None else np.nan_to_num(counts)
    if are_shares(counts):
        counts = np.where(counts >= HARD_FROM, 1.0, 0.0)
    if not are_counts(counts):
        raise InputError(f"The label {column!r} must give each tag a count, a flag or a share.")
    return pc.utf8_trim_whitespace(tags), counts.astype(np.int32)[codes_of(encoded)]
