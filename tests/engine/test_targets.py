"""Numeric targets keep each value and their cumulative distribution on their shares."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp

from benchmarks.flattery import flattery
from evensplit import BalancedKFold, assign, split, train_test_split
from evensplit.engine.features.running_totals import round_with_running_totals
from evensplit.engine.stream import new_stream

RNG = np.random.default_rng
THREE = (0.8, 0.1, 0.1)
CAPPED = np.minimum(RNG(0).lognormal(5, 0.7, 5000).round(), 450).astype(int)
CLASS_IDS = RNG(0).permutation(np.repeat(np.arange(1000), RNG(1).integers(10, 30, 1000)))


def surplus(target, subsets, fractions):
    """Values x subsets: the rows above the exact share."""
    counts = pd.crosstab(np.asarray(target), np.asarray(subsets)).to_numpy()
    return counts - np.outer(counts.sum(axis=1), fractions)


def assert_even_both_ways(target, subsets, fractions):
    off = surplus(target, subsets, fractions)
    assert np.abs(off).max() < 1 - 1e-6
    assert np.abs(off.cumsum(axis=0)).max() < 3


@pytest.mark.parametrize("seed", range(20))
def test_rounding_keeps_cells_rows_and_running_totals(seed):
    generator = RNG(seed)
    whole = generator.integers(0, 5, (generator.integers(1, 60), generator.integers(2, 7)))
    exact = np.outer(whole.sum(axis=1), whole.sum(axis=0)) / max(whole.sum(), 1)
    found = round_with_running_totals(exact, new_stream(generator))
    assert np.array_equal(found.sum(axis=1), whole.sum(axis=1))
    assert np.array_equal(found.sum(axis=0), whole.sum(axis=0))
    assert np.abs(found - exact).max() < 1
    assert np.abs((found - exact).cumsum(axis=0)).max() < 1


def test_rounding_favours_no_cell():
    exact, stream = np.outer([1, 3, 2, 1, 7, 5, 1], [0.7, 0.2, 0.1]), new_stream(RNG(0))
    mean = np.mean([round_with_running_totals(exact, stream) for _ in range(2000)], axis=0)
    assert mean == pytest.approx(exact, abs=0.045)  # Four standard errors.


@pytest.mark.parametrize("seed", range(3))
def test_a_capped_whole_number_target_gives_its_cap_and_its_mean_to_each_subset(seed):
    subsets = assign(CAPPED, THREE, seed=seed)
    assert_even_both_ways(CAPPED, subsets, THREE)
    assert pd.Series(CAPPED).groupby(subsets).mean().tolist() == pytest.approx(
        [CAPPED.mean()] * 3, rel=0.005
    )


@pytest.mark.parametrize("target", [CAPPED, CLASS_IDS], ids=["counts", "class ids"])
@pytest.mark.parametrize("kinds", [{}, {"y": "number"}])
def test_either_reading_of_a_table_is_even_both_ways(target, kinds):
    table = pd.DataFrame({"y": target, "x": target + RNG(0).normal(0, 99, len(target))})
    subsets = split(table, labels="y", kinds=kinds)
    numbers = pd.Categorical(subsets.assignment, ["train", "dev", "val"]).codes
    assert_even_both_ways(target, numbers, THREE)


@pytest.mark.parametrize("target", [CAPPED, CLASS_IDS], ids=["counts", "class ids"])
def test_the_splitters_are_even_both_ways(target):
    rows, subsets = np.arange(len(target)), np.zeros(len(target), int)
    subsets[train_test_split(rows, target, test_size=0.1, random_state=0)[1]] = 1
    assert subsets.sum() == np.ceil(0.1 * len(target))
    assert_even_both_ways(target, subsets, (0.9, 0.1))
    for fold, (_, held) in enumerate(BalancedKFold(5).split(rows, target)):
        subsets[held] = fold
    assert_even_both_ways(target, subsets, [0.2] * 5)


@pytest.mark.parametrize("target", [CAPPED, CLASS_IDS], ids=["counts", "class ids"])
def test_data_that_grows_stays_even(target):
    half = len(target) // 2
    pinned = np.append(assign(target[:half], THREE), np.full(len(target) - half, -1))
    off = surplus(target, assign(target, THREE, pinned=pinned), THREE)
    assert (np.abs(off) < 1).mean() > 0.98
    assert np.abs(off.cumsum(axis=0)).max() < 0.002 * len(target)


def test_missing_values_get_their_share():
    target = np.where(np.arange(5000) < 500, np.nan, CAPPED)
    assert np.bincount(assign(target, THREE)[:500]).tolist() == [400, 50, 50]


@pytest.mark.parametrize("other", [None, "flags", "groups"])
def test_heavy_ties_in_a_fractional_target_get_their_share(other):
    generator = RNG(0)
    target = np.minimum(generator.lognormal(0, 1, 3000), 7.5) * (generator.random(3000) < 0.63)
    labels = pd.DataFrame({"y": target})
    if other == "flags":
        labels["flag"] = generator.random(3000) < 0.3
    subsets = assign(labels, THREE, groups=np.arange(3000) // 2 if other == "groups" else None)
    assert np.abs(surplus(target, subsets, THREE)[[0, -1]]).max() < 1


@pytest.mark.parametrize("n_classes", [2, 3, 20])
def test_renumbered_classes_give_the_same_folds(n_classes):
    classes = RNG(0).integers(n_classes, size=503)
    first, second = (
        [held.tolist() for _, held in BalancedKFold(4).split(names, names)]
        for names in (classes, n_classes - 1 - classes)
    )
    assert first == second


@pytest.mark.parametrize(
    ("n_rows", "slope", "is_balanced"), [(300, 1, False), (1000, 0, True), (10_000, 1, True)]
)
def test_features_are_balanced_unless_they_predict_a_small_target(n_rows, slope, is_balanced):
    features = RNG(0).normal(size=(n_rows, 10))
    target = slope * features.sum(axis=1) + RNG(1).normal(size=n_rows)

    def mean_ks(given):
        held = assign(target, (0.8, 0.2), features=given) == 1
        return ks_2samp(features[held], features[~held]).statistic.mean()

    assert (mean_ks(features) < 0.6 * mean_ks(None)) == is_balanced


def test_features_do_not_flatter_a_model_of_a_small_target():
    ridge, neighbours, *features_part = flattery(600, 2, has_classes=False)[:, 0]
    assert max(abs(ridge), abs(neighbours)) < 1.5
    assert np.abs(features_part).max() < 0.5
