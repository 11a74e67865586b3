"""Which files make up a sample, and where they are written."""

import json

import numpy as np
import pytest
from PIL import Image, ImageFilter

from evensplit.errors import InputError
from evensplit.inputs.listing import find_partitions
from evensplit.inputs.samples import glances, measures, recognition
from evensplit.options.reading import ReadOptions
from tests.pipelines.image_sets import picture, put, voc_xml, yolo_lines
from tests.pipelines.sample_sets import (
    classes,
    depth,
    fill,
    mask,
    other,
    photo,
    recording,
    saved,
    scene,
)


def listed(folder, **options):
    listing = find_partitions(folder, read_options=ReadOptions.of(**options))
    return listing.files[0], listing


def blurred(seed):
    return saved(scene(seed).filter(ImageFilter.GaussianBlur(1)))


def objects(seed):
    """A number for each object, where `mask` has one for each class."""
    pixels = classes(seed)
    return saved(Image.fromarray(pixels + (pixels > 0) * (np.arange(48) // 8 * 4).astype(np.uint8)))


def written(samples, folder):
    samples.write(str(folder), {"dev": range(len(samples.samples))})
    return {str(it.relative_to(folder / "dev")) for it in folder.glob("dev/**/*") if it.is_file()}


@pytest.mark.parametrize(
    ("files", "columns", "places"),
    [
        ({"images/{}.jpg": photo, "masks/{}.png": mask}, ["mask"], None),
        (
            {"a/{}.jpg": picture, "b/{}.png": lambda n: saved(Image.new("1", (32, 32)))},
            ["mask"],
            None,
        ),
        (
            {"train/{}.png": photo, "trainannot/{}.png": mask},
            ["mask"],
            ["images/7.png", "annot/7.png"],
        ),
        (
            {"set/train_x/{}.jpg": photo, "set/train_y/{}_mask.png": mask},
            ["mask"],
            ["train_x/7.jpg", "train_y/7_mask.png"],
        ),
        ({"x/c_{}_0000.png": photo, "y/c_{}.png": mask}, ["mask"], None),
        (
            {"plain/{}.png": saved(Image.new("RGB", (9, 9), "red")), "y/{}.png": mask},
            ["mask"],
            None,
        ),
        ({"rgb/{}.jpg": photo, "ir/{}.png": lambda n: saved(scene(n).convert("L"))}, ["ir"], None),
        ({"{}.jpg": photo, "{}_mask.png": mask}, ["mask"], None),
        ({"{}.jpg": photo, "{}.png": mask}, ["mask"], None),
        ({"img{}.jpg": photo, "seg{}.png": mask}, ["mask"], None),
        ({"case{}/scan.png": photo, "case{}/truth.png": mask}, ["mask"], None),
        (
            {
                "left/val/ulm/ulm_{}_left.png": photo,
                "fine/val/ulm/ulm_{}_fine_labelIds.png": mask,
                "fine/val/ulm/ulm_{}_fine_instanceIds.png": objects,
                "fine/val/ulm/ulm_{}_fine_polygons.json": "{}",
            },
            ["mask", "fine_instanceIds", "fine_polygons"],
            ["left/ulm/ulm_7_left.png", "fine/ulm/ulm_7_fine_labelIds.png"],
        ),
        ({"A/{}.png": photo, "B/{}.png": other(photo, 50), "C/{}.png": mask}, ["B", "mask"], None),
        ({"rgb/{}.jpg": photo, "z/{}.png": depth}, ["z"], None),
        ({"hr/{}.jpg": photo, "lr/{}.png": blurred}, ["lr"], None),
        ({"images/{}.jpg": picture, "heat/{}.jpg": other(picture, 50)}, ["heat"], None),
        ({"images/IMG_{}.jpg": photo, "truth/GT_IMG_{}.mat": "x"}, ["GT"], None),
        ({"cat/{}.jpg": photo, "cat/{}.json": "{}"}, ["json"], ["7.jpg", "7.json"]),
        ({"{}.jpg": photo, "{}.txt": "a photo of a cat"}, ["txt"], None),
        ({"clean/{}.wav": recording, "noisy/{}.wav": recording}, ["noisy"], None),
        (
            {"wav/{}.wav": recording, "text/{}.lab": "yes", "mel/{}.png": photo},
            ["text", "mel"],
            None,
        ),
    ],
)
def test_files_that_share_a_stem_are_one_sample(tmp_path, files, columns, places):
    samples, listing = listed(fill(tmp_path / "in", files))
    main, *sides = files
    assert not listing.skipped
    assert {sample.path: dict(sample.sides) for sample in samples.samples} == {
        main.format(n): {it: side.format(n) for it, side in zip(columns, sides, strict=True)}
        for n in range(20)
    }
    assert ("pixels" in samples.read().table.column_names) == ("mask" in columns)
    found = written(samples, tmp_path / "out") - {"metadata.jsonl"}
    assert len(found) == 20 * len(files)
    assert found >= set(places or (pattern.format(7) for pattern in files))


@pytest.mark.parametrize(
    "files",
    [
        {"cat/{}.jpg": photo, "dog/{}.jpg": other(photo, 50)},
        {"real/{:04}.jpg": picture, "fake/{:04}.png": other(blurred, 50)},
        {f"{name}/{{}}.jpg": other(photo, 50 * n) for n, name in enumerate("abcdefg")},
        {"round/{}.png": mask, "square/{}.png": other(mask, 50)},
        {"mask/{}.jpg": photo, "no_mask/{}.jpg": other(photo, 50)},
        {"yes/ann_{}.wav": recording, "no/ann_{}.wav": other(recording, 50)},
    ],
)
def test_class_folders_that_number_their_files_alike_are_classes(tmp_path, files):
    samples, _ = listed(fill(tmp_path, files))
    expected = {it.format(n): it.partition("/")[0] for it in files for n in range(20)}
    assert {sample.path: sample.label for sample in samples.samples} == expected


def test_of_many_masks_those_that_differ_from_image_to_image_are_the_labels(tmp_path):
    files = {"eye/{}_a.jpg": photo, "view/{}_view.png": saved(Image.fromarray(classes(0) > 0))}
    files |= {
        f"by{n}/{{}}_by{n}.png": lambda it: saved(Image.fromarray(classes(it) > 0))
        for n in range(4)
    }
    samples, listing = listed(fill(tmp_path, files))
    assert not listing.skipped
    assert samples.samples[0].sides["mask"].startswith("by")


def test_parts_of_a_set_may_keep_their_masks_in_different_ways(tmp_path):
    files = {"old/image/{}.jpg": photo, "old/label/{}.png": mask}
    files |= {"new/n{}.jpg": other(photo, 50), "new/n{}_gt.png": other(mask, 50)}
    samples, _ = listed(fill(tmp_path, files))
    assert [list(sample.sides) for sample in samples.samples] == [["mask"]] * 40


def test_a_class_that_needs_no_masks_is_kept(tmp_path):
    files = {"ill/{}.jpg": photo, "ill/{}_mask.png": mask, "well/{}.jpg": other(photo, 50)}
    table = listed(fill(tmp_path, files))[0].read().table.to_pylist()
    assert [(row["folder"], bool(row["pixels"])) for row in table] == [("ill", True)] * 20 + [
        ("well", False)
    ] * 20


def test_side_files_follow_their_own_class(tmp_path):
    files = {f"x/{it}/{{}}.jpg": other(photo, n) for it, n in (("cat", 0), ("dog", 50))}
    files |= {f"y/{it}/{{}}.json": "{}" for it in ("cat", "dog")}
    (fill(tmp_path, files) / "x/cat/3.jpg").unlink()
    (tmp_path / "y/dog/3.json").unlink()
    samples, listing = listed(tmp_path)
    for sample in samples.samples:
        assert sample.label == sample.path.split("/")[1]
        side = sample.path.replace("x/", "y/").replace("jpg", "json")
        assert sample.sides == ({} if side == "y/dog/3.json" else {"y": side})
    assert "no image, so in no subset: 'y/cat/3.json'" in listing.warnings[0]


def test_folders_that_could_be_either_are_refused_until_the_user_says(tmp_path, monkeypatch):
    for number in range(20):
        for offset, side in enumerate(("front", "rear")):
            put(tmp_path, f"{side}/{number**5 + 10**9}.jpg", photo(number + 50 * offset))
    with pytest.raises(InputError, match=r"front/.*rear/.*folders=samples.*folders=classes"):
        listed(tmp_path)
    assert len(listed(tmp_path, folders="samples")[0].samples) == 20
    assert len(listed(tmp_path, folders="classes")[0].samples) == 40


def test_masks_whose_names_do_not_pair_are_no_class(tmp_path):
    fill(tmp_path, {"x/{}.jpg": photo, "y/10{}.png": mask})
    with pytest.raises(InputError, match=r"y/100.png look like masks .* x/0.jpg"):
        listed(tmp_path)


def test_without_the_extras_samples_stay_whole(tmp_path, monkeypatch):
    for module in (glances, measures, recognition):
        monkeypatch.setattr(module, "can_glance", lambda medium: False)
    samples, listing = listed(fill(tmp_path / "a", {"images/{}.jpg": photo, "gt/{}.png": mask}))
    assert samples.samples[0].sides == {"gt": "gt/0.png"}
    assert "evensplit[images]" in listing.warnings[0]
    with pytest.raises(InputError, match="cannot be read"):
        listed(fill(tmp_path / "b", {"x/{}.jpg": photo, "gt/{}.png": mask}))
    samples, _ = listed(fill(tmp_path / "c", {f"{it}/{{}}.wav": recording for it in "abcdef"}))
    assert samples.read().table.column_names == ["audio", "label", "sha256"]


COLOURS = np.array([(0, 0, 0), (128, 64, 128), (0, 0, 142), (220, 20, 60)], np.uint8)
HEX = ["0", "#804080", "#00008e", "#dc143c"]


def with_palette(pixels, order=(0, 1, 2, 3)):
    image = Image.fromarray(np.argsort(order).astype(np.uint8)[pixels], "P")
    image.putpalette(COLOURS[list(order)].tobytes())
    return saved(image)


@pytest.mark.parametrize(
    ("save", "names"),
    [
        (lambda pixels, n: saved(Image.fromarray(pixels)), "0123"),
        (
            lambda pixels, n: saved(Image.fromarray(pixels.astype(np.uint16) * 300)),
            [0, 300, 600, 900],
        ),
        (lambda pixels, n: with_palette(pixels), "0123"),
        (lambda pixels, n: with_palette(pixels, np.roll(range(4), n)), HEX),
        (lambda pixels, n: saved(Image.fromarray(COLOURS[pixels])), HEX),
        (lambda pixels, n: saved(Image.fromarray(pixels > 0)), [0, 255, 255, 255]),
        (
            lambda pixels, n: saved(Image.fromarray(pixels > 0).convert("RGB"), "JPEG", quality=90),
            [0, 255, 255, 255],
        ),
    ],
)
def test_a_mask_gives_the_pixels_of_each_class(tmp_path, save, names):
    samples, _ = listed(
        fill(tmp_path, {"x/{}.jpg": photo, "y/{}.png": lambda n: save(classes(n), n)})
    )
    for row in samples.read().table.to_pylist():
        named = np.array(list(map(str, names)))[classes(int(row["image"][2:-4]))]
        assert dict(row["pixels"]) == dict(zip(*np.unique(named, return_counts=True), strict=True))


def test_a_broken_mask_or_recording_is_named(tmp_path, caplog):
    fill(tmp_path / "a", {"images/{}.jpg": photo, "masks/{}.png": mask})
    put(tmp_path, "a/masks/3.png", mask(3)[:60])
    with pytest.raises(InputError, match=r"masks/3\.png is broken"):
        listed(tmp_path / "a")[0].read()
    put(fill(tmp_path / "b", {"{}.wav": lambda n: recording(n, 4000)}), "3.wav", "not sound")
    table = listed(tmp_path / "b")[0].read().table.to_pandas().set_index("audio")
    assert table["duration"].isna().tolist() == (table.index == "3.wav").tolist()
    assert set(table["duration"].dropna()) == {0.5}
    assert "3.wav is broken" in caplog.text


def test_pooled_samples_of_one_name_still_pair(tmp_path):
    files = {"train/{}.jpg": photo, "train/{}_mask.png": mask}
    files |= {"val/{}.jpg": other(photo, 50), "val/{}_mask.png": other(mask, 50)}
    written(listed(fill(tmp_path / "in", files))[0], tmp_path / "out")
    (tmp_path / "out/dev/metadata.jsonl").unlink()
    pairs = {
        image.read_bytes(): image.with_name(f"{image.stem}_mask.png").read_bytes()
        for image in tmp_path.glob("out/dev/*.jpg")
    }
    assert pairs == {photo(n): mask(n) for n in (*range(20), *range(50, 70))}


def test_voc_keeps_its_masks_and_lists(tmp_path):
    files = {"V/JPEGImages/{}.jpg": photo, "V/Annotations/{}.xml": voc_xml("x", ["cat"])}
    fill(tmp_path / "in", files)
    fill(
        tmp_path / "in",
        {"V/SegmentationClass/{}.png": mask, "V/SegmentationObject/{}.png": objects},
        6,
    )
    samples, _ = listed(tmp_path / "in")
    assert samples.samples[0].sides["mask"] == "V/SegmentationClass/0.png"
    assert samples.read().hints.labels == "objects,pixels"
    found, dev = written(samples, tmp_path / "out"), tmp_path / "out/dev"
    # As torchvision's VOCDetection and VOCSegmentation find their files.
    for task, target, size in (
        ("Main", "Annotations/{}.xml", 20),
        ("Segmentation", "SegmentationClass/{}.png", 6),
    ):
        stems = (dev / f"ImageSets/{task}/val.txt").read_text().split()
        assert len(stems) == size
        assert {it.format(stem) for it in (target, "JPEGImages/{}.jpg") for stem in stems} <= found


def test_predictions_and_unlabelled_subsets_are_left_out_and_named(tmp_path):
    fill(tmp_path, {"images/train/{}.jpg": picture, "images/test/t{}.jpg": other(picture, 50)})
    fill(tmp_path, {"labels/train/{}.txt": yolo_lines([0])}, 15)
    predicted = {
        "runs/detect/predict/{}.jpg": picture,
        "runs/detect/predict/labels/{}.txt": yolo_lines([5]),
    }
    fill(tmp_path, predicted | {"runs/detect/val/labels/{}.txt": yolo_lines([5])})
    samples, listing = listed(tmp_path)
    assert {row["image"]: row["objects"] for row in samples.read().table.to_pylist()} == {
        f"images/train/{n}.jpg": [("0", 1)] if n < 15 else [] for n in range(20)
    }
    assert len(listing.skipped) == 80
    assert "images/test/t0.jpg" in listing.warnings[0]


@pytest.mark.parametrize("name", ["metadata.csv", "metadata.jsonl"])
def test_metadata_gives_columns_and_names_what_it_lacks(tmp_path, name):
    rows = [
        {"file_name": f"x/{n}.jpg", "kind": f"0{n % 2}", "edge": f"e/{n + 90}.png"}
        for n in range(1, 21)
    ]
    lines = ["file_name,kind,edge", *(",".join(row.values()) for row in rows)]
    put(tmp_path, f"in/{name}", "\n".join(lines if name.endswith("csv") else map(json.dumps, rows)))
    fill(tmp_path / "in", {"x/{}.jpg": photo})
    for number in range(91, 110):
        put(tmp_path, f"in/e/{number}.png", blurred(number))
    samples, listing = listed(tmp_path / "in")
    assert samples.read().table.column_names == ["file_name", "sha256", "kind"]
    assert "x/0.jpg" in listing.warnings[0]
    assert "x/20.jpg" in listing.warnings[1]
    assert len(written(samples, tmp_path / "out")) == 2 * 19 + 1
    again, _ = listed(tmp_path / "out/dev")
    assert [it.cells for it in again.samples] == sorted(rows[:19], key=lambda it: it["file_name"])


def test_tables_with_a_plot_each_or_with_several_rows_a_file_are_the_input(tmp_path):
    fill(tmp_path / "a", {"days/{}.csv": "a,b\n" + "1,2\n" * 500, "plots/{}.jpg": photo})
    assert listed(tmp_path / "a")[0].name == "days/0.csv"
    boxes = "file_name,x\n" + "".join(f"{n // 2}.jpg,{n}\n" for n in range(40))
    put(fill(tmp_path / "b", {"{}.jpg": photo}), "metadata.csv", boxes)
    assert listed(tmp_path / "b")[0].name == "metadata.csv"
