"""Labels that count objects: the rows that hold them are balanced too."""

import numpy as np
import pytest

from benchmarks.scoring import count_labels, score
from evensplit import assign


@pytest.mark.parametrize("fractions", [(0.8, 0.1, 0.1), (0.2,) * 5])
@pytest.mark.parametrize("seed", range(3))
def test_rows_with_a_label_have_their_share_beside_exact_counts(seed, fractions):
    generator = np.random.default_rng(seed)
    counts = generator.geometric(0.4, (1000, 5)) * (generator.random((1000, 5)) < 0.3)
    subsets = assign(counts, fractions, order=1, seed=seed)
    assert score(counts, subsets, fractions)[:3] == (0, 0, 0)
    holders = count_labels(np.sign(counts), subsets, len(fractions))
    assert np.abs(holders - np.outer(fractions, holders.sum(axis=0))).max() < 2
