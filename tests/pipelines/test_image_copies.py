import json

import pandas as pd
import pytest

import evensplit as api
from benchmarks.pictures import augmented, encoded, scene
from evensplit.links.images import image_sketches
from tests.pipelines.image_sets import put
from tests.pipelines.support import QUICK, evensplit


def picture(number):
    """Numbers 2n and 2n + 1 are copies."""
    source = scene(number // 2)
    return encoded(augmented(source) if number % 2 else source)


@pytest.fixture
def decoded(monkeypatch):
    names, sketch = [], image_sketches.sketch_image
    monkeypatch.setattr(
        image_sketches, "sketch_image", lambda *given: names.append(given[1]) or sketch(*given)
    )
    return names


def assert_copies_are_together(out, column, count):
    subsets = {
        int(path.rpartition("/")[2].removesuffix(".jpg")): name
        for name, frame in api.load(out).items()
        for path in frame[column]
    }
    assert len(subsets) == count
    assert len(set(subsets.values())) == 3
    assert all(subsets[number] == subsets[number - number % 2] for number in subsets)


def test_a_folder_keeps_copies_together_and_a_rerun_decodes_only_new_images(tmp_path, decoded):
    source, out = tmp_path / "in", tmp_path / "out"
    for number in range(39):
        put(source, f"{'ab'[number // 2 % 2]}/{number}.jpg", picture(number))
    evensplit("run", source, "--out", out, *QUICK)
    decoded.clear()
    put(source, "b/39.jpg", picture(39))
    evensplit("run", source, "--out", out, *QUICK)
    assert decoded == ["b/39.jpg"]
    assert_copies_are_together(out, "source", 40)


@pytest.mark.thorough
def test_a_table_that_grows_decodes_only_new_images(tmp_path, decoded):
    table, out = tmp_path / "in" / "rows.csv", tmp_path / "out"
    for number in range(40):
        put(table.parent, f"photos/{number}.jpg", picture(number))
    rows = pd.DataFrame({"file": [f"photos/{it}.jpg" for it in range(40)], "label": [*"aabb"] * 10})
    rows[:39].to_csv(table, index=False)
    evensplit("run", table, "--out", out, "--images", "file", *QUICK)
    decoded.clear()
    rows.to_csv(table, index=False)
    evensplit("run", table, "--out", out, *QUICK)
    assert decoded == ["photos/39.jpg"]
    assert_copies_are_together(out, "file", 40)
    evensplit("audit", "--out", out)


def test_coco_finds_its_images_in_the_usual_place(tmp_path):
    for number in range(40):
        put(tmp_path, f"val2017/{number}.jpg", picture(number))
    images = [{"id": number, "file_name": f"{number}.jpg"} for number in range(40)]
    boxes = [{"id": number, "image_id": number, "category_id": 1} for number in range(40)]
    document = {"images": images, "annotations": boxes, "categories": [{"id": 1, "name": "cat"}]}
    file = put(tmp_path, "annotations/instances_val2017.json", json.dumps(document))
    evensplit("run", file, "--out", tmp_path / "out", *QUICK)
    assert_copies_are_together(tmp_path / "out", "file_name", 40)


def test_a_copy_of_a_fixed_image_is_set_aside(tmp_path):
    for folder, numbers in [("in", range(0, 60, 2)), ("given", [1, 101])]:
        for number in numbers:
            put(tmp_path, f"{folder}/images/{number}.jpg", picture(number))
        rows = pd.DataFrame({"file": [f"{it}.jpg" for it in numbers]})
        rows.assign(label=[*"ab"] * (len(rows) // 2)).to_csv(tmp_path / folder / "rows.csv")
    fixed, out = f"test={tmp_path}/given/rows.csv", tmp_path / "out"
    evensplit("run", tmp_path / "in/rows.csv", "--fixed", fixed, "--out", out, *QUICK)
    placed = set(pd.concat(api.load(out).values())["file"])
    assert placed == {f"{number}.jpg" for number in [1, 101, *range(2, 60, 2)]}


def test_a_failed_audit_shows_the_copies(tmp_path):
    for number in range(0, 24, 2):
        put(tmp_path, f"in/train/{'ab'[number // 2 % 2]}/{number}.jpg", picture(number))
    put(tmp_path, "in/val/a/<i>&.jpg", picture(1))
    put(tmp_path, "in/val/b/99.jpg", picture(99))
    evensplit("audit", tmp_path / "in", "--out", tmp_path / "out", status=1)
    (report,) = (tmp_path / "out").rglob("report.html")
    section = report.read_text().partition('id="copies"')[2].partition("</section>")[0]
    assert section.count('data-test="divided-copies"') == 1
    assert section.count('src="data:image/jpeg;base64,/9j/') == 2
    assert "</b> 0.jpg" in section
    assert "</b> &lt;i&gt;&amp;.jpg" in section
