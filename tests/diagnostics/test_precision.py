"""The advice's interval, against the spread of a real model's score over fresh hold-outs."""

import numpy as np
import pandas as pd
import pytest

import evensplit


def visits(sizes, group_effect, seed=0):
    """A target that follows `x`, plus noise of which a part is the group's own."""
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(len(sizes)), sizes)
    x = rng.normal(size=len(groups))
    noise = group_effect * rng.normal(size=len(sizes))[groups] + rng.normal(size=len(groups))
    return pd.DataFrame({"g": groups, "x": x, "y": x + noise}), np.abs(noise)


def in_use(table, **options):
    options = {"labels": "y", "groups": "g", "fractions": (0.8, 0.1, 0.1)} | options
    sweep = evensplit.sweep(table, trials=1, balanced_trials=0, **options)
    return sweep.limits[sweep.limits["in_use"]].iloc[0]


@pytest.mark.parametrize("group_effect", [0, 1, 5])
def test_the_interval_is_the_spread_of_the_true_models_score(group_effect):
    limit = np.quantile(visits([20] * 5000, group_effect)[1], 0.8)
    fresh = visits([20] * 30_000, group_effect, seed=1)[1] <= limit
    low, high = np.quantile(fresh.reshape(1000, -1).mean(axis=1), [0.025, 0.975])
    row = in_use(visits([20] * 300, group_effect)[0])
    assert (row["held_out_rows"], row["held_out_groups"]) == (600, 30)
    assert row["interval_width"] == pytest.approx(high - low, rel=0.25)


def test_a_giant_group_that_stays_in_train_does_not_widen_the_interval():
    row = in_use(visits([5000] + [2] * 2500, 1)[0])
    assert row["held_out_rows"] == 1000
    assert 500 <= row["effective_rows"] <= 1000


def test_the_advice_gives_the_size_that_the_hold_out_really_has():
    assert in_use(visits([100] * 14, 1)[0])["held_out_rows"] == 100


@pytest.mark.parametrize(("rows_per_label", "least", "most"), [(10, 40, 44), (1, 330, 400)])
def test_without_features_the_labels_show_how_alike_a_group_is(rows_per_label, least, most):
    labels = np.random.default_rng(0).integers(2, size=4000 // rows_per_label)
    table = pd.DataFrame({"g": np.arange(4000) // 10, "y": labels.repeat(rows_per_label)})
    assert least <= in_use(table)["effective_rows"] <= most


def test_a_feature_with_many_values_rules_no_ratio_out():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"y": rng.random(3000) < 0.3, "town": rng.zipf(1.3, size=3000) % 250})
    sweep = evensplit.sweep(
        table, labels="y", groups=[], kinds={"town": "category"}, fractions=(0.8, 0.1, 0.1)
    )
    town = sweep.variables.query("variable == 'town' and ratio == '80/10/10'")
    assert town["mean_score"].min() > sweep.threshold
    assert sweep.is_enough
