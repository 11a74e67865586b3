"""Selects and orders the rows of the audit's tables that the report shows."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evensplit.diagnostics.results import Audit
from evensplit.model.compact import ColumnRole

_ROLE_ORDER = ("key", "subset", "group", "label", "feature", "carried")


def each_row(rows: Iterable) -> list:
    return list(rows.itertuples(index=False) if isinstance(rows, pd.DataFrame) else rows)


def by_role(columns: Iterable[ColumnRole]) -> list[ColumnRole]:
    return sorted(columns, key=lambda column: _ROLE_ORDER.index(column.role))


def fewest_held_out(audit: Audit) -> pd.DataFrame:
    """For each label, its row of `Audit.labels` for the hold-out with the fewest examples."""
    held_out = audit.labels[audit.labels["subset"] != audit.reference]
    return held_out.sort_values("rows", kind="stable").drop_duplicates("label").set_index("label")


def telling_labels(labels: pd.DataFrame, limit: int) -> pd.DataFrame:
    """Select the rows of `Audit.labels` for the `limit` labels most worth showing.

    Labels that miss their target come first. If there are too many, the commonest and the rarest
    are kept.
    """
    codes, names = pd.factorize(labels["label"])
    is_off = np.zeros(len(names), dtype=bool)
    is_off[codes[~labels["on_target"].to_numpy(dtype=bool)]] = True
    off = _both_ends(np.flatnonzero(is_off), limit)
    chosen = np.concatenate([off, _both_ends(np.flatnonzero(~is_off), limit - len(off))])
    places = np.full(len(names), limit)
    places[chosen] = np.arange(len(chosen))
    shown = np.flatnonzero(places[codes] < limit)
    return labels.iloc[shown[np.argsort(places[codes[shown]], kind="stable")]]


def worst_comparisons(variables: pd.DataFrame, limit: int) -> pd.DataFrame:
    """The worst row of `Audit.variables` for each of the `limit` worst variables.

    A variable is ok only if it is ok in every hold-out.
    """
    gravity = variables["verdict"].map({"shifted": 0, "too_small": 1, "ok": 2})
    worst = variables.iloc[np.argsort(gravity, kind="stable")].drop_duplicates("variable")
    return worst.sort_index().head(limit)


def rows_by(table: pd.DataFrame, column: str) -> dict[str, list]:
    """Group a table's rows, as named tuples, by `column`. For small tables this beats groupby."""
    grouped: dict[str, list] = {}
    for row in table.itertuples(index=False):
        grouped.setdefault(getattr(row, column), []).append(row)
    return grouped


def _both_ends(items: NDArray[np.intp], limit: int) -> NDArray[np.intp]:
    if len(items) <= limit:
        return items
    return np.concatenate([items[: limit - limit // 2], items[len(items) - limit // 2 :]])
