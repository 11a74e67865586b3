"""Whole groups with a long tail of labels at 80/10/10, where no split is exact.

A cell is the chi-square distance from exact shares (the median of three seeds) / labels that train
lacks / labels on ten rows or more with under half of them in train (the worst seed), and then the
worst size error in rows and the median wall time. Chi-square sums, over labels and subsets, the
squared rows beyond the rounded share, divided by that share or by 1. `StratifiedGroupKFold` makes
ten folds, of which eight are train. The synthetic sets have groups of lognormal size, each with a
few favourites among long-tailed classes.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks import peers
from benchmarks.harness import best_time, markdown_table
from benchmarks.label_sets import long_tailed_groups, sets_with_groups
from benchmarks.scoring import Distance, distance, score
from evensplit import assign

FRACTIONS = (0.8, 0.1, 0.1)
SYNTHETIC = [(30, 50, 150), (200, 80, 30), (2000, 400, 6)]
"""Groups, classes and rows per group."""
SPLITTERS: dict[str, Callable] = {
    "random": peers.random_groups,
    "StratifiedGroupKFold": peers.stratified_group_k_fold,
    "splitkit": peers.splitkit,
    "evensplit": assign,
}


class Result(NamedTuple):
    distance: Distance
    size_error: int
    seconds: float

    def __str__(self) -> str:
        return f"{self.distance}, {self.size_error}, {self.seconds:.2g} s"


def run(data: Path | None) -> str:
    assign(np.eye(9), FRACTIONS, groups=np.arange(9) // 2)
    synthetic = {f"synthetic, {it[0]:,} groups": long_tailed_groups(*it) for it in SYNTHETIC}
    rows, ratios = [], []
    for kind, sets in {"public": sets_with_groups(data), "synthetic": synthetic}.items():
        results = [[_measure(one, *pair) for one in SPLITTERS.values()] for pair in sets.values()]
        rows += [[name, *found] for name, found in zip(sets, results, strict=True)]
        ratios += [[kind, *_against_splitkit(results)]] if sets else []
    header = ["sets", "of splitkit's chi-square, geometric mean", "worst", "of its time, worst"]
    return f"{markdown_table(['set', *SPLITTERS], rows)}\n\n{markdown_table(header, ratios)}"


def _measure(splitter: Callable, labels: Any, groups: NDArray) -> Result:
    call = partial(splitter, labels, FRACTIONS, groups=groups)
    timed = [best_time(partial(call, seed=seed), repeats=1) for seed in range(3)]
    found = np.array([distance(labels, subsets, FRACTIONS) for _, subsets in timed])
    return Result(
        Distance(np.median(found[:, 0]), *found[:, 1:].max(axis=0)),
        max(score(labels, subsets, FRACTIONS).size_error for _, subsets in timed),
        float(np.median([seconds for seconds, _ in timed])),
    )


def _against_splitkit(results: list[list[Result]]) -> list[str]:
    distances = [ours.distance.chi_square / peer.distance.chi_square for *_, peer, ours in results]
    times = [ours.seconds / peer.seconds for *_, peer, ours in results]
    return [f"{ratio:.2f}" for ratio in (geometric_mean(distances), max(distances), max(times))]
