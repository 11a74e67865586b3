import pytest
import yaml

from evensplit.errors import InputError
from evensplit.inputs.kind import Location
from evensplit.inputs.kinds import find_written
from evensplit.inputs.listing import find_partitions
from evensplit.inputs.samples.sample_set import SampleSet
from tests.pipelines.image_sets import class_set, picture, put, voc_xml, yolo_lines, yolo_set

BOX = yolo_lines([1])


def folder_of(folder, files):
    for number, (name, content) in enumerate(files.items()):
        put(folder, name, picture(number) if content is None else content)
    return folder


def listed(folder, files):
    (images,) = find_partitions(folder_of(folder, files)).files
    return images


def labels_of(images):
    table = images.read().table
    return dict(zip(table["image"].to_pylist(), table[1].to_pylist(), strict=True))


@pytest.mark.parametrize(
    "classes",
    [
        {"cat/1.jpg": "cat", "dog/old/1.PNG": "dog", "preview.png": None},
        {"data/train/cat/1.jpg": "cat", "data/val/dog/1.jpg": "dog", "docs/a.png": None},
        {"bus/1.jpg": "bus", "train/1.jpg": "train"},
        {"train/train/1.jpg": "train", "train/bus/1.jpg": "bus", "test/1.jpg": None},
        {"cat/train/1.jpg": "cat", "cat/test/1.jpg": "cat", "dog/train/1.jpg": "dog"},
        {"train/07/images/1.jpg": "07", "val/7/images/1.jpg": "7", "new/7/2.jpg": "7"},
        {f"{it}/{label}/1.jpg": label for it in ("train", "eval") for label in ("cat", "dog")},
        {f"{it}/{label}/1.jpg": label for it in ("train", "unseen") for label in ("cat", "dog")},
        {"train/a/images/1.jpg": "a", "train/b/images/2.jpg": "b", "val/images/3.jpg": None},
        {"images/1.jpg": "images", "masks/x.jpg": None},
    ],
)
def test_the_class_is_the_folder_that_tells_images_apart(tmp_path, classes):
    listing = find_partitions(folder_of(tmp_path, dict.fromkeys(classes)))
    assert labels_of(listing.files[0]) == {name: [it] for name, it in classes.items() if it}
    assert listing.skipped == [name for name, it in classes.items() if it is None]


@pytest.mark.parametrize(
    ("image", "label"),
    [
        ("images/train/a.b.JPG", "labels/train/a.b.txt"),
        ("train/images/a.jpg", "train/labels/a.txt"),
        ("obj_train_data/a.jpg", "obj_train_data/a.txt"),
        ("photos/a.jpg", "boxes/a.txt"),
    ],
)
@pytest.mark.parametrize(
    "names", [{"x.yml": "names: [a, no]"}, {"data.yaml": "names: {1: no}"}, {"obj.names": "a\nno"}]
)
def test_yolo_sets_are_taken_as_they_come(tmp_path, image, label, names):
    polygon = "\ufeff1 0.1 0.1 0.9 0.1 5e-1 0.9\r\n\r\n"
    images = listed(tmp_path, {image: None, label: polygon + BOX} | names)
    assert labels_of(images) == {image: [("no", 2)]}


def test_one_subset_of_a_yolo_set_has_its_class_names(tmp_path):
    assert labels_of(listed(yolo_set(tmp_path) / "valid", {}))["images/é 0.jpg"] == [
        ("cat", 1),
        ("no", 2),
    ]


def test_backgrounds_are_rows_and_what_is_left_out_is_named(tmp_path):
    files = {"images/a.jpg": None, "images/b.jpg": None, "plots/c.png": None, "labels/a.txt": BOX}
    listing = find_partitions(folder_of(tmp_path, files | {"labels/gone.txt": BOX}))
    assert labels_of(listing.files[0]) == {"images/a.jpg": [("1", 1)], "images/b.jpg": []}
    orphans, skipped = listing.warnings
    assert "no image" in orphans
    assert "labels/gone.txt" in orphans
    assert "plots/c.png" in skipped


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"b.txt": BOX + "2 0 0 1 1", "data.yaml": "names: [a, b]"}, r"b\.txt, line 2.*id 2"),
        ({"a.txt": BOX, "b.txt": "1 0.5 0."}, r"b\.txt, line 1"),
        ({"a.txt": BOX, "data.yaml": "names: [a"}, r"data\.yaml"),
        ({"a.txt": BOX, "x.yaml": "names: [a, b]", "y.yaml": "names: [b, a]"}, "in doubt"),
        ({"a.txt": BOX, "x/obj.names": "cat\ndog", "y/obj.names": "dog\ncat"}, "in doubt"),
        ({"a.txt": BOX, "b.txt": "1.5 0 0 1 1"}, r"b\.txt, line 1"),
        ({"a.xml": "<annotation><object>"}, r"a\.xml.*truncated"),
        ({"a.xml": '<!DOCTYPE a [<!ENTITY e "x">]>' + voc_xml("a", ["&e;"])}, r"a\.xml.*entities"),
        ({"a.xml": voc_xml("a", [""])}, r"a\.xml.*no <name>"),
    ],
)
def test_a_bad_annotation_is_refused_by_name(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        listed(tmp_path, {"a.jpg": None, "b.jpg": None} | files).read()


def test_links_are_followed_and_a_dead_one_is_named(tmp_path):
    real, linked = folder_of(tmp_path / "real", {"a.jpg": None}), tmp_path / "set"
    put(linked, "labels/a.txt", BOX)
    (linked / "images").symlink_to(real)
    assert listed(linked, {}).image_bytes("images/a.jpg") == picture(0)
    (real / "b.jpg").symlink_to(tmp_path / "gone.jpg")
    with pytest.raises(InputError, match=r"images/b\.jpg: the file cannot be opened"):
        listed(linked, {}).read()


def test_a_stray_table_hides_no_images_but_one_that_lists_them_is_the_input(tmp_path):
    strays = {"README.md": "# Set", "notes.txt": "hello", "results.csv": "epoch,loss\n1,2\n"}
    assert isinstance(listed(class_set(tmp_path / "a"), strays), SampleSet)
    assert isinstance(listed(yolo_set(tmp_path / "b"), strays), SampleSet)
    index = "file,age\n" + "".join(f"{it.name},1\n" for it in tmp_path.glob("a/*/*/*.JPG"))
    (tmp_path / "a/results.csv").unlink()
    assert listed(tmp_path / "a", {"index.csv": index}).name == "index.csv"
    figures = {"rows.csv": "a\n1\n", "plots/a.png": None, "logos/b.png": None}
    assert listed(tmp_path / "c", figures).name == "rows.csv"


def test_lists_give_the_division_even_where_it_overlaps(tmp_path):
    files = {f"JPEGImages/{it}.jpg": None for it in "abc"}
    files |= {f"Annotations/{it}.xml": voc_xml(it, ["cell"]) for it in "abc"}
    lists = {"train": "a\nb\n", "val": "C:\\set\\JPEGImages\\b.jpg\r\nc", "trainval": "a\nb\nc"}
    files |= {f"ImageSets/Main/{name}.txt": text for name, text in lists.items()}
    subsets = listed(tmp_path, files).given_subsets()
    stems = {name: [it[-5] for it in labels_of(subset)] for name, subset in subsets.items()}
    assert stems == {"train": ["a", "b"], "val": ["b", "c"]}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {"training/x/a.jpg": None, "validation/x/b.jpg": None, "exam/x/a.jpg": None},
            {"train": "a", "validation": "b", "exam": "a"},
        ),
        (
            {"Main/trainval.txt": "a\nb", "Main/test.txt": "b\nc", "Main/cat_test.txt": "c -1"},
            {"trainval": "ab", "test": "bc"},
        ),
        (
            {
                "train.txt": "a",
                "val.txt": "b",
                "exam.txt": "a\nc",
                "all.txt": "a\nb\nc",
                "x.txt": "y",
            },
            {"train": "a", "val": "b", "exam": "ac"},
        ),
        (
            {
                "one.lst": "a.jpg\nb.jpg",
                "two.lst": "c.jpg",
                "obj.data": "train = d/one.lst\nvalid=two.lst",
            },
            {"train": "ab", "valid": "c"},
        ),
        (
            {f"images/{it}.jpg": None for it in ("p/a", "q/b", "r/c")}
            | {f"labels/{it}.txt": BOX for it in ("p/a", "q/b", "r/c")}
            | {"x.yaml": "train: [/old/images/p, images/q]\nval: ../images/r\ntest: test/images"},
            {"train": "ab", "val": "c"},
        ),
    ],
)
def test_subsets_count_whatever_they_are_called(tmp_path, files, expected):
    has_images = None in files.values()
    images = listed(
        tmp_path,
        files
        if has_images
        else files
        | {f"{it}.jpg": None for it in "abc"}
        | {f"{it}.xml": voc_xml(it, []) for it in "abc"},
    )
    subsets = images.given_subsets()
    assert {it: "".join(one.name[-5] for one in subsets[it].samples) for it in subsets} == expected


def test_an_image_in_no_subset_is_named(tmp_path, caplog):
    files = {f"{it}.jpg": None for it in "abc"} | {f"{it}.txt": BOX for it in "abc"}
    listed(tmp_path, files | {"train.txt": "a.jpg", "val.txt": "b.jpg"}).given_subsets()
    assert "not audited: 'c.jpg'" in caplog.text


def test_settings_without_names_are_kept_and_ids_may_be_floats(tmp_path):
    label = "1.000000000000000000e+01 5e-01 5e-01 1e-01 1e-01"
    images = listed(
        tmp_path, {"a.jpg": None, "a.txt": label, "p.yaml": "nc: 12\nkpt_shape: [5, 3]"}
    )
    assert labels_of(images) == {"a.jpg": [("10", 1)]}
    beside = images.layout.files_beside(images.folder, {"train": images.samples})
    config = yaml.safe_load(beside["data.yaml"])
    assert (config["nc"], len(config["names"]), config["kpt_shape"]) == (12, 12, [5, 3])


def test_difficult_objects_are_no_examples(tmp_path):
    xml = voc_xml("a", ["cat", "dog"]).replace("dog</name>", "dog</name><difficult>1</difficult>")
    assert labels_of(listed(tmp_path, {"a.jpg": None, "a.xml": xml})) == {"a.jpg": [("cat", 1)]}


def test_two_images_of_one_stem_each_keep_the_label(tmp_path):
    config = {"data.yaml": "path: /x\nkpt_shape: [1, 3]\nnames: {1: a}"}
    images = listed(tmp_path / "in", {"a.jpg": None, "A.png": None, "a.txt": BOX} | config)
    images.write(str(tmp_path / "run"), {"test": [], "train": [0, 1]})
    (written,) = find_written(Location(str(tmp_path / "run/train"))).values()
    assert labels_of(written) == labels_of(images)
    assert len({it.stem.lower() for it in (tmp_path / "run/train/images").iterdir()}) == 2
    subsets = dict.fromkeys(("test", "train"), written.samples)
    beside = written.layout.files_beside(written.folder, subsets)
    assert yaml.safe_load(beside["data.yaml"]) == {
        "train": "train/images",
        "val": "test/images",
        "kpt_shape": [1, 3],
        "nc": 2,
        "names": ["0", "a"],
    }
    beside = written.layout.files_beside(written.folder, dict.fromkeys("abc", written.samples))
    assert yaml.safe_load(beside["data.yaml"])["train"] == ["a/images", "b/images"]
