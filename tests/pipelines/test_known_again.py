"""Rows and groups that return in another guise keep their subsets."""

import numpy as np
import pandas as pd
import pytest

from tests.pipelines.image_sets import put, yolo_lines, yolo_set
from tests.pipelines.support import Project, manifest, published_rows, rows, subsets_by


def visits(start, patients, column):
    """Four rows for each of the patients."""
    frame = rows(start, start + 4 * len(patients))
    return frame.assign(**{column: np.repeat(patients, 4)})


def changes(project):
    return {name: count for name, count in manifest(project.out)["changes"].items() if count}


@pytest.fixture
def clinic(tmp_path):
    """Patients 0 to 99 have been published, and 0 to 39 have left since."""
    project = Project(tmp_path)
    project.put("jan", visits(0, range(40), "patient_id"))
    project.put("feb", visits(1000, range(40, 100), "patient_id"))
    project.run()
    project.homes = subsets_by(project.out, "patient_id")
    (project.input / "jan.csv").unlink()
    return project


@pytest.mark.thorough
def test_patients_return_to_their_subsets_under_each_new_name_of_their_column(clinic):
    for step, column in enumerate(["subject_id", "patient_id"]):
        clinic.put("feb", visits(1000, range(40, 100), column))
        clinic.put(
            "mar", visits(2000 + 1000 * step, range(100 + 30 * step, 130 + 30 * step), column)
        )
        clinic.run()
        clinic.homes |= subsets_by(clinic.out, column)
    clinic.put("apr", visits(5000, [*range(40), *range(100, 130)], "patient_id"))
    clinic.run()

    assert subsets_by(clinic.out, "patient_id") == clinic.homes


@pytest.mark.thorough
def test_a_new_name_is_followed_though_no_published_row_is_left(clinic):
    clinic.put("feb", visits(2000, range(60), "subject_id"))
    clinic.run("--allow-removals")

    assert subsets_by(clinic.out, "subject_id").items() <= clinic.homes.items()


def test_other_ids_in_place_of_the_groups_stop_the_run(clinic):
    shuffled = np.random.default_rng(0).permutation(60)
    clinic.put("feb", visits(1000, shuffled, "subject_id"))
    assert "'patient_id' whole, and no column has those ids" in clinic.run(status=2)

    before = subsets_by(clinic.out)
    clinic.run("--keep-rows")
    assert subsets_by(clinic.out).items() <= before.items()


@pytest.mark.thorough
def test_a_named_group_column_may_be_renamed(tmp_path):
    project = Project(tmp_path)
    project.put("jan", visits(0, range(100), "p"))
    project.run("--groups", "p")
    homes = subsets_by(project.out, "p")
    project.put("jan", visits(0, range(100), "q")[160:])
    project.put("feb", visits(1000, range(40), "q"))
    project.run("--groups", "q", "--keep-rows")

    assert subsets_by(project.out, "q") == homes


def recomputed(frame):
    return frame.assign(size=frame["size"] * 2)


def test_with_no_key_a_unique_id_knows_rows_that_are_edited_removed_and_back(project):
    project.run(key=None)
    before = subsets_by(project.out)
    project.put("jan", pd.concat([recomputed(rows(0, 400))[100:], rows(400, 450)]))
    project.run(key=None)
    assert changes(project) == {"added": 50, "removed": 100, "edited": 300}

    project.put("feb", rows(0, 400)[:100].assign(size=0.5))
    project.run(key=None)
    assert before.items() < subsets_by(project.out).items()


@pytest.mark.thorough
def test_with_no_key_rows_that_are_numbered_again_are_known_by_their_cells(project):
    project.run(key=None)
    before = subsets_by(project.out, "size")
    project.put("jan", rows(0, 400)[1:].assign(id=rows(0, 399)["id"].to_numpy()))
    project.run(key=None)

    assert subsets_by(project.out, "size").items() < before.items()


@pytest.mark.parametrize("ids", [rows(0, 400)["id"][::-1], rows(400, 800)["id"]])
@pytest.mark.first_case_is_enough
def test_with_no_key_ids_that_changed_along_with_the_cells_stop_the_run(project, ids):
    project.run(key=None)
    before = published_rows(project.out)
    project.put("jan", recomputed(rows(0, 400)).assign(id=ids.to_numpy()))

    assert "may be edits" in project.run("--allow-removals", key=None, status=2)
    assert published_rows(project.out) == before


@pytest.mark.thorough
def test_an_image_whose_label_file_is_edited_counts_as_relabelled(tmp_path):
    project = Project(tmp_path)
    yolo_set(project.input)
    project.run(key=None)
    put(project.input, "valid/labels/é 0.txt", yolo_lines([2, 2, 2]))
    project.run("--fail-on", "", key=None)

    assert changes(project) == {"relabelled": 1}
