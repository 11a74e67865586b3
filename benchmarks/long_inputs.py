"""Synthetic Parquet inputs of several shapes, and a check of their published split by DuckDB."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.scoring import score_counts

SUBSETS = {"train": 0.8, "dev": 0.1, "val": 0.1}
_FLAG_RATES = 0.4 / np.arange(1, 31) ** 1.2
_CLASSES = pa.array([f"class {number}" for number in range(200)])


class Input(NamedTuple):
    name: str
    columns: Callable[[np.random.Generator, np.ndarray, int], dict]
    """Makes a file's columns, given its rows' numbers and the size of the whole input."""
    labels: str
    n_rows: int
    n_files: int

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        size = self.n_rows // self.n_files
        for number in range(self.n_files):
            self.write_file(folder / f"{number:04}.parquet", number * size, size)

    def write_file(self, path: Path, first_row: int, n_rows: int) -> None:
        rng, rows = np.random.default_rng(first_row), np.arange(first_row, first_row + n_rows)
        pq.write_table(pa.table(self.columns(rng, rows, self.n_rows)), path)

    def score(self, out: Path) -> str:
        """Size error / labels off / empty cells, from the published files. Users must be whole."""
        parts = (
            f"SELECT *, {number} AS subset FROM '{out}/current/{name}/*.parquet'"
            for number, name in enumerate(SUBSETS)
        )
        rows = duckdb.sql(" UNION ALL ".join(parts))
        sizes = rows.aggregate("subset, count(*) AS n").order("subset").fetchnumpy()["n"]
        if self.labels == "label":
            cells = rows.aggregate("subset, label, count(*) AS n").df()
            counts = cells.pivot_table("n", "subset", "label", fill_value=0).to_numpy()
            users = rows.aggregate("user_id, min(subset) < max(subset) AS is_divided")
            assert not len(users.filter("is_divided"))
        else:
            sums = rows.aggregate("subset, sum(COLUMNS('flag_'))", "subset").order("subset")
            counts = sums.df().drop(columns="subset").to_numpy()
        return "/".join(map(str, score_counts(sizes, counts, list(SUBSETS.values()))))


def _numbers(rng: np.random.Generator, n_rows: int, n_columns: int) -> dict:
    return {f"number_{column}": rng.normal(size=n_rows) for column in range(n_columns)}


def _keys(numbers: np.ndarray) -> pa.Array:
    digits = pc.utf8_lpad(pa.array(numbers).cast(pa.string()), 9, "0")
    return pc.binary_join_element_wise("row-", digits, "")


def _shuffled_keys(rows: np.ndarray) -> pa.Array:
    return _keys(rows * 387_420_489 % 10**9)


def _flags(rng: np.random.Generator, rows: np.ndarray, _: int) -> dict:
    flags = [(rng.random(len(rows)) < rate).astype(np.int8) for rate in _FLAG_RATES]
    labels = {f"flag_{column}": cells for column, cells in enumerate(flags)}
    return {"key": _keys(rows), **labels, **_numbers(rng, len(rows), 10)}


def _related_flags(rng: np.random.Generator, rows: np.ndarray, _: int) -> dict:
    topics = rng.normal(size=(len(rows), 3)) @ np.random.default_rng(0).normal(0, 0.6, (3, 24))
    flags = (topics + rng.normal(size=topics.shape) > np.linspace(1, 4, 24)).astype(np.int8)
    labels = {f"flag_{column}": cells for column, cells in enumerate(flags.T)}
    return {"key": _shuffled_keys(rows), **labels, **_numbers(rng, len(rows), 8)}


def _users(rng: np.random.Generator, rows: np.ndarray, n_rows: int) -> dict:
    rates = 1 / np.arange(1, len(_CLASSES) + 1)
    return {
        "key": _shuffled_keys(rows),
        "user_id": rng.integers(n_rows // 10, size=len(rows)),
        "label": _CLASSES.take(rng.choice(len(rates), len(rows), p=rates / rates.sum())),
        **_numbers(rng, len(rows), 6),
    }


def flags(n_rows: int) -> Input:
    return Input("30 flags, 10 numbers", _flags, "flag_*", n_rows, 50)


def related_flags(n_rows: int) -> Input:
    return Input("24 flags that co-occur, 8 numbers", _related_flags, "flag_*", n_rows, 60)


def users(n_rows: int) -> Input:
    name = "200 classes, 6 numbers, users"
    return Input(name, _users, "label", n_rows, max(n_rows // 250_000, 1))
