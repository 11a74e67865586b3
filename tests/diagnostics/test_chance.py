import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import jensenshannon

import evensplit
from benchmarks.chance import CHANGES, is_caught, is_false_alarm
from evensplit.columns.from_arrays import variables_from_arrays
from evensplit.diagnostics.audit.comparison import count_split
from evensplit.diagnostics.stats.bins import make_bins
from evensplit.diagnostics.stats.fair_splits import deal_bundles, draw_splits
from evensplit.diagnostics.stats.sides import SamplingUnits
from evensplit.diagnostics.stats.significance import weigh_evidence
from evensplit.diagnostics.stats.tails import count_p_values, sum_p_values
from evensplit.options.audit import AuditOptions

OPTIONS = AuditOptions()


def p_values(variables, is_held):
    split = count_split(variables, is_held, ["train", "test"], 0, OPTIONS)
    return weigh_evidence(split.bins, split.sides(1), split.counts[1], split.counts[0]).p_values


def test_counts_have_exact_tails():
    held, totals = np.array([0, 3, 50, 10, 700, 0]), np.array([50, 3, 60, 50, 4000, 1])
    exact = stats.hypergeom(5000, totals, 1000)
    expected = np.minimum(2 * np.minimum(exact.cdf(held), exact.sf(held - 1)), 1)
    assert count_p_values(held, totals, 1000, 5000) == pytest.approx(expected, rel=1e-6)


def test_sums_of_a_rare_label_have_nearly_exact_tails():
    held = np.arange(5, 13)
    values, repeats = np.tile([1.0, 0.0], (8, 1)), np.tile([20, 9980], (8, 1))
    found = sum_p_values(values, repeats, held - 2.0, (0.1,))
    excess = found / (2 * stats.hypergeom(10_000, 20, 1000).sf(held - 1))
    assert 1 <= excess.min() <= excess.max() < 1.5


def test_sums_of_skewed_values_agree_with_simulation():
    rng = np.random.default_rng(0)
    values = rng.lognormal(size=200)
    values -= values.mean()
    sums = np.quantile((rng.random((40_000, 200)) < 0.2) @ values, [0.005, 0.05, 0.95, 0.995])
    found = sum_p_values(np.tile(values, (4, 1)), np.ones((4, 200)), sums, (0.2,))
    assert (found / [0.01, 0.1, 0.1, 0.01]).min() > 0.8
    assert (found / [0.01, 0.1, 0.1, 0.01]).max() < 2


def test_groups_of_equal_rows_count_as_single_rows():
    rng = np.random.default_rng(1)
    is_held = np.arange(2000) < 400
    flags = rng.random((2000, 3)) < np.where(is_held, 0.16, 0.1)[:, None]
    numbers = rng.normal(size=(2000, 2)) + 0.15 * is_held[:, None]
    groups = rng.permutation(np.arange(2000).repeat(7))
    single = p_values(variables_from_arrays(flags, None, numbers), is_held)
    grouped = p_values(
        variables_from_arrays(flags[groups], groups, numbers[groups]), is_held[groups]
    )
    assert np.log10(grouped) == pytest.approx(np.log10(single), rel=0.12, abs=0.1)


@pytest.mark.parametrize(
    "sizes",
    [[1] * 1000, [1] * 1001, [50] * 20, [300, 200, *[2] * 250], [*range(1, 45)]],
    ids=["rows", "odd rows", "few groups", "huge groups", "unequal groups"],
)
def test_p_values_keep_their_level(sizes):
    rng = np.random.default_rng(2)
    groups = np.arange(len(sizes)).repeat(sizes)
    flags = (rng.random((len(sizes), 6)) < [0.5, 0.2, 0.1, 0.05, 0.02, 0.01])[groups]
    numbers = rng.normal(size=(len(sizes), 4))[groups] + 0.3 * rng.normal(size=(len(groups), 4))
    variables = variables_from_arrays(flags, groups, numbers)
    found = np.array(
        [
            p_values(variables, rng.permutation(len(sizes))[groups] < len(sizes) // 10)
            for _ in range(200)
        ]
    )
    assert (found <= 0.05).mean() <= 0.055
    assert (found.min(axis=1) <= 0.005).mean() <= 0.06


def test_thousands_of_rare_labels_raise_no_alarm_but_a_real_shift_shows():
    rng = np.random.default_rng(3)
    flags = rng.random((3000, 2000)) < 0.003
    is_held = np.arange(3000) < 300
    flags[:15, 0] = True
    beyond = p_values(variables_from_arrays(flags), is_held) <= 0.05 / 2000
    assert np.flatnonzero(beyond).tolist() == [0]


@pytest.mark.parametrize("grouped", [False, True])
def test_fair_splits_seldom_raise_an_alarm(grouped):
    # At a true rate of 5%, more than 5 of 40 happens about once in a hundred.
    assert sum(is_false_alarm(200, grouped, seed) for seed in range(40)) <= 5


@pytest.mark.parametrize("change", CHANGES)
def test_moderate_changes_are_caught(change):
    assert sum(is_caught(change, seed) for seed in range(10)) >= 9


@pytest.mark.parametrize("group_size", [1, 20])
def test_the_chance_band_is_that_of_real_splits(group_size):
    rng = np.random.default_rng(4)
    n_groups = 6000 // group_size
    groups = np.arange(n_groups).repeat(group_size)
    values = rng.integers(0, 12, n_groups)[groups]
    splits = [rng.permutation(n_groups)[groups] < n_groups // 5 for _ in range(400)]
    distances = [
        jensenshannon(*(np.bincount(values[side], minlength=12) for side in (held, ~held)))
        for held in splits
    ]
    table = pd.DataFrame({"x": values, "group": groups})
    row = evensplit.audit(table, splits[0], groups="group").variables.iloc[0]
    assert row["js_distance"] == pytest.approx(distances[0])
    band = row[["chance_low", "chance_median", "chance_high"]].tolist()
    assert band == pytest.approx(np.quantile(distances, [0.05, 0.5, 0.95]), rel=0.15)


@pytest.mark.parametrize("shares", [(0.5,), (0.1, 0.1), (0.0002,)])
def test_drawn_splits_have_the_sizes_asked_for(shares):
    rng = np.random.default_rng(5)
    variables = variables_from_arrays(None, None, rng.normal(size=50_123))
    bundles = deal_bundles(
        make_bins(variables, OPTIONS), SamplingUnits.of(variables, None), shares, rng
    )
    held, train = draw_splits(bundles, shares, 20, rng)
    assert (held.sum(axis=(0, 2)) + train.sum(axis=1) == 50_123).all()
    for counts, share in zip(held, shares, strict=True):
        assert counts.sum(axis=1) == pytest.approx(np.full(20, 50_123 * share), rel=0.005, abs=0.5)
