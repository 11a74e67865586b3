"""Each kind of command or option that the summary offers is pasted, and does what it says."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

from tests.links.test_entities import panel, ratings
from tests.pipelines.host_support import PARAMETERS, Host
from tests.pipelines.image_sets import class_set
from tests.pipelines.support import (
    QUICK,
    evensplit,
    kedro,
    kedro_run,
    manifest,
    published,
    published_rows,
    rows,
    subsets_by,
)
from tests.pipelines.test_remedies import faulty, follow, summary_of


def line(output, title):
    return next(it for it in output.splitlines() if it.startswith(title)).removeprefix(title)


@pytest.fixture(params=["evensplit", "kedro run"])
def user(request, project):
    """Runs with some parameters, and then again with an offered option at the end."""

    class User:
        def run(self, table, status=0, **parameters):
            if table is not None:
                project.put("jan", table)
            items = [f"{name.replace('__', '.')}={value}" for name, value in parameters.items()]
            if request.param == "evensplit":
                options = [word for item in items for word in ("--set", item)]
                self.call, self.typed = evensplit, project.arguments(*options, key=None)
            else:
                params = project.params(",".join(items)).replace("columns.key=id,", "")
                self.call, self.typed = kedro_run, ["--params", params]
            return self.add("", status)

        def add(self, options, status=0):
            output = self.call(*self.typed, *shlex.split(options), status=status)
            assert len(output.partition("Sizes:")[2].split()) < 200
            assert status or "Sizes:" in output
            return output

        def paste(self, output, title):
            program, *arguments = shlex.split(line(output, title))
            assert program == "evensplit"
            return evensplit(*arguments)

    return User()


def visits():
    rng = np.random.default_rng(0)
    table = rows(0, 400)[["size"]].assign(label=rng.choice(["cat", "dog"], 400))
    return table.assign(patient_id=[f"p{row // 5}" for row in range(400)])


def n_divided(project, column):
    return (pd.DataFrame(published_rows(project.out)).groupby(column)["subset"].nunique() > 1).sum()


def test_the_advised_fractions_are_enough(project, user):
    output = user.run(rows(0, 1300)[["id", "a"]], split__train_fraction=0.8)
    assert "This split is enough" in user.paste(output, "Next:")
    assert manifest(project.out)["subset_rows"] == {"train": 780, "dev": 260, "val": 260}


def test_found_groups_are_given_up(project, user):
    output = user.run(visits())
    assert re.search("'label': '(cat|dog)', '(cat|dog)'", line(output, "Labels:"))
    assert not n_divided(project, "patient_id")
    user.add(line(output, "Groups:").partition("give ")[2].removesuffix("."))
    assert n_divided(project, "patient_id")


def test_columns_that_give_the_label_away_are_ignored(user):
    table = visits().drop(columns="patient_id")
    output = user.run(table.assign(boat=table["label"] + "s", body=table["label"].str[0]))
    assert "Warning" not in user.add(re.search(r"\((--.*)\)", line(output, "Warning:"))[1])


def test_a_split_in_time_follows_its_hint(project, user):
    days = pd.date_range("2024-01-01", periods=400)
    output = user.run(rows(0, 400)[["size"]].assign(day=days, label=np.arange(400) // 40 % 2))
    user.paste(output, "To mend:")
    by_day = pd.DataFrame(published_rows(project.out)).sort_values("day")["subset"]
    assert by_day.tolist() == ["train"] * 320 + ["dev"] * 40 + ["val"] * 40


def test_the_balanced_method_covers_the_labels_of_a_published_split(project, user):
    table = rows(0, 400)[["id"]].assign(label=[f"c{n % 40}" for n in range(400)])
    user.paste(user.run(table, split__method="random", audit__fail_on="[]"), "To mend:")
    labels = pd.DataFrame(published_rows(project.out)).groupby("subset")["label"].nunique()
    assert labels.tolist() == [40] * 3


@pytest.mark.thorough
def test_another_seed_and_more_effort_meet_the_targets(project, user):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"label": rng.choice(list("abcdefgh"), 1500)})
    table = table.assign(ward=rng.integers(0, 100, 1500), id=rows(0, 1500)["id"])
    output = user.run(table, columns__groups="ward", split__effort=0.01)
    assert manifest(project.out)["gaps"]
    for seed in range(1, 5):
        miss = next(it for it in summary_of(output)["findings"] if it["check"] == "gap")
        assert "another seed and more effort" in miss["remedy"]
        output = user.paste(miss["command"], "")
        used = manifest(project.out)["parameters"]["split"]
        assert (used["seed"], used["effort"]) == (seed, 0.01 * 4**seed)
        if not manifest(project.out)["gaps"]:
            break
    counts = pd.DataFrame(published_rows(project.out)).groupby(["label", "subset"]).size().unstack()
    assert (abs(counts["val"] - counts.sum(axis=1) / 10) < 1).all()


def pupils():
    """`a` is a pupil and `s` one of twelve schools, which are too few to be kept unasked."""
    table, rng = panel(480, 3), np.random.default_rng(1)
    school = (table["a"] - 100) % 12
    table = table.assign(s=school, u=rng.random(12)[school], v=rng.random(12)[school])
    return table.assign(age=rng.integers(20, 60, 600)[table["a"]]).sample(frac=1, random_state=0)


def recordings():
    """Six speakers, whom only the file names show."""
    takes = [(digit, who, take) for digit in range(10) for who in "uvwxyz" for take in range(9)]
    files = ["clips/{}_{}_{}.wav".format(*it) for it in takes]
    return pd.DataFrame({"path": files, "label": [digit for digit, _, _ in takes]})


@pytest.mark.parametrize(
    ("make", "group_of"),
    [
        pytest.param(pupils, lambda it: it["s"], marks=pytest.mark.thorough),
        (recordings, lambda it: it["path"].str.split("_").str[1]),
    ],
)
def test_a_likely_group_is_kept(project, user, make, group_of):
    def most_subsets():
        table = pd.DataFrame(published_rows(project.out))
        return table.groupby(group_of(table))["subset"].nunique().max()

    output = user.run(make())
    assert most_subsets() == 3
    assert "likely group" not in user.add(
        re.search(r"to keep it, (--.*?fresh(=true'?)?)\)", output)[1]
    )
    assert most_subsets() == 1


@pytest.mark.thorough
def test_a_split_by_place_follows_its_hint(project, user):
    lat, lon = np.random.default_rng(0).uniform(40, 41, (2, 400))
    output = user.run(
        pd.DataFrame({"lat": lat, "lon": lon, "label": (lat * 4 // 1 + lon * 4 // 1) % 2})
    )
    assert "By 'lat,lon'" in line(user.add(re.search(r"by place \((--.*)\)", output)[1]), "Place:")


def test_rows_that_join_two_subsets_are_set_aside_and_then_used(project, user):
    pairs = np.arange(440) // 4
    table = rows(0, 440)[["id", "a"]].assign(author=pairs, editor=pairs + 1000)
    project.put("jan", table[:400])
    project.run("--groups", "author,editor")
    placed = pd.DataFrame(published_rows(project.out)).groupby("subset").first()
    table.loc[400:, "author"] = int(placed.at["train", "author"])
    table.loc[400:, "editor"] = int(placed.at["val", "editor"])

    error = user.run(table, status=2, columns__key="id")
    output = user.add(re.search("leave them out with (.*), or start over", error)[1])
    assert len(published_rows(project.out)) == 400
    user.paste(output, "To mend:")
    assert len(published_rows(project.out)) == 440
    assert n_divided(project, "author") == n_divided(project, "editor") == 0


@pytest.mark.thorough
def test_a_fresh_start_takes_the_copies_of_a_fixed_subset_out_of_train(project, user):
    table, test = rows(0, 400)[["id", "a", "size"]], project.out.with_name("test.csv")
    user.run(table, columns__key="id")
    table[:40].to_csv(test, index=False)
    output = user.run(table, columns__key="id", split__fixed__test=test, audit__fail_on="[]")
    assert "were trained on" in output
    assert "were trained on" not in user.paste(output, "To mend:")
    assert manifest(project.out)["subset_rows"] == {"train": 324, "dev": 36, "test": 40}


@pytest.mark.thorough
def test_too_few_rows_get_folds(project, user):
    output = user.run(rows(0, 450)[["id", "a"]])
    assert "enough" in line(user.paste(output, "Next:"), "Advice:")
    assert list(manifest(project.out)["subset_rows"].values()) == [90] * 5


@pytest.mark.thorough
def test_class_folders_get_the_names_that_ultralytics_reads(project, user):
    class_set(project.input)
    output = user.run(None)
    assert "Ultralytics" not in user.add(line(output, "Note:").partition("give ")[2][:-1])
    assert manifest(project.out)["subset_rows"] == {"train": 48, "val": 6, "test": 6}


@pytest.mark.thorough
def test_each_question_about_a_log_gets_its_split(project, user):
    offers = re.findall(r"\((--.*?)\)", line(user.run(ratings(2000)), "Ids:"))
    for offer, column in zip(sorted(offers), ["movieId", "userId", "timestamp"], strict=True):
        output = user.add(offer)
        assert not n_divided(project, column)
    assert "By 'timestamp'" in line(output, "Time:")


@pytest.mark.thorough
def test_labels_are_named_afterwards(user):
    output = user.run(visits().rename(columns={"label": "pet"}))
    offer = line(output, "Labels:").partition("with ")[2].removesuffix(".")
    assert "'pet'" in line(user.add(offer.replace("COLUMN", "pet")), "Labels:")


def test_an_audit_of_a_published_split_names_its_input(project):
    project.put("jan", rows(0, 400)[["id"]].assign(label=[f"c{n % 40}" for n in range(400)]))
    project.run("--method", "random", "--fail-on", "")
    before = subsets_by(project.out)
    assert "Warning" not in follow(evensplit("audit", "--out", project.out))
    assert subsets_by(project.out) != before


def test_an_audit_offers_no_command_where_the_input_is_not_recorded(project):
    class_set(project.input, size=12)
    project.run("--method", "random", "--fail-on", "", key=None)
    findings = summary_of(evensplit("audit", "--out", project.out))["findings"]
    assert any("Use the balanced method" in it["remedy"] for it in findings)
    assert not any(it["command"] for it in findings)


def test_no_mended_file_has_the_name_of_a_subset(project):
    table = faulty("shared_key")
    for name, part in table.groupby("part"):
        project.put(name, part.drop(columns="part"))
    files = (f"{name}={project.input / name}.csv" for name in ("train", "test"))
    follow(evensplit("audit", *files, "--out", project.out, "--key", "id", *QUICK, status=1))

    run = published(project.out / "split")
    assert {it.name for it in run.glob("t*/*")} == {"from_train.csv", "from_test.csv"}
    assert summary_of(evensplit("audit", "--out", project.out / "split"))["rows"] == 500


def test_a_small_miss_is_only_in_the_report(project):
    project.put("jan", visits().assign(patient_id=np.arange(400) // 7))
    output = project.run("--groups", "patient_id", key=None)
    assert "Warning" not in output
    assert {it["severity"] for it in summary_of(output)["findings"] if it["check"] == "gap"} == {
        "note"
    }
    project.put("jan", visits().assign(patient_id=np.arange(400) // 100))
    assert "Warning: Sizes" in project.run("--groups", "patient_id", "--fresh", key=None)


@pytest.mark.thorough
def test_in_another_project_the_command_keeps_the_options_of_its_run(tmp_path):
    catalog = {"table": {"type": "pandas.CSVDataset", "filepath": "data/table.csv"}}
    host = Host(tmp_path, catalog, parameters={"splits": PARAMETERS})
    rows(0, 1300).to_csv(tmp_path / "data/table.csv", index=False)
    program, *arguments = shlex.split(
        line(host.run("--params", "splits.columns.labels=a"), "Next:")
    )
    assert program == "kedro"
    assert line(kedro(*arguments, cwd=tmp_path), "Labels:").strip() == "'a'"
    assert manifest(host.out)["subset_rows"] == {"train": 780, "dev": 260, "val": 260}

    error = host.run("--params", "splits.columns.labels=a,splits.split.seed=2", status=2)
    offer = next(it for it in error.splitlines() if "start over" in it).partition("start over")[0]
    host.run(*shlex.split(offer))
    assert manifest(host.out)["parameters"]["split"]["seed"] == 2
