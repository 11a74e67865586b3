import numpy as np
import pandas as pd
import pytest

from benchmarks.cluster import dask_cluster
from benchmarks.text_sets import edited, sentences
from evensplit.links.text import sketches
from tests.pipelines.support import Project, rows, subsets_by

TEXTS = sentences(300, 100)
VECTORS = np.random.default_rng(0).normal(size=(300, 24)).round(3).tolist()


def with_first_month(folder):
    project = Project(folder)
    project.put("jan", rows(0, 300).assign(text=TEXTS, vector=VECTORS))
    return project


def add_copies(project):
    """Rows 300 to 359 copy the texts of rows 0 to 59, and the next 40 the next 40 vectors."""
    texts = edited(TEXTS[:60], 1) + sentences(40, 100, seed=1)
    project.put("feb", rows(300, 400).assign(text=texts, vector=[None] * 60 + VECTORS[60:100]))


def assert_copies_together(subsets):
    assert all(subsets[f"r{row}"] == subsets[f"r{row + 300}"] for row in range(100))


def test_a_rerun_sketches_only_new_text_and_puts_copies_with_their_originals(tmp_path, monkeypatch):
    project, sketch, lengths = with_first_month(tmp_path), sketches.sketch, []
    project.run("--embeddings", "vector")
    before = subsets_by(project.out)

    monkeypatch.setattr(
        sketches, "sketch", lambda texts: lengths.append(len(texts)) or sketch(texts)
    )
    add_copies(project)
    project.run()

    assert lengths == [100]
    assert before.items() <= subsets_by(project.out).items()
    assert_copies_together(subsets_by(project.out))


@pytest.mark.thorough
def test_a_cluster_finds_the_same_copies(tmp_path):
    project = with_first_month(tmp_path)
    add_copies(project)
    project.run("--embeddings", "vector")
    on_threads, project.out = subsets_by(project.out), tmp_path / "on-dask"
    with dask_cluster(tmp_path) as (address, _):
        project.run("--embeddings", "vector", "--scheduler", address)

    assert subsets_by(project.out) == on_threads
    assert_copies_together(on_threads)
    assert pd.Series(on_threads).value_counts().tolist() == [320, 40, 40]
