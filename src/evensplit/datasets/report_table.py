"""A CSV dataset for the report's tables, with a rounded preview in Kedro-Viz."""

import re
from typing import Any

import pandas as pd
from kedro_datasets._typing import TablePreview
from kedro_datasets.pandas import CSVDataset

from evensplit.inputs.storage import locate

_LEADING = ("ratio", "method", "trial", "variable", "mean_score", "max_score", "ok", "worst_score")
"""The columns that lead the preview of a sweep table, since Kedro-Viz's panel fits few."""
_MEASURED = re.compile(
    "score|percent|fraction|distance|divergence|chance|p_value|width|recall|psi|variation|"
    "cramers|statistic|wasserstein"
)
"""Matches the names of the columns to round. Others may hold labels or keys, such as `3.14159`."""


class ReportTableDataset(CSVDataset):
    def __init__(self, *, filepath: str, credentials: Any = None, **rest: Any) -> None:
        super().__init__(filepath=filepath, credentials=credentials, **rest)
        self._url, self._credentials = filepath, credentials or {}

    def preview(self, nrows: int = 1000) -> TablePreview:
        """The first rows for Kedro-Viz, with scores rounded and the recommended ratio marked."""
        fs, path = locate(self._url, self._credentials)
        with fs.open(path, "rb") as file:
            table = pd.read_csv(file, dtype=str, keep_default_na=False, nrows=nrows)
        for name in filter(_MEASURED.search, table.columns):
            table[name] = table[name].map(_rounded)
        if "recommended" in table:
            table.loc[table.pop("recommended") == "True", "ratio"] += " (recommended)"
            leading = [name for name in _LEADING if name in table]
            table = table[[*leading, *table.columns.drop(leading)]]
        return TablePreview(table.to_dict(orient="split"))


def _rounded(cell: str) -> str:
    """Round a numeric cell to three significant digits, or from 100 up to a whole number.

    A cell that is not a number is returned unchanged.
    """
    try:
        number = float(cell)
    except ValueError:
        return cell
    return f"{number:.0f}" if abs(number) >= 100 else f"{number:.3g}"
