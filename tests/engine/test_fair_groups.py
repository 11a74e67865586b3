"""Large groups are held out as often as small ones, and repeated splits differ."""

from itertools import product

import numpy as np
import pytest

from benchmarks.scoring import count_labels, score
from evensplit import BalancedShuffleSplit, assign

THREE = (0.8, 0.1, 0.1)


def held_out_rates(sizes, classes, n_seeds):
    """Per group, the share of seeds that hold it out. Every split must be exact."""
    groups = np.repeat(np.arange(len(sizes)), sizes)
    labels = np.eye(classes.max() + 1, dtype=int)[classes[groups]]
    splits = [assign(labels, THREE, groups=groups, seed=seed) for seed in range(n_seeds)]
    assert all(score(labels, subsets, THREE)[:3] == (0, 0, 0) for subsets in splits)
    return np.mean(np.array(splits)[:, np.cumsum(sizes) - 1] > 0, axis=0)


def by_fifth(rates, sizes):
    rows = np.repeat(np.argsort(sizes, kind="stable"), np.sort(sizes))
    return np.array([part.mean() for part in np.array_split(rates[rows], 5)])


@pytest.mark.parametrize("seed", [0, 6, 7])
def test_groups_that_fit_a_hold_out_have_one_chance(seed):
    generator = np.random.default_rng(seed)
    sizes = np.ceil(generator.lognormal(2, 1.3, 300)).astype(int)
    classes = generator.integers(0, 4, 300)
    fits = sizes <= np.ceil(0.1 * np.bincount(classes, sizes))[classes]
    rates = by_fifth(held_out_rates(sizes, classes, 100)[fits], sizes[fits])
    # The groups that fit must fill both hold-outs among themselves.
    assert rates == pytest.approx(0.2 * sizes.sum() / sizes[fits].sum(), rel=0.2)


def test_a_hard_search_does_not_drift_to_small_groups():
    generator = np.random.default_rng(0)
    sizes, classes = generator.integers(20, 200, 100), generator.integers(0, 2, 100)
    assert by_fifth(held_out_rates(sizes, classes, 30), sizes) == pytest.approx(0.2, abs=0.05)


def test_common_classes_share_what_rare_groups_displace():
    generator = np.random.default_rng(24)
    n_common = generator.integers(2, 10)
    common = np.full(n_common, generator.integers(100, 400))
    n_groups = np.concatenate([common, generator.integers(1, 6, generator.integers(20, 200))])
    classes = np.repeat(np.arange(len(n_groups)), n_groups)
    sizes = generator.integers(1, generator.integers(3, 9), len(classes))
    groups = np.repeat(np.arange(len(classes)), sizes)
    labels = np.eye(len(n_groups), dtype=int)[classes[groups]]
    subsets = assign(labels, (0.8, 0.2), groups=groups, effort=0.3)
    counts = count_labels(labels, subsets, 2)[:, :n_common]
    assert counts[1] / counts.sum(axis=0) == pytest.approx(0.2, rel=0.1)


@pytest.mark.parametrize("labelled", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_seeds_give_a_few_groups_other_hold_outs_of_about_their_size(seed, labelled):
    generator = np.random.default_rng(seed)
    groups = np.repeat(np.arange(12), generator.integers(20, 201, 12))
    y = generator.integers(0, 3, len(groups)) if labelled else None
    splits = [assign(y, (0.8, 0.2), groups=groups, seed=other) for other in range(10)]
    assert len(np.unique(splits, axis=0)) >= 6
    assert np.mean(splits, axis=1) == pytest.approx(0.2, rel=0.1)


@pytest.mark.parametrize(("fractions", "effort"), [((0.8, 0.2), 2), ((0.5, 0.5), 1)])
def test_more_effort_or_equal_folds_give_a_few_groups_their_nearest_sizes(fractions, effort):
    sizes = np.random.default_rng(0).integers(20, 201, 12)
    sums = np.array(list(product((0, 1), repeat=12))) @ sizes
    share, groups = fractions[1] * sizes.sum(), np.repeat(np.arange(12), sizes)
    held = assign(None, fractions, groups=groups, effort=effort).sum()
    assert abs(held - share) < np.abs(sums - share).min() + 1


@pytest.mark.parametrize("labelled", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_repeated_splits_of_a_few_groups_differ(seed, labelled):
    generator = np.random.default_rng(seed)
    groups = np.repeat(np.arange(12), generator.integers(20, 201, 12))
    y = generator.integers(0, 3, len(groups)) if labelled else None
    splitter = BalancedShuffleSplit(10, test_size=0.2, random_state=seed)
    held = set()
    for train, test in splitter.split(groups, y, groups):
        assert not set(groups[train]) & set(groups[test])
        assert len(test) == pytest.approx(0.2 * len(groups), rel=0.25)
        held.add(frozenset(groups[test]))
    assert len(held) >= 8


def test_hold_outs_repeat_rather_than_miss_their_size_by_far():
    groups = np.repeat(np.arange(4), [20, 60, 60, 60])
    splits = BalancedShuffleSplit(3, test_size=0.1, random_state=0).split(groups, None, groups)
    assert [len(test) for _, test in splits] == [20] * 3
