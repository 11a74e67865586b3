"""What a folder of format 3 stored must keep binding, whatever becomes of the searches.

Its rows 0 to 29 were `visits(0, 30)`, the first 12 of which have left.
"""

import shutil

import pandas as pd
import pytest

import evensplit
from tests.pipelines.content import embedding, image, text
from tests.pipelines.image_sets import put
from tests.pipelines.support import PROJECT, Project, manifest, published, rows, subsets_by

N_LEFT = 12


def visits(start, stop):
    """Only the rows that have left have images."""
    numbers = range(start, stop)
    return rows(start, stop)[["id", "a", "size"]].assign(
        patient_id=[f"p{it}" for it in numbers],
        text=[text(it) for it in numbers],
        vector=[embedding(it) for it in numbers],
        file=[f"{it}.jpg" if it < N_LEFT else None for it in numbers],
    )


@pytest.fixture
def stored(tmp_path):
    project = Project(tmp_path)
    shutil.copytree(PROJECT / "tests/pipelines/format_3/remembering", project.out)
    ledger = pd.read_parquet(published(project.out) / "assignments.parquet")
    project.homes = ledger["subset"][~ledger["present"]].tolist()
    return project


def test_it_opens_and_knows_what_has_left_and_what_is_edited(stored):
    before = subsets_by(stored.out)
    loaded = evensplit.load(stored.out)
    assert {key: subset for subset, frame in loaded.items() for key in frame["id"]} == before

    left = range(N_LEFT)
    returning = {
        "patient_id": [f"p{it}" for it in left],
        "text": [text(it, is_copy=True) for it in left],
        "vector": [embedding(it, is_copy=True) for it in left],
        "file": [put(stored.input, f"copy{it}.png", image(it, is_copy=True)).name for it in left],
    }
    new = [
        visits(100 * step, 100 * step + N_LEFT).assign(**{column: cells})
        for step, (column, cells) in enumerate(returning.items(), 1)
    ]
    stored.put("feb", visits(N_LEFT, 30).assign(size=lambda frame: frame["size"] * 2))
    stored.put("mar", pd.concat(new))
    stored.run("--fail-on", "shared_group", key=None)

    now = subsets_by(stored.out)
    assert before.items() < now.items()
    assert manifest(stored.out)["changes"]["edited"] == len(before)
    for column, frame in zip(returning, new, strict=True):
        assert [now[key] for key in frame["id"]] == stored.homes, column
