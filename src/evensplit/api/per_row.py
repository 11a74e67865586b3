"""Checks arguments that hold one value per row, which are matched to the rows by position."""

from typing import Any

import numpy as np

from evensplit.errors import InputError


def by_position(parameter: str, values: Any, *tables: Any, masked: Any = None) -> Any:
    """Prepare `values`, one per row, to be matched to the rows of `tables` by position.

    Arrow and Polars columns become NumPy arrays, and a masked array's masked entries become
    `masked`. Raises, naming the argument `parameter`, if a Series has a table's index in another
    order, since the caller may have meant to match by index.
    """
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), masked, values.data)
    if hasattr(values, "to_pandas"):  # Arrow and Polars columns have no index to compare.
        return values.to_pandas().to_numpy()
    if any(_is_reordered(values, table) for table in tables):
        raise InputError(
            f"{parameter} has the table's index in another order, so it is ambiguous. Give "
            f"{parameter}.loc[table.index] to match by index, or {parameter}.to_numpy() to match "
            "by position."
        )
    return values


def _is_reordered(values: Any, table: Any) -> bool:
    if not (hasattr(values, "iloc") and hasattr(table, "iloc")):
        return False
    own, other = values.index, table.index
    if len(own) != len(other) or own.nlevels != other.nlevels or own.equals(other):
        return False
    return bool(own.isin(other).all() and other.isin(own).all())
