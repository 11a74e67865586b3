"""Multi-label splits at 80/10/10. A cell is size error / labels off / empty cells / pair excess,
and then the best wall time of up to five calls. All four figures are 0 for a perfect split.

evensplit runs through `assign` on its defaults, on the same dense array as its peers, and each of
its figures is the worst of five seeds (one seed where a call takes over two seconds). Each peer
runs on one seed, and is left out where it would need many minutes or gigabytes.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

import numpy as np

from benchmarks import peers
from benchmarks.harness import best_time, markdown_table
from benchmarks.label_sets import label_sets
from benchmarks.scoring import Score, score
from evensplit import assign

FRACTIONS = (0.8, 0.1, 0.1)
LARGE = 20_000
MOST_DENSE_CELLS = 20_000_000
MOST_SLOW_LABELS = 500
COLUMNS = ["evensplit", "at order 1", "iterative-stratification", "scikit-multilearn", "splitkit"]


class Result(NamedTuple):
    score: Score
    seconds: float

    def __str__(self) -> str:
        return f"{self.score}, {self.seconds:.2g} s"


def run(data: Path | None) -> str:
    assign(np.eye(9), FRACTIONS)
    sets = label_sets(data)
    results = {name: _compare(labels) for name, labels in sets.items()}
    rows = [
        [f"{name}, {labels.shape[0]:,} x {labels.shape[1]:,}"]
        + [results[name].get(column, "not run") for column in COLUMNS]
        for name, labels in sets.items()
    ]
    large = [results[name] for name, labels in sets.items() if labels.shape[0] >= LARGE]
    return f"{markdown_table(['set', *COLUMNS], rows)}\n\n{_speed_ups(large)}"


def _compare(labels: Any) -> dict[str, Result]:
    if np.prod(labels.shape) > MOST_DENSE_CELLS:
        return {"evensplit": _ours(labels, order=2)}
    flags = labels.toarray() > 0
    results = {"evensplit": _ours(flags, order=2), "at order 1": _ours(flags, order=1)}
    results["iterative-stratification"] = _peer(peers.iterative_stratification, flags)
    results["splitkit"] = _peer(peers.splitkit, flags, repeats=1)
    if flags.shape[1] <= MOST_SLOW_LABELS:
        results["scikit-multilearn"] = _peer(peers.scikit_multilearn, flags, repeats=2)
    return results


def _ours(labels: Any, order: int) -> Result:
    seconds, first = best_time(partial(assign, labels, FRACTIONS, order=order))
    seeds = range(1, 5 if seconds < 2 and order == 2 else 1)
    splits = [first, *(assign(labels, FRACTIONS, order=order, seed=seed) for seed in seeds)]
    worst = np.max([score(labels, subsets, FRACTIONS) for subsets in splits], axis=0)
    return Result(Score(*worst), seconds)


def _peer(splitter: Callable, flags: Any, repeats: int = 5) -> Result:
    seconds, subsets = best_time(partial(splitter, flags, FRACTIONS), repeats)
    return Result(score(flags, subsets, FRACTIONS), seconds)


def _speed_ups(results: list[dict[str, Result]]) -> str:
    rows = []
    for ours, peer in [(0, 2), (1, 2), (0, 3)]:
        mine, theirs = COLUMNS[ours], COLUMNS[peer]
        ratios = [one[theirs].seconds / one[mine].seconds for one in results if theirs in one]
        rows.append([2 - ours, theirs, len(ratios), f"{geometric_mean(ratios):,.0f}x"])
    return markdown_table(["order", "against", f"sets from {LARGE:,} rows", "geometric mean"], rows)
