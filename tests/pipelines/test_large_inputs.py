"""A published run drops a large central table, and a later stage makes it again."""

import pandas as pd

from evensplit.history.store import run_folder
from tests.pipelines.support import published


def ledger(project):
    return pd.read_parquet(published(project.out) / "assignments.parquet")


def test_a_stage_makes_the_table_that_was_dropped(project, monkeypatch):
    monkeypatch.setattr(run_folder, "MOST_TABLE_BYTES", 100)
    project.run()
    first, before = published(project.out), ledger(project)
    assert not (first / "intermediate/compact_table").exists()
    project.kedro_run("--pipelines", "diagnose,report")
    assert published(project.out) != first
    assert ledger(project).equals(before)
