"""Converts pandas to Arrow, by the same rules for `split` and for a Kedro source."""

import hashlib
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from evensplit.model.buffers import TEXT

_SETS = (set, frozenset)
_LISTS = (list, tuple, np.ndarray, *_SETS)


def frame_to_table(frame: pd.DataFrame) -> pa.Table:
    """Convert a DataFrame's columns to an Arrow table, leaving out its index."""
    columns = [to_arrow(cells) for _, cells in frame.items()]
    return pa.table(columns, names=[str(name) for name in frame.columns])


def storable_table(frame: pd.DataFrame) -> pa.Table:
    """The frame as Arrow, with pandas metadata to restore dtypes. A named index is kept."""
    flat = frame.reset_index(drop=all(name is None for name in frame.index.names))
    others = {
        place: to_arrow(cells)
        for place, (_, cells) in enumerate(flat.items())
        if not _comes_back(cells.dtype)
    }
    for place in others:
        flat.isetitem(place, pd.Series(None, flat.index, object))
    table = pa.Table.from_pandas(flat, preserve_index=False)
    for place, cells in others.items():
        table = table.set_column(place, table.column_names[place], cells)
    return table


def _comes_back(kind: Any) -> bool:
    """Whether a pandas dtype survives conversion to Arrow and back.

    Arrow must always accept it, and pandas must be able to parse its name.
    """
    if isinstance(kind, pd.CategoricalDtype):
        return _comes_back(kind.categories.dtype)
    try:
        parsed = pd.api.types.pandas_dtype(str(kind))
    except (TypeError, ValueError, NotImplementedError):
        return False
    return not (isinstance(parsed, pd.SparseDtype) or parsed == np.dtype(object))


def to_arrow(cells: Any) -> pa.Array | pa.ChunkedArray:
    """Convert a Series or vector to Arrow. Cells with no common type become text."""
    kind = cells.dtype
    if isinstance(kind, pd.CategoricalDtype):
        codes = cells.cat.codes.to_numpy()
        return to_arrow(kind.categories).take(pa.array(codes, mask=codes < 0))
    if isinstance(kind, pd.SparseDtype):
        return to_arrow(np.asarray(cells))
    if isinstance(kind, pd.PeriodDtype):
        return pa.array(pd.PeriodIndex(cells).to_timestamp())
    if isinstance(kind, pd.IntervalDtype):
        return _as_text(cells)
    if isinstance(kind, np.dtype) and kind.kind in "ST":
        cells = cells.astype(object)
    try:
        array = pa.array(cells, from_pandas=True)
    except (pa.ArrowException, TypeError, ValueError, OverflowError):
        return _mixed_to_arrow(cells)
    if pa.types.is_list(array.type) and not set(_SETS).isdisjoint(map(type, cells)):
        return pa.array(map(_in_order, cells), array.type, from_pandas=True)
    return array


def _in_order(cell: Any) -> Any:
    """Turn a set into a sorted list, since its own order changes between processes."""
    return sorted(cell, key=str) if isinstance(cell, _SETS) else cell


def _mixed_to_arrow(cells: Any) -> pa.Array:
    if not any(map(_is_list, cells)):
        return _as_text(cells)
    return pa.array([_spell_list(cell) for cell in cells], pa.list_(TEXT))


def _is_list(cell: Any) -> bool:
    return isinstance(cell, _LISTS) and getattr(cell, "ndim", 1) == 1


def _spell_list(cell: Any) -> list[str | None] | None:
    if _is_list(cell):
        return list(map(_spell, _in_order(cell)))
    return None if (text := _spell(cell)) is None else [text]


def _as_text(cells: Any) -> pa.Array:
    return pa.array(map(_spell, cells), TEXT)


def _spell(cell: Any) -> str | None:
    if isinstance(cell, np.ndarray):  # Its own text leaves most of a large array out.
        return hashlib.blake2b(cell.tobytes(), digest_size=16).hexdigest()
    if pd.isna(cell) is True or cell is np.ma.masked:
        return None
    if isinstance(cell, float | np.floating) and cell.is_integer():
        return str(int(cell))
    return str(cell).encode(errors="backslashreplace").decode()
