"""Whether balancing features beside a target or classes makes a hold-out's error look too good.

Each figure compares the mean hold-out error of `assign(y, features=X)` with that of another split
of the same rows, and gives the standard error. Below zero, the hold-out flatters. The comparison
with `assign(y)` shows the features' own part; the rest comes with stratifying on `y` at all.

Each synthetic data set is cut into five folds, which are held out in turn. So all splits score the
same rows, and most of the chance cancels. Sets are drawn until no standard error is above 0.35%.

The features are normal. The first five at most carry the signal, which is part linear and part
curved, and explains 80% of the target. The classes are the target's two halves. Errors are squared:
for classes, the Brier score. The models are ridge regression and the mean of 5 nearest neighbours.
"""

from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from scipy.stats import sem

from benchmarks.harness import markdown_table
from evensplit import assign

ROWS = (200, 600, 3000)
FEATURES = (2, 5, 30)
MODELS = ("ridge", "5-NN")
N_FOLDS = 5
N_NEIGHBOURS = 5
PRECISION = 0.35
LEAST_DRAWS = 20


def run(data: Path | None) -> str:
    header = ["labels", "rows", "features"]
    header += [f"{model}, against {other}" for other in ("random", "`y` alone") for model in MODELS]
    lines = []
    for labels, n_rows, n_features in product(("target", "classes"), ROWS, FEATURES):
        found = flattery(n_rows, n_features, has_classes=labels == "classes")
        figures = [f"{bias:+.1f}% ± {error:.1f}" for bias, error in found]
        lines.append([labels, f"{n_rows:,}", n_features, *figures])
    return markdown_table(header, lines)


def flattery(n_rows: int, n_features: int, has_classes: bool) -> NDArray:
    """The difference in percent and its standard error, for each comparison and model."""
    draws: list[NDArray] = []
    while True:
        draws.append(_paired_errors(n_rows, n_features, has_classes, seed=len(draws)))
        if len(draws) % LEAST_DRAWS == 0:
            ours, others = np.split(np.array(draws), [1], axis=1)
            percent = (100 * (ours - others) / others.mean(axis=0)).reshape(len(draws), -1)
            if (errors := sem(percent)).max() <= PRECISION:
                return np.column_stack([percent.mean(axis=0), errors])


def _paired_errors(n_rows: int, n_features: int, has_classes: bool, seed: int) -> NDArray:
    """Splits x models: with features, at random, and on the labels alone."""
    generator = np.random.default_rng([seed, n_rows, n_features])
    x, y = _synthetic(n_rows, n_features, generator)
    y = (y > 0).astype(int) if has_classes else y
    fractions, nearest = [1 / N_FOLDS] * N_FOLDS, _nearest(x)
    splits = [
        assign(y, fractions, features=x, seed=seed),
        generator.permutation(n_rows) % N_FOLDS,
        assign(y, fractions, seed=seed),
    ]
    return np.array(
        [[_ridge_error(x, y, one), _neighbour_error(nearest, y, one)] for one in splits]
    )


def _synthetic(n_rows: int, n_features: int, generator: np.random.Generator) -> tuple[NDArray, ...]:
    x = generator.normal(size=(n_rows, n_features))
    used = x[:, :5]
    signal = (0.9 * used + 0.31 * (used**2 - 1)).sum(axis=1) / np.sqrt(used.shape[1])
    return x, signal + 0.5 * generator.normal(size=n_rows)


def _ridge_error(x: NDArray, y: NDArray, folds: NDArray) -> float:
    terms, total = np.column_stack([np.ones(len(x)), x]), 0.0
    penalty = np.diag(np.arange(terms.shape[1]) > 0)
    for held in folds == np.arange(N_FOLDS)[:, None]:
        train = terms[~held]
        slopes = np.linalg.solve(train.T @ train + penalty, train.T @ y[~held])
        total += ((terms[held] @ slopes - y[held]) ** 2).sum()
    return total / len(y)


def _nearest(x: NDArray) -> NDArray:
    """Each row's nearest rows in order: enough that five are all but sure to be in other folds."""
    distances, n_kept = cdist(x, x, "sqeuclidean"), 5 * N_NEIGHBOURS
    near = np.argpartition(distances, n_kept, axis=1)[:, :n_kept]
    return np.take_along_axis(near, np.take_along_axis(distances, near, 1).argsort(axis=1), 1)


def _neighbour_error(nearest: NDArray, y: NDArray, folds: NDArray) -> float:
    in_train = folds[nearest] != folds[:, None]
    used = in_train & (in_train.cumsum(axis=1) <= N_NEIGHBOURS)
    return float((((y[nearest] * used).sum(axis=1) / used.sum(axis=1) - y) ** 2).mean())
