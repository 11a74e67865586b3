"""Whole groups and growing data at 80/10/10, scored as size error / labels off / empty cells.

The synthetic sets have 3,000 groups and 30 long-tailed labels. A group's rows all share its labels
(constant), or draw theirs at rates of the group's own (Dirichlet). Some labels of the Zipf sets lie
mostly in one group, so that no split has them exact. The distance is the chi-square of
[the next section](#the-nearest-split).

A growing set arrives, in its own order, as one half and then ten equal batches. Each call pins all
earlier rows.
"""

from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks import peers
from benchmarks.harness import best_time, markdown_table
from benchmarks.label_sets import MIXTURES, SIZES, grouped_sets, label_sets, unequal_groups
from benchmarks.scoring import distance, score
from evensplit import assign

FRACTIONS = (0.8, 0.1, 0.1)
MOST_GROWING_LABELS = 10
"""Per row. Denser sets are not exact even when they are split in one go."""


def run(data: Path | None) -> str:
    assign(np.eye(9), FRACTIONS, groups=np.arange(9) // 2)
    public = grouped_sets(data)
    synthetic = {f"{a}, {b}": unequal_groups(a, b) for a, b in product(SIZES, MIXTURES)}
    compared = [[name, *_compare(*pair)] for name, pair in (public | synthetic).items()]
    growing = {
        name: (labels, None)
        for name, labels in label_sets(data).items()
        if labels.nnz < MOST_GROWING_LABELS * labels.shape[0]
    }
    grown = [[name, *_grow(*pair)] for name, pair in (growing | public).items()]
    return "\n\n".join(
        [
            markdown_table(["set", "rows", "evensplit", "splitkit"], compared),
            markdown_table(["growing set", "rows that moved", "at the end"], grown),
        ]
    )


def _compare(labels: Any, groups: NDArray) -> list[str]:
    cells = [f"{len(groups):,}"]
    for splitter in (assign, peers.splitkit):
        seconds, subsets = best_time(partial(splitter, labels, FRACTIONS, groups=groups), repeats=1)
        far = distance(labels, subsets, FRACTIONS).chi_square
        cells.append(f"{_brief(labels, subsets)}, distance {far:,.1f}, {seconds:.2g} s")
    return cells


def _grow(labels: Any, groups: NDArray | None) -> list[object]:
    subsets, n_moved = np.empty(0, int), 0
    for end in np.linspace(labels.shape[0] // 2, labels.shape[0], 11).astype(int):
        pinned = np.pad(subsets, (0, end - len(subsets)), constant_values=-1)
        known = None if groups is None else groups[:end]
        before, subsets = subsets, assign(labels[:end], FRACTIONS, groups=known, pinned=pinned)
        n_moved += np.count_nonzero(subsets[: len(before)] != before)
    return [n_moved, _brief(labels, subsets)]


def _brief(labels: Any, subsets: NDArray) -> str:
    return "/".join(map(str, score(labels, subsets, FRACTIONS)[:3]))
