"""Reruns after the output folder, or a part of it, was deleted or held something else."""

import shutil

import pytest

from tests.pipelines.image_sets import class_set
from tests.pipelines.support import Project, contents, manifest, published, rows


def test_only_a_first_run_says_that_it_found_no_earlier_split(project):
    assert "No earlier split was found" in project.run()
    project.put("feb", rows(400, 420))
    assert "No earlier split" not in project.run()


def test_rows_that_were_set_aside_are_written_again_once_deleted(project, tmp_path):
    rows(0, 400)[:20].to_csv(tmp_path / "test.csv", index=False)
    project.run("--fixed", f"test={tmp_path / 'test.csv'}")
    before = list(contents(published(project.out) / "set_aside").values())
    shutil.rmtree(published(project.out) / "set_aside")

    assert "Nothing new" not in project.run()
    assert list(contents(published(project.out) / "set_aside").values()) == before != []
    assert "Nothing new" in project.run()


@pytest.mark.thorough
def test_a_fresh_start_reads_images_as_an_empty_folder_would(tmp_path):
    project = Project(tmp_path)
    project.put("jan", rows(0, 100))
    project.run()
    project.input = class_set(tmp_path / "images")
    project.put("notes", rows(0, 30))

    project.run("--fresh", key=None)
    after_a_table, project.out = manifest(project.out), tmp_path / "empty"
    project.run(key=None)

    assert sum(after_a_table["subset_rows"].values()) == 60
    assert after_a_table["assignment_checksums"] == manifest(project.out)["assignment_checksums"]
