"""A long ledger is a folder of parts, of which a rerun writes only those that have changed."""

import shutil
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pytest

from evensplit import load
from tests.pipelines.support import evensplit, manifest, published, rows, subsets_by

pytestmark = pytest.mark.usefixtures("short_parts")


def parts_of(out):
    return sorted((published(out) / "assignments.parquet").iterdir())


def subsets_in_ledger(out):
    ledger = pd.read_parquet(published(out) / "assignments.parquet").query("present")
    return dict(zip(ledger["key"], ledger["subset"], strict=True))


def test_a_rerun_writes_only_the_parts_that_changed(project):
    project.put("mar", rows(400, 500))
    project.put("may", rows(500, 600))
    project.run()
    before = {part.stat().st_ino for part in parts_of(project.out)}
    project.put("apr", rows(600, 700))
    project.put("mar", rows(400, 500).iloc[1:])
    project.run("--keep-runs", 1)

    written = [part for part in parts_of(project.out) if part.stat().st_ino not in before]
    assert set(pd.concat(map(pd.read_parquet, written))["partition"]) == {"apr.csv", "mar.csv"}
    assert subsets_in_ledger(project.out) == subsets_by(project.out)
    folder = published(project.out) / "assignments.parquet"
    assert len(pl.read_parquet(folder)) == 700
    assert duckdb.sql(f"SELECT count(*) FROM '{folder}/*.parquet'").fetchall() == [(700,)]


@pytest.mark.parametrize("harm", [Path.unlink, lambda part: part.write_bytes(b"PAR1")])
def test_a_harmed_part_stops_the_run(project, harm):
    project.run()
    harm(parts_of(project.out)[1])
    project.put("feb", rows(400, 500))
    assert "assignments.parquet/" in project.run(status=2)


def test_a_ledger_of_format_1_grows_into_parts(tmp_path):
    fixture = Path(__file__).parent / "format_1"
    source = shutil.copytree(fixture / "input", tmp_path / "input")
    out = shutil.copytree(fixture / "keyed", tmp_path / "out")
    before = subsets_by(out)
    for first in (900, 1000):
        batch = rows(first, first + 40).assign(patient=f"new{first}")
        batch.to_csv(source / f"new{first}.csv", index=False)
        evensplit("run", source, "--out", out, "--fail-on", "shared_group")
    assert manifest(out)["format_version"] == 3
    assert len(parts_of(out)) > 1
    assert before.items() < subsets_in_ledger(out).items() == subsets_by(out).items()


@pytest.mark.thorough
def test_parts_are_shared_on_s3(project, s3):
    for first in (400, 500):
        project.put(f"later{first}", rows(first, first + 100))
        evensplit("run", project.input, "--out", f"{s3.url}/out", "--key", "id")
    assert len(s3.filesystem.glob(f"{s3.url}/out/runs/*/assignments.parquet/*")) > 4
    assert sum(map(len, load(f"{s3.url}/out").values())) == 600
