"""Views Polars, Arrow and Hugging Face tables as pandas, and selects rows in their own type.

Neither Polars nor `datasets` is imported here: whoever holds such a table has done so.
"""

import sys
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.errors import InputError
from evensplit.inputs.arrow_views import cast_table, without_views
from evensplit.inputs.from_pandas import storable_table, to_arrow

Frame: TypeAlias = Any
"""A pandas or Polars DataFrame, an Arrow table or record batch, or a Hugging Face `Dataset`."""

_REMEDIES = {
    "LazyFrame": "Call its collect() first.",
    "DatasetDict": "Give one of its splits, or join them with datasets.concatenate_datasets.",
    "IterableDataset": "Load it without streaming.",
}
_ANY_FRAME = "Give a pandas or Polars DataFrame, an Arrow table or a Hugging Face Dataset."


def is_frame(given: Any) -> bool:
    return (
        isinstance(given, pd.DataFrame | pa.Table | pa.RecordBatch)
        or is_of(given, "polars", "DataFrame")
        or is_of(given, "datasets", "Dataset")
    )


def as_pandas(frame: Frame, parameter: str = "table") -> pd.DataFrame:
    """The frame as pandas. Columns stay Arrow-backed, so none is copied or converted."""
    if isinstance(frame, pd.DataFrame):
        return frame
    if not is_frame(frame):
        kind = type(frame).__name__
        raise InputError(f"{parameter} is of type {kind}. {_REMEDIES.get(kind, _ANY_FRAME)}")
    table = as_arrow(frame)
    columns = (pd.arrays.ArrowExtensionArray(cells) for cells in table.columns)
    return pd.DataFrame(dict(enumerate(columns)), copy=False).set_axis(table.column_names, axis=1)


def column_names(frame: Frame) -> list[Any]:
    return list(
        frame.columns
        if isinstance(frame, pd.DataFrame) or is_of(frame, "polars", "DataFrame")
        else frame.column_names
    )


def snapshot(frame: Frame) -> Frame:
    """Return a frame that later edits of the original do not affect.

    pandas and Polars frames are copied shallowly. Others are immutable, and are returned as given.
    """
    if isinstance(frame, pd.DataFrame):
        return frame.copy(deep=False)
    return frame.clone() if is_of(frame, "polars", "DataFrame") else frame


def take_rows(frame: Frame, rows: NDArray) -> Frame:
    if is_of(frame, "datasets", "Dataset"):
        return frame.select(rows)
    if isinstance(frame, pa.Table | pa.RecordBatch):
        taken = cast_table(without_views(pa.table(frame)).take(rows), frame.schema)
        return taken if isinstance(frame, pa.Table) else _as_batch(taken)
    return frame[rows] if is_of(frame, "polars", "DataFrame") else frame.take(rows)


def with_texts(frame: Frame, name: str, texts: list[str]) -> Frame:
    """A copy of the frame, in its own library's type, with `texts` added as the column `name`."""
    cells = pa.array(texts, pa.string())
    if isinstance(frame, pd.DataFrame):
        # Copying joins the frame's blocks. pandas warns of adding a column to very many.
        return frame.copy().assign(**{name: pd.array(texts, "str")})
    if is_of(frame, "polars", "DataFrame"):
        return frame.with_columns(sys.modules["polars"].Series(name, cells))
    if is_of(frame, "datasets", "Dataset"):
        return frame.add_column(name, cells)
    return frame.append_column(name, cells)


def _as_batch(table: pa.Table) -> pa.RecordBatch:
    return pa.record_batch([cells.combine_chunks() for cells in table.columns], schema=table.schema)


def is_of(given: Any, package: str, name: str) -> bool:
    return isinstance(given, getattr(sys.modules.get(package), name, ()))


def as_arrow(frame: Frame) -> pa.Table:
    """The frame as an Arrow table. A pandas frame keeps its named index and its dtype metadata.

    Hugging Face class numbers become the classes' names.
    """
    if isinstance(frame, pd.DataFrame):
        return storable_table(frame)
    if is_of(frame, "polars", "DataFrame"):
        return _polars_as_arrow(frame)
    if is_of(frame, "datasets", "Dataset"):
        # In the order shown, with images still encoded.
        return with_class_names(frame.with_format("arrow")[:], frame.features)
    return without_views(pa.table(frame))


def _polars_as_arrow(frame: Frame) -> pa.Table:
    try:
        table = frame.to_arrow()
    except pa.ArrowInvalid as error:
        raise InputError(
            f"Arrow lacks a column's type, such as Int128 ({error}). Cast it to String."
        ) from None
    for place, cells in enumerate(frame.iter_columns()):
        if cells.dtype.is_object():  # Polars gives Arrow the objects' addresses.
            table = table.set_column(place, cells.name, to_arrow(pd.Series(cells.to_list())))
    return table


def with_class_names(table: pa.Table, features: Any) -> pa.Table:
    """A Hugging Face table with its class numbers replaced by the classes' names."""
    return pa.table({it: _with_class_names(table[it], features[it]) for it in table.column_names})


def _with_class_names(cells: pa.ChunkedArray, feature: Any) -> pa.ChunkedArray | pa.Array:
    """Replace the numbers of a `ClassLabel` column by names. -1, for no class, becomes null."""
    if is_of(feature, "datasets", "ClassLabel"):
        return pa.array(feature.names, pa.string()).take(pc.if_else(pc.less(cells, 0), None, cells))
    if not is_of(element := getattr(feature, "feature", None), "datasets", "ClassLabel"):
        return cells
    lists = cells.cast(pa.large_list(pa.int64())).combine_chunks()
    names = _with_class_names(lists.values, element)
    offsets = pa.array(lists.offsets.to_numpy())  # A slice's own offsets cannot go with a mask.
    return pa.LargeListArray.from_arrays(offsets, names, mask=lists.is_null())
