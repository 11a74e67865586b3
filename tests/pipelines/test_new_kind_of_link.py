"""A kind of link from another package, written with documented names only."""

import re
import sys

import numpy as np
import pandas as pd
import pytest

import evensplit
from tests.pipelines import support
from tests.pipelines.support import PROJECT, Project, published, rows

FAULT = "share a phone with another subset"


@pytest.fixture
def phones_package(tmp_path, monkeypatch):
    """Installs the example of docs/architecture.md, as it stands there."""
    page = (PROJECT / "docs" / "architecture.md").read_text()
    [code] = [it for it in re.findall(r"```python\n(.*?)```", page, re.S) if "LinkKind" in it]
    record = tmp_path / "site" / "phones-1.0.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: phones\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text("[evensplit.links]\nphone = phones:PhoneLinks\n")
    (record.parent / "phones.py").write_text(code)
    monkeypatch.syspath_prepend(record.parent)
    yield record
    sys.modules.pop("phones", None)


def calls(start, stop):
    """Of 60 callers. No two cells are equal, so only the new kind sees who called."""
    callers = np.random.default_rng(start).integers(1000, 1060, stop - start)
    notes = ["".join("abcdefghij"[int(it)] for it in str(row)) for row in range(start, stop)]
    phones = [f"555-{caller}/{note}" for caller, note in zip(callers, notes, strict=True)]
    return rows(start, stop).assign(phone=phones)


def callers_by_subset(out):
    loaded = evensplit.load(out)
    return {name: set(loaded[name]["phone"].str[4:8]) for name in ("train", "dev", "val")}


def test_it_goes_through_a_run_a_rerun_an_audit_the_report_and_load(tmp_path, phones_package):
    project = Project(tmp_path)
    project.put("first", calls(0, 300))
    assert "phones of 'phone'" in project.run("--groups", "")
    before = callers_by_subset(project.out)

    (project.input / "first.csv").unlink()
    project.put("second", calls(300, 600))
    project.run("--groups", "", "--allow-removals")
    after = callers_by_subset(project.out)
    for callers in (before, after, {name: before[name] | after[name] for name in after}):
        assert all(callers.values())
        assert sum(map(len, callers.values())) == len(set.union(*callers.values()))

    assert "phones of" in next(published(project.out).rglob("*.html")).read_text()
    assert "phones of 'phone'" in support.evensplit("audit", "--out", project.out)


def test_an_audit_names_its_leak(tmp_path, phones_package):
    calls(0, 200).to_csv(train := tmp_path / "train.csv", index=False)
    calls(200, 260).to_csv(test := tmp_path / "test.csv", index=False)
    output = support.evensplit(
        "audit", f"train={train}", f"test={test}", "--out", tmp_path / "out", status=1
    )
    assert FAULT in " ".join(output.split())


def test_an_entry_point_that_is_no_kind_of_link_is_named(phones_package):
    (phones_package / "entry_points.txt").write_text("[evensplit.links]\nx = builtins:dict\n")
    with pytest.raises(evensplit.InputError, match=r"builtins:dict .* must be a subclass"):
        evensplit.split(pd.DataFrame({"label": [0, 1] * 20}))
