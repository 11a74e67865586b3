"""Tables as DataFrames, with numbers wherever a column of text loses nothing by it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from evensplit.model.column_names import identities

if TYPE_CHECKING:
    import pandas as pd

_NO_NUMBER = pa.array(["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None"])
_INTEGER = r"^-?(?:0|[1-9]\d*)$"
# No leading zero, as in a code, and no more whole digits than a float can hold.
_DIGITS = r"(?:0|[1-9]\d{0,14})(?:\.\d*)?|\.\d+"
# An exponent needs a sign or a point before it, since "12e3" may well be a hexadecimal id.
_DECIMAL = rf"^-?(?:(?:{_DIGITS})(?:[eE][-+][0-2]?\d\d?)?|\d\.\d+[eE]\d\d?|inf)$"
_DECIMAL_COMMA = r"^[-+\deE]*,?[-+\deE]*$"
_FLAG = r"^(?i:true|false)$"


class Part(NamedTuple):
    table: pa.Table
    untyped: Collection[str]
    """The columns that are text only because their file has no types."""


def natural_frame(parts: Sequence[Part]) -> "pd.DataFrame":
    """The parts end to end. An untyped column takes one type, which suits it in every part."""
    import pandas as pd

    parts = list(_spelled_alike(parts))
    chunks: dict[str, list[pa.Array]] = defaultdict(list)
    for table, untyped in parts:
        for name in untyped:
            chunks[name] += table[name].chunks
    has_semicolons = any((t.schema.metadata or {}).get(b"separator") == b";" for t, _ in parts)
    typed = {
        name: _natural(pa.chunked_array(text, pa.string()), has_semicolons)
        for name, text in chunks.items()
    }
    tables = [_take_columns(part, typed) for part in parts]
    tables = [table for table in tables if len(table)] or tables[:1]
    if all(table.schema == tables[0].schema for table in tables):
        return _to_frame(pa.concat_tables(tables))
    frames = list(map(_to_frame, tables))
    return pd.concat(frames, ignore_index=not all(any(frame.index.names) for frame in frames))


def _spelled_alike(parts: Sequence[Part]) -> Iterator[Part]:
    """Each column under the first of its names, which may differ in letter case and spacing."""
    first: dict[str, str] = {}
    for table, untyped in parts:
        own = table.column_names
        names = dict(zip(own, map(first.setdefault, identities(own), own), strict=True))
        renamed = table.rename_columns(names).replace_schema_metadata(table.schema.metadata)
        yield Part(renamed, [names[name] for name in untyped])


def _take_columns(part: Part, typed: dict[str, pa.ChunkedArray]) -> pa.Table:
    """The part's table, with its untyped columns taken off the front of those in `typed`."""
    table = part.table
    if not part.untyped:
        return table
    columns = dict(zip(table.column_names, table.columns, strict=True))
    for name in part.untyped:
        columns[name], typed[name] = typed[name][: len(table)], typed[name][len(table) :]
    return pa.table(columns, metadata=table.schema.metadata)


def _to_frame(table: pa.Table) -> "pd.DataFrame":
    """Integers and flags with gaps get nullable types, since floats would round long ones."""
    import pandas as pd

    frame = table.to_pandas()
    nullable = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
    nullable_or_flag = (nullable | {pa.bool_(): pd.BooleanDtype()}).get
    for name, column in zip(table.column_names, table.columns, strict=True):
        if column.null_count and nullable_or_flag(column.type) and name in frame:
            frame[name] = column.to_pandas(types_mapper=nullable_or_flag).array
    return frame


def _natural(text: pa.ChunkedArray, has_semicolons: bool) -> pa.ChunkedArray:
    values = pc.utf8_trim_whitespace(text)
    values = pc.if_else(pc.is_in(values, _NO_NUMBER), None, values)
    if _all_match(values, _INTEGER):
        try:
            return values.cast(pa.int64())
        except pa.ArrowInvalid:
            return text
    if _all_match(values, _FLAG):
        return pc.equal(pc.utf8_lower(values), "true")
    if has_semicolons and _all_match(values, _DECIMAL_COMMA):
        values = pc.replace_substring(values, ",", ".")
    return values.cast(pa.float64()) if _all_match(values, _DECIMAL) else text


def _all_match(values: pa.ChunkedArray, pattern: str) -> bool:
    """Whether there is a value, and all match. The first few settle it for most columns."""
    if pc.all(pc.match_substring_regex(values[:100], pattern)).as_py() is False:
        return False
    return bool(pc.all(pc.match_substring_regex(values, pattern)).as_py())
