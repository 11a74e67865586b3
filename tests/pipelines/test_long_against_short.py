"""A long table is read and remembered as a short one is, so a table may change between the two."""

import shutil

import pandas as pd
import pytest

from evensplit import load
from evensplit.inputs.tables.table_file import TableFile
from tests.pipelines.content import text
from tests.pipelines.support import PROJECT, SHARES, Project, manifest, published, rows, subsets_by
from tests.pipelines.test_long_runs import (
    GROUPED,
    assert_whole,
    put_in_parts,
    read_back,
    subset_of,
    table,
)

pytestmark = pytest.mark.usefixtures("long_tables")

UNSAMPLED = [7, 2500, 2900]
"""Rows of `table` that the sample lacks."""


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def is_long(project):
    return (published(project.out) / "intermediate/counts").exists()


def test_a_yes_no_column_is_a_label_even_if_the_sample_has_no_yes(project, monkeypatch):
    frame = rows(0, 3000).assign(rare=0, never=0)
    frame.loc[UNSAMPLED, "rare"] = 1
    put_in_parts(project, frame, 3)
    project.run()
    assert set(read_back(project).query("rare == 1")["subset"]) == set(SHARES)

    read, usual = [], TableFile.read
    monkeypatch.setattr(TableFile, "read", lambda it: read.append(it.name) or usual(it))
    project.put("later", rows(3000, 3100).assign(rare=0, never=0))
    project.run()
    assert set(read) == {"later.csv"}
    labels = pd.read_csv(published(project.out) / "reports/labels.csv")
    assert labels.query("label == 'rare'")["count"].tolist() == [1, 1, 1]


def test_a_label_is_not_empty_just_because_the_sample_is(project):
    frame = table(0, 3000).assign(kind=None).drop(columns="user")
    frame.loc[UNSAMPLED, "kind"] = "emu"
    put_in_parts(project, frame, 3)
    project.run("--labels", "kind")
    assert set(read_back(project).query("kind == 'emu'")["subset"]) == set(SHARES)


def test_copies_are_sought_even_if_the_sample_has_no_text(project):
    frame = table(0, 3000).assign(text=None).drop(columns="user")
    texts = [" ".join(map(text, range(start, start + 10))) for start in (0, 0, 10)]
    put_in_parts(project, frame.drop(UNSAMPLED), 3)
    project.put("texts", frame.loc[UNSAMPLED].assign(text=texts, kind="emu"))
    project.run("--labels", "kind")
    assert_whole(read_back(project, is_long=False), "text")


@pytest.mark.parametrize("limits", [(5, 10**6), (10**6, 5)])
@pytest.mark.first_case_is_enough
def test_groups_that_left_are_remembered_across_the_limit(project, monkeypatch, limits):
    def run(limit):
        monkeypatch.setattr("evensplit.history.long_tables.survey.LONG_FROM", limit)
        project.run("--labels", "kind", "--groups", "user&site")
        return subset_of(project, is_long=limit == 5)

    frame = table(0, 900).assign(site=lambda it: it.index % 3)
    put_in_parts(project, frame, 3)
    before = run(limits[0])
    project.put("part-0", frame[:300].assign(id=lambda it: "new-" + it["id"], x=0.5))
    after, left = run(limits[1]), frame["id"][:300]
    assert after["new-" + left].tolist() == before[left].tolist()


def test_a_partition_need_not_have_any_group(project):
    frame = table(0, 900).assign(file=lambda it: "s" + (it.index // 3).astype(str) + "_scan")
    frame.loc[0, "user"] = None
    frame[:600].to_json(project.input / "a.jsonl", orient="records", lines=True)
    lacking = frame[600:].drop(columns="user").assign(file="other")
    lacking.to_json(project.input / "b.jsonl", orient="records", lines=True)
    project.run(*GROUPED)
    assert is_long(project)
    project.run("--labels", "kind", "--groups", "", "--group-pattern", r"file=s(\d+)_", "--fresh")
    assert is_long(project)
    found = pd.concat(it.assign(subset=name) for name, it in load(project.out).items())
    assert_whole(found.query("file != 'other'"), "file")


def test_rows_that_a_split_by_place_sets_aside_count_as_moved(project):
    frame = table(0, 900).drop(columns="user")
    put_in_parts(project, frame, 3)
    project.run("--labels", "kind", "--place", "x,y", "--block", "0.25")
    trained, held = (read_back(project).query(f"subset == '{it}'") for it in ("train", "val"))
    frame.loc[frame["id"] == trained["id"].iloc[0], ["x", "y"]] = held[["x", "y"]].to_numpy()[0]
    put_in_parts(project, frame, 3)
    project.run("--set-aside-bridges")
    assert is_long(project)
    assert manifest(project.out)["changes"]["moved"] == {"train to set aside": 1}


@pytest.mark.parametrize(
    ("name", "key"),
    [("format_1/keyed", "id"), ("format_1/keyless", None), ("format_2/in_parts", "id")],
)
def test_a_folder_of_an_older_format_grows_as_a_long_table(project, name, key):
    stored = PROJECT / "tests/pipelines"
    shutil.copytree(stored / "format_1/input", project.input, dirs_exist_ok=True)
    shutil.copytree(stored / name, project.out)
    for start in (900, 1000):
        before = subsets_by(project.out)
        project.put(f"from-{start}", rows(start, start + 40).assign(patient=["p0", None] * 20))
        project.run("--fail-on", "shared_group", key=key)
        assert is_long(project)
        assert before.items() < subsets_by(project.out).items()
        assert {it: n for it, n in manifest(project.out)["changes"].items() if n} == {"added": 40}
    assert sum(map(len, load(project.out).values())) == len(before) + 40
    if key:
        assert_whole(read_back(project), "patient")
