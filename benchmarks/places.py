"""California housing by place, beside verde's `BlockKFold` on its defaults, and shuffled.

verde's blocks are half a degree, and evensplit's 55 km. Both make five folds of 20%; shuffled
splits are repeated for five seeds. Size error is the worst subset's distance from its share, in
percent of all rows. KS is the worst subset's Kolmogorov-Smirnov statistic against the whole, on the
target. The gap is checked with scikit-learn's haversine `BallTree`.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import ks_2samp
from sklearn.neighbors import BallTree
from verde import BlockKFold

import evensplit
from benchmarks.harness import best_time, markdown_table

TARGET, PLACE = "median_house_value", ["latitude", "longitude"]
SEEDS, FOLDS, USUAL = range(5), [0.2] * 5, [0.8, 0.1, 0.1]
EARTH_RADIUS_KM = 6371.0088

Splitter = Callable[[pd.DataFrame, int], list[pd.DataFrame]]


def by_verde(houses: pd.DataFrame, seed: int, shuffle: bool) -> list[pd.DataFrame]:
    folds = BlockKFold(spacing=0.5, shuffle=shuffle, random_state=seed)
    return [houses.iloc[rows] for _, rows in folds.split(houses[PLACE[::-1]].to_numpy())]


def by_evensplit(houses: pd.DataFrame, seed: int, shares: list[float]) -> list[pd.DataFrame]:
    parts = evensplit.split(houses, shares, labels=TARGET, place=PLACE, block="55km", seed=seed)
    return list(parts.values())


def sizes_line(houses: pd.DataFrame, split: Splitter, shares: list[float]) -> list[str]:
    splits = [split(houses, seed) for seed in SEEDS]
    sizes = np.array([[len(part) for part in parts] for parts in splits]) / len(houses)
    ks = max(ks_2samp(it[TARGET], houses[TARGET]).statistic for parts in splits for it in parts)
    seconds, _ = best_time(partial(split, houses, 0))
    return [f"{np.abs(sizes - shares).max():.2%}", f"{ks:.3f}", f"{seconds:.3f}"]


def gap_line(houses: pd.DataFrame, kilometres: int) -> list[str]:
    parts = evensplit.split(houses, labels=TARGET, place=PLACE, block="55km", gap=f"{kilometres}km")
    held_out = pd.concat([parts["dev"], parts["val"]])
    tree = BallTree(np.radians(held_out[PLACE]), metric="haversine")
    train, aside = (
        tree.query(np.radians(rows[PLACE]))[0] * EARTH_RADIUS_KM
        for rows in (parts["train"], parts.set_aside)
    )
    assert aside.max() < kilometres <= train.min()
    return [f"{kilometres} km", f"{len(aside):,}", f"{aside.max():.3f}", f"{train.min():.3f}"]


def run(data: Path | None) -> str:
    if data is None:
        return "This suite needs the public sets: give `--data`."
    houses = pd.read_csv(data / "raw/california_housing.csv.gz")
    splitters = {
        "verde, five folds": (partial(by_verde, shuffle=False), FOLDS),
        "verde, five folds, shuffled": (partial(by_verde, shuffle=True), FOLDS),
        "evensplit, five folds": (partial(by_evensplit, shares=FOLDS), FOLDS),
        "evensplit, 80/10/10": (partial(by_evensplit, shares=USUAL), USUAL),
    }
    sizes = [[name, *sizes_line(houses, *how)] for name, how in splitters.items()]
    gaps = [gap_line(houses, kilometres) for kilometres in (2, 5, 10)]
    header = ["gap", "rows set aside", "farthest of them, km", "nearest train row, km"]
    tables = markdown_table(["split", "size error", "KS", "s"], sizes), markdown_table(header, gaps)
    return "\n\n".join(tables)
