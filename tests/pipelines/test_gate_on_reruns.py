import json

import pytest

from tests.pipelines.support import evensplit, published, rows, subsets_by


def summary_of(out):
    return json.loads((published(out) / "reports/summary.json").read_text())


def last_report(output):
    with open(output.split()[-1].replace("report.html", "summary.json")) as file:
        return json.load(file)


def grown_past_a_shift(project):
    """The sizes in val are edited upwards, and a few rows arrive."""
    project.run()
    frame = rows(0, 400)
    in_val = frame["id"].map(subsets_by(project.out)) == "val"
    project.put("jan", frame.assign(size=frame["size"] + 3 * in_val))
    project.put("feb", rows(400, 420))
    project.run()


def test_deleting_every_row_of_a_subset_fails_the_gate(project):
    project.run()
    before, frame = published(project.out), rows(0, 400)
    project.put("jan", frame[frame["id"].map(subsets_by(project.out)) != "val"])

    output = project.run(status=1)
    assert "The subset val has no rows" in output
    assert "This split is too small" in output
    assert published(project.out) == before


@pytest.mark.thorough
def test_a_grown_split_gets_the_verdict_of_its_own_run(project):
    grown_past_a_shift(project)
    own, again = summary_of(project.out), last_report(evensplit("audit", "--out", project.out))

    assert "forced_shift" in [finding["check"] for finding in own["findings"]]
    assert again["headline"] == own["headline"]
    evensplit("audit", "--out", project.out, "--fail-on", "forced_shift", status=1)


def test_the_published_split_is_audited_with_its_runs_parameters(project):
    project.run("--set", "audit.threshold=0.3")
    again = last_report(evensplit("audit", "--out", project.out))
    assert again["parameters"]["audit"] == summary_of(project.out)["parameters"]["audit"]


@pytest.mark.parametrize(
    ("options", "start", "fractions"),
    [
        (("--train-fraction", 0.7), "This split is too small", [0.2] * 5),
        (("--fractions", ",".join(["0.1"] * 10)), "These 10 folds are enough", [0.1] * 10),
    ],
)
def test_a_run_advises_on_its_own_split(project, options, start, fractions):
    project.put("jan", rows(0, 891).drop(columns="size"))
    output, advice = project.run(*options), summary_of(project.out)["advice"]
    assert f"Advice:  {start}" in output
    assert advice["fractions"] == ",".join(map(str, fractions))


def test_a_billion_trials_are_refused_before_any_work(project):
    assert "100000" in project.run("--set", "sweep.trials=1000000000", status=2)
    assert not (project.out / "runs").exists()
