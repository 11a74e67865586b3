"""Runs every feature on a little synthetic data, so that numba compiles and caches all its code."""

import io
import tempfile
import warnings
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd

import evensplit
from evensplit.cli.session import run_pipeline
from evensplit.columns.binning import bin_numbers
from evensplit.links.images.image_sketches import can_read_pixels

_ROWS = 5000
"""Rows of synthetic data: enough to reach the code for larger tables. More is slower."""
_TEMPLATE = "Résumé: answer the question that follows, briefly and in plain words, please. "


def rehearse() -> None:
    rng = np.random.default_rng(0)
    table = _table(rng)
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        _run_jobs(table, Path(scratch))
        _split_in_memory(table)
        _find_copies(rng, Path(scratch))


def _table(rng: np.random.Generator) -> pd.DataFrame:
    flags = rng.random((_ROWS, 4)) < [0.5, 0.2, 0.1, 0.01]
    columns = {
        "key": [f"row-{row}" for row in range(_ROWS)],
        "kind": rng.choice(["a", "b", "c"], _ROWS),
        "site": rng.integers(0, _ROWS // 4, _ROWS),
        "price": rng.normal(size=_ROWS),
        "count": rng.integers(0, 900, _ROWS),
    }
    return pd.DataFrame(flags.astype(np.int8)).add_prefix("y").assign(**columns)


def _run_jobs(table: pd.DataFrame, folder: Path) -> None:
    table.to_csv(folder / "table.csv", index=False)
    table.to_parquet(folder / "table.parquet")
    for suffix, groups in (("csv", "site"), ("parquet", "")):
        parameters = {
            "input": str(folder / f"table.{suffix}"),
            "output": str(folder / suffix),
            "columns.key": "key",
            "columns.labels": "y*",
            "columns.groups": groups,
            "audit.fail_on": [],
        }
        with redirect_stdout(io.StringIO()):
            run_pipeline("__default__", parameters, (), None, verbose=False)


def _split_in_memory(table: pd.DataFrame) -> None:
    for labels in ("y*", "kind", "price", "count"):
        for groups in ("", "site"):
            parts = evensplit.split(table, key="key", labels=labels, groups=groups)
            evensplit.audit(table, parts.assignment, labels=labels, groups=groups)
    flags, numbers = table.filter(like="y").iloc[:, :4].to_numpy(), table[["price"]].to_numpy()
    for method in ("balanced", "random", "iterative"):
        evensplit.assign(flags, features=numbers, method=method)
    bin_numbers("long", numbers[:, 0], sample=np.arange(1000))
    evensplit.evaluate_split_divergence(numbers, flags[:, 0], [(0.8, 0.2)], num_trials=1)


def _find_copies(rng: np.random.Generator, folder: Path) -> None:
    letters = rng.choice(list("abcdefghijklmnop   "), (300, 80))
    texts = ["".join(row) for row in letters]
    texts += [f"{text} again" for text in texts[:20]]
    quotes = ["".join(texts[first : first + 5]) for first in range(0, 50, 5)]
    evensplit.find_copies(texts + quotes)
    evensplit.find_copies([_TEMPLATE * 3 + text for text in texts])
    vectors = rng.normal(size=(100, 16)).repeat(2, axis=0)
    evensplit.find_copies(vectors)
    if can_read_pixels():
        evensplit.find_copies(_pictures(rng, folder))


def _pictures(rng: np.random.Generator, folder: Path) -> list[Path]:
    """Save a few synthetic images in `folder`, each with a cropped copy, and return the paths."""
    from PIL import Image

    for number in range(3):
        scene = Image.fromarray(rng.integers(0, 256, (24, 32), dtype=np.uint8))
        scene = scene.resize((320, 240), Image.Resampling.BICUBIC)
        scene.save(folder / f"{number}-whole.png")
        scene.crop((20, 15, 300, 225)).save(folder / f"{number}-cropped.png")
    return sorted(folder.glob("*.png"))
