"""The 30 million rows with users of the whole job, on a Dask scheduler with two workers of one
thread each, all on this machine. CPU time is user and system time, from the start of the job to its
end. The job is then run again, and one worker is killed while the buckets are being placed.
"""

import subprocess
import tempfile
import time
from pathlib import Path

import duckdb
import psutil

from benchmarks.cluster import dask_cluster
from benchmarks.long_inputs import users
from benchmarks.processes import BIN, measured

INPUT = users(30_000_000)


def run(data: Path | None) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        INPUT.write(source := (folder := Path(scratch)) / "in")
        job = [BIN / "evensplit", "run", source, "--key", "key", "--labels", INPUT.labels, "--out"]
        measured(*job, folder / "local")
        with dask_cluster(folder) as (address, workers):
            cluster, own = psutil.Process().children(), psutil.Process()
            before = {it.pid: sum(it.cpu_times()[:2]) for it in cluster}
            ended = sum(own.cpu_times()[2:4])
            finished = measured(*job, folder / "dask", "--scheduler", address)
            client = sum(own.cpu_times()[2:4]) - ended
            spent = {it.pid: sum(it.cpu_times()[:2]) - before[it.pid] for it in cluster}
            on_workers = sum(spent[it.pid] for it in workers)
            _with_a_kill([*job, folder / "killed", "--scheduler", address], folder, workers[0])
        moved = [_count_moved(folder / "local", folder / it) for it in ("dask", "killed")]
    total = client + sum(spent.values())
    return (
        f"The job takes {finished.seconds:.0f} s, and {total:.0f} s of CPU time: "
        f"{on_workers / total:.0%} on the workers, {client / total:.0%} in the client, and the "
        f"rest in the scheduler. The client peaks at {finished.peak_bytes / 1e9:.2f} GB. Against "
        f"local threads, {moved[0]} rows have another subset, and {moved[1]} after the kill."
    )


def _with_a_kill(command: list, folder: Path, worker: subprocess.Popen) -> None:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as job:
        while job.poll() is None and not any(folder.glob("killed/runs/*/*/scratch/*.dealt")):
            time.sleep(0.05)
        assert job.poll() is None
        worker.kill()
    assert job.returncode == 0


def _count_moved(one: Path, other: Path) -> int:
    """The rows of the hold-outs that only one of two splits has there."""
    files = [f"{out}/current/{subset}/*" for out in (one, other) for subset in ("dev", "val")]
    rows = f"SELECT key, parse_path(filename)[-2] FROM read_parquet({files}, filename = true)"
    return len(duckdb.sql(f"{rows} GROUP BY ALL HAVING count(*) = 1"))
