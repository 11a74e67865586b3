"""Real `evensplit run` processes. *Growth:* half of a set, in its own order, and then ten equal
batches, a run after each; the score is size error / labels off / empty cells of the last published
files. *Kills:* a run that adds a tenth to 1.1 million rows gets SIGKILL 50 times, each time on a
new copy of the output folder, which is then read and run again. Thirty kills are spread evenly
over the run. Twenty are spread over its last step, from when it starts to publish until its end.
"""

import shutil
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.sparse import csr_array, load_npz

from benchmarks.harness import markdown_table
from benchmarks.processes import BIN, measured
from benchmarks.scale import SUBSETS, write_input
from benchmarks.scoring import score

KILLS, KILLS_WHILE_PUBLISHING = 50, 20


def command(folder: Path, *options: str, out: str = "out") -> list[object]:
    return [
        BIN / "evensplit",
        "run",
        folder / "in",
        "--out",
        folder / out,
        "--key",
        "key",
        *options,
    ]


def published(out: Path) -> pd.Series:
    """Each key's subset number, from the files that CURRENT names."""
    run = out / "runs" / (out / "CURRENT").read_text().strip()
    keys = [pd.read_parquet(run / subset, columns=["key"])["key"] for subset in SUBSETS]
    numbers = np.repeat(np.arange(len(keys)), list(map(len, keys)))
    return pd.Series(numbers, index=pd.concat(keys)).sort_index()


def growth(labels: csr_array, groups: np.ndarray | None) -> list[object]:
    n_rows = labels.shape[0]
    table = pd.DataFrame(labels.toarray()).add_prefix("label_").assign(key=np.arange(n_rows))
    options = ["--labels", "label_*"]
    if groups is not None:
        table["group"], options = groups, [*options, "--groups", "group"]
    batches = [np.arange(n_rows // 2), *np.array_split(np.arange(n_rows // 2, n_rows), 10)]
    moved, before = 0, pd.Series(dtype=int)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "in").mkdir()
        for number, rows in enumerate(batches):
            table.iloc[rows].to_parquet(folder / f"in/{number:02}.parquet", index=False)
            measured(*command(folder, *options))
            now = published(folder / "out")
            moved, before = moved + int((now[before.index] != before).sum()), now
    return [moved, "/".join(map(str, score(labels, now.to_numpy(), list(SUBSETS.values()))[:3]))]


def kills(folder: Path) -> str:
    write_input(folder / "in", 1_210_000, 11)
    held_back = (folder / "in/0009.parquet").rename(folder / "held_back")
    measured(*command(folder, "--labels", "tags", out="first"))
    held_back.rename(folder / "in/0009.parquet")
    again, out = command(folder, "--labels", "tags", "-v"), folder / "out"

    def start() -> subprocess.Popen[str]:
        shutil.rmtree(out, ignore_errors=True)
        shutil.copytree(folder / "first", out, symlinks=True)
        return subprocess.Popen(again, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def await_publishing(job: subprocess.Popen[str]) -> float:
        assert any("Completed node: write_report" in line for line in job.stdout)
        return time.perf_counter()

    with start() as job:
        started, publishing = time.perf_counter(), await_publishing(job)
        job.communicate()
    ended, old, new = time.perf_counter(), _subsets(folder / "first"), _subsets(out)
    early = np.linspace(0.02, 1, KILLS - KILLS_WHILE_PUBLISHING) * (publishing - started)
    late = np.linspace(0, 1, KILLS_WHILE_PUBLISHING) ** 2 * (ended - publishing)
    left, recovered = Counter(), 0
    for number, delay in enumerate([*early, *late]):
        with start() as job:
            if is_late := number >= len(early):
                await_publishing(job)
            time.sleep(delay)
            job.kill()
        found = _subsets(out)
        left[is_late, "old" if found == old else "new" if found == new else "mixed"] += 1
        measured(*again)
        recovered += _subsets(out) == new
    told = [
        f"{left[is_late, 'old']} left the old run, {left[is_late, 'new']} the new one and "
        f"{left[is_late, 'mixed']} anything else"
        for is_late in (False, True)
    ]
    return (
        f"Of the kills before publishing, {told[0]}. Of those during it, {told[1]}. "
        f"The next run gave the right split {recovered} times of {KILLS}."
    )


def _subsets(out: Path) -> list[pa.Table]:
    """Each subset's keys, from the files that CURRENT names."""
    run = out / "runs" / (out / "CURRENT").read_text().strip()
    return [pq.read_table(run / subset, columns=["key"]) for subset in SUBSETS]


def run(data: Path | None) -> str:
    lines = []
    for name in ("planet", "bibtex", "goemotions", "chestxray14") if data else ():
        patients = data / f"labels/{name}.groups.txt.gz"
        groups = np.loadtxt(patients, dtype=int) if patients.exists() else None
        labels = csr_array(load_npz(data / f"labels/{name}.npz"))
        lines.append([name + (" by patient" if patients.exists() else ""), *growth(labels, groups)])
    with tempfile.TemporaryDirectory() as scratch:
        notes = kills(Path(scratch))
    return f"{markdown_table(['set', 'rows moved', 'score at the end'], lines)}\n\n{notes}"
