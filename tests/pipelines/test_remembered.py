"""Copies of what was once published follow it, even after it has left the input."""

import json
import shutil

import pandas as pd
import pytest

import evensplit as package
from tests.pipelines.content import embedding, image, text
from tests.pipelines.image_sets import put
from tests.pipelines.support import Project, evensplit, manifest, published, rows, subsets_by


def with_content(start, numbers, make=text, is_copy=False, column="body"):
    """Rows from `start` on, with the content of these numbers."""
    cells = [make(number, is_copy) for number in numbers]
    return rows(start, start + len(cells)).assign(**{column: cells})


def by_number(project, start, count):
    subsets = subsets_by(project.out)
    return [subsets.get(f"r{row}") for row in range(start, start + count)]


def published_days(folder, make=text, *options):
    """Contents 0 to 299 have been published, in three files."""
    project = Project(folder)
    for day in range(3):
        project.put(f"day{day}", with_content(100 * day, range(100 * day, 100 * day + 100), make))
    project.run(*options)
    project.homes = by_number(project, 0, 300)
    return project


@pytest.mark.parametrize(("make", "options"), [(text, ()), (embedding, ("--embeddings", "body"))])
@pytest.mark.thorough
def test_copies_of_rows_that_left_return_to_their_subsets(tmp_path, make, options):
    project = published_days(tmp_path, make, *options)
    (project.input / "day0.csv").unlink()
    project.run("--keep-runs", 1)
    shutil.rmtree(published(project.out) / "intermediate")
    project.put("day3", with_content(300, [*range(100), *range(400, 450)], make, is_copy=True))
    project.run()

    assert by_number(project, 300, 100) == project.homes[:100]


@pytest.mark.thorough
def test_copies_are_known_under_another_column_name(tmp_path):
    project = published_days(tmp_path)
    for path in project.input.iterdir():
        path.unlink()
    project.put("new", with_content(300, range(200), is_copy=True, column="review"))
    project.run("--allow-removals")

    assert by_number(project, 300, 200) == project.homes[:200]


def test_a_folder_of_format_2_remembers_what_leaves_in_its_next_run(tmp_path):
    project = published_days(tmp_path)
    run = published(project.out)
    state = json.loads((run / ".run.json").read_text())
    state["seals"] = [it for it in state["seals"] if not it["name"].startswith("remembered/")]
    (run / ".run.json").write_text(json.dumps(state))
    (run / "manifest.json").write_text(json.dumps(manifest(project.out) | {"format_version": 2}))
    shutil.rmtree(run / "remembered")

    (project.input / "day0.csv").unlink()
    project.run()
    project.put("day3", with_content(300, range(100), is_copy=True))
    project.run()

    assert by_number(project, 300, 100) == project.homes[:100]


@pytest.mark.thorough
def test_images_that_return_in_another_format_go_to_their_subsets(tmp_path):
    def subsets():
        frames = package.load(project.out).items()
        return {path.rpartition("/")[2]: name for name, it in frames for path in it["image"]}

    project = Project(tmp_path)
    files = [put(project.input, f"{'ab'[it % 2]}/{it}.jpg", image(it)) for it in range(60)]
    project.run(key=None)
    homes = subsets()
    for file in files[:25]:
        file.unlink()
    project.run(key=None)
    for number in range(25):
        put(project.input, f"{'ab'[number % 2]}/again{number}.png", image(number, is_copy=True))
    project.run(key=None)

    now = subsets()
    assert [now[f"again{it}.png"] for it in range(25)] == [homes[f"{it}.jpg"] for it in range(25)]


@pytest.mark.thorough
def test_in_a_split_by_time_copies_of_train_rows_that_left_are_set_aside(tmp_path):
    project = Project(tmp_path)
    project.put("old", with_content(0, range(50)).assign(day=range(50)))
    project.put("mid", with_content(50, range(50, 200)).assign(day=range(50, 200)))
    project.run("--time", "day")
    (project.input / "old.csv").unlink()
    late = with_content(200, [*range(5), *range(300, 315)], is_copy=True)
    project.put("new", late.assign(day=range(200, 220)))
    project.run()

    assert [it is None for it in by_number(project, 200, 20)] == [True] * 5 + [False] * 15


@pytest.mark.thorough
def test_a_held_out_row_that_is_edited_into_a_copy_of_train_is_set_aside(tmp_path):
    project = published_days(tmp_path)
    numbers, row = list(range(100)), project.homes.index("val")
    numbers[row] = project.homes.index("train", 200)
    project.put("day0", with_content(0, numbers))
    project.run()

    assert by_number(project, 0, 300) == [*project.homes[:row], None, *project.homes[row + 1 :]]


@pytest.mark.thorough
def test_a_value_is_stored_once(tmp_path):
    project = published_days(tmp_path)
    for day in range(2):
        project.put(
            f"new{day}", with_content(600 + 10 * day, range(600 + 10 * day, 610 + 10 * day))
        )
        project.put(f"more{day}", with_content(500 + 10 * day, range(10)))
        project.run()

    files = {path.stat().st_ino: path for path in project.out.glob("runs/*/remembered/text/*")}
    assert sorted(len(pd.read_parquet(path)) for path in files.values()) == [10, 10, 300]


@pytest.mark.thorough
def test_a_lost_part_stops_every_run_but_a_fresh_start(tmp_path):
    project = published_days(tmp_path)
    shutil.rmtree(published(project.out) / "remembered")

    assert "remembered/text" in project.run(status=2)
    project.run("--fresh")


@pytest.mark.parametrize("has_left", [False, True])
@pytest.mark.parametrize("guise", ["as it was", "a copy"])
@pytest.mark.first_case_is_enough
def test_fixed_rows_that_were_in_train_are_said_to_be(tmp_path, guise, has_left):
    project = published_days(tmp_path)
    test = with_content(0, range(100))[:40]
    if guise == "a copy":
        test = with_content(900, range(40), is_copy=True)
    test.to_csv(tmp_path / "test.csv", index=False)
    if has_left:
        (project.input / "day0.csv").unlink()

    said = project.run("--fixed", f"test={tmp_path / 'test.csv'}")
    count = project.homes[:40].count("train")
    verdict = f"The split leaks. {count} of the 40 rows of the fixed subset 'test' were trained on"
    assert verdict in said
    assert verdict in evensplit("audit", "--out", project.out)


@pytest.mark.thorough
def test_fixed_rows_that_were_never_in_train_raise_no_alarm(tmp_path):
    project = Project(tmp_path)
    project.put("jan", with_content(0, range(200)))
    with_content(900, range(20), is_copy=True).to_csv(tmp_path / "test.csv", index=False)
    project.run("--fixed", f"test={tmp_path / 'test.csv'}")
    project.put("feb", with_content(200, range(200, 250)))

    assert "No leak" in project.run()


@pytest.mark.parametrize("stages", [["__default__"], ["ingest", "split", "diagnose", "report"]])
@pytest.mark.thorough
def test_a_rerun_does_not_store_the_old_texts_again(tmp_path, stages):
    project = Project(tmp_path)
    project.put("old", with_content(0, range(6000)))
    project.run()
    project.put("new", with_content(6000, range(6000, 6020)))
    for stage in stages:
        project.kedro_run("--pipelines", stage)

    files = [it for it in published(project.out).rglob("*") if "reports" not in it.parts]
    added = sum(it.stat().st_size for it in files if it.is_file() and it.stat().st_nlink == 1)
    assert added < (project.input / "old.csv").stat().st_size / 2
