"""Reads the non-numeric arguments of `assign`, by the same rules as a table's columns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.binning import Binned, bin_categories
from evensplit.columns.inference import feature_columns as features
from evensplit.columns.inference.decisions import Request
from evensplit.columns.inference.label_columns import read_label, settle
from evensplit.columns.label_blocks import Encoded
from evensplit.columns.parsing.keys import encode_ids
from evensplit.columns.parsing.stacked import StackedColumn
from evensplit.columns.reduction import reduce_column
from evensplit.errors import InputError
from evensplit.inputs import frame_types
from evensplit.inputs.from_pandas import to_arrow
from evensplit.model.buffers import codes_of, is_number, plain


def as_pandas(parameter: str, given: Any) -> Any:
    """Convert an array-like or table, such as Arrow's, to a Series, a DataFrame or a NumPy array.

    Raises `InputError`, naming the argument `parameter`, for anything else.
    """
    if isinstance(given, pd.Index | pd.api.extensions.ExtensionArray):
        return given.to_frame() if isinstance(given, pd.MultiIndex) else pd.Series(given)
    if frame_types.is_frame(given):
        return _with_numpy_numbers(frame_types.as_pandas(given))
    if isinstance(given, Sequence) and not isinstance(given, str | bytes):
        return pd.Series(list(given))
    if hasattr(given, "to_pandas"):
        return given.to_pandas()
    if hasattr(given, "__array__"):
        return np.asarray(given)
    if isinstance(given, Mapping) and all(np.ndim(cells) for cells in given.values()):
        return pd.DataFrame({name: pd.Series(list(cells)) for name, cells in given.items()})
    raise InputError(
        f"{parameter} is of type {type(given).__name__}. Give an array, a list or a DataFrame, "
        "with an entry for each row."
    )


def _with_numpy_numbers(frame: pd.DataFrame) -> pd.DataFrame:
    """Convert Arrow-backed numeric columns with no missing values to NumPy, in place, for speed."""
    for place, (_, cells) in enumerate(frame.items()):
        if is_number(cells.dtype.pyarrow_dtype) and not cells.hasnans:
            frame.isetitem(place, cells.to_numpy())
    return frame


def read_targets(columns: Sequence[tuple[str, Any]]) -> list[Encoded]:
    found = [read_label(*_prepare(Request(name, "label"), cells)) for name, cells in columns]
    return [decision.content for decision in settle(found) if decision.content]


def read_feature(name: str, cells: Any) -> Binned:
    role, binned = features.read_feature(*_prepare(Request(name, "feature"), cells))
    if isinstance(binned, Binned):
        return binned
    return bin_categories(name, np.full(len(cells), -(role.kind == "empty")), [role.kind])


def _prepare(request: Request, cells: Any) -> tuple[Request, StackedColumn]:
    reduced = reduce_column(plain(to_arrow(cells)), request)
    assert isinstance(reduced, pa.Array)  # Only a column with no role is ever left out.
    return request, StackedColumn([reduced])


def id_codes(ids: Any) -> NDArray[np.int32]:
    return codes_of(encode_ids(plain(to_arrow(ids))))
