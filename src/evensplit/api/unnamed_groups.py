"""Warns when a splitter is given a frame with groups in it, and no `groups`."""

import warnings
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from evensplit.api.frame_tables import compact_frame
from evensplit.columns.entities.keeping import MOST_COLUMNS
from evensplit.columns.entities.sampling import sample_size
from evensplit.errors import InputError, quoted
from evensplit.inputs.frame_types import as_pandas, is_frame, take_rows
from evensplit.model.entities import Entity
from evensplit.options.columns import ColumnOptions


def warn_of_unnamed_groups(X: Any, y: Any) -> None:
    """Warn if `X` is a table with an id, such as a patient's, that `split` would group rows by.

    Like scikit-learn's, the splitters keep rows together only when given `groups`.
    """
    if not is_frame(X) or not len(X):
        return
    n_rows = len(X)
    rows = np.sort(np.random.default_rng(0).choice(n_rows, min(n_rows, sample_size(n_rows)), False))
    frame = _sampled_columns(as_pandas(take_rows(X, rows) if len(rows) < n_rows else X))
    if not any(_may_hold_ids(cells) for _, cells in frame.items()):
        return
    if getattr(y, "ndim", 0) == 1 and len(y) == n_rows and "y" not in frame:
        frame = frame.assign(y=np.asarray(y)[rows])
    options = ColumnOptions.of(labels=[], near_copies="apart")
    with suppress(InputError):  # A frame that `split` would refuse is still valid here.
        entities = compact_frame(frame, options).schema.entities
        if kept := [it for it in entities if it.use == "kept" and it.name != "y"]:
            warnings.warn(
                f"{quoted(kept[0].name)} in X names groups of rows ({kept[0].evidence}), which "
                "this split divides, so a score may be far too good. "
                f"Pass groups={_expression(kept[0], frame)}.",
                stacklevel=4,
            )


def _sampled_columns(frame: pd.DataFrame) -> pd.DataFrame:
    is_kept = np.array([kind.kind not in "fiub" for kind in frame.dtypes], bool)
    is_kept[: MOST_COLUMNS // 2] = is_kept[-MOST_COLUMNS // 2 :] = True
    return frame.loc[:, is_kept]


def _may_hold_ids(cells: pd.Series) -> bool:
    return cells.dtype.kind != "f" or bool((cells.dropna().iloc[:100] % 1 == 0).all())


def _expression(entity: Entity, frame: pd.DataFrame) -> str:
    by_text = {str(name): name for name in frame.columns.tolist()}  # A name may be a number.
    columns = [by_text.get(name, name) for name in entity.columns]
    if entity.pattern:
        return f"X[{columns[0]!r}].str.extract({entity.pattern!r})[0]"
    return f"X.groupby({columns!r}).ngroup()" if len(columns) > 1 else f"X[{columns[0]!r}]"
