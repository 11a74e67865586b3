import numpy as np
import pandas as pd
import pytest

import evensplit
from evensplit.options.sizes import named_fractions


def people(n_rows, **rare):
    rng = np.random.default_rng(0)
    flags = {name: np.arange(n_rows) < count for name, count in rare.items()}
    return pd.DataFrame({"a": rng.random(n_rows) < 0.4, "age": rng.normal(size=n_rows), **flags})


def advice_for(table, fractions, **options):
    return evensplit.sweep(table, fractions=fractions, trials=2, balanced_trials=1, **options)


def test_a_continuous_target_is_not_said_to_have_an_accuracy():
    advice = advice_for(people(3000), (0.8, 0.1, 0.1), labels="age").advice
    assert "300 rows, a share of close predictions near 80% is known to" in advice


def test_a_split_that_is_too_small_for_any_ratio_is_told_so_and_given_folds():
    sweep = advice_for(people(891), (0.7, 0.15, 0.15))
    assert sweep.advice.startswith("This split is too small")
    assert "134 rows, an accuracy near 80% is known to ± 6.8 points" in sweep.advice
    assert (sweep.is_enough, sweep.recommended) == (False, None)
    assert f"--fractions {sweep.fractions}" in sweep.advice
    assert advice_for(people(891), sweep.fractions).advice.startswith("These 5 folds are enough")


def test_folds_that_differ_are_not_called_enough():
    sweep = advice_for(people(3001), [0.2] * 5, labels="a", threshold=1e-6)
    assert not sweep.is_enough
    assert sweep.advice.startswith("These 5 folds differ: in a single fold, ")


@pytest.mark.parametrize(
    ("n_rows", "fractions", "is_enough", "advised"),
    [
        (1300, "0.8,0.1,0.1", False, "0.6,0.2,0.2"),
        (2000, "0.85,0.075,0.075", False, "0.7,0.15,0.15"),
        (3000, "0.8,0.1,0.1", True, "0.8,0.1,0.1"),
        (12_000, "0.8,0.1,0.1", True, "0.95,0.025,0.025"),
        (30_000, "0.8,0.1,0.1", True, "0.98,0.01,0.01"),
        (1000, "0.9,0.1", False, "0.7,0.3"),
        (3000, "check=0.05,fit=0.8,tune=0.15", False, "check=0.1,fit=0.6,tune=0.3"),
    ],
)
def test_the_advised_fractions_have_the_splits_shape_and_will_do(
    n_rows, fractions, is_enough, advised
):
    sweep = advice_for(people(n_rows), fractions)
    assert (sweep.is_enough, sweep.fractions) == (is_enough, advised)
    assert sweep.advice.startswith(f"This split is {'enough' if is_enough else 'too small'}:")
    assert (f"--fractions {advised}" in sweep.advice) == (advised != fractions)
    assert sweep.limits["in_use"].sum() == 1
    assert set(sweep.limits["ratio"].str.count("/")) == {fractions.count(",")}
    assert min(named_fractions(advised).values()) * n_rows >= 245


def test_ratios_that_the_user_names_are_tried_beside_the_one_in_use():
    sweep = advice_for(people(3000), (0.8, 0.1, 0.1), ratios="70/30 90/10")
    assert sweep.limits["ratio"].tolist() == ["70/30", "80/10/10", "90/10"]
    assert sweep.fractions == "0.9,0.1"


def test_one_rare_label_is_reported_and_does_not_set_the_ratio():
    sweep = advice_for(people(5000, rare=20), (0.8, 0.1, 0.1))
    assert (sweep.is_enough, sweep.recommended) == (True, (0.9, 0.05, 0.05))
    assert "80/10/10 cannot measure 1 of the 2 labels" in sweep.advice
    assert sweep.unservable_labels["reading"][0].startswith("2 examples held out")


def test_a_label_that_a_usual_ratio_measures_is_not_given_up():
    sweep = advice_for(people(20_000, scarce=50), (0.9, 0.05, 0.05))
    assert (sweep.is_enough, sweep.fractions) == (False, "0.8,0.1,0.1")
    assert "'scarce'" in sweep.advice


def test_the_ratios_tried_end_where_a_label_runs_short():
    sweep = advice_for(people(30_000, scarce=220), (0.8, 0.1, 0.1))
    assert (sweep.fractions, sweep.binding_limit) == ("0.95,0.025,0.025", "label_examples")


@pytest.mark.parametrize(
    ("n_rows", "verdict", "more"),
    [(891, "enough", "pool their predictions"), (200, "too small", "gather more data")],
)
def test_folds_get_advice_on_folds(n_rows, verdict, more):
    sweep = advice_for(people(n_rows).drop(columns="age"), [0.1] * 10)
    assert sweep.advice.startswith(f"These 10 folds are {verdict}")
    assert more in sweep.advice
    assert "Use k folds" not in sweep.advice
    assert sweep.is_enough == (verdict == "enough")
    assert sweep.recommended == ((0.9, 0.1) if sweep.is_enough else None)


def test_folds_are_not_offered_as_a_cure_where_they_are_none():
    sweep = advice_for(people(100), (0.8, 0.1, 0.1))
    assert sweep.fractions is None
    assert "Gather more data" in sweep.advice
