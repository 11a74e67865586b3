"""Labels that count objects: the rows that hold them are balanced too."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import wasserstein_distance

from benchmarks.scoring import count_labels, score
from evensplit import assign
from evensplit.columns.from_arrays import variables_from_arrays
from evensplit.engine.gaps import find_gaps
from evensplit.options.split import SplitOptions


@pytest.mark.parametrize("fractions", [(0.8, 0.1, 0.1), (0.2,) * 5])
@pytest.mark.parametrize("seed", range(3))
def test_rows_with_a_label_have_their_share_beside_exact_counts(seed, fractions):
    generator = np.random.default_rng(seed)
    counts = generator.geometric(0.4, (1000, 5)) * (generator.random((1000, 5)) < 0.3)
    subsets = assign(counts, fractions, order=1, seed=seed)
    assert score(counts, subsets, fractions)[:3] == (0, 0, 0)
    holders = count_labels(np.sign(counts), subsets, len(fractions))
    assert np.abs(holders - np.outer(fractions, holders.sum(axis=0))).max() < 2


def test_pixels_have_their_shares_and_their_spread_over_images_without_a_gap():
    generator, folds = np.random.default_rng(0), (0.2,) * 5
    pixels = (100_000 * generator.dirichlet([3, 2, 1, 0.5], 300)).astype(int)

    def spread(subsets):
        pairs = product(range(len(folds)), pixels.T)
        return np.mean([wasserstein_distance(one[subsets == fold], one) for fold, one in pairs])

    subsets = assign(pixels, folds, effort=0.3)
    counts = count_labels(pixels, subsets, len(folds))
    assert counts / counts.sum(axis=0) == pytest.approx(0.2, rel=0.01)
    assert spread(subsets) < spread(assign(pixels, folds, method="random")) / 2
    assert not find_gaps(variables_from_arrays(pixels), subsets, SplitOptions(fractions=folds))
