"""Tables that are split by their partitions. Lower limits make a few thousand rows a long table."""

import json
import shutil
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from benchmarks.cluster import dask_cluster
from evensplit import load
from evensplit.inputs.tables.table_file import TableFile
from evensplit.model import sorted_hashes
from tests.pipelines.support import SHARES, Project, evensplit, manifest, published
from tests.pipelines.test_histories import live_through

pytestmark = pytest.mark.usefixtures("long_tables")

CLASSES = np.array(["cat", "dog", "fox", "owl"])
GROUPED = "--labels", "kind", "--groups", "user"


def table(start, stop, n_users=1500):
    rng, size = np.random.default_rng(start), stop - start
    return pd.DataFrame(
        {
            "id": [f"r{number}" for number in range(start, stop)],
            "user": rng.integers(n_users, size=size),
            "kind": rng.choice(CLASSES, size, p=[0.6, 0.3, 0.08, 0.02]),
            "x": rng.normal(size=size).round(6),
            "y": rng.normal(size=size).round(6),
        }
    )


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def put_in_parts(project, frame, n_parts):
    for number, (start, stop) in enumerate(pairwise(np.linspace(0, len(frame), n_parts + 1))):
        project.put(f"part-{number}", frame[int(start) : int(stop)])


def read_back(project, is_long=True):
    run = published(project.out)
    assert (run / "intermediate/counts").exists() == is_long
    files = [
        (it, path) for it in manifest(project.out)["subset_rows"] for path in (run / it).iterdir()
    ]
    frames = [pd.read_csv(path).assign(subset=subset) for subset, path in files]
    return pd.concat(filter(len, frames), ignore_index=True)


def subset_of(project, is_long=True):
    return read_back(project, is_long).set_index("id")["subset"].sort_index()


def assert_exact(rows, label="kind"):
    counts = pd.crosstab(rows[label], rows["subset"], margins=True)
    for subset, share in SHARES.items():
        assert ((counts[subset] - share * counts["All"]).abs() < 1).all()


def assert_whole(rows, *columns):
    assert rows.groupby(list(columns))["subset"].nunique().max() == 1


def test_sizes_and_labels_are_exact_and_the_report_counts_every_row(project):
    frame = table(0, 6000).rename(columns={"user": "user_id"})
    frame.loc[[7, 2500, 5900], "kind"] = "emu"
    put_in_parts(project, frame, 5)
    assert "No leak in the key, 'user_id' or identical rows" in project.run("--labels", "kind")

    rows, run = read_back(project), published(project.out)
    assert sorted(rows["id"]) == sorted(frame["id"])
    assert_whole(rows, "user_id")
    assert set(rows["subset"][rows["kind"] == "emu"]) == set(SHARES)
    assert rows["subset"].value_counts().to_dict() == {"train": 4800, "dev": 600, "val": 600}
    reported = pd.read_csv(run / "reports/labels.csv")
    counted = rows.groupby(["kind", "subset"]).size()
    assert reported.set_index(["label", "subset"])["count"].to_dict() == counted.to_dict()
    assert reported["on_target"].all()
    ledger = pd.read_parquet(run / "assignments.parquet").set_index("key")["subset"]
    assert ledger.to_dict() == subset_of(project).to_dict()
    groups = pd.read_parquet(run / "groups.parquet")
    pairs = set(zip(rows["user_id"].astype(str), rows["subset"], strict=True))
    assert sorted(zip(groups["id"], groups["subset"], strict=True)) == sorted(pairs)


@pytest.mark.parametrize("options", [GROUPED, ("--labels", "kind,x", "--groups", "")])
def test_neither_row_order_nor_partitions_change_the_split(project, options):
    put_in_parts(project, frame := table(0, 5000), 4)
    project.run(*options)
    first = subset_of(project)
    shutil.rmtree(project.out)
    put_in_parts(project, frame.sample(frac=1, random_state=0), 7)
    project.run(*options)
    assert subset_of(project).equals(first)


def test_a_rerun_reads_only_what_is_new_and_keeps_every_promise(project, monkeypatch):
    put_in_parts(project, table(0, 4000), 4)
    project.run(*GROUPED)
    before, read, usual = subset_of(project), [], TableFile.read
    project.put("a-later", table(4000, 6000, n_users=4000))
    monkeypatch.setattr(TableFile, "read", lambda it: read.append(it.name) or usual(it))
    project.run(*GROUPED)

    assert set(read) == {"a-later.csv"}
    assert subset_of(project)[before.index].equals(before)
    assert_whole(rows := read_back(project), "user")
    assert_exact(rows)
    assert manifest(project.out)["changes"]["added"] == 2000
    (published(project.out) / "val/part-1.csv").unlink()
    project.run(*GROUPED)
    assert len(read_back(project)) == 6000


def test_copies_and_chains_of_groups_stay_together_without_a_key(project):
    frame = table(0, 4000).assign(home=lambda it: it["user"] // 2).drop(columns="id")
    frame.loc[::400, "home"] = np.arange(10) * 70
    frame.loc[::9, ["user", "home"]] = None
    put_in_parts(project, pd.concat([frame, frame[::9]]), 5)
    project.run("--labels", "kind", "--groups", "user,home", key=None)
    rows = read_back(project)
    for columns in (["user"], ["home"], ["x", "y"]):
        assert_whole(rows, *columns)
    assert_exact(rows)
    assert pd.read_parquet(published(project.out) / "assignments.parquet")["key"].is_unique


def test_a_few_large_groups_are_placed_as_one_process_would(project):
    frame = table(0, 9000, n_users=30)
    put_in_parts(project, frame, 3)
    project.run(*GROUPED)
    assert_whole(rows := read_back(project), "user")
    shares = pd.crosstab(rows["kind"], rows["subset"], normalize="index")
    assert (shares - pd.Series(SHARES)).abs().max().max() < 0.02


@pytest.mark.parametrize(("setup", "seed"), [("groups", 1), ("copies together", 5)])
@pytest.mark.first_case_is_enough
def test_no_history_moves_a_row_or_divides_a_group(tmp_path, monkeypatch, setup, seed):
    monkeypatch.setattr("evensplit.history.long_tables.survey._MOST_TANGLED", 1)
    live_through(tmp_path, setup, seed, steps=5)


def test_a_split_by_time_is_that_of_one_process(tmp_path, monkeypatch):
    frame = table(0, 5000)
    days = np.arange(5000) // 20 + np.random.default_rng(0).integers(10, size=5000)
    frame["day"] = (np.datetime64("2026-01-01") + days).astype(str)

    def history(name):
        (tmp_path / name).mkdir()
        project, found = Project(tmp_path / name), []
        for n_rows in (4000, 5000):
            put_in_parts(project, frame[:n_rows], n_rows // 1000)
            project.run("--labels", "kind", "--time", "day", "--gap", "2d")
            run, recorded = published(project.out), manifest(project.out)
            findings = json.loads((run / "reports/summary.json").read_text())["findings"]
            found += [
                subset_of(project, name == "long").to_dict(),
                [recorded[it] for it in ("cuts", "changes", "subset_rows", "gaps")],
                (run / "reports/set_aside_rows.csv").read_text(),
                [it["message"] for it in findings if it["check"] == "periods"],
            ]
        return found

    long = history("long")
    monkeypatch.setattr("evensplit.history.long_tables.survey.LONG_FROM", 10**6)
    assert long == history("short")


def test_blocks_of_land_stay_whole(project):
    frame = (
        table(0, 4000)
        .drop(columns="user")
        .assign(x=lambda it: it["x"] * 9, y=lambda it: it["y"] * 9)
    )
    put_in_parts(project, frame, 3)
    project.run("--labels", "kind", "--place", "x,y", "--block", "2")
    rows = read_back(project)
    assert_whole(rows.assign(x=rows["x"] // 2, y=rows["y"] // 2), "x", "y")
    assert_exact(rows)


def test_faults_in_rows_outside_the_sample_are_found(project):
    frame = table(0, 4000).assign(day="2026-01-01")
    put_in_parts(project, frame.assign(id=frame["id"].replace("r3999", "r5")), 4)
    assert "repeated: 'r5' in 'part-0.csv', 'part-3.csv'" in project.run(*GROUPED, status=2)
    frame.loc[3456, "day"] = None
    put_in_parts(project, frame, 4)
    assert "row 457 of part-3.csv" in project.run("--labels", "kind", "--time", "day", status=2)


def test_a_cell_outside_the_sample_can_change_a_labels_kind(project):
    frame = table(0, 4000).assign(grade=np.arange(4000) % 2).drop(columns=["kind", "user"])
    frame.loc[3456, "grade"] = 2
    put_in_parts(project, frame, 4)
    project.run("--labels", "grade")
    assert read_back(project).query("grade == 2")["subset"].tolist() == ["train"]
    assert len(pd.read_csv(published(project.out) / "reports/labels.csv")) == 9


def test_free_text_brings_all_rows_together(project):
    words = np.random.default_rng(0).choice(
        [*CLASSES, *["the", "a", "sees", "eats", "near", "far"]], (300, 12)
    )
    texts = [f"{' '.join(row).capitalize()}." for row in words]
    put_in_parts(project, table(0, 600).assign(text=texts * 2), 3)
    project.run("--labels", "kind")
    assert_whole(read_back(project, is_long=False), "text")


@pytest.mark.thorough
def test_the_draw_is_fair_to_small_and_large_groups(project):
    frame = table(0, 6000)
    frame["user"] = (1200 * np.random.default_rng(0).random(6000) ** 2).astype(int)
    put_in_parts(project, frame, 3)
    held = []
    for seed in range(12):
        project.run(*GROUPED, "--seed", seed, "--fresh")
        held.append(read_back(project).groupby("user")["subset"].first() != "train")
    rates, sizes = pd.concat(held, axis=1).mean(axis=1), frame.groupby("user").size()
    by_size = rates.groupby(pd.cut(sizes, [0, 2, 5, 10, 30]), observed=True).mean()
    assert by_size.between(0.15, 0.25).all()
    assert rates.max() < 1


@pytest.mark.thorough
def test_stages_run_apart_and_again(project):
    put_in_parts(project, table(0, 3000), 3)
    for stage in (
        "ingest",
        "split",
        "diagnose",
        "report",
        "diagnose,report",
        "split,diagnose,report",
    ):
        project.kedro_run("--pipelines", stage, params="columns.labels=kind,columns.groups=user")
        if stage == "report":
            first = subset_of(project)
    assert subset_of(project).equals(first)
    assert_exact(read_back(project))


@pytest.mark.thorough
def test_an_object_store_gives_the_local_split(project, s3):
    out = f"{s3.url}/out"
    for start in (0, 2000):
        project.put(f"from-{start}", table(start, start + 2000))
        project.run(*GROUPED)
        evensplit(*project.arguments(*GROUPED), "--out", out)
    found = load(out)
    assert sorted(found["val"]["id"]) == sorted(read_back(project).query("subset == 'val'")["id"])


@pytest.mark.thorough
def test_a_cluster_gives_the_local_split_even_if_a_worker_dies(project, tmp_path):
    for start in range(0, 1_200_000, 100_000):
        table(start, start + 100_000, 200_000).to_parquet(project.input / f"{start}.parquet")
    with project.start(*GROUPED) as process:
        assert process.wait() == 0
    local, project.out = pd.read_parquet(project.out / "current/val"), tmp_path / "on-dask"
    with (
        dask_cluster(tmp_path) as (address, workers),
        project.start(*GROUPED, "--scheduler", address) as process,
    ):
        while process.poll() is None and not any(project.out.glob("runs/*/*/scratch/*.free")):
            pass
        workers[0].kill()
        assert process.wait() == 0, process.stdout.read()
    assert pd.read_parquet(project.out / "current/val").equals(local)


@pytest.mark.parametrize("n_bits", [3, 20, 64])
def test_hashes_are_sorted_and_found_as_numpy_does(n_bits):
    values = np.random.default_rng(n_bits).integers(2**n_bits, size=5000, dtype=np.uint64)
    order, ordered = sorted_hashes.in_order(values)
    assert (order == np.argsort(values, kind="stable")).all()
    assert (ordered == np.sort(values)).all()
    found, places = sorted_hashes.places_among(known := np.unique(values[:3]), values)
    assert (found == np.flatnonzero(np.isin(values, known))).all()
    assert (known[places] == values[found]).all()
    assert not len(sorted_hashes.places_among(known[:0], values)[0])
