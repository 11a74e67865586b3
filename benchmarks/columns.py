"""The time that it takes to turn input into labels and bin codes, before any splitting.

All data is synthetic. Arrays go through `variables_from_arrays`. Tables are held in memory, and go
through `digest_partition` and `merge_digests` one partition after another. Each figure is the
best wall time of up to five calls, after a warm-up that loads the compiled code.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from benchmarks.harness import best_time, markdown_table
from evensplit.columns.from_arrays import variables_from_arrays
from evensplit.links.digests import digest_partition, merge_digests
from evensplit.options.columns import ColumnOptions

OPTIONS = ColumnOptions(key="key", labels="tags")
SHAPES = [
    (10, 100_000, 100, 10),
    (1, 1_000_000, 100, 10),
    (2000, 50, 100, 10),
    (1, 100_000, 30_000, 10),
    (2, 10_000, 100, 500),
]
"""Partitions, rows in each, tags and features."""


def run(data: Path | None) -> str:
    arrays = markdown_table(["input", "ms"], _array_rows())
    header = ["partitions", "rows in each", "tags", "features", "reduce, s", "merge, s"]
    _table_row(1, 100, 10, 2)
    return f"{arrays}\n\n{markdown_table(header, [_table_row(*shape) for shape in SHAPES])}"


def _array_rows() -> Iterator[list[str]]:
    rng = np.random.default_rng(0)
    flags = rng.random((100_000, 14)) < 0.05
    inputs = {
        "100,000 x 14 flags, sparse": (csr_array(flags),),
        "100,000 x 14 flags, bool": (flags,),
        "100,000 x 14 flags, int64": (flags.astype(np.int64),),
        "1,000,000 rows of 10 classes": (rng.integers(10, size=1_000_000),),
        "100,000 x 10 features": (None, None, rng.normal(size=(100_000, 10))),
    }
    for name, arguments in inputs.items():
        variables_from_arrays(*arguments)
        seconds, _ = best_time(partial(variables_from_arrays, *arguments))
        yield [name, f"{seconds * 1000:.2f}"]


def _table_row(n_partitions: int, *shape: int) -> list[str]:
    tables = {str(number): _partition(number, *shape) for number in range(n_partitions)}
    reducing, digests = best_time(
        lambda: {name: digest_partition(table, name, OPTIONS) for name, table in tables.items()}
    )
    merging, _ = best_time(lambda: merge_digests(dict(digests), OPTIONS))
    return [*(f"{size:,}" for size in (n_partitions, *shape)), f"{reducing:.2f}", f"{merging:.2f}"]


def _partition(number: int, n_rows: int, n_tags: int, n_features: int) -> pa.Table:
    rng = np.random.default_rng(number)
    starts = np.cumsum([0, *(1 + rng.poisson(2, n_rows))], dtype=np.int32)
    tags = pa.array(rng.zipf(1.2, starts[-1]) % n_tags).cast(pa.string())
    columns = {
        "key": [f"images/{number}/{row}.jpg" for row in range(n_rows)],
        "tags": pc.binary_join(pa.ListArray.from_arrays(starts, tags), "|"),
    }
    return pa.table(columns | {f"x{place}": rng.normal(size=n_rows) for place in range(n_features)})
