import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import jensenshannon

import evensplit
from evensplit.diagnostics.stats import measures
from evensplit.diagnostics.stats.bins import BinRanges


def score(measure, held, reference):
    return measure(np.array(held), np.array(reference), BinRanges.of_widths([len(held)]))[0]


def smoothed(held, reference):
    extra = 0.5 / min(held.sum(), reference.sum()) * (held + reference > 0)
    shares = [counts / counts.sum() + extra for counts in (held, reference)]
    return [share / share.sum() for share in shares]


REFERENCES = {
    "js_distance": jensenshannon,
    "kl_divergence": lambda *sides: stats.entropy(*smoothed(*sides)),
    "psi": lambda *sides: stats.entropy(*smoothed(*sides)) + stats.entropy(*smoothed(*sides)[::-1]),
    "total_variation": lambda a, b: np.maximum(a / a.sum() - b / b.sum(), 0).sum(),
    "cramers_v": lambda a, b: stats.contingency.association(np.array([a, b])[:, a + b > 0]),
}


@pytest.mark.parametrize("name", measures.MEASURES)
def test_many_splits_and_variables_at_once_agree_with_scipy(name):
    rng = np.random.default_rng(0)
    ranges = BinRanges.of_widths([6, 21, 9])
    held, reference = rng.poisson(1.5, (5, 36)), rng.poisson(3, (5, 36))
    expected = [
        [REFERENCES[name](a[ranges.owner == v], b[ranges.owner == v]) for v in range(3)]
        for a, b in zip(held, reference, strict=True)
    ]
    assert measures.MEASURES[name](held, reference, ranges) == pytest.approx(np.array(expected))


def test_disjoint_counts_score_the_maximum():
    assert score(measures.js_distance, [3, 0], [0, 7]) == pytest.approx(np.sqrt(np.log(2)))
    assert score(measures.total_variation, [3, 0], [0, 7]) == 1
    assert score(measures.cramers_v, [3, 0], [0, 7]) == pytest.approx(1)
    assert np.isfinite(score(measures.kl_divergence, [3, 0], [0, 7]))


@pytest.mark.parametrize("measure", measures.MEASURES.values())
def test_proportional_counts_score_zero(measure):
    assert score(measure, [1, 2], 0.3 * np.array([1, 2])) == pytest.approx(0, abs=1e-15)
    assert score(measures.js_distance, [1, 2], 0.3 * np.array([1, 2])) == 0


@pytest.mark.parametrize(("decimals", "tolerance"), [(1, 1e-9), (9, 0.015)])
def test_ks_and_wasserstein_agree_with_scipy(decimals, tolerance):
    rng = np.random.default_rng(1)
    train, test = rng.normal(size=3000).round(decimals), rng.gamma(2, size=700).round(decimals)
    table = pd.DataFrame({"x": [*train, *test, np.nan]})
    row = evensplit.audit(table, ["train"] * 3000 + ["test"] * 701).variables.iloc[0]
    assert row["ks_statistic"] == pytest.approx(stats.ks_2samp(train, test)[0], abs=tolerance)
    assert row["wasserstein"] == pytest.approx(
        stats.wasserstein_distance(train, test), abs=tolerance
    )


def test_label_set_measures_follow_their_definitions():
    rng = np.random.default_rng(2)
    flags, subsets = rng.random((600, 4)) < [0.5, 0.3, 0.2, 0.1], rng.integers(0, 3, 600)
    pairs = np.stack([flags[:, a] & flags[:, b] for a in range(4) for b in range(a)], axis=1)

    def mean_gap(matrix, of_rate):
        rates = np.array([matrix[subsets == subset].mean(axis=0) for subset in range(3)])
        return np.abs(of_rate(rates) - of_rate(matrix.mean(axis=0))).mean()

    found = evensplit.audit(pd.DataFrame(flags), subsets).label_measures.set_index("measure")
    assert found["value"].to_dict() == pytest.approx(
        {
            "ED": 0,
            "LD": mean_gap(flags, lambda rate: rate / (1 - rate)),
            "LPD": mean_gap(pairs, lambda rate: rate / (1 - rate)),
            "rLD": mean_gap(flags, lambda rate: rate / flags.mean(axis=0)),
        }
    )
    assert (found["value"] / found["chance"])[1:].between(0.4, 2.5).all()
