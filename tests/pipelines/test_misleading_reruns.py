"""Reruns on input, or in a folder, that something has happened to."""

import shutil

import numpy as np
import pandas as pd
import pytest

import evensplit as package
from evensplit.datasets import PublishedSubsetDataset
from evensplit.errors import InputError
from evensplit.inputs.storage import StoredFile
from tests.pipelines.support import contents, evensplit, manifest, published, rows, subsets_by
from tests.pipelines.test_publication import FIRST_FORMAT
from tests.pipelines.test_reruns import changes, with_patients


def numbered(start, stop, spelling="{:05}"):
    return rows(start, stop).assign(id=[spelling.format(number) for number in range(start, stop)])


def stop(project, *options, key="id"):
    """The message of a run that must leave the output folder as it was."""
    before = contents(project.out)
    message = project.run(*options, key=key, status=2)
    assert contents(project.out) == before
    return message


@pytest.mark.parametrize("spelling", ["{}", "{}.0", " {}"])
@pytest.mark.first_case_is_enough
def test_respelled_keys_keep_their_subsets_though_every_row_is_edited(project, spelling):
    project.put("jan", numbered(0, 600))
    project.run()
    before = subsets_by(project.out)
    project.put("jan", numbered(0, 600, spelling).assign(size=np.arange(600) / 7)[::-1])
    project.run()

    assert {f"{int(float(key)):05}": it for key, it in subsets_by(project.out).items()} == before
    assert changes(project) == {"rekeyed": 600, "edited": 600}


def test_rows_under_wholly_new_keys_are_known_by_their_cells(project):
    project.run()
    before = subsets_by(project.out)
    project.put("jan", numbered(0, 400, "img/r{}.png"))
    project.run()

    assert subsets_by(project.out) == {f"img/{key}.png": it for key, it in before.items()}


def test_keys_that_only_look_alike_are_two_rows(project):
    project.put("jan", numbered(0, 400))
    project.run()
    project.put("feb", rows(400, 800).assign(id=range(400)))
    project.run()

    assert changes(project) == {"added": 400}


def test_respelled_keys_that_look_alike_never_bring_a_row_out_of_train(project):
    frame = project.put("jan", pd.concat([numbered(0, 200), rows(200, 400).assign(id=range(200))]))
    project.run()
    before = {f" {key}": subset for key, subset in subsets_by(project.out).items()}
    project.put("jan", frame.assign(id=[f" {key}" for key in frame["id"]]))
    project.run()
    assert subsets_by(project.out) == before

    project.put("jan", frame.assign(size=np.arange(400) / 7))
    project.run("--keep-rows", "--fail-on", "")
    after = subsets_by(project.out)
    assert {after[key.strip()] for key in before if before[key] == "train"} == {"train"}


def test_rows_that_are_numbered_again_stop_the_run(project):
    frame = project.put("jan", numbered(0, 400))
    project.run()
    project.put("jan", frame[1:].assign(id=frame["id"][:-1].to_numpy()))

    assert "key of another row" in stop(project)


def test_respelled_groups_under_a_respelled_header_keep_their_subsets(project):
    project.put("jan", rows(0, 400).assign(patient=[f"{n // 4:04}" for n in range(400)]))
    project.run("--groups", "patient")
    before = subsets_by(project.out, "patient")
    project.put("jan", rows(400, 800).assign(Patient=[n % 100 for n in range(400)]))
    project.run("--groups", "patient", "--allow-removals")

    assert {key.zfill(4): it for key, it in subsets_by(project.out, "Patient").items()} == before


def test_a_key_under_a_header_in_other_letters_is_the_same_key(project):
    project.run()
    before = subsets_by(project.out)
    project.put("jan", rows(0, 400).rename(columns={"id": "ID"}))
    project.run()

    assert subsets_by(project.out, "ID") == before


def without_ids(start, stop):
    return rows(start, stop).drop(columns="id")


@pytest.fixture
def keyless(project):
    """With no key or id, and with a partition that was away for the last run."""
    project.put("jan", without_ids(0, 400))
    project.put("feb", without_ids(400, 700))
    project.run(key=None)
    (project.input / "feb.csv").unlink()
    project.run(key=None)
    return project


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("feb", lambda frame: frame.assign(size=frame["size"] + 1)[9:]),
        ("renamed", lambda frame: frame.assign(a=1 - frame["a"])[::-1]),
        ("renamed", lambda frame: frame.assign(size=frame["size"].abs())[9:]),
    ],
)
@pytest.mark.first_case_is_enough
def test_a_keyless_partition_that_returns_edited_stops_the_run(keyless, name, edit):
    keyless.put(name, edit(without_ids(400, 700)))
    assert "may be edits" in stop(keyless, key=None)


def test_another_keyless_partition_may_follow_one_that_left(keyless):
    keyless.put("mar", without_ids(700, 1000))
    keyless.run(key=None)
    assert changes(keyless) == {"added": 300}


def test_new_keyless_rows_need_vouching_for_only_once(keyless):
    frame = keyless.put("feb", without_ids(700, 800))
    keyless.run("--trust-new-rows", key=None)
    keyless.put("feb", pd.concat([frame, without_ids(800, 900)]))
    keyless.run(key=None)
    assert changes(keyless) == {"added": 100}


def edit_last_digit(path):
    text = path.read_bytes()
    at = max(text.rfind(digit) for digit in (b"1", b"2", b"3"))
    path.write_bytes(text[:at] + b"9" + text[at + 1 :])


DAMAGES = {
    "emptied": lambda path: path.write_text(""),
    "edited": edit_last_digit,
    "replaced": lambda path: shutil.copy(path.parent.parent / "train" / path.name, path),
}


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.first_case_is_enough
def test_a_damaged_subset_is_never_loaded_and_is_written_again(project, damage):
    project.run()
    whole = (published(project.out) / "val/jan.csv").read_bytes()
    DAMAGES[damage](published(project.out) / "val/jan.csv")

    with pytest.raises(InputError, match=r"val/jan\.csv"):
        package.load(project.out)
    with pytest.raises(Exception, match=r"val/jan\.csv"):
        PublishedSubsetDataset(path=str(project.out), subset="val").load()
    assert "val/jan.csv" in project.kedro_run("--pipelines", "diagnose,report", status=2)
    assert "Nothing new" not in project.run()
    assert (published(project.out) / "val/jan.csv").read_bytes() == whole


@pytest.mark.parametrize(
    ("name", "damage"), [("keyed", "edited"), ("keyless", "edited"), ("keyed", "replaced")]
)
def test_damage_to_a_folder_of_format_1_is_noticed_too(tmp_path, name, damage):
    out = shutil.copytree(FIRST_FORMAT / name, tmp_path / "out")
    before = subsets_by(out)
    DAMAGES[damage](published(out) / "val/jan.csv")

    with pytest.raises(InputError, match=r"val/jan\.csv"):
        package.load(out)
    evensplit("run", FIRST_FORMAT / "input", "--out", out)
    assert subsets_by(out) == before
    assert not any(manifest(out)["changes"].values())


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 3] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("groups.parquet", lambda path: path.unlink()),
        ("assignments.parquet", flip_a_bit),
        ("assignments.parquet", lambda at: pd.read_parquet(at).assign(subset="val").to_parquet(at)),
    ],
)
def test_a_damaged_ledger_is_an_error(project, name, damage):
    project.run()
    damage(published(project.out) / name)
    assert name in stop(project)


def test_nothing_new_reads_no_file_and_holds_for_a_copy_of_the_folder(project, monkeypatch):
    project.run()
    with monkeypatch.context() as patched:
        patched.delattr(StoredFile, "checksum")
        assert "Nothing new" in project.run()
    project.out = shutil.copytree(project.out, project.out.with_name("copy"), symlinks=True)

    assert "Nothing new" in project.run()
    assert sum(map(len, package.load(project.out).values())) == 400


@pytest.mark.parametrize("consent", [("--allow-removals",), ("--partitions", "jan")])
def test_input_that_mostly_vanishes_stops_the_run_unless_it_is_meant(project, consent):
    project.put("feb", rows(400, 4000))
    project.run()
    (project.input / "feb.csv").unlink()

    message = stop(project, "--keep-runs", "1")
    assert all(part in message for part in ("3,600 of the 4,000", "feb.csv", "--allow-removals"))
    project.run(*consent)
    assert changes(project) == {"removed": 3600}


def test_a_standing_pattern_of_partitions_excuses_no_loss(project):
    project.put("jul", rows(400, 1400))
    project.run("--partitions", "j*")
    (project.input / "jul.csv").unlink()
    assert "vanished" in stop(project, "--partitions", "j*")


@pytest.mark.parametrize(
    "other",
    [
        pd.DataFrame({"id": rows(0, 400)["id"], "sold": [0, 1] * 200, "price": range(400)}),
        rows(1000, 1400).assign(id=rows(0, 400)["id"]),
    ],
)
def test_another_data_set_with_the_same_ids_stops_the_run(project, other):
    project.run()
    project.put("jan", other)
    assert "another data set" in stop(project)
    project.run("--fresh")


def test_a_new_column_makes_no_other_data_set(project):
    project.run()
    project.put("jan", rows(0, 400).assign(weight=np.arange(400) / 3))
    project.run()
    assert changes(project) == {"edited": 400}


def test_settings_that_are_left_off_hold(project):
    project.put("jan", with_patients(rows(0, 400)))
    project.run("--groups", "patient", "--labels", "a,b", "--seed", 4, "--fractions", ".6,.4")
    before, settings = subsets_by(project.out, "patient"), manifest(project.out)["settings"]
    assert "Nothing new" in project.run(key=None)

    project.put("feb", rows(400, 500).assign(patient=list(before)))
    project.run(key=None)
    assert subsets_by(project.out, "patient") == before
    assert manifest(project.out)["settings"] == settings
    assert "groups was" in stop(project, "--groups", "")
    assert "key was" in stop(project, "--key", "", key=None)


def capped_prices():
    prices = np.minimum(np.random.default_rng(0).lognormal(5, 0.7, 5000).round(), 450)
    return pd.DataFrame({"id": range(5000), "y": prices.astype(int)})


@pytest.mark.parametrize(
    ("first", "kind"), [((), "y=category"), (("--kind", "y=category"), "y=number")]
)
@pytest.mark.first_case_is_enough
def test_a_target_that_is_read_another_way_stops_the_run(project, first, kind):
    project.put("jan", capped_prices())
    project.run("--labels", "y", *first)
    before = subsets_by(project.out)

    message = stop(project, "--labels", "y", "--kind", kind)
    assert all(part in message for part in ("'y'", "--fresh", "--keep-rows"))
    project.run("--labels", "y", "--kind", kind, "--keep-rows")
    assert subsets_by(project.out) == before
    assert changes(project) == {}


def test_stating_the_kind_that_was_guessed_changes_nothing(project):
    project.put("jan", capped_prices())
    project.run("--labels", "y")
    project.run("--labels", "y", "--kind", "y=number")
    assert changes(project) == {}


def test_a_label_that_the_rows_were_not_placed_by_stops_the_run(project):
    project.run("--labels", "a")
    assert "'size' was not among the labels" in stop(project, "--labels", "size")
