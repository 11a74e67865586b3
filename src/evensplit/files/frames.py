"""Tables as DataFrames, with numbers wherever a column of text loses nothing by it."""

from collections.abc import Collection
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

if TYPE_CHECKING:
    import pandas as pd

_NO_NUMBER = pa.array(["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None"])
_INTEGER = r"^-?(?:0|[1-9]\d*)$"
# No leading zero, as in a code, and no more whole digits than a float can hold.
_DECIMAL = (
    r"^(?:-?(?:(?:0|[1-9]\d{0,14})(?:\.\d*)?|\.\d+)(?:[eE][-+]\d{1,3})?|-?inf|-?\d\.\d+[eE]\d\d?)$"
)
_FLAG = r"^(?i:true|false)$"


def with_natural_types(table: pa.Table, names: Collection[str], separator: str) -> pa.Table:
    """`table`, with those of the text columns `names` converted that are numbers or flags."""
    columns = [
        _natural(column, has_decimal_comma=separator == ";") if name in names else column
        for name, column in zip(table.column_names, table.columns, strict=True)
    ]
    return pa.table(columns, names=table.column_names, metadata=table.schema.metadata)


def to_frame(table: pa.Table) -> "pd.DataFrame":
    """Integers and flags with gaps get nullable types, since floats would round long ones."""
    import pandas as pd

    frame = table.to_pandas()
    nullable = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
    for name, column in zip(table.column_names, table.columns, strict=True):
        dtype = pd.BooleanDtype() if column.type == pa.bool_() else nullable.get(column.type)
        if dtype is not None and column.null_count and name in frame:
            frame[name] = dtype.__from_arrow__(column)
    return frame


def _natural(text: pa.ChunkedArray, has_decimal_comma: bool) -> pa.ChunkedArray:
    values = pc.utf8_trim_whitespace(text)
    values = pc.if_else(pc.is_in(values, _NO_NUMBER), None, values)
    if _all_match(values, _INTEGER):
        try:
            return values.cast(pa.int64())
        except pa.ArrowInvalid:
            return text
    if _all_match(values, _FLAG):
        return pc.equal(pc.utf8_lower(values), "true")
    if has_decimal_comma:
        values = pc.replace_substring(values, ",", ".")
    return values.cast(pa.float64()) if _all_match(values, _DECIMAL) else text


def _all_match(values: pa.ChunkedArray, pattern: str) -> bool:
    """Whether there is a value, and all match. The first few settle it for most columns."""
    if pc.all(pc.match_substring_regex(values[:100], pattern)).as_py() is False:
        return False
    return bool(pc.all(pc.match_substring_regex(values, pattern)).as_py())
