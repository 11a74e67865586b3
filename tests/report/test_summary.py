import json
from dataclasses import replace

import numpy as np
import pytest

from evensplit.diagnostics.results import Finding
from evensplit.report.summary import summarize
from evensplit.report.terminal import closing_lines


def lines_of(content):
    """Through JSON, as the catalog passes a summary on."""
    summary = json.loads(json.dumps(summarize(content)))
    return closing_lines(summary, "out/reports/report.html").splitlines()


def test_the_summary_holds_sizes_counts_and_advice(first_run):
    summary = summarize(first_run)

    assert summary["passed"] is True
    sizes = {size["subset"]: size["rows"] for size in summary["sizes"]}
    assert sizes == {"train": 800, "dev": 100, "val": 100}
    assert summary["counts"]["labels"] == 3
    assert summary["counts"]["labels_off_target"] == 0
    assert summary["counts"]["variables"] == 5
    assert summary["advice"]["recommended"] == list(first_run.sweep.recommended)
    assert summary["run"]["changes"]["added"] == 1000


def test_a_number_that_json_lacks_becomes_null(first_run):
    variables = first_run.audit.variables.assign(chance_high=np.nan)
    audit = replace(first_run.audit, variables=variables)
    summary = summarize(replace(first_run, audit=audit, parameters={"limit": np.inf}))

    assert json.loads(json.dumps(summary, allow_nan=False)) == summary
    assert summary["worst_variables"][0]["chance_high"] is None


def test_a_first_run_ends_with_a_few_lines(first_run):
    assert lines_of(first_run) == [
        "Sizes:   1,000 rows: train 800 (80.0%), dev 100 (10.0%), val 100 (10.0%)",
        "Labels:  'tags': 'cat', 'dog', 'owl'",
        "History: No earlier split was found. Keep the output folder, so that reruns move no row.",
        "Columns: key 'id'; features 'width'; carried along 'clip'",
        f"Verdict: {first_run.audit.headline}",
        "         Not checked: groups (none named or found).",
        "Next:    Tune on dev, and keep val for the final score. Read the subsets from out/",
        "Report:  out/reports/report.html",
    ]


def test_a_failed_audit_lists_its_failures_and_gives_no_advice(failed_audit):
    summary, text = summarize(failed_audit), "\n".join(lines_of(failed_audit))

    assert (summary["passed"], summary["advice"], summary["run"]) == (False, None, None)
    assert summary["worst_variables"][0]["variable"] == "width"
    assert "clip-200" in text
    assert "width" in text
    assert "Advice" not in text


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"added": 1200, "relabelled": 1}, "1,200 rows added, 1 row relabelled."),
        ({"added": 0, "removed": 2, "set_aside": 3}, "2 rows removed, 3 rows set aside."),
        ({"added": 0}, "The rows are the same"),
        ({"added": 0, "fresh": True, "held_out_once_in_train": 161}, "161 held-out rows were once"),
        ({"added": 0, "fresh": True}, "No held-out row was ever in train"),
        ({"added": 0, "fresh": True, "held_out_once_in_train": None}, "may have been in train"),
    ],
)
def test_a_rerun_says_what_changed(rerun, changes, expected):
    line = lines_of(rerun(**changes))[2]
    assert line.startswith("Changes:")
    assert expected in line


@pytest.mark.parametrize(
    ("verdict", "expected"),
    [("shifted", "differ from the old in 'width'"), ("ok", "chance"), ("too_small", "too few")],
)
def test_a_rerun_says_whether_new_rows_differ(rerun, verdict, expected):
    content = rerun(added=100)
    drift = content.audit.variables.query("variable == 'width'").assign(verdict=verdict)
    assert expected in lines_of(replace(content, drift=drift))[3]


def test_what_does_not_fit_is_left_to_the_report(first_run):
    many = [Finding("warning", "rare_label", f"Warning {n}:{' word' * 20}") for n in range(20)]
    findings = (*many, Finding("warning", "label_giveaway", "One column gives it away."))
    text = "\n".join(
        lines_of(replace(first_run, audit=replace(first_run.audit, findings=findings)))
    )

    assert 170 < len(text.split()) <= 200
    assert all(it in text for it in ("Warning 0:", "gives it away", "History:", "Next:"))
    assert f"in the report: {21 - text.count('Warning: ')}." in text


def test_copies_with_other_labels_are_counted(first_run):
    listed = first_run.audit.disagreements.reindex(range(4)).assign(row=list("abca"))
    content = replace(first_run, audit=replace(first_run.audit, disagreements=listed))
    assert any(it.startswith("Copies:  3 rows have") for it in lines_of(content))


def test_a_name_cannot_steer_the_terminal(first_run):
    sizes = first_run.audit.sizes.assign(subset=["\x1b[2Jtrain", "dev\nVerdict: fine", "vál"])
    lines = lines_of(replace(first_run, audit=replace(first_run.audit, sizes=sizes)))

    assert len(lines) == len(lines_of(first_run))
    assert r"\x1b[2Jtrain 800 (80.0%), dev\nVerdict: fine 100 (10.0%), vál 100" in lines[0]
