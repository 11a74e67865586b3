"""The scikit-learn splitters beside their peers, with the best wall time of up to five calls.

rLD is the mean relative error of a label's rate in a fold, over five folds; lower is better. For
labels on fewer rows than there are folds, one oversized fold lowers it.
optisplit runs on the sets with at most 200 labels. The single-label sets are synthetic: a million
rows in 20 classes with Zipf frequencies, alone and in groups of about 10 and about 50 rows. A miss
is the whole rows by which a class differs from its share of a test set.
"""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, StratifiedShuffleSplit

from benchmarks import peers
from benchmarks.harness import best_time, markdown_table
from benchmarks.label_sets import label_sets
from benchmarks.scoring import relative_label_distance
from evensplit import BalancedKFold, BalancedShuffleSplit

N_FOLDS = 5
N_ROWS = 1_000_000
MOST_LABELS = 200


def run(data: Path | None) -> str:
    _our_folds(np.eye(9))
    rows = [
        [name, _rld(_our_folds, labels), _rld(partial(peers.optisplit, n_folds=N_FOLDS), labels)]
        for name, labels in label_sets(data).items()
        if labels.shape[1] <= MOST_LABELS
    ]
    header = ["set", "BalancedKFold: rLD, size error, time", "optisplit"]
    return f"{markdown_table(header, rows)}\n\n{_single_labels()}"


def _our_folds(labels: Any) -> Any:
    return peers.fold_numbers(BalancedKFold(N_FOLDS).split(labels, labels))


def _rld(splitter: Any, labels: Any) -> str:
    seconds, folds = best_time(partial(splitter, labels), repeats=1)
    size_error = int(np.abs(np.bincount(folds) - len(folds) / N_FOLDS).max())
    return f"{relative_label_distance(labels, folds):.3g}, {size_error}, {seconds:.2g} s"


def _single_labels() -> str:
    generator = np.random.default_rng(0)
    classes = generator.zipf(1.5, N_ROWS) % 20
    small, large = (generator.integers(0, N_ROWS // size, N_ROWS) for size in (10, 50))
    hold_out = {"n_splits": 1, "test_size": 0.2, "random_state": 0}
    shuffled = {"n_splits": N_FOLDS, "shuffle": True, "random_state": 0}
    contests = [
        (StratifiedShuffleSplit(**hold_out), BalancedShuffleSplit(**hold_out), None),
        (StratifiedKFold(**shuffled), BalancedKFold(**shuffled), None),
        (StratifiedGroupKFold(**shuffled), BalancedKFold(**shuffled), small),
        (StratifiedGroupKFold(**shuffled), BalancedKFold(**shuffled), large),
    ]
    rows = []
    for peer, ours, groups in contests:
        (theirs, their_off), (mine, my_off) = (_try(one, classes, groups) for one in (peer, ours))
        name = type(peer).__name__ + ("" if groups is None else f", {groups.max() + 1:,} groups")
        cells = [f"{their_off}, {theirs:.2g} s", f"{my_off}, {mine:.2g} s"]
        rows.append([name, *cells, f"{theirs / mine:.1f}x"])
    return markdown_table(["peer", "its worst miss and time", "evensplit", "speed-up"], rows)


def _try(splitter: Any, classes: Any, groups: Any) -> tuple[float, int]:
    """The time, and the most whole rows by which a class misses its share of a test set."""
    seconds, folds = best_time(lambda: list(splitter.split(classes, classes, groups)))
    counts = np.array([np.bincount(classes[test]) for _, test in folds])
    return seconds, int(np.abs(counts - np.bincount(classes) / N_FOLDS).max())
