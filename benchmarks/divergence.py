"""The speed of the diagnostics beside a plain loop, on synthetic normal numbers.

The loop scales the columns, and then for each ratio and trial copies a random split, calls
`np.histogram` on both sides of every column, and scores them with SciPy. It runs once, in full.
evensplit's times are the best of a few calls of its public functions, after a warm-up.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import jensenshannon

import evensplit
from benchmarks.harness import best_time, markdown_table

RATIOS = [(0.5, 0.5), (0.7, 0.3), (0.8, 0.2), (0.9, 0.1)]


def run(data: Path | None) -> str:
    rng = np.random.default_rng(0)
    wide, long = rng.normal(size=(100_000, 50)), rng.normal(size=(1_000_000, 20))
    table, subsets = pd.DataFrame(long), np.where(rng.random(len(long)) < 0.8, "train", "test")

    def diagnose(n_rows: int | None = None) -> None:
        evensplit.audit(table[:n_rows], subsets[:n_rows])
        evensplit.sweep(table[:n_rows])

    diagnose(1000)
    evensplit.evaluate_split_divergence(wide, None, RATIOS)
    races = {
        "`evaluate_split_divergence`, 100,000 x 50, against the loop at four ratios": (
            lambda: evensplit.evaluate_split_divergence(wide, None, RATIOS),
            lambda: plain_loop(wide, RATIOS),
        ),
        "`audit` and the default `sweep`, 1,000,000 x 20, against the loop at one ratio": (
            diagnose,
            lambda: plain_loop(long, [(0.8, 0.2)]),
        ),
    }
    rows = []
    for name, (ours, loop) in races.items():
        our_time, loop_time = best_time(ours)[0], best_time(loop, repeats=1)[0]
        rows.append([name, f"{our_time:.3f}", f"{loop_time:.1f}", f"{loop_time / our_time:.1f}x"])
    return markdown_table(["task", "evensplit (s)", "plain loop (s)", "speed-up"], rows)


def plain_loop(
    matrix: np.ndarray, ratios: list[tuple[float, float]], trials: int = 30, threshold: float = 0.1
) -> np.ndarray:
    """Ratios x columns: the percentage of random splits under the threshold."""
    scaled = (matrix - matrix.min(axis=0)) / np.ptp(matrix, axis=0)
    rng = np.random.default_rng(0)
    low = np.zeros((len(ratios), matrix.shape[1]))
    for place, (train_share, _) in enumerate(ratios):
        for _ in range(trials):
            rows = np.split(rng.permutation(len(scaled)), [round(train_share * len(scaled))])
            sides = [scaled[part] for part in rows]
            for column in range(matrix.shape[1]):
                counts = [np.histogram(side[:, column], bins=20, range=(0, 1))[0] for side in sides]
                low[place, column] += jensenshannon(*counts) < threshold
    return 100 * low / trials
