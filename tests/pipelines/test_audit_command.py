from pathlib import Path

import pandas as pd
import pytest

from tests.pipelines.support import contents, evensplit, published, rows


@pytest.fixture
def audit(project):
    def run(train, val, *options, status=0):
        project.put("train", train)
        project.put("val", val)
        files = [f"{name}={project.input / name}.csv" for name in ("train", "val")]
        return evensplit(
            "audit", *files, "--out", project.out, "--key", "id", *options, status=status
        )

    return run


def table(project, name):
    (path,) = project.out.glob(f"runs/*/reports/{name}.csv")
    return pd.read_csv(path)


def test_a_fair_split_passes_and_nothing_is_published(project, audit):
    output = audit(rows(0, 800), rows(800, 1000))

    (report,) = project.out.glob("runs/*/reports/report.html")
    assert str(report) in output
    assert not (project.out / "CURRENT").exists()


def test_a_shared_key_fails_and_is_named(project, audit):
    assert "r799" in audit(rows(0, 800), rows(799, 1000), status=1)
    assert list(table(project, "leaks")["value"]) == ["r799"]


def test_the_user_sets_what_fails(audit):
    audit(rows(0, 800), rows(799, 1000), "--fail-on", "shift")


def test_a_subset_column_gives_the_split(project):
    frame = rows(0, 1000).assign(part=["train"] * 800 + ["test"] * 200)
    frame.loc[800:, "size"] += 3
    project.put("jan", frame)
    evensplit("audit", project.input, "--subset-column", "part", "--out", project.out, status=1)

    assert list(table(project, "variables").iloc[0][["variable", "subset", "verdict"]]) == [
        "size",
        "test",
        "shifted",
    ]


def test_the_published_split_is_audited_and_left_alone(project):
    project.run()
    run = published(project.out)
    before = contents(run)
    project.kedro_run("--pipelines", "audit")

    assert (published(project.out), contents(run)) == (run, before)
    assert len(list(project.out.glob("runs/*/reports/report.html"))) == 2


def test_the_published_split_is_not_audited_by_columns_that_did_not_make_it(project):
    project.run()
    assert "current/train" in evensplit("audit", "--out", project.out, "--groups", "a", status=2)

    report = evensplit("audit", "--out", project.out).split()[-1]
    assert "img_url" not in Path(report).read_text(encoding="utf-8")


def test_one_subset_is_not_a_split(project):
    assert "two or more" in evensplit("audit", "train=a.csv", "--out", project.out, status=2)
