import json

import pandas as pd
import pytest

import evensplit as package
from evensplit.datasets import PublishedSubsetDataset
from tests.pipelines.support import (
    PROJECT,
    QUICK,
    assert_on_target,
    contents,
    evensplit,
    kedro,
    manifest,
    published,
    published_rows,
    rows,
    subsets_by,
)


def test_kedro_run_splits_the_example_with_nothing_else(tmp_path):
    output = kedro("run", "--params", f"output={tmp_path}")

    given = pd.concat(map(pd.read_csv, (PROJECT / "data/01_raw/example").glob("*.csv")))
    assert sorted(row["img_url"] for row in published_rows(tmp_path)) == sorted(given["img_url"])
    assert set(subsets_by(tmp_path, "scene").values()) == {"train", "dev", "val"}
    assert (tmp_path / "current").resolve() == published(tmp_path)
    assert output.splitlines()[-1].endswith(str(published(tmp_path) / "reports/report.html"))
    assert "WARNING" not in output
    assert "Warning" not in output


def test_subsets_have_the_partitions_names_and_lines(project):
    odd = rows(400, 600)
    odd.loc[:2, "id"] = ["007", "7", "NA"]
    odd["size"] = "0.950"
    project.put("feb", odd)
    project.run()

    assert_on_target(project.out)
    for source in project.input.iterdir():
        header, *lines = source.read_text().splitlines()
        written = [
            path.read_text().splitlines()
            for path in published(project.out).glob(f"*/{source.name}")
        ]
        assert [file[0] for file in written] == [header] * 3
        assert sorted(line for file in written for line in file[1:]) == sorted(lines)
    loaded = package.load(project.out)
    assert {key: name for name in loaded for key in loaded[name]["id"]} == subsets_by(project.out)
    ledger = pd.read_parquet(published(project.out) / "assignments.parquet")
    assert dict(zip(ledger["key"], ledger["subset"], strict=True)) == subsets_by(project.out)


def test_the_split_does_not_depend_on_how_rows_are_partitioned(project, tmp_path):
    project.run()
    shuffled = rows(0, 400).sample(frac=1, random_state=1)
    (tmp_path / "other").mkdir()
    shuffled[:150].to_csv(tmp_path / "other/z.csv", index=False)
    shuffled[150:].iloc[:, ::-1].to_csv(tmp_path / "other/a.csv", index=False)
    evensplit("run", tmp_path / "other", "--out", tmp_path / "out2", "--key", "id", *QUICK)

    assert subsets_by(tmp_path / "out2") == subsets_by(project.out)


@pytest.mark.parametrize(
    ("options", "shares"),
    [
        (("--train-fraction", "0.6"), {"train": 0.6, "dev": 0.2, "val": 0.2}),
        (("--fractions", "0.75,0.25"), {"train": 0.75, "test": 0.25}),
        (("--fractions", "w=.25,x=.25,y=.25,z=.25"), dict.fromkeys("wxyz", 0.25)),
    ],
)
def test_fractions_name_the_folders(project, options, shares):
    project.run(*options)

    assert list(package.load(project.out)) == list(shares)
    assert_on_target(project.out, shares)


def test_only_the_named_partitions_are_split(project):
    project.put("feb", rows(400, 700))
    project.run("--partitions", "feb")

    assert set(subsets_by(project.out)) == set(rows(400, 700)["id"])


def test_a_subset_column_pins_its_rows(project):
    frame = rows(0, 400).assign(fixed=["val"] * 20 + ["train"] * 20 + [None] * 360)
    project.put("jan", frame)
    project.run("--subset-column", "fixed")

    assert all(row["fixed"] in ("", row["subset"]) for row in published_rows(project.out))
    assert manifest(project.out)["subset_rows"] == {"train": 320, "dev": 40, "val": 40}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--labels", "sise"), "'size'"),
        (("--partitions", "jam"), "'jan.csv'"),
        (("--fractions", "0.3,0.1"), "0.4"),
        (("--fractions", "reports=0.5,b=0.5"), "'reports'"),
        (("--fractions", "../up=0.5,b=0.5"), "'../up'"),
        (("--set", "split.sed=1"), "'seed'"),
        (("--set", "outptu=x"), "'output'"),
        (("--fresh", "--keep-rows"), "keep_rows"),
        (("--key", "a"), "repeat"),
        (("--out", ""), "output"),
        (("--set", "columns.labels=[a"), "flow sequence"),
        (("--set", "output_credentials=store"), "'store'"),
    ],
)
@pytest.mark.first_case_is_enough
def test_bad_parameters_are_named_and_nothing_is_left(project, options, cause):
    assert cause in project.run(*options, status=2)
    assert not any(contents(project.out).values())


def test_kedro_run_gives_the_same_short_error(project):
    (project.input / "feb.csv").write_text("id,a,b,c,d,size\nx,1,0,0,0,1\ny,1,0,0,0,1,9,9\n")
    output = project.kedro_run(status=2)

    assert output.splitlines()[-1].startswith("Error: feb.csv")
    assert "Traceback" not in output


def test_a_lone_mark_is_a_value(project):
    rows(0, 400).to_csv(project.input / "jan.csv", sep="|", index=False)
    project.run("--set", "load_args.sep=|")

    assert manifest(project.out)["sources"]["reading"]["load_args"]["sep"] == "|"


def test_loaded_subsets_have_the_same_types(project):
    project.put("jan", rows(0, 400).assign(grade=["A"] + ["1", "2", "3"] * 133))
    project.run()

    loaded = package.load(project.out)
    assert {type(grade) for frame in loaded.values() for grade in frame["grade"]} == {str}
    for name, frame in loaded.items():
        assert list(frame.index) == list(range(len(frame)))
        assert PublishedSubsetDataset(path=str(project.out), subset=name).load().equals(frame)


def test_an_empty_input_is_refused(project):
    (project.input / "jan.csv").unlink()
    assert str(project.input) in project.run(status=2)


def test_a_users_configuration_is_laid_over_the_defaults(project, tmp_path):
    (tmp_path / "conf").mkdir()
    (tmp_path / "conf/parameters.yml").write_text("split: {fractions: {fit: 0.5, check: 0.5}}")
    project.run("--conf", tmp_path / "conf", "--seed", "3")

    settings = manifest(project.out)["settings"]
    assert (settings["fractions"], settings["seed"]) == ({"fit": 0.5, "check": 0.5}, 3)


def test_users_text_stays_text(project, tmp_path):
    names = {"id": "${oc.env:HOME}", "a": "=SUM(A1)"}
    project.put("jan", rows(0, 400).rename(columns=names))
    project.out = tmp_path / "out ${x} {y}"
    project.run(key=names["id"])

    assert len(subsets_by(project.out, names["id"])) == 400
    labels = pd.read_csv(published(project.out) / "reports/labels.csv")["label"]
    assert labels.str.contains("SUM").any()
    assert not labels.str.startswith("=").any()
    json.loads((published(project.out) / "reports/summary.json").read_text())


def test_a_shift_that_covering_rare_classes_forces_does_not_block_the_run(project):
    kinds = [f"rare {row // 3}" for row in range(360)] + ["common"] * 1640
    is_rare = pd.Series(kinds) != "common"
    project.put("jan", rows(0, 2000).assign(kind=kinds, size=lambda it: it["size"] + 9 * is_rare))
    project.run("--labels", "kind", "--set", "split.cover_rare_labels=true")

    summary = json.loads((published(project.out) / "reports/summary.json").read_text())
    assert "forced_shift" in [finding["check"] for finding in summary["findings"]]
