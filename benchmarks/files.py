"""Reading a file and writing it back in three subsets, beside pandas doing the same.

All data is synthetic. evensplit reads the file once to get its table, and once more to write the
subsets, as the pipeline does. pandas reads it once and writes three selections of its rows. For
COCO the peer is the standard library's `json`. Each time is the best of several runs.
"""

import json
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import best_time, markdown_table
from evensplit.inputs.listing import find_partitions

SUBSETS = ("train", "dev", "val")
PANDAS: dict[str, tuple[Callable, Callable]] = {
    ".csv": (pd.read_csv, partial(pd.DataFrame.to_csv, index=False)),
    ".parquet": (pd.read_parquet, partial(pd.DataFrame.to_parquet, index=False)),
    ".jsonl": (
        partial(pd.read_json, lines=True),
        partial(pd.DataFrame.to_json, lines=True, orient="records"),
    ),
    ".xlsx": (
        partial(pd.read_excel, engine="calamine"),
        partial(pd.DataFrame.to_excel, index=False, engine="xlsxwriter"),
    ),
}
CASES = [  # Title, suffix, partitions, rows in each, and whether some cells need quotes.
    ("CSV", ".csv", 1, 1_000_000, False),
    ("CSV with quoted cells", ".csv", 1, 1_000_000, True),
    ("CSV, 2,000 partitions", ".csv", 2000, 50, False),
    ("Parquet", ".parquet", 1, 1_000_000, False),
    ("JSON Lines", ".jsonl", 1, 200_000, False),
    ("xlsx", ".xlsx", 1, 20_000, False),
]


def run(data: Path | None) -> str:
    rows = []
    for title, suffix, n_files, n_rows, quoted in CASES:
        with tempfile.TemporaryDirectory() as scratch:
            source = _folder(Path(scratch, "input"))
            for number in range(n_files):
                PANDAS[suffix][1](_manifest(n_rows, quoted), source / f"{number}{suffix}")
            rows.append(_compare(title, n_files * n_rows, source, _with_pandas))
    with tempfile.TemporaryDirectory() as scratch:
        source = _folder(Path(scratch, "input"))
        (source / "instances.json").write_text(json.dumps(_coco(20_000)))
        rows.append(_compare("COCO, 7 objects an image", 20_000, source, _with_json))
    return markdown_table(["input", "rows", "evensplit (s)", "peer (s)", "ratio of times"], rows)


def _compare(title: str, n_rows: int, source: Path, peer: Callable[[Path], None]) -> list[str]:
    ours, _ = best_time(lambda: _with_evensplit(source))
    theirs, _ = best_time(lambda: peer(source))
    return [title, f"{n_rows:,}", f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.2f}"]


def _with_evensplit(source: Path) -> None:
    for file in find_partitions(source).files:
        file.write(str(source.parent / "ours"), _subsets(len(file.read().table)))


def _with_pandas(source: Path) -> None:
    for path in source.iterdir():
        read, write = PANDAS[path.suffix]
        frame = read(path)
        for subset, rows in _subsets(len(frame)).items():
            write(frame.iloc[rows], _folder(source.parent / "peer" / subset) / path.name)


def _with_json(source: Path) -> None:
    for path in source.iterdir():
        document = json.loads(path.read_text())
        for subset, rows in _subsets(len(document["images"])).items():
            images = [document["images"][row] for row in rows]
            ids = {image["id"] for image in images}
            kept = [item for item in document["annotations"] if item["image_id"] in ids]
            text = json.dumps(document | {"images": images, "annotations": kept})
            (_folder(source.parent / "peer" / subset) / path.name).write_text(text)


def _subsets(n_rows: int) -> dict[str, np.ndarray]:
    drawn = np.random.default_rng(0).choice(3, n_rows, p=[0.8, 0.1, 0.1])
    return {subset: np.flatnonzero(drawn == number) for number, subset in enumerate(SUBSETS)}


def _manifest(n_rows: int, quoted: bool) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    tags = ["cat", "dog|car", "tree|road|sky", 'a "big", red bus' if quoted else "bus"]
    return pd.DataFrame(
        {
            "img_url": [f"images/{number:08}.jpg" for number in range(n_rows)],
            "tags": rng.choice(tags, n_rows),
            "site": rng.integers(0, 5000, n_rows),
            "brightness": rng.normal(size=n_rows).round(4),
            **{f"flag_{number}": rng.integers(0, 2, n_rows) for number in range(6)},
        }
    )


def _coco(n_images: int) -> dict:
    rng = np.random.default_rng(0)
    outlines = rng.uniform(0, 640, (7 * n_images, 20)).round(2).tolist()
    return {
        "images": [{"id": id_, "file_name": f"{id_}.jpg"} for id_ in range(n_images)],
        "annotations": [
            {"id": id_, "image_id": id_ // 7, "category_id": id_ % 80, "segmentation": [outline]}
            for id_, outline in enumerate(outlines)
        ],
        "categories": [{"id": id_, "name": f"class {id_}"} for id_ in range(80)],
    }


def _folder(path: Path) -> Path:
    path.mkdir(parents=True, exist_ok=True)
    return path
