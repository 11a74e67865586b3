"""Real `evensplit run` processes. *Growth:* half of a set, in its own order, and then ten equal
batches, a run after each; the score is size error / labels off / empty cells of the last published
files. *Kills:* a run that adds a batch gets SIGKILL at 50 evenly spread moments, each time on a new
copy of the output folder, which is then read and run again. *Dask:* a million rows on a scheduler
with two workers, one of which is killed once the first digest is written.
"""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, load_npz

from benchmarks.cluster import dask_cluster
from benchmarks.harness import markdown_table
from benchmarks.processes import BIN, measured
from benchmarks.scale import SUBSETS, write_input
from benchmarks.scoring import score

KILLS = 50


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
    write_input(folder / "in", 100_000, 10)
    held_back = (folder / "in/0009.parquet").rename(folder / "held_back")
    measured(*command(folder, "--labels", "tags", out="first"))
    held_back.rename(folder / "in/0009.parquet")
    again, out = command(folder, "--labels", "tags"), folder / "out"
    shutil.copytree(folder / "first", out, symlinks=True)
    old, seconds, new = published(out), measured(*again).seconds, published(out)
    outcomes = {"old": 0, "new": 0, "mixed": 0, "recovered": 0}
    for delay in np.linspace(0.02, 1, KILLS) * seconds:
        shutil.rmtree(out)
        shutil.copytree(folder / "first", out, symlinks=True)
        with subprocess.Popen(again, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as job:
            time.sleep(delay)
            job.kill()
        found = published(out)
        outcomes["old" if found.equals(old) else "new" if found.equals(new) else "mixed"] += 1
        measured(*again)
        outcomes["recovered"] += published(out).equals(new)
    return (
        f"Of {KILLS} kills, {outcomes['old']} left the old run, {outcomes['new']} the new one and "
        f"{outcomes['mixed']} anything else. "
        f"The next run gave the right split {outcomes['recovered']} times."
    )


def on_dask(folder: Path) -> str:
    write_input(folder / "in", 1_000_000, 20)
    measured(*command(folder, "--labels", "tags", out="local"))
    with dask_cluster(folder) as (address, workers):
        on_cluster = command(folder, "--labels", "tags", "--scheduler", address)
        with subprocess.Popen(
            on_cluster, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as job:
            while job.poll() is None and not any(folder.glob("out/runs/*/intermediate/digests/*")):
                time.sleep(0.01)
            workers[0].kill()
    differing = int((published(folder / "out") != published(folder / "local")).sum())
    return f"On Dask, {differing} rows got another subset than on local threads."


def run(data: Path | None) -> str:
    lines = []
    for name in ("planet", "bibtex", "goemotions", "chestxray14") if data else ():
        patients = data / f"labels/{name}.groups.txt.gz"
        groups = np.loadtxt(patients, dtype=int) if patients.exists() else None
        labels = csr_array(load_npz(data / f"labels/{name}.npz"))
        lines.append([name + (" by patient" if patients.exists() else ""), *growth(labels, groups)])
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        notes = f"{kills(Path(first))} {on_dask(Path(second))}"
    return f"{markdown_table(['set', 'rows moved', 'score at the end'], lines)}\n\n{notes}"
