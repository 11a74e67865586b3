import os
import shutil

import pandas as pd
import pytest

from tests.pipelines.support import (
    assert_on_target,
    contents,
    manifest,
    published,
    published_rows,
    rows,
    subsets_by,
)


def changes(project):
    return {name: count for name, count in manifest(project.out)["changes"].items() if count}


def with_patients(frame, size=4):
    return frame.assign(patient=[f"p{int(key[1:]) // size}" for key in frame["id"]])


def test_no_old_row_moves_and_the_whole_stays_on_target(project):
    project.put("jan", rows(0, 1000))
    project.run()
    before = subsets_by(project.out)
    project.put("feb", rows(1000, 1100))
    project.run()

    assert before.items() < subsets_by(project.out).items()
    assert changes(project) == {"added": 100}
    assert_on_target(project.out)


def test_deleted_rows_leave_and_return_to_their_subsets(project):
    project.put("feb", rows(400, 800))
    project.run()
    before = subsets_by(project.out)
    (project.input / "jan.csv").unlink()
    project.run()
    assert {row["file"] for row in published_rows(project.out)} == {"feb.csv"}
    assert changes(project) == {"removed": 400}

    project.put("jan", rows(0, 400))
    project.run()
    assert subsets_by(project.out) == before
    assert changes(project) == {"returned": 400}


def test_relabelled_and_edited_rows_keep_their_subsets(project):
    project.run()
    before, frame = subsets_by(project.out), rows(0, 400)
    frame.loc[:6, "a"] = 1 - frame.loc[:6, "a"]
    frame.loc[10:12, "size"] = 0.5
    project.put("jan", frame)
    project.run()

    assert subsets_by(project.out) == before
    assert changes(project) == {"relabelled": 7, "edited": 3}


def test_unchanged_input_is_nothing_new_even_if_it_was_touched(project):
    project.run()
    before = contents(project.out)
    project.put("jan", rows(0, 400))

    assert project.run().splitlines()[-2].startswith("Nothing new")
    assert "Nothing new" in project.kedro_run("--runner", "ThreadRunner")
    assert contents(project.out) == before


def test_an_edit_that_keeps_the_size_and_the_time_is_noticed(project):
    project.run()
    path = project.input / "jan.csv"
    status = path.stat()
    path.write_text(path.read_text().replace("r399,", "x399,"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    project.run()

    assert changes(project) == {"rekeyed": 1}


def test_unchanged_partitions_are_not_reduced_again(project):
    project.run()
    digest = "intermediate/digests/jan.csv.arrow"
    first = published(project.out) / digest
    project.put("feb", rows(400, 500))
    (project.out / "current").unlink()
    project.run()
    assert (published(project.out) / digest).samefile(first)

    project.run("--labels", "a,b")
    assert not (published(project.out) / digest).samefile(first)


def test_missing_intermediates_and_subset_files_are_made_again(project):
    project.run()
    before = subsets_by(project.out)
    shutil.rmtree(published(project.out) / "intermediate")
    (published(project.out) / "val/jan.csv").unlink()
    project.run()

    assert subsets_by(project.out) == before


def test_a_damaged_digest_is_named_with_its_remedy(project):
    project.run()
    (published(project.out) / "intermediate/digests/jan.csv.arrow").write_text("x" * 50)
    project.put("feb", rows(400, 500))

    assert "intermediate" in project.run(status=2)


def test_a_tiny_first_batch_and_an_empty_partition_block_nothing(project):
    project.put("jan", rows(0, 4))
    project.run()
    before = subsets_by(project.out)
    project.put("feb", rows(4, 400))
    project.put("mar", rows(0, 0))
    project.run()

    assert before.items() < subsets_by(project.out).items()
    assert manifest(project.out)["subset_rows"] == {"train": 320, "dev": 40, "val": 40}


def test_new_rows_join_their_group_even_one_that_was_deleted(project):
    project.put("jan", with_patients(rows(0, 400)))
    project.run("--groups", "patient")
    before = subsets_by(project.out, "patient")
    project.put("jan", with_patients(rows(400, 800)))
    project.run("--groups", "patient", "--allow-removals")
    project.put("feb", rows(800, 900).assign(patient=list(before)))
    project.run("--groups", "patient")

    assert before.items() < subsets_by(project.out, "patient").items()


def test_a_row_that_bridges_subsets_stops_the_run_or_is_set_aside(project):
    linked = ("--groups", "patient,scanner")
    frame = with_patients(rows(0, 400))
    project.put("jan", frame.assign(scanner=frame["patient"] + "s"))
    project.run(*linked)
    before = subsets_by(project.out)
    patient_in = {subset: name for name, subset in subsets_by(project.out, "patient").items()}
    scanners = [patient_in["val"] + "s", None, "new"]
    project.put("feb", rows(400, 403).assign(patient=patient_in["train"], scanner=scanners))

    message = project.run(*linked, status=2)
    assert all(part in message for part in ("r400", patient_in["train"], "train and val"))
    assert "r401" not in message

    project.run(*linked, "--set-aside-bridges")
    assert subsets_by(project.out) == before | {"r401": "train", "r402": "train"}
    listed = pd.read_csv(published(project.out) / "reports/set_aside_rows.csv")
    assert list(listed["key"]) == ["r400"]
    assert list(listed["reason"]) == ["links groups in different subsets"]


def test_new_rows_that_only_together_bridge_subsets_are_both_named(project):
    project.put("jan", with_patients(rows(0, 400)).assign(clip=None))
    project.run("--groups", "patient,clip")
    patient_in = {subset: name for name, subset in subsets_by(project.out, "patient").items()}
    project.put(
        "feb", rows(400, 402).assign(patient=[patient_in["dev"], patient_in["val"]], clip="c")
    )

    message = project.run("--groups", "patient,clip", status=2)
    assert "r400" in message
    assert "r401" in message


def test_rows_with_no_key_are_known_by_their_content(project):
    project.run(key=None)
    before = subsets_by(project.out)
    project.put("before-jan", rows(400, 500))
    project.run(key=None)

    assert before.items() < subsets_by(project.out).items()


def test_repeated_rows_with_no_key_keep_their_subsets(project):
    def coarse(start, stop):
        return rows(start, stop)[["a", "b", "c", "d"]]

    project.put("jan", coarse(0, 400))
    project.run(key=None)
    before = published_rows(project.out)
    project.put("feb", coarse(400, 600))  # Its name sorts first.
    project.run(key=None)

    assert [row for row in published_rows(project.out) if row["file"] == "jan.csv"] == before
    assert_on_target(project.out)


def test_possible_edits_with_no_key_stop_the_run_until_a_key_is_named(project):
    """A row's position is never taken for its id unasked."""
    frame = project.put("jan", rows(0, 400).drop(columns="id").reset_index())
    project.run(key=None)
    before = subsets_by(project.out, "index")
    frame.loc[0, "size"] = 9
    project.put("jan", frame)

    assert "--key" in project.run(key=None, status=2)
    project.run("--keep-rows", key="index")
    assert subsets_by(project.out, "index") == before


@pytest.mark.parametrize(
    "change",
    [("--seed", "1"), ("--fractions", ".6,.2,.2"), ("--key", "size"), ("--groups", "size")],
)
@pytest.mark.first_case_is_enough
def test_changed_settings_stop_the_run_and_name_the_choices(project, change):
    project.run()
    before = contents(project.out)
    message = project.run(*change, status=2)

    assert all(part in message for part in (change[0][2:], "--fresh", "--keep-rows", "folder"))
    assert contents(project.out) == before


def test_a_subset_column_that_is_left_off_still_pins_rows(project):
    project.put("jan", rows(0, 400).assign(fixed=["val"] * 9 + [None] * 391))
    project.run("--subset-column", "fixed")
    project.put("feb", rows(400, 420).assign(fixed="val"))

    project.run()
    assert {subsets_by(project.out)[f"r{number}"] for number in range(400, 420)} == {"val"}


def test_the_same_fractions_spelt_another_way_are_no_change(project):
    project.run()
    assert "Nothing new" in project.run("--train-fraction", "0.8")


def test_a_fresh_start_counts_the_held_out_rows_that_were_trained_on(project):
    project.run()
    trained = set()
    for seed in (1, 2):
        trained |= {key for key, subset in subsets_by(project.out).items() if subset == "train"}
        output = project.run("--seed", seed, "--fresh")
        held_out = {key for key, subset in subsets_by(project.out).items() if subset != "train"}
        assert changes(project)["held_out_once_in_train"] == len(trained & held_out) > 0
        assert str(len(trained & held_out)) in output


def test_keep_rows_steers_only_new_rows(project):
    project.run()
    before = subsets_by(project.out)
    project.put("feb", rows(400, 1000))
    project.run("--fractions", ".6,.2,.2", "--keep-rows")

    assert before.items() < subsets_by(project.out).items()
    assert_on_target(project.out, {"train": 0.6, "dev": 0.2, "val": 0.2})


def test_keep_rows_cannot_drop_a_subset(project):
    project.run()
    assert "'dev'" in project.run("--fractions", ".8,.2", "--keep-rows", status=2)


def test_drift_in_new_rows_is_a_finding_and_blocks_nothing(project):
    project.run()
    frame = rows(0, 400)
    project.put("feb", frame.assign(id=frame["id"] + "b", size=frame["size"] + 3))
    project.run()

    drift = pd.read_csv(published(project.out) / "reports/drift.csv")
    assert list(drift.loc[drift["verdict"] == "shifted", "variable"]) == ["size"]


def test_a_deletion_that_skews_the_pinned_rows_blocks_nothing(project):
    project.run()
    before, frame = subsets_by(project.out), rows(0, 400)
    in_val = frame["id"].map(before) == "val"
    project.put("jan", frame[~(in_val & ((frame["c"] == 1) | (frame["size"] > 0)))])
    project.run()

    assert subsets_by(project.out).items() < before.items()
