"""The examples in the source's docstrings give the output that they show."""

import doctest
import importlib
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import evensplit

SOURCE = Path(evensplit.__file__).parent
MODULES = [
    ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts)
    for path in sorted(SOURCE.rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


def run_examples(name):
    failed, attempted = doctest.testmod(importlib.import_module(name), verbose=False)
    assert attempted
    assert not failed


@pytest.mark.parametrize("name", [it for it in MODULES if it != "evensplit.api.loading"])
def test_examples(name):
    run_examples(name)


def test_the_example_of_load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"id": range(100), "label": [0, 1] * 50}).to_csv("data.csv", index=False)
    subprocess.run(
        [sys.executable, "-m", "evensplit", "run", "data.csv", "--out", "splits"], check=True
    )
    run_examples("evensplit.api.loading")


@pytest.mark.parametrize("name", evensplit.__all__)
def test_each_public_function_has_parameters_and_an_example(name):
    public = getattr(evensplit, name)
    assert public.__doc__
    if name.islower() or name.startswith("Balanced"):
        assert "Args:" in public.__doc__
        assert ">>> " in public.__doc__
