import json

import pytest

from tests.pipelines.support import QUICK, evensplit, published
from tests.pipelines.test_remedies import follow, summary_of


def put(project, name, pictures, classes=("ship", "plane")):
    document = {
        "images": [{"id": at, "file_name": f"{it}.jpg"} for at, it in enumerate(pictures)],
        "annotations": [
            {"id": at, "image_id": at, "category_id": 2 + it % 2} for at, it in enumerate(pictures)
        ],
        "categories": [{"id": at, "name": it} for at, it in enumerate(classes, start=2)],
    }
    (project.input / f"{name}.json").write_text(json.dumps(document))
    return f"{name}={project.input / name}.json"


@pytest.mark.parametrize("repeats_in_val", [[], [200]])
def test_names_that_both_files_hold_are_found_though_a_file_repeats_one(project, repeats_in_val):
    files = (
        put(project, "train", [*range(160), 7]),
        put(project, "val", [*range(200, 237), 1, 2, 3, *repeats_in_val]),
    )
    output = evensplit("audit", *files, "--out", project.out, *QUICK, status=1)
    (failure,) = (it for it in summary_of(output)["findings"] if it["severity"] == "failure")
    assert all(f"'{picture}.jpg'" in failure["message"] for picture in (1, 2, 3))

    follow(output)
    train, val = (
        {
            image["file_name"]
            for path in (published(project.out / "split") / subset).iterdir()
            for image in json.loads(path.read_text())["images"]
        }
        for subset in ("train", "val")
    )
    assert (len(train | val), train & val) == (197, set())
    evensplit("audit", "--out", project.out / "split")


def test_classes_that_swap_their_numbers_are_a_finding(project):
    files = (
        put(project, "train", range(160)),
        put(project, "val", range(160, 200), ("plane", "ship")),
    )
    output = evensplit("audit", *files, "--out", project.out)
    assert "2 is 'ship' in train/train.json but 'plane' in val/val.json" in output
