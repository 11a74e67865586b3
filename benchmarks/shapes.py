"""Synthetic tables of awkward shapes, through each interface: `split`, `audit` and `sweep` in a
warm process, and the whole job as `evensplit run` and as `kedro run`. Seconds, of one run each.
"""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import evensplit as package
from benchmarks.commands import PROJECT
from benchmarks.harness import best_time, markdown_table
from benchmarks.processes import BIN, evensplit, measured


class Shape(NamedTuple):
    name: str
    make: Callable[[np.random.Generator], pd.DataFrame]
    columns: dict[str, str]
    suffix: str = "parquet"


def flags(rng: np.random.Generator, n_rows: int, n_labels: int, top: float = 0.4) -> pd.DataFrame:
    rates = top / np.arange(1, n_labels + 1) ** 0.7
    return pd.DataFrame((rng.random((n_rows, n_labels)) < rates).astype(np.int8)).add_prefix("y")


def numbers(rng: np.random.Generator, n_rows: int, n_columns: int) -> pd.DataFrame:
    return pd.DataFrame(rng.normal(size=(n_rows, n_columns)).round(4)).add_prefix("x")


def names(prefix: str, codes: np.ndarray) -> pd.Series:
    return prefix + pd.Series(codes).astype(str)


def mixed(rng: np.random.Generator, n_rows: int) -> pd.DataFrame:
    days = pd.Timestamp("2026-01-01") + pd.to_timedelta(rng.integers(0, 365, n_rows), "D")
    return flags(rng, n_rows, 10).join(numbers(rng, n_rows, 4)).assign(day=days)


SHAPES = [
    Shape("small: 300 x 15, CSV", lambda rng: mixed(rng, 300), {}, "csv"),
    Shape(
        "wide: 20,000 x 500 features",
        lambda rng: flags(rng, 20_000, 5).join(numbers(rng, 20_000, 500)),
        {},
    ),
    Shape(
        "wide: 300 x 20,000 features",
        lambda rng: flags(rng, 300, 5).join(numbers(rng, 300, 20_000)),
        {},
    ),
    Shape("wide: 10,000 x 3,000 flags, CSV", lambda rng: flags(rng, 10_000, 3_000), {}, "csv"),
    Shape(
        "dense: 20,000 x 100 flags, a third set",
        lambda rng: pd.DataFrame(rng.random((20_000, 100)) < 1 / 3).add_prefix("y"),
        {},
    ),
    Shape(
        "20,000 classes in 500,000 rows",
        lambda rng: numbers(rng, 500_000, 2).assign(
            kind=names("c", (20_000 * rng.random(500_000) ** 2).astype(int))
        ),
        {"labels": "kind"},
    ),
    Shape(
        "60 huge groups in 1,000,000 rows",
        lambda rng: mixed(rng, 1_000_000).assign(
            site=(60 * rng.random(1_000_000) ** 2).astype(int)
        ),
        {"groups": "site"},
    ),
    Shape(
        "300,000 groups in 1,000,000 rows",
        lambda rng: mixed(rng, 1_000_000).assign(site=rng.integers(0, 300_000, 1_000_000)),
        {"groups": "site"},
    ),
    Shape(
        "a category of 50,000 values in 500,000 rows",
        lambda rng: flags(rng, 500_000, 10).assign(
            town=names("t", (50_000 * rng.random(500_000) ** 3).astype(int))
        ),
        {"features": "town"},
    ),
    Shape(
        "a continuous target, 500,000 x 10", lambda rng: numbers(rng, 500_000, 11), {"labels": "x0"}
    ),
    Shape("xlsx, 30,000 x 15", lambda rng: mixed(rng, 30_000), {}, "xlsx"),
    Shape("JSON Lines, 200,000 x 15", lambda rng: mixed(rng, 200_000), {}, "jsonl"),
    Shape(
        "COCO, 30,000 images of 80 classes",
        lambda rng: flags(rng, 30_000, 80) * rng.integers(1, 5, (30_000, 80)),
        {},
        "json",
    ),
]


def write_coco(counts: pd.DataFrame, path: Path) -> None:
    classes = counts.drop(columns="key").to_numpy()
    cells = np.repeat(np.argwhere(classes), classes[classes > 0], axis=0).tolist()
    content = {
        "images": [{"id": row, "file_name": key} for row, key in enumerate(counts["key"])],
        "categories": [{"id": number, "name": f"y{number}"} for number in range(classes.shape[1])],
        "annotations": [
            {"id": number, "image_id": row, "category_id": kind, "bbox": [1, 2, 30, 40]}
            for number, (row, kind) in enumerate(cells)
        ],
    }
    path.write_text(json.dumps(content))


WRITERS: dict[str, Callable[[pd.DataFrame, Path], None]] = {
    "parquet": lambda table, path: table.to_parquet(path),
    "csv": lambda table, path: table.to_csv(path, index=False),
    "xlsx": lambda table, path: table.to_excel(path, index=False),
    "jsonl": lambda table, path: table.to_json(
        path, orient="records", lines=True, date_format="iso"
    ),
    "json": write_coco,
}


def measure(shape: Shape, folder: Path) -> list[str]:
    table = shape.make(np.random.default_rng(0))
    table = table.assign(key=names("row-", np.arange(len(table))))
    WRITERS[shape.suffix](table, path := folder / f"table.{shape.suffix}")
    is_coco = shape.suffix == "json"
    columns = {"key": "key", **shape.columns, **({"labels": "y*"} if is_coco else {})}
    split, parts = best_time(lambda: package.split(table, **columns), repeats=1)
    audit, _ = best_time(lambda: package.audit(table, parts.assignment, **columns), repeats=1)
    sweep, _ = best_time(lambda: package.sweep(table, **columns), repeats=1)

    columns = {} if is_coco else columns
    options = [f"--{name}={value}" for name, value in columns.items()]
    command = evensplit("run", path, "--out", folder / "first", *options)
    given = [f"input={path}", f"output={folder}/second", *(f"columns.{it[2:]}" for it in options)]
    kedro = measured(BIN / "kedro", "run", "--params", ",".join(given), cwd=PROJECT)
    seconds = [split, audit, sweep, command.seconds, kedro.seconds]
    return [shape.name, *(f"{it:.2f}" for it in seconds), f"{command.peak_bytes / 1e9:.2f}"]


def run(data: Path | None) -> str:
    lines = []
    for shape in [SHAPES[0], *SHAPES]:  # The first one loads the kernels.
        with tempfile.TemporaryDirectory() as scratch:
            lines.append(measure(shape, Path(scratch)))
    header = ["shape", "`split`", "`audit`", "`sweep`", "`evensplit run`", "`kedro run`", "GB"]
    return markdown_table(header, lines[1:])
