"""Converts tables to DataFrames, turning text columns into numbers where nothing is lost."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from evensplit.inputs.text_numbers import MAX_DIGITS, are_missing, read_numbers
from evensplit.model.buffers import any_holds, matches, plain, try_cast
from evensplit.model.column_names import fold, identities
from evensplit.model.compact import ColumnRole, Schema

if TYPE_CHECKING:
    import pandas as pd

_UNIT = "[$€£¥%]"
_CODE = r"(?i)^\+|^-?(?:0[\dx]|\d+e\d)"
"""Matches text that looks numeric but must stay text: a phone number, 007, or a hex id."""


class Part(NamedTuple):
    table: pa.Table
    untyped: Collection[str]
    """The columns that are text only because their file has no types."""
    has_semicolons: bool


def natural_frame(parts: Sequence[Part], schema: Schema | None) -> "pd.DataFrame":
    """Concatenate tables into a DataFrame, inferring one type for each column read as text."""
    import pandas as pd

    parts = list(_spelled_alike(parts))
    chunks: dict[str, list[pa.Array]] = defaultdict(list)
    for table, untyped, _ in parts:
        for name in untyped:
            chunks[name] += table[name].chunks
    roles = {fold(column.name): column for column in schema.columns} if schema else {}
    has_semicolons = any(part.has_semicolons for part in parts)
    typed = {
        name: _typed(pa.chunked_array(text, pa.string()), roles.get(fold(name)), has_semicolons)
        for name, text in chunks.items()
    }
    tables = [_take_columns(part, typed) for part in parts]
    tables = [table for table in tables if len(table)] or tables[:1]
    if all(table.schema == tables[0].schema for table in tables):
        return _to_frame(pa.concat_tables(tables))
    frames = list(map(_to_frame, tables))
    return pd.concat(frames, ignore_index=not all(any(frame.index.names) for frame in frames))


def _spelled_alike(parts: Sequence[Part]) -> Iterator[Part]:
    """Rename columns that differ only in case or spacing between tables to their first spelling."""
    first: dict[str, str] = {}
    for table, untyped, has_semicolons in parts:
        own = table.column_names
        names = dict(zip(own, map(first.setdefault, identities(own), own), strict=True))
        renamed = table.rename_columns(names).replace_schema_metadata(table.schema.metadata)
        yield Part(renamed, [names[name] for name in untyped], has_semicolons)


def _take_columns(part: Part, typed: dict[str, pa.ChunkedArray]) -> pa.Table:
    """Return one file's table, `part`, with its untyped text columns replaced by converted values.

    `typed` holds each converted column for this file and all later ones, end to end. This file's
    rows are cut from the front of it, in place.
    """
    table = part.table
    if not part.untyped:
        return table
    columns = dict(zip(table.column_names, table.columns, strict=True))
    for name in part.untyped:
        columns[name], typed[name] = typed[name][: len(table)], typed[name][len(table) :]
    return pa.table(columns, metadata=table.schema.metadata)


def _to_frame(table: pa.Table) -> "pd.DataFrame":
    """Convert to pandas. Integers and booleans with nulls get nullable types, to stay exact."""
    import pandas as pd

    frame = table.to_pandas()
    nullable = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
    nullable_or_flag = (nullable | {pa.bool_(): pd.BooleanDtype()}).get
    for name, column in zip(table.column_names, table.columns, strict=True):
        if column.null_count and nullable_or_flag(column.type) and name in frame:
            frame[name] = column.to_pandas(types_mapper=nullable_or_flag).array
    return frame


def _typed(text: pa.ChunkedArray, role: ColumnRole | None, has_semicolons: bool) -> pa.ChunkedArray:
    if role and (role.role in ("key", "group") or role.kind in ("tags", "text")):
        return text
    encoded = plain(text).dictionary_encode()
    cells = pc.utf8_trim_whitespace(encoded.dictionary)
    cells = pc.if_else(are_missing(cells), None, cells)
    is_number = role is not None and role.kind == "number"
    values = _values(cells, is_number, has_semicolons) if cells.null_count < len(cells) else None
    return text if values is None else pa.chunked_array([values.take(encoded.indices)])


def _values(cells: pa.Array, is_number: bool, has_semicolons: bool) -> pa.Array | None:
    """Convert a text column to booleans, integers or floats, or return None if it must stay text.

    `is_number` says that the split treated it as numeric, so the same parsing rules apply.
    `has_semicolons` says that the file is semicolon-separated, which suggests decimal commas.
    """
    if matches(cells.drop_null(), "(?i)^(?:true|false)$").all():
        return cells.cast(pa.bool_())
    are_codes = matches(cells, _CODE).any()
    if not are_codes and (integers := try_cast(cells, pa.int64())) is not None:
        return integers
    if is_number and not matches(cells, _UNIT).any():
        numbers = read_numbers(cells, has_semicolons)
        return None if numbers is None else pa.array(numbers, from_pandas=True)
    if are_codes or matches(cells, rf"^-?\d{{{MAX_DIGITS + 1}}}").any():
        return None
    if has_semicolons and not any_holds(cells, "."):
        cells = pc.replace_substring(cells, ",", ".")
    return try_cast(cells, pa.float64())
