"""Large inputs are not stored again in the intermediate files, and that changes no result."""

import pickle

import numpy as np
import pandas as pd
import pytest

from evensplit.datasets import compact_table
from evensplit.history import slim_digests
from tests.pipelines.support import Project, published, rows


def parquet_project(folder):
    folder.mkdir()
    project = Project(folder)
    for start, stop in [(0, 12_000), (12_000, 12_000), (12_000, 12_100), (12_100, 24_000)]:
        frame = rows(start, stop).assign(Line=np.arange(start, stop), weight=1.5)
        frame["b"] = frame["b"].astype(bool if start else np.int8)
        frame.loc[::7, "size"] = None
        frame.astype({"id": str}).to_parquet(project.input / f"{start}-{stop}.parquet")
    return project


def ledger(project):
    return pd.read_parquet(published(project.out) / "assignments.parquet")


def digest_bytes(project):
    digests = published(project.out) / "intermediate/digests"
    return sum(path.stat().st_size for path in digests.iterdir())


def test_slim_digests_give_the_same_split(tmp_path, monkeypatch):
    lean, full = parquet_project(tmp_path / "lean"), parquet_project(tmp_path / "full")
    lean.run()
    monkeypatch.setattr(slim_digests, "_FEWEST_ROWS", 10**9)
    full.run()
    assert ledger(lean).equals(ledger(full))
    tables = [(published(it.out) / "reports/variables.csv").read_text() for it in (lean, full)]
    assert tables[0] == tables[1]
    assert digest_bytes(lean) < digest_bytes(full) - 6 * 24_000


def test_a_stage_makes_the_table_that_a_whole_run_did_not_store(project, monkeypatch):
    monkeypatch.setattr(compact_table, "ROWS_WORTH_STORING", 100)
    project.run()
    first, before = published(project.out), ledger(project)
    assert not (first / "intermediate/compact_table").exists()
    project.kedro_run("--pipelines", "diagnose,report")
    assert published(project.out) != first
    assert ledger(project).equals(before)


@pytest.mark.thorough
def test_the_table_is_stored_when_stages_run_apart(project, monkeypatch):
    monkeypatch.setattr(compact_table, "ROWS_WORTH_STORING", 100)
    for stage in ("ingest", "split", "diagnose", "report"):
        project.kedro_run("--pipelines", stage)
    assert (published(project.out) / "intermediate/compact_table").exists()


def test_a_copy_for_another_process_stores_the_table(tmp_path):
    dataset = compact_table.CompactTableDataset(path=str(tmp_path), model="")
    dataset.stays_in_process = True
    assert not pickle.loads(pickle.dumps(dataset)).stays_in_process


def test_a_long_fixed_subset_may_have_a_flag_of_its_own(project, tmp_path, monkeypatch):
    monkeypatch.setattr(slim_digests, "_FEWEST_ROWS", 1)
    monkeypatch.setattr(slim_digests, "_ROWS_PER_COLUMN", 1)
    rows(400, 500).assign(checked=np.arange(100) % 2).to_csv(tmp_path / "test.csv", index=False)
    project.run("--fixed", f"test={tmp_path / 'test.csv'}")
    assert len(pd.read_csv(published(project.out) / "test/test.csv")) == 100
