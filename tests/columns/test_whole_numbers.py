"""Whole numbers may be classes or measurements, and a wrong guess must not skew the subsets."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp

from evensplit import split
from evensplit.columns.from_arrays import variables_from_arrays

RNG = np.random.default_rng
LIVES = np.concatenate([np.arange(life) for life in RNG(0).integers(120, 360, 60)])


def heaped(generator, values, unit, share):
    """People round some of what they report, which makes a histogram as rough as that of ids."""
    return np.where(generator.random(len(values)) < share, (values / unit).round() * unit, values)


MEASUREMENTS = {
    "balances": lambda rng: rng.normal(450, 500, 400).clip(0),
    "wages": lambda rng: heaped(rng, rng.lognormal(6.8, 0.4, 900), 250, 0.5),
    "salaries": lambda rng: heaped(rng, rng.lognormal(13, 1.3, 8000), 100_000, 0.9),
    "visits": lambda rng: heaped(rng, rng.negative_binomial(0.3, 0.03, 1500), 10, 0.3),
    "claims": lambda rng: rng.lognormal(7, 1, 5000) * (rng.random(5000) < 0.05),
}


def kind_of(parts):
    return next(column.kind for column in parts.roles if column.name == "y")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", MEASUREMENTS)
def test_hold_outs_are_nearer_to_train_than_a_random_draw_commonly_is(name, seed):
    table = pd.DataFrame({"y": MEASUREMENTS[name](RNG(seed)).astype(int)})
    parts = split(table, labels="y", identical_rows="apart")
    for held in (parts["dev"].y, parts["val"].y):
        assert abs(held.mean() - parts["train"].y.mean()) < table.y.std() / np.sqrt(len(held))
        assert ks_2samp(held, parts["train"].y).statistic < 0.5 / np.sqrt(len(held))


@pytest.mark.parametrize(("is_smooth", "kind"), [(True, "number"), (False, "category")])
def test_features_tell_a_countdown_from_classes_numbered_by_size(is_smooth, kind):
    levels = np.arange(360) if is_smooth else RNG(1).permutation(360)
    table = pd.DataFrame({"y": LIVES, "x": levels[LIVES] + RNG(2).normal(0, 60, len(LIVES))})
    assert kind_of(split(table, labels="y")) == kind
    assert bool(variables_from_arrays(table.y, features=table.x).labels.names) != is_smooth


def test_a_dozen_claims_among_zeros_are_measurements():
    claims = np.append(RNG(0).lognormal(7, 1, 12), np.zeros(988)).astype(int)
    assert kind_of(split(pd.DataFrame({"y": claims}), labels="y")) == "number"


def test_class_ids_that_occur_once_stay_in_train():
    ids = np.repeat(RNG(0).permutation(600), 1 + 300 // np.arange(1, 601))
    parts = split(pd.DataFrame({"y": ids, "x": RNG(1).normal(size=len(ids))}), labels="y")
    assert kind_of(parts) == "category"
    assert parts["train"].y.nunique() == 600


@pytest.mark.parametrize("seed", range(8))
def test_the_rare_values_of_a_short_count_do_not_raise_the_mean_of_hold_outs(seed):
    visits = RNG(seed).negative_binomial(0.5, 0.2, 300).clip(max=19)
    parts = split(pd.DataFrame({"y": visits, "x": RNG(9).normal(size=300)}), labels="y")
    for held in (parts["dev"].y, parts["val"].y):
        assert abs(held.mean() - visits.mean()) < visits.std() / np.sqrt(len(held))
