"""Whole runs on masks, audio and metadata, and audits of folders."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evensplit as api
from evensplit.inputs.samples import measures
from tests.pipelines.image_sets import class_set, picture, put, yolo_lines, yolo_set
from tests.pipelines.sample_sets import classes, fill, mask, other, recording
from tests.pipelines.support import QUICK, evensplit, published

PAIRS = {"images/{}.jpg": picture, "masks/{}.png": mask}


def run(source, out, *options, status=0):
    return evensplit("run", source, "--out", out, *QUICK, *options, status=status)


def on_hugging_face(out, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    splits = datasets.load_dataset(str(published(out)), cache_dir=str(out.parent / "cache"))
    return {name: split.data.to_pylist() for name, split in splits.items()}


def test_masks_stay_with_their_images_and_are_decoded_once(tmp_path, monkeypatch):
    decoded, count = [], measures.count_pixels
    monkeypatch.setattr(measures, "count_pixels", lambda *it: decoded.append(it[2]) or count(*it))
    source, out = fill(tmp_path / "in", PAIRS, 100), tmp_path / "out"
    assert "other photos of one object" in run(source, out)
    before = api.load(out)
    numbers = {name: [int(Path(it).stem) for it in before[name]["source"]] for name in before}
    pixels = np.array([np.bincount(classes(n).ravel(), minlength=4) for n in range(100)])
    for name, share in (("train", 0.8), ("dev", 0.1), ("val", 0.1)):
        assert [Path(it).read_bytes() for it in before[name]["mask"]] == list(
            map(mask, numbers[name])
        )
        assert pixels[numbers[name]].sum(axis=0) / pixels.sum(axis=0) == pytest.approx(
            share, rel=0.1
        )

    run(fill(source, {it.replace("{}", "new{}"): other(PAIRS[it], 100) for it in PAIRS}, 10), out)
    evensplit("audit", "--out", out)
    assert sorted(decoded) == sorted(str(it.relative_to(source)) for it in source.glob("masks/*"))
    for name, rows in on_hugging_face(out, monkeypatch).items():
        stems = [{Path(row[it]["path"]).stem for it in ("image", "mask")} for row in rows]
        assert len(stems) == len(set().union(*stems))
        assert set().union(*stems) >= set(map(str, numbers[name]))


def test_equal_recordings_stay_together_and_edited_ones_are_not_claimed(tmp_path):
    files = {"yes/{}.wav": lambda n: recording(n % 20), "no/{}.wav": other(recording, 50)}
    output = run(fill(tmp_path / "in", files, 40), out := tmp_path / "out")
    assert "edited copies of the recordings" in output
    rows = pd.concat(api.load(out), names=["subset", None]).reset_index()
    assert (rows["label"] == rows["source"].str.partition("/")[0]).all()
    subsets = rows.groupby(rows["audio"].map(lambda it: Path(it).read_bytes()))["subset"]
    assert (len(rows), subsets.ngroups, subsets.nunique().max()) == (80, 60, 1)


def with_metadata(folder, numbers):
    """Its names start at 0000.png, whatever the pictures are."""
    rows = [(f"{at:04}.png", "ab"[n % 2], f"P{n // 2:03}") for at, n in enumerate(numbers)]
    for (name, *_), number in zip(rows, numbers, strict=True):
        put(folder, name, picture(number, "PNG"))
    table = pd.DataFrame(rows, columns=["file_name", "label", "patient_id"])
    table.to_csv(folder / "metadata.csv", index=False)


def test_metadata_gives_labels_and_groups_and_goes_with_each_subset(tmp_path, monkeypatch):
    with_metadata(tmp_path / "in/train", range(40))
    with_metadata(tmp_path / "in/test", range(40, 60))
    run(tmp_path / "in", out := tmp_path / "out")
    subsets = on_hugging_face(out, monkeypatch)
    found = {
        Path(row["image"]["path"]).read_bytes(): (row["label"], row["patient_id"])
        for rows in subsets.values()
        for row in rows
    }
    assert found == {picture(n, "PNG"): ("ab"[n % 2], f"P{n // 2:03}") for n in range(60)}
    assert [len({row["patient_id"] for row in rows}) for rows in subsets.values()] == [24, 3, 3]
    assert api.load(out)["dev"]["patient_id"].tolist() == [
        it["patient_id"] for it in subsets["dev"]
    ]


@pytest.mark.first_case_is_enough
@pytest.mark.parametrize(
    "places", [["train/metadata.csv", "test/metadata.csv"], [""], ["train", "test"]]
)
def test_an_audit_compares_paths_as_the_files_that_they_name(tmp_path, places):
    with_metadata(tmp_path / "in/train", range(40))
    with_metadata(tmp_path / "in/test", range(40, 60))
    given = [f"{it.partition('/')[0]}={tmp_path / 'in' / it}".lstrip("=") for it in places]
    assert "The split passes" in evensplit("audit", *given, "--out", tmp_path / "out")
    shutil.copy(tmp_path / "in/train/0003.png", tmp_path / "in/test/0003.png")
    assert "1 of 20" in evensplit("audit", *given, "--out", tmp_path / "out", status=1)


def test_an_audit_opens_a_subset_of_any_name(tmp_path):
    for subset, start in (("training", 0), ("validation", 100), ("final", 0)):
        fill(
            tmp_path / "in" / subset,
            {"a/{}.jpg": other(picture, start), "b/{}.jpg": other(picture, start + 50)},
            10,
        )
    assert "final 20" in evensplit("audit", tmp_path / "in", "--out", tmp_path / "out", status=1)


def test_an_audit_notices_that_only_train_has_backgrounds(tmp_path):
    for number in range(200):
        subset = "train" if number < 140 else "val"
        put(tmp_path, f"in/images/{subset}/{number}.jpg", picture(number))
        put(
            tmp_path, f"in/labels/{subset}/{number}.txt", yolo_lines([number % 20] * (number >= 40))
        )
    output = evensplit("audit", tmp_path / "in", "--out", tmp_path / "out", status=1)
    assert "no label is shifted: 40 of 140 in train, 0 of 60 in val" in output


def test_the_summary_says_which_names_ultralytics_reads(tmp_path):
    source, out = class_set(tmp_path / "in"), tmp_path / "out"
    options = run(source, out).partition("For it, give ")[2].split(".\n")[0].split()
    assert "Ultralytics" not in run(source, out, *options)
    assert list(api.load(out)) == ["train", "val", "test"]


def test_images_published_with_the_first_kind_of_index_open_and_grow(tmp_path):
    source, out = yolo_set(tmp_path / "in", size=10), tmp_path / "out"
    shutil.copytree(Path(__file__).parent / "released_images", out)
    before = api.load(out)
    assert [len(it) for it in before.values()] == [8, 1, 1]
    assert before["train"]["annotation"].notna().sum() >= 7
    run(yolo_set(source, size=20), out)
    after = api.load(out)
    assert sum(map(len, after.values())) == 20
    assert all(set(before[name]["source"]) <= set(after[name]["source"]) for name in before)
