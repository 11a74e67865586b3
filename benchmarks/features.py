"""Feature balance at 80/20, and whether it flatters a model.

KS is the Kolmogorov-Smirnov statistic between train and test, averaged over the columns. The
synthetic columns are normal, lognormal and uniform in turn, and correlated.

For the bias, 600 rows of Friedman's first problem are drawn 400 times. A model is fitted on train,
and its mean squared error on the hold-out is compared with that on 3,000 fresh rows. The table
gives the mean relative difference and its standard error. Below zero, the hold-out flatters.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import ks_2samp, norm, sem
from sklearn.base import clone
from sklearn.datasets import make_friedman1
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor

from benchmarks import peers
from benchmarks.harness import best_time, markdown_table
from evensplit import assign

FRACTIONS = (0.8, 0.2)
SHAPES = [(1000, 5), (10_000, 3), (10_000, 20), (100_000, 10)]
N_DRAWS = 400
MODELS = {
    "3 nearest neighbours": KNeighborsRegressor(3),
    "extra trees": ExtraTreesRegressor(20, random_state=0),
    "ridge": Ridge(),
}
SPLITTERS: dict[str, Callable[[NDArray, NDArray, int], NDArray]] = {
    "random": lambda _, y, seed: assign(y, FRACTIONS, method="random", seed=seed),
    "evensplit, features": lambda x, _, seed: assign(None, FRACTIONS, features=x, seed=seed),
    "evensplit, and target": lambda x, y, seed: assign(y, FRACTIONS, features=x, seed=seed),
    "twinning": lambda x, y, _: peers.twinning(np.column_stack([x, y]), 5),
}


def run(data: Path | None) -> str:
    tables = {
        f"synthetic, {rows:,} x {columns}": _synthetic(rows, columns) for rows, columns in SHAPES
    }
    if data and (wine := data / "raw/winequality-white.csv").exists():
        tables["white wine, 4,898 x 12"] = pd.read_csv(wine, sep=";").to_numpy(float)
    header = ["set", "random KS", "twinning KS", "evensplit KS", "of twinning's", "speed-up"]
    balance = [[name, *_compare(features)] for name, features in tables.items()]
    bias = [[name, *_bias(splitter)] for name, splitter in SPLITTERS.items()]
    return f"{markdown_table(header, balance)}\n\n{markdown_table(['split', *MODELS], bias)}"


def _synthetic(n_rows: int, n_columns: int) -> NDArray:
    generator = np.random.default_rng(0)
    features = 0.9 * generator.normal(size=(n_rows, n_columns))
    features += 0.4 * generator.normal(size=(n_rows, 1))
    features[:, 1::3] = np.exp(features[:, 1::3])
    features[:, 2::3] = norm.cdf(features[:, 2::3])
    return features


def _compare(features: NDArray) -> list[str]:
    chance = _mean_ks(features, assign(None, FRACTIONS, features=features, method="random"))
    their_seconds, twins = best_time(partial(peers.twinning, features, 5))
    our_seconds, subsets = best_time(partial(assign, None, FRACTIONS, features=features))
    theirs, ours = _mean_ks(features, twins), _mean_ks(features, subsets)
    figures = [f"{value:.2g}" for value in (chance, theirs, ours, ours / theirs)]
    return [*figures, f"{their_seconds / our_seconds:.3g}x"]


def _mean_ks(features: NDArray, subsets: NDArray) -> float:
    return ks_2samp(features[subsets == 0], features[subsets == 1], method="asymp").statistic.mean()


def _bias(splitter: Callable[[NDArray, NDArray, int], NDArray]) -> list[str]:
    differences = []
    for seed in range(N_DRAWS):
        x, y = make_friedman1(3600, n_features=5, noise=1, random_state=seed)
        subsets = np.append(splitter(x[:600], y[:600], seed), np.full(3000, 2))
        fitted = [clone(model).fit(x[subsets == 0], y[subsets == 0]) for model in MODELS.values()]
        errors = np.array([(model.predict(x) - y) ** 2 for model in fitted])
        held_out, fresh = (errors[:, subsets == subset].mean(axis=1) for subset in (1, 2))
        differences.append(100 * (held_out / fresh - 1))
    means, standard_errors = np.mean(differences, axis=0), sem(differences)
    return [f"{a:+.1f}% ± {b:.1f}" for a, b in zip(means, standard_errors, strict=True)]
