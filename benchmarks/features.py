"""Feature balance at 80/20, with no target.

KS is the Kolmogorov-Smirnov statistic between train and test, averaged over the columns. The
synthetic columns are normal, lognormal and uniform in turn, and correlated.
"""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import ks_2samp, norm

from benchmarks import peers
from benchmarks.harness import best_time, markdown_table
from evensplit import assign

FRACTIONS = (0.8, 0.2)
SHAPES = [(1000, 5), (10_000, 3), (10_000, 20), (100_000, 10)]


def run(data: Path | None) -> str:
    tables = {
        f"synthetic, {rows:,} x {columns}": _synthetic(rows, columns) for rows, columns in SHAPES
    }
    if data and (wine := data / "raw/winequality-white.csv").exists():
        tables["white wine, 4,898 x 12"] = pd.read_csv(wine, sep=";").to_numpy(float)
    header = ["set", "random KS", "twinning KS", "evensplit KS", "of twinning's", "speed-up"]
    balance = [[name, *_compare(features)] for name, features in tables.items()]
    return markdown_table(header, balance)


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
