import numpy as np
import pandas as pd
import pytest

import evensplit


def loans(n_rows=2000, rate=0.3, seed=0):
    """Synthetic loans, where `risk` is a good but honest predictor."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"defaulted": rng.random(n_rows) < rate, "age": rng.normal(size=n_rows)})
    income = np.where(rng.random(n_rows) < 0.3, np.nan, rng.random(n_rows))
    return table.assign(risk=2 * table["defaulted"] + rng.normal(size=n_rows), income=income), rng


def named(table, labels, groups=()):
    subsets = np.where(np.arange(len(table)) < 0.8 * len(table), "train", "val")
    audit = evensplit.audit(table, subsets, labels=labels, groups=list(groups))
    found = [finding for finding in audit.findings if finding.check == "label_giveaway"]
    assert all(finding.severity == "warning" for finding in found)
    return [name for name in table if any(f"'{name}' (" in one.message for one in found)]


@pytest.mark.parametrize(("n_rows", "rate"), [(300, 0.3), (2000, 0.3), (20_000, 0.005)])
def test_a_value_that_only_one_class_has_is_named(n_rows, rate):
    table, rng = loans(n_rows, rate)
    table["recovered"] = table["defaulted"] * rng.random(n_rows)
    assert named(table, "defaulted") == ["recovered"]


def test_a_column_that_is_filled_in_for_part_of_one_class_is_named():
    table, rng = loans()
    is_sued = table["defaulted"] & (rng.random(len(table)) < 0.25)
    table["court_fee"] = pd.Series(rng.random(len(table))).where(is_sued)
    assert named(table, "defaulted") == ["court_fee"]


def test_the_target_in_another_unit_is_named_and_a_strong_predictor_is_not():
    rng = np.random.default_rng(0)
    size = rng.normal(size=2000)
    price = np.exp(size + 0.25 * rng.normal(size=2000))
    table = pd.DataFrame({"size": size, "price": price, "log_price": np.log(price)})
    assert named(table, "price") == ["log_price"]


def test_one_of_several_labels_is_enough():
    table, rng = loans()
    table["late"] = rng.random(len(table)) < 0.5
    table["reminder"] = np.where(
        table["late"], rng.choice(["post", "call"], len(table)), "none sent"
    )
    assert named(table, ["defaulted", "late"]) == ["reminder"]


def test_what_a_group_has_in_common_gives_nothing_away():
    table = loans(200)[0].loc[np.arange(200).repeat(20)].rename_axis("g").reset_index()
    assert named(table, "defaulted", groups=["g"]) == []


@pytest.mark.parametrize("n_rows", [20, 60, 400])
def test_no_column_of_noise_is_named_however_many_there_are(n_rows):
    rng = np.random.default_rng(n_rows)
    noise = pd.DataFrame(rng.normal(size=(n_rows, 300))).add_prefix("x")
    table = noise.where(rng.random(noise.shape) < rng.random(300))
    assert named(table.assign(y=rng.random(n_rows) < 0.5), "y") == []
