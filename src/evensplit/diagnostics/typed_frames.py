"""Builds DataFrames whose column types stay the same even when they have no rows."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray


def frame_of_columns(columns: Mapping[str, NDArray]) -> pd.DataFrame:
    """Build a DataFrame from arrays, storing object arrays as text."""
    typed = {
        name: pd.array(values, dtype="str") if values.dtype.kind in "OU" else values
        for name, values in columns.items()
    }
    return pd.DataFrame(typed)


def frame_of_rows(rows: Sequence[Sequence[object]], types: Mapping[str, type]) -> pd.DataFrame:
    """Build a DataFrame from rows of values. `types` has the columns' names and types, in order."""
    columns: dict[str, NDArray] = {
        name: np.array([row[place] for row in rows], dtype=object if kind is str else kind)
        for place, (name, kind) in enumerate(types.items())
    }
    return frame_of_columns(columns)
