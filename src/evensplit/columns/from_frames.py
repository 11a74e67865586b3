"""DataFrames as Arrow tables, so that they take the same path as files."""

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from evensplit.columns.binning import WIDTH_BINS
from evensplit.columns.merging import merge_partitions
from evensplit.columns.reduction import reduce_partition
from evensplit.links.images.image_columns import Whereabouts, with_image_sketches
from evensplit.model.buffers import TEXT
from evensplit.model.compact import CompactTable
from evensplit.model.fixed_subsets import fixed_name
from evensplit.options.columns import ColumnOptions

PARTITION = "the table"
_SETS = (set, frozenset)
_LISTS = (list, tuple, np.ndarray, *_SETS)


def compact_frame(
    frame: pd.DataFrame,
    options: ColumnOptions,
    width_bins: int = WIDTH_BINS,
    fixed: Mapping[str, pd.DataFrame] | None = None,
) -> CompactTable:
    """Rows are known by position. The index plays no part. The `fixed` subsets' rows come last."""
    frames = {fixed_name(subset, "table"): own for subset, own in (fixed or {}).items()}
    digests = {
        name: _digest(_as_table(own), name, options)
        for name, own in ({PARTITION: frame} | frames).items()
    }
    return merge_partitions(digests, options, width_bins=width_bins)


def _digest(table: pa.Table, name: str, options: ColumnOptions) -> pa.Table:
    digest = reduce_partition(table, name, options)
    return with_image_sketches(digest, table, options, Whereabouts(name))


def _as_table(frame: pd.DataFrame) -> pa.Table:
    columns = [to_arrow(cells) for _, cells in frame.items()]
    return pa.table(columns, names=[str(name) for name in frame.columns])


def to_arrow(cells: Any) -> pa.Array | pa.ChunkedArray:
    """A Series or vector under its own type, or as text if its cells have no common type."""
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
    """A set's own order changes from one process to the next."""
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
