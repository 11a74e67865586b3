"""A rerun shares what has not changed, and gives what a run without any cache would give."""

import json
import os
import shutil

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from evensplit import load
from evensplit.inputs.storage import StoredFile
from evensplit.inputs.tables.table_file import TableFile
from tests.pipelines.support import Project, manifest, published, rows

SUBSETS = ("train", "dev", "val")


def subset_files(run):
    return {
        f"{subset}/{path.name}": path for subset in SUBSETS for path in (run / subset).iterdir()
    }


def shared(first, second):
    old = subset_files(first)
    return {
        name for name, it in subset_files(second).items() if name in old and it.samefile(old[name])
    }


def files_of(partition):
    return {f"{subset}/{partition}.csv" for subset in SUBSETS}


@pytest.fixture
def opened(monkeypatch):
    """The paths of the files that are read or hashed from now on."""
    paths, usual = [], StoredFile._stored
    monkeypatch.setattr(StoredFile, "_stored", lambda it: paths.append(it.url) or usual(it))
    return paths


def test_unchanged_partitions_are_shared_and_never_opened_even_after_pruning(project, opened):
    project.run("--keep-runs", 1)
    inodes = {name: it.stat().st_ino for name, it in subset_files(published(project.out)).items()}
    for number, month in enumerate(["feb", "mar"], start=1):
        opened.clear()
        project.put(month, rows(400 * number, 400 * number + 100))
        project.run("--keep-runs", 1)
        names = {os.path.basename(path) for path in opened}
        assert f"{month}.csv" in names
        assert "jan.csv" not in names
    files = subset_files(published(project.out))
    assert {name: files[name].stat().st_ino for name in inodes} == inodes
    assert len(project.runs()) == 1
    assert sum(map(len, load(project.out).values())) == 600


@pytest.mark.parametrize("keeps_time", [False, True])
def test_an_edited_file_is_written_afresh(project, keeps_time):
    project.run()
    first = published(project.out)
    damaged = first / "dev" / "jan.csv"
    good, status = damaged.read_bytes(), damaged.stat()
    damaged.write_bytes(good.replace(b"\nr", b"\nx", 1))
    if keeps_time:
        os.utime(damaged, ns=(status.st_atime_ns, status.st_mtime_ns))
    project.put("feb", rows(400, 500))
    project.run()
    assert shared(first, published(project.out)) == files_of("jan") - {"dev/jan.csv"}
    assert (published(project.out) / "dev" / "jan.csv").read_bytes() == good
    assert sum(map(len, load(project.out).values())) == 500


def test_a_shared_file_that_is_edited_during_the_run_stops_it(project, monkeypatch):
    project.run()
    first, usual = published(project.out), TableFile.read_keys

    def edit_then_read(file, key):
        (first / "val" / "jan.csv").write_text("id\n")
        return usual(file, key)

    project.put("feb", rows(400, 500))
    with monkeypatch.context() as patch:
        patch.setattr(TableFile, "read_keys", edit_then_read)
        assert "val/jan.csv was changed during the run" in project.run(status=75)
    assert published(project.out) == first
    project.run()
    assert sum(map(len, load(project.out).values())) == 500


def test_the_same_bytes_placed_another_way_are_not_shared(project):
    project.run()
    first = published(project.out)
    project.run("--fresh", "--seed", 5)
    assert not shared(first, published(project.out))


def change_something(rng, frames, lost, step):
    name = rng.choice(sorted(frames))
    frame, new = frames[name], rows(1000 * step, 1000 * step + int(rng.integers(5, 60)))
    match rng.choice(["append", "shuffle", "delete", "drop", "rename", "relabel"]):
        case "append":
            frames[name] = pd.concat([frame, new])
        case "shuffle":
            frames[name] = frame.sample(frac=1, random_state=step)
        case "delete":
            frames[name] = frame.iloc[3:]
        case "drop":
            lost[name] = frames.pop(name)
        case "rename":
            frames[f"{name}_moved"] = frames.pop(name)
        case "relabel":
            frames[name] = frame.assign(d=np.roll(frame["d"], 1))
    if lost and rng.random() < 0.5:
        frames.update([lost.popitem()])
    frames[f"{rng.choice(list('amz'))}{step}"] = rows(1000 * step + 500, 1000 * step + 540)


def outcome(project):
    run = published(project.out)
    summary = (run / "reports" / "summary.json").read_text()
    summary = json.loads(summary.replace(str(project.out), "OUT"))  # Commands name the folder.
    return {
        "files": {name: path.read_bytes() for name, path in subset_files(run).items()},
        "ledger": pq.read_table(run / "assignments.parquet").to_pydict(),
        "changes": manifest(project.out)["changes"],
        "verdict": [summary[it] for it in ("passed", "headline", "findings", "advice")],
        "variables": (run / "reports" / "variables.csv").read_text(),
    }


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.first_case_is_enough
@pytest.mark.usefixtures("short_parts")
def test_a_rerun_gives_what_it_would_with_the_caches_deleted(tmp_path, monkeypatch, seed):
    rng, lost = np.random.default_rng(seed), {}
    frames = {name: rows(100 * it, 100 * it + 100) for it, name in enumerate("bdfh")}
    cached = Project(tmp_path)
    (tmp_path / "bare").mkdir()
    bare = Project(tmp_path / "bare")
    bare.input, previous = cached.input, None
    for step in range(1, 6):
        for name in {path.stem for path in cached.input.iterdir()} - frames.keys():
            (cached.input / f"{name}.csv").unlink()
        for name, frame in frames.items():
            cached.put(name, frame)
        cached.run()
        with monkeypatch.context() as patch:  # Every key is looked up, wherever it stood.
            patch.setattr("evensplit.history.ledger.entries._standing", lambda *_: [])
            patch.setattr("evensplit.history.ledger.parts.ONE_FILE_ENTRIES", 10**9)
            bare.run()
        assert outcome(cached) == outcome(bare)
        assert previous is None or shared(previous, published(cached.out))
        previous = published(cached.out)
        shutil.rmtree(published(bare.out) / "intermediate")
        change_something(rng, frames, lost, step)
