"""Whole processes, start-up included, with compiled code cached and an empty output folder: the
best of five runs, taken in turns with what they are compared with. The empty pipeline is one node
that does nothing, in a project of its own. scikit-multilearn is timed once, on the split alone.
"""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from scipy.sparse import csr_array

from benchmarks.harness import best_time, markdown_table
from benchmarks.peers import scikit_multilearn
from benchmarks.processes import BIN, Finished, evensplit, measured
from benchmarks.scale import SUBSETS
from benchmarks.scoring import score

PROJECT = Path(__file__).parents[1]
EMPTY_PROJECT = {
    "pyproject.toml": (
        '[tool.kedro]\npackage_name = "empty"\nproject_name = "empty"\nkedro_init_version = "1.7.0"'
    ),
    "conf/base/catalog.yml": "",
    "conf/base/parameters.yml": "",
    "conf/local/.gitkeep": "",
    "src/empty/__init__.py": "",
    "src/empty/settings.py": "",
    "src/empty/pipeline_registry.py": (
        "from kedro.pipeline import Node, Pipeline\n"
        "def nothing(): return 0\n"
        "def register_pipelines(): return {'__default__': Pipeline([Node(nothing, None, 'out')])}"
    ),
}


def in_turns(out: Path, *commands: Callable[[], Finished]) -> list[float]:
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(5):
        for own, command in zip(times, commands, strict=True):
            shutil.rmtree(out, ignore_errors=True)
            own.append(command().seconds)
    return list(map(min, times))


def start_up(folder: Path) -> list[list[str]]:
    for name, text in EMPTY_PROJECT.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    out = folder / "out"
    empty, *ours = in_turns(
        out,
        lambda: measured(BIN / "kedro", "run", cwd=folder),
        lambda: measured(BIN / "kedro", "run", "--params", f"output={out}", cwd=PROJECT),
        lambda: evensplit("run", "--out", out),
        lambda: evensplit("--help"),
    )
    names = ["`kedro run` on the example", "`evensplit run` on the example", "`evensplit --help`"]
    return [
        line(name, it, "an empty `kedro run`", empty) for name, it in zip(names, ours, strict=True)
    ]


def planet(file: Path, out: Path) -> list[str]:
    options = ["--key", "image_name", "--labels", "tags", "--out", out]
    (ours,) = in_turns(out, lambda: evensplit("run", file, *options))
    parts = [pd.read_csv(out / "current" / subset / file.name) for subset in SUBSETS]
    rows = pd.concat([part.assign(subset=number) for number, part in enumerate(parts)])
    found = score(
        csr_array(rows["tags"].str.get_dummies(" ")),
        rows["subset"].to_numpy(),
        list(SUBSETS.values()),
    )
    labels = csr_array(pd.read_csv(file)["tags"].str.get_dummies(" "))
    theirs, _ = best_time(lambda: scikit_multilearn(labels, list(SUBSETS.values())), repeats=1)
    name = f"`evensplit run` on Planet's file, scoring {'/'.join(map(str, found[:3]))}"
    return line(name, ours, "scikit-multilearn", theirs)


def line(name: str, seconds: float, other: str, its_seconds: float) -> list[str]:
    return [name, f"{seconds:.2f}", other, f"{its_seconds:.2f}", f"{seconds / its_seconds:.2f}"]


def run(data: Path | None) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        lines = start_up(Path(scratch))
        if data:
            lines.append(planet(data / "raw/planet_train_v2.csv", Path(scratch, "planet")))
    return markdown_table(["command", "s", "beside", "s", "ratio of times"], lines)
