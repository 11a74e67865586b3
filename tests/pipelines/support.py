"""Synthetic inputs, real runs, and an independent reading of what they publish."""

import contextlib
import csv
import json
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from click.testing import CliRunner

from evensplit.cli.main import main

PROJECT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
LABELS = {"a": 0.5, "b": 0.25, "c": 0.1, "d": 0.04}
SHARES = {"train": 0.8, "dev": 0.1, "val": 0.1}
QUICK = ("--set", "sweep.trials=3", "--set", "sweep.balanced_trials=1")


def rows(start, stop):
    rng = np.random.default_rng(start)
    size = stop - start
    return pd.DataFrame(
        {
            "id": [f"r{number}" for number in range(start, stop)],
            **{label: (rng.random(size) < rate).astype(int) for label, rate in LABELS.items()},
            "size": rng.normal(size=size).round(6),
        }
    )


def evensplit(*arguments, status=0):
    return _invoke(main, arguments, status)


def kedro_run(*arguments, status=0):
    """The project's own `kedro run` command, without the cost of a new process."""
    from kedro.framework.project import configure_project

    from evensplit.cli.kedro_commands import run

    configure_project("evensplit")
    with contextlib.chdir(PROJECT):
        return _invoke(run, arguments, status)


def _invoke(command, arguments, status):
    result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    assert "Traceback" not in result.output
    return result.output


def kedro(*arguments, status=0, cwd=PROJECT):
    done = subprocess.run(
        [BIN / "kedro", *map(str, arguments)],
        cwd=cwd,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == status, done.stdout
    return done.stdout


def published(out):
    return out / "runs" / (out / "CURRENT").read_text().strip()


def manifest(out):
    return json.loads((published(out) / "manifest.json").read_text())


def published_rows(out):
    """Every published row as a dict of text, with its subset and partition."""
    found = []
    for subset in manifest(out)["subset_rows"]:
        for path in sorted((published(out) / subset).glob("*.csv")):
            with path.open(newline="") as file:
                found += [
                    row | {"subset": subset, "file": path.name} for row in csv.DictReader(file)
                ]
    return found


def subsets_by(out, column="id"):
    found = published_rows(out)
    subsets = {row[column]: row["subset"] for row in found}
    assert all(subsets[row[column]] == row["subset"] for row in found), f"a {column} is divided"
    return subsets


def assert_on_target(out, shares=SHARES):
    found = published_rows(out)
    for members in [found, *([row for row in found if row[label] == "1"] for label in LABELS)]:
        for subset, share in shares.items():
            count, exact = sum(row["subset"] == subset for row in members), share * len(members)
            assert math.floor(exact + 1e-9) <= count <= math.ceil(exact - 1e-9)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class Project:
    """An input folder and an output folder."""

    def __init__(self, folder):
        self.input, self.out = folder / "input", folder / "out"
        self.input.mkdir()

    def put(self, name, frame):
        frame.to_csv(self.input / f"{name}.csv", index=False)
        return frame

    def arguments(self, *options, key="id"):
        keyed = ("--key", key) if key else ()
        return ["run", self.input, "--out", self.out, *keyed, *QUICK, *options]

    def run(self, *options, key="id", status=0):
        return evensplit(*self.arguments(*options, key=key), status=status)

    def start(self, *options, **popen):
        command = [BIN / "evensplit", *self.arguments(*options)]
        return subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **popen
        )

    def params(self, more=""):
        return f"input={self.input},output={self.out},columns.key=id,{QUICK[1]},{QUICK[3]},{more}"

    def kedro_run(self, *options, params="", status=0):
        return kedro_run("--params", self.params(params), *options, status=status)

    def runs(self):
        return {path.name for path in (self.out / "runs").iterdir()}
