import shutil
from pathlib import Path

import pytest
import yaml

import evensplit as api
from evensplit.inputs.samples.folder import Folder
from tests.pipelines.image_sets import (
    CLASSES,
    class_set,
    objects_of,
    picture,
    put,
    voc_set,
    yolo_set,
)
from tests.pipelines.support import QUICK, SHARES, contents, evensplit, manifest, published

OBJECTS = {
    picture(number): sorted(CLASSES[it] for it in objects_of(number)) for number in range(40)
}


def run(source, out, *options, status=0):
    return evensplit("run", source, "--out", out, *QUICK, *options, status=status)


def objects_in(datasets):
    found = [
        (Path(path).read_bytes(), sorted(dataset.classes[it] for it in detections.class_id))
        for dataset in datasets
        for path, _, detections in dataset
    ]
    assert len(found) == len(dict(found))
    return dict(found)


def subsets_of(out):
    frames = api.load(out)
    return {Path(it).read_bytes(): name for name in frames for it in frames[name]["image"]}


def test_supervision_reads_yolo_subsets_after_the_folder_is_moved(tmp_path):
    from supervision import DetectionDataset

    source, out = yolo_set(tmp_path / "in"), tmp_path / "out"
    before = contents(source)
    run(source, out)
    assert contents(source) == before
    assert {path.stat().st_nlink for path in before} == {1}
    assert "32" in evensplit("audit", "--out", out)

    moved = Path(shutil.move(published(out), tmp_path / "moved"))
    config = yaml.safe_load((moved / "data.yaml").read_text())
    folders = [moved / config[role] for role in ("train", "val", "test")]
    assert "path" not in config
    assert [it.parent.name for it in folders] == list(SHARES)
    datasets = [
        DetectionDataset.from_yolo(str(it), str(it.parent / "labels"), str(moved / "data.yaml"))
        for it in folders
    ]
    assert list(map(len, datasets)) == [32, 4, 4]
    assert objects_in(datasets) == OBJECTS


def test_supervision_reads_voc_subsets(tmp_path):
    from supervision import DetectionDataset

    run(voc_set(tmp_path / "in"), out := tmp_path / "out")
    folders = [published(out) / name for name in SHARES]
    datasets = [
        DetectionDataset.from_pascal_voc(str(it / "JPEGImages"), str(it / "Annotations"))
        for it in folders
    ]
    assert objects_in(datasets) == OBJECTS
    for row in api.load(out)["train"].itertuples():
        named = Path(row.annotation).read_text().split("filename>")[1].removesuffix("</")
        assert named.replace("&#233;", "é") == Path(row.image).name
        assert sum(row.objects.values()) == len(OBJECTS[Path(row.image).read_bytes()])


def test_hugging_face_reads_class_folders(tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    run(class_set(tmp_path / "in"), out := tmp_path / "out")
    splits = datasets.load_dataset(str(published(out)), cache_dir=str(tmp_path / "cache"))
    assert {name: len(it) for name, it in splits.items()} == {"train": 48, "dev": 6, "val": 6}
    found = {
        Path(row["image"]["path"]).read_bytes(): split.features["label"].int2str(row["label"])
        for split in splits.values()
        for row in split.cast_column("image", datasets.Image(decode=False))
    }
    assert found == {picture(number): CLASSES[number // 2 % 3] for number in range(60)}


def test_a_rerun_reads_only_new_images_and_moved_ones_keep_their_subset(tmp_path, monkeypatch):
    source, out = class_set(tmp_path / "in"), tmp_path / "out"
    run(source, out)
    before, first = subsets_of(out), published(out)
    moved = [source / it for name in SHARES for it in api.load(out)[name]["source"][:4]]
    for number, path in enumerate(moved):
        label = path.parent.name if number % 2 else CLASSES[CLASSES.index(path.parent.name) - 1]
        path.rename(put(source, f"test/{label}/moved {number}.jpg", b""))
    put(source, "train/cat/new.jpg", picture(99))

    opened, read = set(), Folder.read
    monkeypatch.setattr(Folder, "read", lambda it, name: opened.add(name) or read(it, name))
    run(source, out)
    new = {f"{it.relative_to(source)}" for it in source.glob("test/*/*")} | {"train/cat/new.jpg"}
    assert {name for name in opened if name.lower().endswith(".jpg")} == new
    assert subsets_of(out).items() > before.items()
    inodes = [
        {it.stat().st_ino for it in run.glob("*/*/*.[jJ][pP][gG]")}
        for run in (first, published(out))
    ]
    assert len(inodes[1] - inodes[0]) == 1
    assert "Nothing new" in run(source, out)


def test_equal_images_keep_their_subset_when_their_folder_is_renamed(tmp_path):
    source, out = tmp_path / "in", tmp_path / "out"
    for number in range(60):
        put(source, f"{'ab'[number % 2]}/{number}.jpg", picture(number % 30))
    run(source, out)
    before = subsets_of(out)
    (source / "a").rename(source / "z")
    run(source, out)
    assert subsets_of(out) == before
    assert manifest(out)["changes"]["rekeyed"] == 30


def test_an_image_that_a_trainer_rewrote_is_copied_again(tmp_path):
    source, out = yolo_set(tmp_path / "in"), tmp_path / "out"
    run(source, out, "--partitions", "valid")
    before = subsets_of(out)
    assert before.keys() == set(map(picture, range(1, 40, 2)))
    put(published(out), "train/labels.cache", "a trainer's")
    rewritten = Path(api.load(out)["dev"]["image"][0])
    rewritten.write_bytes(picture(99))
    with pytest.raises(ValueError, match=rewritten.name):
        api.load(out)
    run(source, out, "--partitions", "valid")
    assert subsets_of(out) == before
    assert manifest(out)["changes"]["added"] == 0


def test_audit_takes_the_division_from_the_folders(tmp_path):
    source = class_set(tmp_path / "in")
    named = (f"{name}={source / name}" for name in ("train", "valid"))
    evensplit("audit", *named, "--out", tmp_path / "out")  # Equal file names are no leak.
    for number in (0, 6, 12):
        put(source, f"valid/cat/copy {number}.jpg", picture(number))
    output = evensplit("audit", source, "--out", tmp_path / "out", status=1)
    assert "train 30" in output
    assert "valid 33" in output
    assert "no split to audit" in evensplit("audit", source / "train", "--out", tmp_path, status=2)


def test_a_fixed_folder_may_use_the_same_file_names(tmp_path):
    source, out = yolo_set(tmp_path / "in"), tmp_path / "out"
    put(source, "train/images/copy.jpg", picture(1))
    run(source / "train", out, "--fixed", f"test={source / 'valid'}")
    in_test = {image: subset == "test" for image, subset in subsets_of(out).items()}
    assert in_test == {picture(number): number % 2 == 1 for number in range(40)}
    assert len(list(published(out).glob("set_aside/*/images/copy.jpg"))) == 1


@pytest.mark.thorough
def test_images_are_published_and_grown_on_s3(s3, tmp_path):
    put(tmp_path, "conf/credentials.yml", yaml.safe_dump({"store": s3.storage_options}))
    put(tmp_path, "conf/parameters.yml", "{input_credentials: store, output_credentials: store}")
    for path, content in contents(yolo_set(tmp_path / "in", size=10)).items():
        s3.filesystem.pipe_file(f"{s3.url}/{path.relative_to(tmp_path)}", content)

    def published_images():
        run(f"{s3.url}/in", f"{s3.url}/out", "--conf", tmp_path / "conf")
        frames = api.load(f"{s3.url}/out", storage_options=s3.storage_options)
        return {s3.filesystem.cat_file(it): name for name in frames for it in frames[name]["image"]}

    first = published_images()
    s3.filesystem.pipe_file(f"{s3.url}/in/train/images/a::b.jpg", picture(10))
    published_images()
    s3.filesystem.pipe_file(f"{s3.url}/in/train/images/new.jpg", picture(11))
    second = published_images()
    assert first.items() < second.items()
    assert second.keys() == set(map(picture, range(12)))
