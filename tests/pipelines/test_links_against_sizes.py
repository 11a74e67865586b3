"""Links outrank sizes, and the ledger outranks both."""

import json

import numpy as np
import pytest

from tests.pipelines.support import Project, published, subsets_by
from tests.pipelines.test_found_links import patient_in, visits


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.mark.parametrize("rows_each", [10, 2])
def test_a_patient_of_train_who_gains_most_of_the_rows_stays_there(project, rows_each):
    """With two rows each, the hold-outs are left far under half their size."""
    n_rows = 200 * rows_each
    project.put("a", visits(0, n_rows, np.arange(n_rows) // rows_each))
    project.run()
    before = subsets_by(project.out, "patient_id")
    project.put("b", visits(n_rows, n_rows + 9000, [patient_in("train", project.out)] * 9000))
    assert "No leak in the key or 'patient_id'" in project.run()
    assert subsets_by(project.out, "patient_id") == before


def test_a_link_that_gives_way_opens_the_verdict_and_the_page(project):
    project.put("a", visits(0, 1000, [*range(60), *[777] * 940]))
    output = project.run()
    assert "Verdict: The split leaks. In 'patient_id', " in output
    reports = published(project.out) / "reports"
    assert "passes" not in output + json.loads((reports / "summary.json").read_text())["headline"]
    assert "<title>Leaks" in (reports / "report.html").read_text()
