"""Whatever a failing check prints as its remedy is run as printed, and the result passes."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest

import evensplit as api
from evensplit.options.audit import AuditOptions
from evensplit.options.commands import pooling_command
from tests.diagnostics.test_leaks import sentences
from tests.pipelines.support import QUICK, evensplit, published, published_rows, rows

AWKWARD = 'it\'s $(a), "b"'
FAULTS = {
    "shared_key": ["id"],
    "shared_group": [AWKWARD],
    "identical_rows": [AWKWARD, "text", "label", "size"],
    "near_copy": ["text"],
    "missing_label": [],
    "shift": [],
}
"""The columns that held-out rows take over from train."""


def faulty(*checks):
    table = rows(0, 500)[["id", "size"]].assign(
        text=sentences(500), label=list("abcd") * 125, part=["train"] * 400 + ["test"] * 100
    )
    table[AWKWARD] = [f"g{row // 2}" for row in range(500)]
    for place, check in enumerate(checks):
        source = table.index[8 * place : 8 * place + 8]
        table.loc[source + 400, FAULTS[check]] = table.loc[source, FAULTS[check]].to_numpy()
    if "missing_label" in checks:
        table.loc[100:119, "label"] = "rare"
    table.loc[400:, "size"] += 3 * ("shift" in checks) * (table.index[400:] >= 440)
    return table


def follow(output):
    (line,) = (line for line in output.splitlines() if line.startswith("To mend:"))
    program, *arguments = shlex.split(line.removeprefix("To mend:"))
    assert program == "evensplit"
    return evensplit(*arguments)


def summary_of(output):
    page = output.partition("Report:")[2].splitlines()[0].strip()
    with open(page.replace("report.html", "summary.json")) as file:
        return json.load(file)


@pytest.mark.parametrize("check", FAULTS)
def test_the_call_mends_the_split(check):
    table, roles = faulty(check), {"key": "id", "groups": AWKWARD}
    audit = api.audit(table, "part", **roles)
    (finding,) = (it for it in audit.findings if (it.check, it.severity) == (check, "failure"))
    assert finding.command in repr(audit)

    split = eval(finding.command, {"evensplit": api, "table": table})
    assert split.sizes == {"train": 400, "test": 100}
    assert api.audit(table, split.assignment, ignore="part", **roles).passed


def test_one_command_mends_files_that_fail_every_check(project):
    table, folder = faulty(*FAULTS), project.input / "my data"
    (folder / "held out").mkdir(parents=True)
    table[:400].drop(columns="part").to_csv(folder / "a's.csv", index=False)
    table[400:].drop(columns="part").to_csv(folder / "held out/b.csv", index=False)
    (folder / "unrelated.csv").write_text("x\n1\n")
    files = f"train={folder}/a's.csv", f"test={folder}/held out"
    options = "--out", project.out, "--key", "id", "--groups", AWKWARD, *QUICK
    output = evensplit("audit", *files, *options, status=1)

    failed = [it for it in summary_of(output)["findings"] if it["severity"] == "failure"]
    assert {it["check"] for it in failed} >= set(FAULTS)
    assert f"{failed[0]['message']} {failed[0]['remedy']}" in output
    assert len(output[output.index("Sizes:") :].split()) <= 200
    mended = summary_of(follow(output))
    assert [(it["subset"], it["rows"]) for it in mended["sizes"]] == [("train", 400), ("test", 100)]


@pytest.mark.parametrize("cuts", [(), ("--cuts", "2024-03-21")])
def test_the_future_in_train_is_mended(project, cuts):
    days = pd.date_range("2024-01-01", periods=100).repeat(3)
    project.put("jan", rows(0, 300).assign(day=days, part=(["train"] * 4 + ["test"]) * 60))
    options = "--subset-column", "part", "--time", "day", *cuts, "--out", project.out, *QUICK
    follow(evensplit("audit", project.input, *options, status=1))

    last = pd.DataFrame(published_rows(project.out / "split")).groupby("subset")["day"].max()
    assert last.to_dict() == {"train": "2024-03-20", "test": "2024-04-09"}


def test_train_rows_inside_the_gap_are_mended(project):
    lat, lon = np.random.default_rng(0).uniform(40, 41, (2, 400))
    project.put("jan", rows(0, 400).assign(lat=lat, lon=lon, part=["train"] * 320 + ["test"] * 80))
    options = "--subset-column", "part", "--place", "lat,lon", "--gap", "3km", *QUICK
    output = evensplit("audit", project.input, *options, "--out", project.out, status=1)
    assert "inside_gap" in {it["check"] for it in summary_of(output)["findings"]}
    assert "inside_gap" not in {it["check"] for it in summary_of(follow(output))["findings"]}


def test_every_check_that_fails_by_default_is_mended_here():
    others = "empty_subset", "future_in_train", "inside_gap"
    assert set(AuditOptions().fail_on) == {*FAULTS, *others}


def test_an_emptied_subset_is_mended_with_the_settings_that_were_left_off(project):
    table = project.put("jan", rows(0, 300))
    project.run("--fractions", "train=0.7,val=0.3")
    kept = [row["id"] for row in published_rows(project.out) if row["subset"] == "train"]
    project.put("jan", table[table["id"].isin(kept)])

    mended = summary_of(follow(project.run(key=None, status=1)))
    assert [size["rows"] for size in mended["sizes"]] == [147, 63]
    assert mended["parameters"]["columns"]["key"] == "id"


def test_leaks_between_published_rows_warn_until_a_fresh_start(project):
    project.put("jan", faulty().drop(columns=["part", AWKWARD]).assign(text=sentences(250) * 2))
    project.run("--set", "columns.near_copies=apart", "--groups", "")
    output = project.run("--set", "columns.near_copies=auto", "--keep-rows")
    assert "Warning: In 'text'" in output

    assert "copies of 'text'" in summary_of(follow(output))["checked"]
    subsets = pd.DataFrame(published_rows(project.out)).groupby("text")["subset"].nunique()
    assert subsets.max() == 1
    assert (published(project.out) / "reports/disagreements.csv").read_text().count("\n") == 501


def test_a_random_split_that_loses_labels_is_mended(project):
    project.put("jan", rows(0, 400)[["id"]].assign(label=[f"c{n}" for n in np.arange(400) % 40]))
    follow(project.run("--method", "random", "--fail-on", "gap", status=1))


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (["a.csv", "b.csv"], ". --out o/split --partitions a.csv,b.csv"),
        (
            ["s3://b/x/a.csv", "s3://b/x/test"],
            "s3://b/x --out o/split --partitions 'from_a.csv,from_test/*' "
            """--set 'load_args.prefix="from_"'""",
        ),
        (["https://h/a.csv?sig=secret"], "https://h/a.csv --out o/split"),
    ],
)
def test_pooled_files_become_one_input(paths, expected):
    given = {
        "input": "-",
        "output": "o",
        "subset_files": dict(zip(["train", "test"], paths, strict=False)),
    }
    assert pooling_command(given, {}) == f"evensplit run {expected}"
