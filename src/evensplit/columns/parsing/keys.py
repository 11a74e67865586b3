"""Converts keys and group ids to text, orders the keys, and finds repeated ones."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.columns.parsing.hashing import hash_keys
from evensplit.errors import InputError, some_of
from evensplit.model.buffers import TEXT, codes_of, is_date, is_number, plain, to_numpy
from evensplit.model.compact import CompactTable, Schema
from evensplit.model.sorted_hashes import sort_hashes
from evensplit.model.union_find import link_rows


def as_text(cells: pa.Array) -> pa.Array:
    """Convert cells to text that does not depend on the file's format: 7 and 7.0 both give "7"."""
    kind = cells.type
    if pa.types.is_floating(kind):
        numbers = to_numpy(cells)
        is_whole = (np.rint(numbers) == numbers) & (np.abs(numbers) < 2.0**63)
        whole = pa.array(np.where(is_whole, numbers, 0).astype(np.int64), mask=~is_whole)
        rest = pa.array(numbers, mask=is_whole | np.isnan(numbers))
        return pc.coalesce(whole.cast(TEXT), rest.cast(TEXT))
    if is_date(kind):
        moments = cells.cast(pa.timestamp(getattr(kind, "unit", "ms"))).cast(TEXT)
        moments = pc.replace_substring_regex(moments, r"\.0+$|(\.\d*[1-9])0+$", r"\1")
        return pc.replace_substring(moments, " 00:00:00", "")
    if kind == pa.large_binary() or pa.types.is_nested(kind) or pa.types.is_interval(kind):
        return pa.array([_spell(cell) for cell in cells.to_pylist()], TEXT)
    return cells.cast(TEXT)


def _spell(cell: object) -> str | None:
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return None if cell is None else str(cell)


def key_text(cells: pa.Array, column: str, partition: str) -> pa.Array:
    keys = as_text(cells)
    is_blank = pc.or_(pc.equal(pc.binary_length(keys), 0), pc.utf8_is_space(keys)).fill_null(True)
    if is_blank.true_count:
        row = pc.index(is_blank, True).as_py() + 1
        raise InputError(
            f"The key {column!r} is missing in row {row:,} of {partition} "
            f"({is_blank.true_count:,} in all). Fill it in, or choose another key."
        )
    return keys


def encode_ids(cells: pa.Array) -> pa.DictionaryArray:
    """Dictionary-encode group ids or subset names as text, with null for blanks.

    Surrounding spaces are removed, as is the ".0" that pandas gives integers beside a missing
    value.
    """
    encoded = (cells if is_number(cells.type) else as_text(cells)).dictionary_encode()
    if pa.types.is_integer(cells.type):
        return pa.DictionaryArray.from_arrays(encoded.indices, encoded.dictionary.cast(TEXT))
    ids = pc.utf8_trim_whitespace(as_text(plain(encoded.dictionary)))
    if pc.any(pc.ends_with(ids, ".0")).as_py():
        ids = pc.replace_substring_regex(ids, r"^(-?\d+)\.0$", r"\1")
    distinct = pc.if_else(pc.equal(ids, ""), None, ids).dictionary_encode()
    return pa.DictionaryArray.from_arrays(
        distinct.indices.take(encoded.indices), distinct.dictionary
    )


def order_keys(keys: pa.ChunkedArray) -> tuple[NDArray[np.int32], NDArray[np.int32] | None]:
    """Return the row indices sorted by key hash, and a number per row shared by equal keys.

    The second is None if no key repeats. Keys with equal hashes are compared as text.
    """
    rows, repeats = sort_hashes(hash_keys(keys))
    order = rows.astype(np.int32)
    if not repeats.any():
        return order, None
    suspects = np.sort(order[repeats | np.roll(repeats, -1)])
    codes = np.full(len(keys), -1, dtype=np.int32)
    codes[suspects] = codes_of(plain(keys.take(suspects)).dictionary_encode())
    numbers = link_rows([codes], len(keys))
    return order, None if numbers[-1] == len(keys) - 1 else numbers


def require_unique_keys(table: CompactTable) -> None:
    if table.keys is None or table.equal_keys is None:
        return
    repeated = np.flatnonzero(np.bincount(table.equal_keys) > 1)
    if not len(repeated):  # They were repeated only among rows that have been taken out.
        return
    rows = [np.flatnonzero(table.equal_keys == number) for number in repeated[:3]]
    found = {table.keys[own[0]].as_py(): table.locate(own)[0] for own in rows}
    raise repeated_key_error(table.schema, found, len(repeated))


def repeated_key_error(
    schema: Schema, found: Mapping[str, Sequence[str]], count: int
) -> InputError:
    """Build the error for a key column with `count` repeated values.

    `found` maps a few of those values to the partitions that hold them.
    """
    places = [f"{key!r} in {some_of(list(dict.fromkeys(own)), 3)}" for key, own in found.items()]
    more = f"; and {count - len(found):,} more" if count > len(found) else ""
    column = next(column.name for column in schema.columns if column.role == "key")
    return InputError(
        f"The key {column!r} is repeated: {'; '.join(places)}{more}. If rows that share it "
        "belong together, name it under groups (--groups) instead."
    )
