"""The page's tables of what went into a run."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from evensplit.history.store.manifest import Manifest
from evensplit.model.compact import ColumnRole, Schema
from evensplit.report import words
from evensplit.report.table import Column, Table, tabulate

_ROLE_ORDER = ("key", "subset", "group", "label", "feature", "carried")


def columns(roles: Schema) -> Table:
    shown = [
        Column("Column", lambda column: column.name, "name"),
        Column("Role", lambda column: column.role, "name"),
        Column("Kind", _kind, "prose"),
    ]
    by_role = sorted(roles.columns, key=lambda column: _ROLE_ORDER.index(column.role))
    return tabulate(by_role, shown, "summary.json")


def partitions(manifest: Manifest) -> Table:
    shown = [
        Column("Partition", lambda item: item[0], "name"),
        Column("Rows", lambda item: f"{item[1]:,}"),
    ]
    return tabulate(list(manifest.partition_rows.items()), shown, "../manifest.json")


def set_aside_rows(rows: pd.DataFrame) -> Table:
    shown = [
        Column("Partition", lambda row: row.partition, "name"),
        Column("Row", lambda row: f"{row.row:,}"),
        Column("Key", lambda row: "" if pd.isna(row.key) else row.key, "name"),
        Column("Links the groups", lambda row: str(row.groups), "name"),
        Column("Which lie in", lambda row: str(row.subsets), "name"),
    ]
    return tabulate(rows, shown, "set_aside_rows.csv")


def parameters(values: Mapping[str, Any]) -> Table:
    shown = [
        Column("Parameter", lambda item: item[0], "name"),
        Column("Value", lambda item: _value(item[1]), "prose"),
    ]
    given = [(name, value) for name, value in _flattened(values) if value not in (None, {})]
    return tabulate(given, shown, "summary.json")


def _kind(column: ColumnRole) -> str:
    if column.role == "carried":
        return words.SET_ASIDE.get(column.kind, column.kind)
    if column.separator is None:
        return column.kind
    separator = "spaces" if column.separator == " " else repr(column.separator)
    return f"{column.kind}, separated by {separator}"


def _flattened(values: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Names as `--params` takes them."""
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from ((f"{name}.{inner}", item) for inner, item in value.items())
        else:
            yield name, value


def _value(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
