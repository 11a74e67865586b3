"""Splits by time and by place beside ordinary ones of the same files, through `evensplit run`, on
the synthetic partitions of the scale suite. Times are one run each, start-up included.
"""

import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.scale import partition, run_job


def run(data: Path | None) -> str:
    return f"{_by_time(10_000_000, 100)}\n{_by_place(10_000_000, 100)}"


def _by_time(n_rows: int, n_files: int) -> str:
    dated = partial(partition, is_dated=True)
    costs = _beside_ordinary(n_rows, n_files, dated, "--time", "taken", "--gap", "1d")
    return f"With a column of dates added, {costs} by time with a gap of a day."


def _by_place(n_rows: int, n_files: int) -> str:
    def placed(first_row: int, size: int) -> pa.Table:
        rng, table = np.random.default_rng([first_row, 1]), partition(first_row, size)
        table = table.append_column("lat", pa.array(rng.uniform(35, 60, size)))
        return table.append_column("lon", pa.array(rng.uniform(-10, 30, size)))

    options = "--place", "lat,lon", "--block", "50km", "--gap", "1km"
    costs = _beside_ordinary(n_rows, n_files, placed, *options)
    return f"With coordinates added, {costs} in blocks of 50 km with a gap of 1 km."


def _beside_ordinary(
    n_rows: int, n_files: int, make: Callable[[int, int], pa.Table], *options: str
) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        folder, size = Path(scratch), n_rows // n_files
        (folder / "in").mkdir()
        for number in range(n_files):
            pq.write_table(make(number * size, size), folder / f"in/{number:04}.parquet")
        ordinary = run_job(folder)
        shutil.rmtree(folder / "out")
        jobs = ordinary, run_job(folder, *options)
    first, second = (f"{job.seconds:.1f} s and {job.peak_bytes / 1e9:.2f} GB" for job in jobs)
    return f"{n_rows:,} rows take {first} as an ordinary split, and {second}"
