"""Public files as their authors saved them, through `evensplit run` with column options alone.

The subsets are read back with the standard library's `csv` and `json`, and with pycocotools.
Together they must hold each of the input's rows once, cell for cell, under the same header. Linked
rows must share a subset. The score is size error / labels off / empty cells / pair excess at
80/10/10, on labels that this suite parses itself. With no options it scores the labels of tox21 and
TACO, and of the others only the sizes. TACO's 15 batches of photos are found and kept whole, so its
labels cannot be exact. Seconds are those of the whole command, with its audit, sweep and report.
"""

import csv
import gzip
import io
import json
import shlex
import tempfile
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from contextlib import redirect_stdout
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pycocotools.coco import COCO
from sklearn.feature_extraction import DictVectorizer

from benchmarks.harness import markdown_table
from benchmarks.processes import evensplit
from benchmarks.scoring import score

SHARES = {"train": 0.8, "dev": 0.1, "val": 0.1}

Row = tuple[tuple[str, str], ...]
"""Each cell with its column's name."""


class Case(NamedTuple):
    file: str
    options: str = ""
    labels: Callable[[dict[str, str]], Sequence[str]] | None = None
    link: Callable[[dict[str, str]], Hashable] | None = None
    """Rows with one value of it must stay together."""


def _cell(column: str) -> Callable[[dict[str, str]], Sequence[str]]:
    return lambda row: [row[column]]


def _tags(column: str, separator: str) -> Callable[[dict[str, str]], Sequence[str]]:
    return lambda row: sorted(set(row[column].split(separator)))


def _flags(row: dict[str, str]) -> list[str]:
    return [name for name, cell in row.items() if cell == "1"]


def _objects(row: dict[str, str]) -> list[str]:
    return [str(annotation["category_id"]) for annotation in json.loads(row["annotations"])]


def _whole_row(row: dict[str, str]) -> Hashable:
    return tuple(row.values())


CASES = [
    Case("planet_train_v2.csv"),
    Case("planet_train_v2.csv", "--key image_name --labels tags", _tags("tags", " ")),
    Case("nih_Data_Entry_2017_v2020.csv.gz"),
    Case(
        "nih_Data_Entry_2017_v2020.csv.gz",
        "--key 'Image Index' --labels 'Finding Labels' --groups 'Patient ID'",
        _tags("Finding Labels", "|"),
        lambda row: row["Patient ID"],
    ),
    Case("nih_BBox_List_2017.csv.gz"),
    Case(
        "nih_BBox_List_2017.csv.gz",
        "--labels 'Finding Label' --groups 'Image Index'",
        _cell("Finding Label"),
        lambda row: row["Image Index"],
    ),
    Case("tox21.csv.gz", "", _flags),
    Case("tox21.csv.gz", "--key mol_id", _flags),
    Case("taco_coco_annotations.json", "", _objects),
    Case("penguins_raw.csv", "", _cell("Clutch Completion")),
    Case("penguins_raw.csv", "--labels Species", _cell("Species")),
    Case("winequality-white.csv", "", None, _whole_row),
    Case("winequality-white.csv", "--labels quality", _cell("quality"), _whole_row),
]


def run(data: Path | None) -> str:
    if data is None:
        return "This suite needs the public files: give `--data`."
    rows = [_run_case(case, data / "raw" / case.file) for case in CASES]
    return markdown_table(["file", "options", "checks", "score", "seconds"], rows)


def _run_case(case: Case, source: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as out:
        seconds = evensplit("run", source, "--out", out, *shlex.split(case.options)).seconds
        subsets = [_read(Path(out, "current", name, case.file)) for name in SHARES]
    rows = [row for subset in subsets for row in subset]
    assignment = np.repeat(range(len(subsets)), list(map(len, subsets)))
    checks = {"rows intact": Counter(rows) == Counter(_read(source))}
    if case.link:
        links = [case.link(dict(row)) for row in rows]
        checks["none divided"] = len(set(links)) == len(set(zip(links, assignment, strict=True)))
    counts = [Counter(case.labels(dict(row)) if case.labels else ["any"]) for row in rows]
    return [
        case.file,
        f"`{case.options}`" if case.options else "none",
        ", ".join(name if holds else f"**FAILED: {name}**" for name, holds in checks.items()),
        str(score(DictVectorizer().fit_transform(counts), assignment, list(SHARES.values()))),
        f"{seconds:.1f}",
    ]


def _read(path: Path) -> list[Row]:
    if path.suffix == ".json":
        return _read_coco(path)
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", newline="") as file:
        header, *rows = csv.reader(file, delimiter=";" if "wine" in path.name else ",")
    return [tuple(zip_longest(header, row, fillvalue="")) for row in rows]


def _read_coco(path: Path) -> list[Row]:
    with redirect_stdout(io.StringIO()):
        coco = COCO(path)
    categories = json.dumps(coco.dataset["categories"])
    return [
        (
            ("image", json.dumps(image)),
            ("annotations", json.dumps(coco.imgToAnns[image["id"]])),
            ("categories", categories),
        )
        for image in coco.dataset["images"]
    ]
