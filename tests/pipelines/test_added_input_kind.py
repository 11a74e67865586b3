"""A kind of input from another package, as the architecture page writes it."""

import re
import tomllib

import numpy as np
import pandas as pd
import pytest

from evensplit import InputError, load
from evensplit.inputs.kinds import input_kinds
from tests.pipelines.support import PROJECT, Project, evensplit, published, rows


@pytest.fixture
def installed(tmp_path, monkeypatch):
    page = (PROJECT / "docs/architecture.md").read_text()
    section = page.partition("### A kind of input in another package")[2].partition("\n##")[0]
    files = dict(re.findall(r"```\w+\n# (\S+)\n(.*?)```", section, re.DOTALL))
    ((group, points),) = tomllib.loads(files["pyproject.toml"])["project"]["entry-points"].items()
    details = tmp_path / "site/evensplit_npz-1.dist-info"
    details.mkdir(parents=True)
    (details / "METADATA").write_text("Name: evensplit-npz\nVersion: 1\n")
    (details / "entry_points.txt").write_text(f"[{group}]\nnpz = {points['npz']}\n")
    (details.parent / "evensplit_npz.py").write_text(files["evensplit_npz.py"])
    monkeypatch.syspath_prepend(details.parent)
    input_kinds.cache_clear()
    yield
    input_kinds.cache_clear()


def save(path, frame):
    np.savez(path, **{name: cells.tolist() for name, cells in frame.items()})
    return frame


def test_it_goes_through_a_run_a_rerun_an_audit_the_report_and_load(installed, tmp_path):
    project = Project(tmp_path)
    jan = save(project.input / "jan.npz", rows(0, 400))
    project.run()
    first, before = published(project.out), load(project.out)
    assert {name: len(it) for name, it in before.items()} == {"train": 320, "dev": 40, "val": 40}
    assert "Nothing new" in project.run()

    feb = save(project.input / "feb.npz", rows(400, 600))
    project.run()
    second, after = published(project.out), load(project.out)
    assert (second / "train/jan.npz").samefile(first / "train/jan.npz")
    assert all(set(before[name]["id"]) < set(after[name]["id"]) for name in before)
    pd.testing.assert_frame_equal(
        pd.concat(after.values()).set_index("id").sort_index(),
        pd.concat([jan, feb]).set_index("id").sort_index(),
    )
    assert "feb.npz" in (second / "reports/report.html").read_text()

    assert "600 rows" in evensplit("audit", "--out", project.out)
    leaky = (f"train={project.input}", f"val={second / 'val'}")
    assert "leak" in evensplit("audit", *leaky, "--out", tmp_path / "leaky", status=1).lower()

    save(second / "val/feb.npz", feb)
    with pytest.raises(InputError, match=r"changed since they were published: .*val/feb\.npz"):
        load(project.out)
