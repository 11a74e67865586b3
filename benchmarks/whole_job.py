"""`evensplit run` on synthetic Parquet files, beside a process in which DuckDB writes three subsets
by a hash of the key. evensplit is given the key and the labels. It finds the users itself: each has
ten rows on average, spread over all files. Keys are out of order in all but the first shape. The
rerun follows one more file, with 1% more rows. Times include start-up, with compiled code cached,
and are the best of three runs taken in turns, or of one from 30 million rows up. Memory is the peak
resident set. New bytes count a hard-linked file once, as a multiple of the input's. The score is
size error / labels off / empty cells of the first run, read from the published files by DuckDB.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import markdown_table
from benchmarks.long_inputs import Input, flags, related_flags, users
from benchmarks.processes import Finished, evensplit, measured

INPUTS = [
    flags(5_000_000),
    related_flags(6_000_000),
    *map(users, (5_000_000, 30_000_000, 100_000_000)),
]
DUCKDB = """
import sys, duckdb
subset = "CASE hash(key) % 10 WHEN 0 THEN 'val' WHEN 1 THEN 'dev' ELSE 'train' END"
rows = f"SELECT *, {subset} AS subset FROM '{sys.argv[1]}/*.parquet'"
duckdb.sql(f"COPY ({rows}) TO '{sys.argv[2]}' (FORMAT parquet, PARTITION_BY subset)")
"""


class Turn(NamedTuple):
    duckdb: Finished
    first: Finished
    rerun: Finished
    first_bytes: int
    rerun_bytes: int
    score: str


def bytes_in(folder: Path) -> int:
    files = (Path(root, name).lstat() for root, _, names in os.walk(folder) for name in names)
    return sum({file.st_ino: file.st_size for file in files}.values())


def take_turn(given: Input, source: Path, out: Path) -> Turn:
    command = "run", source, "--out", out, "--key", "key", "--labels", given.labels
    os.sync()  # No tool waits for the writes of the one before.
    duckdb = measured(sys.executable, "-c", DUCKDB, source, out)
    shutil.rmtree(out)
    os.sync()
    first, first_bytes, score = evensplit(*command), bytes_in(out), given.score(out)
    given.write_file(new := source / "new.parquet", given.n_rows, given.n_rows // 100)
    rerun, rerun_bytes = evensplit(*command), bytes_in(out) - first_bytes
    shutil.rmtree(out)
    new.unlink()
    return Turn(duckdb, first, rerun, first_bytes, rerun_bytes, score)


def measure(given: Input, n_turns: int) -> tuple[float, float, list[str]]:
    """The times of a first run and a rerun as multiples of DuckDB's, and the table's line."""
    with tempfile.TemporaryDirectory() as scratch:
        given.write(source := Path(scratch, "in"))
        turns = [take_turn(given, source, Path(scratch, "out")) for _ in range(n_turns)]
        input_bytes, turn = bytes_in(source), turns[0]
    duckdb, first, rerun = (min(it[place].seconds for it in turns) for place in range(3))
    line = [
        f"{given.name}: {given.n_rows:,} rows in {given.n_files} files",
        f"{duckdb:.1f}",
        f"{first:.1f} ({first / duckdb:.1f}x)",
        f"{rerun:.1f} ({rerun / duckdb:.1f}x)",
        *(f"{max(it[place].peak_bytes for it in turns) / 1e9:.2f}" for place in range(3)),
        f"{turn.first_bytes / input_bytes:.2f}, {turn.rerun_bytes / input_bytes:.2f}",
        turn.score,
    ]
    return first / duckdb, rerun / duckdb, line


def run(data: Path | None) -> str:
    for given in (flags(1_200_000), users(1_200_000)):  # Compiles the kernels.
        measure(given, n_turns=1)
    results = [measure(it, 3 if it.n_rows < 30_000_000 else 1) for it in INPUTS]
    firsts, reruns, lines = zip(*results, strict=True)
    header = ["input", "DuckDB, s", "evensplit, s", "rerun, s", "DuckDB, GB", "evensplit, GB"]
    table = markdown_table([*header, "rerun, GB", "new bytes, first and rerun", "score"], lines)
    worst = f"On the worst shape, a run takes {max(firsts):.1f}x DuckDB's time"
    return f"{table}\n\n{worst}, and a rerun {max(reruns):.1f}x."
