import json

import pytest
from pycocotools.coco import COCO

from evensplit.errors import InputError
from evensplit.inputs.partition import Hints
from evensplit.inputs.tables.table_file import TableFile

DOCUMENT = {
    "info": {"description": "Synthetic café scenes"},
    "images": [{"id": id_, "file_name": f"{id_}.jpg", "width": 640} for id_ in (30, 10, 20)],
    "annotations": [
        {"id": 1, "image_id": 10, "category_id": 1, "bbox": [0.1, 1e-07, 3, 4]},
        {"id": 2, "image_id": 30, "category_id": 2},
        {"id": 2, "image_id": 10, "category_id": 2},
        {"id": 2**70, "image_id": 10, "category_id": 1},
        {"id": 5, "image_id": 10, "category_id": 3, "iscrowd": 1},
    ],
    "categories": [{"id": 1, "name": "cat"}, {"id": 2, "name": "dog"}, {"id": 3, "name": "owl"}],
    "scenes": [{"image_id": 10, "place": "beach"}, {"image_id": 20, "place": "street"}],
    "licenses": [{"id": 10}],
}


def test_images_are_rows_with_counts_of_objects(saved):
    table, hints = saved(json.dumps(DOCUMENT), "data.json").read()
    classes = {"1": "cat", "2": "dog", "3": "owl"}
    assert hints == Hints(
        key="file_name", labels="objects", class_numbers=classes, row_unit="image"
    )
    assert table["id"].to_pylist() == [30, 10, 20]
    assert list(map(dict, table["objects"].to_pylist())) == [{"dog": 1}, {"cat": 2, "dog": 1}, {}]


def test_subsets_are_valid_and_share_out_every_annotation(saved, new_path):
    folder = new_path("run")
    file = saved(json.dumps(DOCUMENT), "data.json")
    paths = file.write(str(folder), {"a": [1], "b": [0, 2], "c": []})
    first, second, empty = (COCO(str(folder / path)) for path in paths)
    assert first.dataset == DOCUMENT | {
        "images": DOCUMENT["images"][1:2],
        "annotations": [DOCUMENT["annotations"][at] for at in (0, 2, 3, 4)],
        "scenes": DOCUMENT["scenes"][:1],
    }
    assert second.loadAnns(second.getAnnIds([30, 20])) == DOCUMENT["annotations"][1:2]
    assert (empty.getImgIds(), empty.getCatIds()) == ([], [1, 2, 3])
    assert [len(TableFile.at(folder / path).frame()) for path in paths] == [1, 2, 0]


def test_panoptic_segments_count_and_classes_of_one_name_stay_apart(saved):
    document = {
        "images": [{"id": "a"}],
        "annotations": [
            {"image_id": "a", "segments_info": [{"category_id": n} for n in (1, 2, 2)]}
        ],
        "categories": [{"id": 1, "name": "crane"}, {"id": 2, "name": "crane"}],
    }
    table, hints = saved(json.dumps(document), "data.json").read()
    assert hints.key == "id"
    assert dict(table["objects"][0].as_py()) == {"crane (1)": 1, "crane (2)": 2}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps(DOCUMENT)[:-30], "truncated"),
        ('{"a": 1}\n{"a": 2}\n', "--set load_args.format=jsonl"),
        ('{"a": [1]}', "not COCO"),
        (json.dumps(DOCUMENT | {"images": [{"id": 10}]}), "`image_id` 30"),
        (json.dumps(DOCUMENT | {"images": [{"id": 10}] * 2}), "repeats the id '10'"),
        (json.dumps(DOCUMENT | {"images": ["a.jpg"]}), "needs an `id`"),
        (json.dumps(DOCUMENT | {"categories": []}), "`category_id` 1"),
    ],
    ids=["truncated", "lines", "other", "orphan", "repeated", "no id", "no category"],
)
def test_refusals(saved, content, message):
    with pytest.raises(InputError, match=rf"^data\.json: .*{message}"):
        saved(content, "data.json").read()
