"""A long table's promises hold where its sample misses the evidence, or its cache is damaged."""

import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from tests.pipelines.support import Project, published
from tests.pipelines.test_long_runs import (
    GROUPED,
    assert_whole,
    put_in_parts,
    read_back,
    subset_of,
    table,
)

pytestmark = pytest.mark.usefixtures("long_tables")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.mark.parametrize("role", ["--ignore", "--key"])
@pytest.mark.first_case_is_enough
def test_copies_with_other_times_do_not_span_a_cut(project, role):
    frame = table(0, 2000).drop(columns=["id", "user"])
    frame = pd.concat([frame, frame[:10]])
    frame["day"] = (np.datetime64("2020-01-01") + np.arange(len(frame))).astype(str)
    put_in_parts(project, frame, 2)
    project.run("--labels", "kind", "--time", "day", role, "day", key=None)
    assert_whole(read_back(project, is_long=False), "x", "y")


def test_two_columns_of_one_kind_of_id_are_linked_by_a_few_shared_ids(project):
    frame = table(0, 3000).assign(q1=lambda it: "a" + it["id"], q2=lambda it: "b" + it["id"])
    frame.loc[[7, 2500, 2900], "q2"] = frame["q1"][:3].to_numpy()
    put_in_parts(project, frame, 3)
    assert "'q1+q2'" in project.run("--labels", "kind", "--groups", "q1,q2")
    assert_whole(read_back(project, is_long=False).melt("subset", ["q1", "q2"]), "value")


def test_named_groups_that_share_most_ids_are_linked_though_the_sample_shows_few(project):
    frame = table(0, 12_000).assign(buyer=lambda it: "a" + it["id"])
    frame["seller"] = frame["buyer"].to_numpy()[np.arange(len(frame)) ^ 1]
    put_in_parts(project, frame, 3)
    project.run("--labels", "kind", "--groups", "buyer,seller")
    assert_whole(read_back(project, is_long=False).melt("subset", ["buyer", "seller"]), "value")


def test_all_rows_with_no_id_are_counted(project):
    frame = table(0, 3000)
    frame.loc[[7, 2500, 2900], "user"] = None
    put_in_parts(project, frame, 3)
    assert "3 rows with no id in 'user'" in project.run(*GROUPED)
    project.put("later", table(3000, 3100).assign(user=None))
    assert "103 rows with no id in 'user'" in project.run(*GROUPED)


def test_one_files_ambiguous_dates_do_not_hide_the_fault(project):
    frame = table(0, 2000).drop(columns="user").assign(day=["01/02/2026", "25/02/2026"] * 1000)
    frame = frame.sort_values("day", ignore_index=True)
    frame.loc[1501::2, "day"] = None
    put_in_parts(project, frame, 2)
    assert "250 rows have no time" in project.run("--labels", "kind", "--time", "day", status=2)


def test_the_log_says_that_identical_rows_may_part(project, caplog):
    frame = table(0, 600).drop(columns=["id", "user"])
    put_in_parts(project, pd.concat([frame, frame[:5]]), 2)
    options = "--labels", "kind", "--set", "columns.identical_rows=apart", "--verbose"
    project.run(*options, key=None)
    assert "because identical rows may lie in several subsets" in caplog.text


def test_a_later_stage_cannot_start_over_on_its_own(project):
    put_in_parts(project, table(0, 600), 2)
    project.run(*GROUPED)
    project.kedro_run("--pipelines", "ingest")
    said = project.kedro_run("--pipelines", "split", params="fresh=true", status=2)
    assert "another value of fresh. Run it again" in said


def _flip_bits(path):
    content = bytearray(path.read_bytes())
    content[100:-100:9] = bytes(it ^ 1 for it in content[100:-100:9])
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("pattern", "damage"), [("*.ids", lambda path: path.unlink()), ("*", _flip_bits)]
)
@pytest.mark.first_case_is_enough
def test_damaged_counts_are_made_again(project, tmp_path, pattern, damage):
    put_in_parts(project, table(0, 1000), 2)
    project.run(*GROUPED)
    shutil.copytree(project.out, tmp_path / "damaged", symlinks=True)
    project.put("later", table(1000, 1300))
    project.run(*GROUPED)
    expected, project.out = subset_of(project), tmp_path / "damaged"
    for path in (published(project.out) / "intermediate/counts").glob(pattern):
        damage(path)
    project.run(*GROUPED)
    assert subset_of(project).equals(expected)


def test_the_advice_on_folds_counts_all_rows(project):
    put_in_parts(project, table(0, 3000), 3)
    project.run("--labels", "kind", "--fractions", "0.25,0.25,0.25,0.25")
    summary = (project.out / "current/reports/summary.json").read_text()
    assert "on all 3,000 rows together" in summary


def test_paths_of_images_hold_all_rows_together_only_once_the_images_are_there(project):
    frame = table(0, 3000).drop(columns="user").assign(photo=lambda it: it["id"] + ".png")
    put_in_parts(project, frame, 3)
    assert "the images in 'photo' (not at hand" in project.run("--labels", "kind")
    before = subset_of(project)

    copy = frame[:1].assign(id="new", photo="new.png", x=0.5)
    project.put("later", pd.concat([copy, copy.assign(id="newer", photo="newer.png", x=0.7)]))
    for name in ("new.png", "newer.png"):
        Image.linear_gradient("L").save(project.input / name)
    project.run("--labels", "kind")
    after = subset_of(project, is_long=False)
    assert after["new"] == after["newer"]
    assert after[before.index].equals(before)
