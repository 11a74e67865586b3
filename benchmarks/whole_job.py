"""`evensplit run` on synthetic rows with 30 flags, 10 numbers and a text key in 50 Parquet files,
beside two processes that also write three subsets: DuckDB, which splits by a hash of the key, and
pandas with scikit-learn, unstratified. The rerun follows one more file, with 1% more rows. Times
are the best of three runs, taken in turns, with start-up included and compiled code cached. Memory
is the highest peak resident set. New bytes count a hard-linked file once.
`WHOLE_JOB_ROWS=1000000,2000000` sets other sizes.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.harness import markdown_table
from benchmarks.processes import Finished, evensplit, measured

N_FILES = 50
FLAG_RATES = 0.4 / np.arange(1, 31) ** 1.2
DUCKDB = """
import sys, duckdb
subset = "CASE hash(key) % 10 WHEN 0 THEN 'val' WHEN 1 THEN 'dev' ELSE 'train' END"
rows = f"SELECT *, {subset} AS subset FROM '{sys.argv[1]}/*.parquet'"
duckdb.sql(f"COPY ({rows}) TO '{sys.argv[2]}' (FORMAT parquet, PARTITION_BY subset)")
"""
PANDAS = """
import os, sys, pandas
from sklearn.model_selection import train_test_split
train, rest = train_test_split(pandas.read_parquet(sys.argv[1]), test_size=0.2, random_state=0)
dev, val = train_test_split(rest, test_size=0.5, random_state=0)
os.mkdir(sys.argv[2])
for name, rows in {"train": train, "dev": dev, "val": val}.items():
    rows.to_parquet(f"{sys.argv[2]}/{name}.parquet", index=False)
"""
PEERS = {"DuckDB": DUCKDB, "pandas and scikit-learn": PANDAS}


def partition(first_row: int, n_rows: int) -> pa.Table:
    rng = np.random.default_rng(first_row)
    numbers = pa.array(np.arange(first_row, first_row + n_rows)).cast(pa.string())
    flags = [(rng.random(n_rows) < rate).astype(np.int8) for rate in FLAG_RATES]
    return pa.table(
        {
            "key": pc.binary_join_element_wise("row-", pc.utf8_lpad(numbers, 9, "0"), ""),
            **{f"flag_{column}": cells for column, cells in enumerate(flags)},
            **{f"number_{column}": rng.normal(size=n_rows) for column in range(10)},
        }
    )


def write_input(folder: Path, n_rows: int, n_files: int = N_FILES) -> None:
    folder.mkdir(parents=True)
    size = n_rows // n_files
    for number in range(n_files):
        pq.write_table(partition(number * size, size), folder / f"{number:04}.parquet")


def run_job(source: Path, out: Path) -> Finished:
    return evensplit("run", source, "--out", out, "--key", "key", "--labels", "flag_*")


def bytes_in(folder: Path) -> int:
    files = (Path(root, name).lstat() for root, _, names in os.walk(folder) for name in names)
    return sum({file.st_ino: file.st_size for file in files}.values())


def take_turns(source: Path, out: Path, n_rows: int) -> dict[str, tuple[Finished, int]]:
    """Each tool's run, and the bytes that it added."""
    results, new = {}, source / "new.parquet"
    for name, program in PEERS.items():
        os.sync()  # No tool waits for the writes of the one before.
        results[name] = measured(sys.executable, "-c", program, source, out), bytes_in(out)
        shutil.rmtree(out)
    os.sync()
    results["evensplit"] = run_job(source, out), (first_bytes := bytes_in(out))
    pq.write_table(partition(n_rows, n_rows // 100), new)
    results["evensplit, after 1% more"] = run_job(source, out), bytes_in(out) - first_bytes
    shutil.rmtree(out)
    new.unlink()
    return results


def measure(folder: Path, n_rows: int, n_turns: int = 3) -> list[list[str]]:
    write_input(source := folder / "in", n_rows)
    turns = [take_turns(source, folder / "out", n_rows) for _ in range(n_turns)]
    input_bytes, results = bytes_in(source), {}
    for name, (_, new_bytes) in turns[0].items():
        jobs = [turn[name][0] for turn in turns]
        best = Finished(min(it.seconds for it in jobs), max(it.peak_bytes for it in jobs), "")
        results[name] = best, new_bytes
    fastest = results["DuckDB"][0].seconds
    return [
        [
            f"{n_rows:,}",
            name,
            f"{job.seconds:.1f}",
            f"{job.seconds / fastest:.1f}x",
            f"{job.peak_bytes / 1e9:.2f}",
            f"{new_bytes / 1e9:.2f}",
            f"{new_bytes / input_bytes:.2f}x",
        ]
        for name, (job, new_bytes) in results.items()
    ]


def run(data: Path | None) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch), 600_000, n_turns=1)  # Compiles the kernels.
    lines = []
    for n_rows in os.environ.get("WHOLE_JOB_ROWS", "5000000,10000000").split(","):
        with tempfile.TemporaryDirectory() as scratch:
            lines += measure(Path(scratch), int(n_rows))
    header = ["rows", "tool", "s", "of DuckDB", "memory, GB", "new on disk, GB", "of the input"]
    return markdown_table(header, lines)
