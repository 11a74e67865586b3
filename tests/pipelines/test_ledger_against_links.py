"""Reruns in which the published subsets and the links of new rows pull different ways."""

import json
import shutil

import numpy as np
import pytest

from tests.pipelines.support import PROJECT, Project, evensplit, rows, subsets_by


def test_a_patient_in_train_stays_there_however_many_rows_it_gains(tmp_path):
    project = Project(tmp_path)
    project.put("jan", rows(0, 1000).assign(patient_id=np.arange(1000) // 5))
    project.run()
    homes = subsets_by(project.out, "patient_id")
    trained = next(patient for patient, subset in homes.items() if subset == "train")
    project.put("feb", rows(1000, 10_000).assign(patient_id=trained))
    project.run("--fail-on", "shared_group")

    assert subsets_by(project.out, "patient_id") == homes


def test_the_share_of_new_rows_that_is_set_aside_comes_with_a_remedy(tmp_path):
    def papers(start, stop, teams):
        return rows(start, stop).assign(
            authors=[json.dumps([f"A{it}" for it in one]) for one in teams]
        )

    project = Project(tmp_path)
    project.put("jan", papers(0, 400, [(2 * (it // 2), 2 * (it // 2) + 1) for it in range(400)]))
    project.run()
    teams = np.random.default_rng(0).choice(400, (100, 2), replace=False)
    project.put("feb", papers(400, 500, teams))
    said = project.run()

    n_lost = 500 - len(subsets_by(project.out))
    assert f"Warning: {n_lost} of the 100 new rows ({n_lost}%) are set aside" in said
    assert "--fresh" in said
    project.run("--fresh")
    assert len(subsets_by(project.out)) == 500


@pytest.mark.thorough
def test_so_it_does_for_a_folder_of_format_1_whose_patients_were_not_named(tmp_path):
    fixture = PROJECT / "tests/pipelines/format_1"
    source = shutil.copytree(fixture / "input", tmp_path / "input")
    out = shutil.copytree(fixture / "keyless", tmp_path / "out")
    before = subsets_by(out)
    new = rows(900, 940).assign(patient=[f"p{it % 20}" for it in range(40)])
    new.to_csv(source / "new.csv", index=False)
    said = evensplit("run", source, "--out", out, "--fail-on", "shared_key")

    n_lost = len(before) + 40 - len(subsets_by(out))
    assert f"Warning: {n_lost} of the 40 new rows" in said


def test_by_time_copies_of_trained_rows_are_not_held_out_however_many_come(tmp_path):
    letters = np.random.default_rng(0).choice(list("abcdefghijklmnop"), (320, 20, 6))
    texts = [" ".join(map("".join, words)) for words in letters]
    later = np.random.default_rng(1).permutation([*(f"{it} x" for it in texts[:180]), *texts[300:]])
    project = Project(tmp_path)
    project.put("jan", rows(0, 300).assign(text=texts[:300], step=np.arange(300)))
    project.run("--time", "step")
    project.put("feb", rows(300, 500).assign(text=later, step=np.arange(300, 500)))
    project.run("--time", "step")

    held_out = {
        text for text, subset in subsets_by(project.out, "text").items() if subset != "train"
    }
    assert held_out
    assert held_out <= set(texts[240:])  # Train had the first 240.
