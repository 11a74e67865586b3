"""Groups that only the data shows, in real runs over files."""

import numpy as np
import pandas as pd
import pytest

from evensplit import split
from tests.links.test_entities import panel, ratings, shuffled
from tests.pipelines.support import Project, manifest, published_rows, subsets_by


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def daily(name="a", spell=int, n_units=80, n_days=4):
    """One row a day for each unit, which is numbered from 1 as a file's rows might be."""
    table = panel(n_units, n_days)
    table["level"] = np.random.default_rng(2).random(n_units)[table["a"] - 100].round(4)
    table["t"] = table["t"].map("2026-03-{:02}".format)
    table["a"] = (table["a"] - 99).map(spell)
    return table.rename(columns={"a": name})


def run(project, *options):
    return project.run("--labels", "label", *options, key=None)


def found(project):
    return {"&".join(it["columns"]): it["use"] for it in manifest(project.out)["roles"]["entities"]}


def test_ids_that_are_decimals_keep_their_subsets_on_a_rerun(project):
    table = daily(spell=lambda number: f"{number / 20:.2f}", n_days=6)
    project.put("first", table[table["t"] < "2026-03-05"].drop(columns="level"))
    run(project)
    assert found(project) == {"a": "kept"}
    project.put("second", table[table["t"] >= "2026-03-05"].drop(columns="level"))
    run(project)
    assert len(subsets_by(project.out, "a")) == table["a"].nunique()


CUTS = {
    "one file": lambda table: [table],
    "one a day": lambda table: [own for _, own in table.groupby("t")],
    "unequal": lambda table: [shuffled(table)[:50], shuffled(table)[50:]],
}


@pytest.mark.parametrize(
    ("name", "spell", "n_units", "cut"),
    [
        ("a", int, 80, "one file"),
        ("a", int, 80, "one a day"),
        ("id", int, 80, "one a day"),
        ("a", "farm no {}".format, 1100, "unequal"),
    ],
)
def test_files_get_the_groups_of_their_frame(project, name, spell, n_units, cut):
    table = daily(name, spell, n_units)
    for number, part in enumerate(CUTS[cut](table)):
        project.put(f"p{number}", part)
    said = run(project)
    in_frame = {it.name: it.use for it in split(table, labels="label").entities}
    assert found(project) == in_frame == {name: "kept"}
    assert len(subsets_by(project.out, name)) == n_units
    assert f"Found '{name}' (one row per 't'" in said


def test_a_group_is_found_on_its_second_day_and_stays_when_the_evidence_leaves(project):
    days = CUTS["one a day"](daily().assign(row=range(320)))
    project.put("p0", days[0])
    run(project, "--key", "row")
    before = subsets_by(project.out, "a")
    project.put("p1", days[1])
    run(project)
    assert subsets_by(project.out, "a") == before
    (project.input / "p1.csv").unlink()
    run(project, "--allow-removals")
    assert found(project) == {"a": "kept"}
    project.put("p2", days[2])
    run(project)
    assert subsets_by(project.out, "a") == before


def test_a_growing_log_keeps_its_ids_in_train(project):
    table = ratings(3000)
    for name, part in (("p0", table[:2000]), ("p1", table[2000:])):
        project.put(name, part)
        assert "--groups userId" in run(project)
    rows = pd.DataFrame(published_rows(project.out))
    assert set(rows["movieId"][rows["subset"] == "train"]) == set(rows["movieId"])
    assert rows["subset"].value_counts().to_dict() == {"train": 2400, "dev": 300, "val": 300}
