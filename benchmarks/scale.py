"""The whole default job through `evensplit run`, on synthetic Parquet partitions with a text key,
100 long-tailed labels as tags and 10 features. Beside it, a process in which pandas reads and
rewrites the same files. Times are one run each, start-up included, with compiled code cached.
Memory is the process's peak resident set. The score is size error / labels off / empty cells,
from an independent read of the published files. `fractions_count=groups` is one of the options that
hold all rows in one process.
"""

import re
import shutil
import sys
import tempfile
from datetime import datetime
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from scipy.sparse import csr_array, vstack

from benchmarks.harness import markdown_table
from benchmarks.processes import Finished, evensplit, measured
from benchmarks.scoring import score

SUBSETS = {"train": 0.8, "dev": 0.1, "val": 0.1}
TAGS = pa.array([f"tag_{number}" for number in range(100)])
STAGES = {
    "read": ("list_partitions", "read_partitions"),
    "merge": ("join_partitions",),
    "assign": ("find_links", "assign_subsets"),
    "write": ("write_subsets",),
    "check": ("check_subsets",),
    "audit": ("audit_subsets", "look_for_drift"),
    "sweep": ("try_ratios",),
}
REWRITE = """
import sys, pathlib, pandas
for path in pathlib.Path(sys.argv[1]).iterdir():
    pandas.read_parquet(path).to_parquet(pathlib.Path(sys.argv[2], path.name))
"""


def partition(first_row: int, n_rows: int, text_bytes: int = 0, is_dated: bool = False) -> pa.Table:
    rng = np.random.default_rng(first_row)
    rates = 0.5 / np.arange(1, len(TAGS) + 1) ** 1.1
    members = [rng.choice(n_rows, rng.binomial(n_rows, rate), replace=False) for rate in rates]
    tags = np.repeat(np.arange(len(TAGS)), [len(rows) for rows in members])
    labels = csr_array((np.ones(len(tags)), (np.concatenate(members), tags)), (n_rows, len(TAGS)))
    lists = pa.ListArray.from_arrays(labels.indptr.astype(np.int32), TAGS.take(labels.indices))
    numbers = pa.array(np.arange(first_row, first_row + n_rows)).cast(pa.string())
    columns = {
        "key": pc.binary_join_element_wise("images/", pc.utf8_lpad(numbers, 9, "0"), ".jpg", ""),
        "tags": pc.binary_join(lists, " "),
        **{f"number_{column}": rng.lognormal(size=n_rows) for column in range(8)},
        "age": rng.integers(18, 90, n_rows),
        "site": pa.array([f"site {n}" for n in range(20)]).take(rng.integers(0, 20, n_rows)),
    }
    if is_dated:
        seconds = first_row + rng.integers(0, n_rows, n_rows)
        columns["taken"] = np.datetime64("2020-01-01", "ms") + (10_000 * seconds).astype("m8[ms]")
    if text_bytes:
        letters = rng.integers(97, 123, (n_rows, text_bytes), dtype=np.uint8)
        columns["notes"] = pa.array(letters.view(f"S{text_bytes}").ravel()).cast(pa.string())
    return pa.table(columns)


def write_input(folder: Path, n_rows: int, n_files: int, text_bytes: int = 0) -> None:
    folder.mkdir()
    size = n_rows // n_files
    for number in range(n_files):
        pq.write_table(partition(number * size, size, text_bytes), folder / f"{number:04}.parquet")


def run_job(folder: Path, *options: object) -> Finished:
    columns = ("--key", "key", "--labels", "tags")
    return evensplit("run", folder / "in", "--out", folder / "out", *columns, "-v", *options)


def published_score(out: Path) -> str:
    parts = []
    for subset in SUBSETS:
        text = pq.read_table(out / "current" / subset, columns=["tags"])["tags"].combine_chunks()
        lists = pc.utf8_split_whitespace(pc.if_else(pc.equal(text, ""), None, text))
        tags = pc.index_in(lists.flatten(), TAGS).to_numpy()
        cells = (np.ones(len(tags), np.int8), (pc.list_parent_indices(lists).to_numpy(), tags))
        parts.append(csr_array(cells, (len(text), len(TAGS))))
    assignment = np.repeat(np.arange(len(parts)), [part.shape[0] for part in parts])
    return "/".join(map(str, score(vstack(parts).tocsr(), assignment, list(SUBSETS.values()))[:3]))


def stage_seconds(job: Finished) -> list[str]:
    """From the times of the log's lines. The first line comes when the run has its folder."""
    lines = re.findall(r"^(\S+ \S+) INFO (?:Starting run|Completed node: (\w+))", job.output, re.M)
    times = [datetime.fromisoformat(time).timestamp() for time, _ in lines]
    spent = {
        node: end - start
        for (_, node), start, end in zip(lines[1:], times, times[1:], strict=False)
    }
    stages = [sum(spent[node] for node in nodes) for nodes in STAGES.values()]
    return [f"{seconds:.1f}" for seconds in [*stages, job.seconds - sum(stages)]]


def measure(folder: Path, name: str, job: Finished) -> list[str]:
    (folder / "copy").mkdir()
    baseline = measured(sys.executable, "-c", REWRITE, folder / "in", folder / "copy").seconds
    shutil.rmtree(folder / "copy")
    ratio, memory = job.seconds / baseline, job.peak_bytes / 1e9
    figures = [f"{job.seconds:.1f}", f"{baseline:.1f}", f"{ratio:.1f}x", f"{memory:.2f}"]
    return [name, *figures, published_score(folder / "out"), *stage_seconds(job)]


def run(data: Path | None) -> str:
    lines, notes = [], []
    for n_rows, n_files, text_bytes in [
        (100_000, 1, 0),
        (1_000_000, 10, 0),
        (10_000_000, 100, 0),
        (10_000_000, 1, 0),
        (100_000, 2_000, 0),
        (1_000_000, 20, 0),
        (1_000_000, 20, 1_000),
    ]:
        name = f"{n_rows:,} in {n_files:,}" + (", with 1 kB of text a row" if text_bytes else "")
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write_input(folder / "in", n_rows, n_files, text_bytes)
            job = run_job(folder)
            lines.append(measure(folder, name, job))
            if n_files == 100:
                notes.append(_bytes_per_row(folder, n_rows))
                notes.append(f"With nothing new, it ends in {run_job(folder).seconds:.1f} s.")
                pq.write_table(partition(n_rows, n_rows // 100), folder / "in/new.parquet")
                lines.append(measure(folder, "the same, then 1% more", rerun := run_job(folder)))
                notes.append(f"The rerun logs `{re.findall('Partitions: .*', rerun.output)[0]}`.")
                shutil.rmtree(folder / "out")
                whole = run_job(folder, "--set", "split.fractions_count=groups")
                lines.append(measure(folder, "those, with `fractions_count=groups`", whole))
    header = ["rows in partitions", "s", "pandas, s", "ratio", "GB", "score", *STAGES, "rest"]
    return f"{markdown_table(header, lines)}\n\n{' '.join(notes)}"


def _bytes_per_row(folder: Path, n_rows: int) -> str:
    def stored(pattern: str) -> float:
        return sum(path.stat().st_size for path in (folder / "out/current").glob(pattern)) / n_rows

    return (
        f"On disk a row takes {stored('intermediate/counts/*'):.0f} bytes in what reruns use, and "
        f"{stored('assignments.parquet/*'):.0f} in the ledger."
    )
