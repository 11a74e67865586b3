"""Found groups and copies in real runs, and over histories."""

import json

import numpy as np
import pandas as pd
import pytest

from tests.pipelines.support import Project, evensplit, published, published_rows, rows, subsets_by


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def visits(start, stop, patients):
    return rows(start, stop).assign(patient_id=[f"p{patient}" for patient in patients])


def set_aside(out):
    return pd.read_csv(published(out) / "reports/set_aside_rows.csv")


def patient_in(subset, out):
    return next(name[1:] for name, it in subsets_by(out, "patient_id").items() if it == subset)


def test_no_history_divides_a_patient_or_a_copy_or_moves_a_row(project):
    rng, ever, parts, late = np.random.default_rng(0), {}, {}, []
    for step, name in enumerate(rng.permutation(list("abcd"))):
        fresh = visits(step * 200, step * 200 + 200, rng.integers(150 + 50 * step, size=200))
        fresh[["size", "weight"]] = rng.normal(size=(200, 2))
        fresh.loc[:49, "patient_id"] = None
        copies = fresh[:10].assign(id=lambda it: it["id"] + "x")
        parts[name] = project.put(name, pd.concat([fresh, copies, *late]))
        late = [fresh[10:20].assign(id=lambda it: it["id"] + "y")]
        if step == 2:
            (project.input / f"{next(iter(parts))}.csv").unlink()
        project.run()
        for row in published_rows(project.out):
            for column in filter(row.get, ("id", "patient_id", "size")):
                assert ever.setdefault((column, row[column]), row["subset"]) == row["subset"]


def test_a_patient_with_one_deleted_row_is_remembered(project):
    first = project.put("a", visits(0, 200, range(200)))
    project.run()
    before = subsets_by(project.out, "patient_id")
    project.put("a", first[80:])
    project.put("b", visits(200, 280, range(80)))
    project.run()
    assert subsets_by(project.out, "patient_id") == before


def test_a_new_row_that_is_tied_to_two_subsets_is_set_aside(project):
    first = visits(0, 300, np.arange(300) // 2).assign(session=np.arange(300) // 2 + 1000)
    project.put("a", first)
    project.run()
    before, trained, held = (
        subsets_by(project.out),
        *(patient_in(subset, project.out) for subset in ("train", "val")),
    )
    project.put("b", visits(300, 302, [trained, held]).assign(session=int(held) + 1000))
    project.run()
    assert subsets_by(project.out) == before | {"r301": "val"}
    assert set_aside(project.out)["key"].tolist() == ["r300"]


@pytest.mark.thorough
def test_links_that_are_found_late_move_no_row_and_only_warn(project):
    patients = np.arange(400) // 4
    project.put("a", rows(0, 400).assign(who=[f"p{patient}" for patient in patients]))
    project.run()
    before = subsets_by(project.out)
    homes = pd.Series([before[f"r{row}"] for row in range(400)]).groupby(patients).unique()
    whole, torn = (homes.index[homes.map(len) == count][0] for count in (1, 2))
    project.put("b", visits(400, 402, [whole, torn]))
    project.put("a", visits(0, 400, patients))
    output = project.run()
    assert subsets_by(project.out) == before | {"r400": homes[whole][0]}
    assert set_aside(project.out)["key"].tolist() == ["r401"]
    assert "--fresh" in output
    evensplit("audit", "--out", project.out)
    project.run("--fresh")
    assert len(subsets_by(project.out, "patient_id")) == 100


def test_naming_a_group_that_was_found_is_no_change(project):
    project.put("a", visits(0, 200, np.arange(200) // 2))
    project.run()
    before = subsets_by(project.out)
    project.run("--groups", "patient_id")
    assert subsets_by(project.out) == before


def test_the_group_that_was_kept_whole_stays_so(project):
    rng = np.random.default_rng(0)
    for name, start, stop, decisive in (("a", 0, 600, "userId"), ("b", 600, 3000, "movieId")):
        ids = {it: rng.integers(stop // 10, size=stop - start) for it in ("userId", "movieId")}
        project.put(name, rows(start, stop).assign(**ids, a=ids[decisive] % 2))
        assert "movieId" in project.run()
        subsets_by(project.out, "userId")


def test_patterns_pairs_and_the_table_of_links(project):
    numbers = np.arange(200)
    table = rows(0, 200).assign(id=[f"s{it // 4}_{it}" for it in numbers], x=numbers, y=numbers ^ 1)
    project.put("a", table)
    project.run("--group-pattern", r"id=^(s\d+)_", "--groups", "x+y")
    subsets = pd.Series(subsets_by(project.out))
    assert subsets.groupby(lambda key: key.split("_")[0]).nunique().max() == 1
    links = pd.read_parquet(published(project.out) / "reports/links.parquet")
    assert links["column"].value_counts().to_dict() == {"x+y": 200, r"id=^(s\d+)_": 150}
    assert (subsets[links["key"]].to_numpy() == subsets[links["linked_key"]].to_numpy()).all()
    assert set(zip(links["reason"], links["similarity"], strict=True)) == {("group", 1)}
    assert "Nothing new" in project.run()


def test_coco_images_that_share_a_file_stay_together(project):
    images = [{"id": number, "file_name": f"{number % 100}.jpg"} for number in range(130)]
    boxes = [{"id": it, "image_id": it, "category_id": it % 3} for it in range(130)]
    classes = [{"id": number, "name": name} for number, name in enumerate("abc")]
    document = {"images": images, "annotations": boxes, "categories": classes}
    (project.input / "all.json").write_text(json.dumps(document))
    project.run(key=None)
    files = [
        {image["file_name"] for image in json.loads(path.read_text())["images"]}
        for path in published(project.out).glob("*/all.json")
    ]
    assert len(files) == 3
    assert sum(map(len, files)) == 100
