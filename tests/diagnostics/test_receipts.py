"""Python's `audit` agrees with the `split` that made a split, and with no other."""

import numpy as np
import pandas as pd
import pytest

import evensplit
from evensplit import audit, split
from tests.links.test_found_groups import RNG, labelled


def test_the_luck_of_a_fair_draw_fails_only_a_split_made_elsewhere():
    table = pd.DataFrame(RNG(0).normal(size=(4000, 6)))
    strict = {"significance": 0.6, "threshold": 0.01}
    draws = [split(table, method="random", seed=seed).assignment for seed in range(8)]
    assert all(audit(table, made, **strict).passed for made in draws)
    assert not all(audit(table, made.to_numpy(), **strict).passed for made in draws)


@pytest.mark.parametrize("fractions", [None, "rest,40,40", "test=0.3,train=0.7"])
@pytest.mark.parametrize("seed", range(4))
def test_links_that_gave_way_are_judged_as_the_split_judged_them(fractions, seed):
    sizes = np.ceil(RNG(seed).lognormal(2, 2.5, 15)).astype(int).clip(20, 3000)
    table = labelled(patient_id=np.arange(15).repeat(sizes))
    parts = split(table, fractions, labels="label")
    verdict = audit(table, parts.assignment, labels="label")
    is_divided = (parts.assignment.groupby(table["patient_id"]).nunique() > 1).any()
    assert verdict.passed
    assert verdict.has_leak == is_divided


def test_an_edited_assignment_another_table_or_other_columns_are_judged_afresh():
    table = labelled(patient_id=np.arange(600) // 4)
    made = split(table, labels="label").assignment
    assert not audit(table.assign(patient_id=np.arange(600) % 150), made, labels="label").passed
    made.iloc[0] = "dev" if made.iloc[0] == "train" else "train"
    assert not audit(table, made, labels="label").passed
    by_row = split(table, labels="label", groups=[]).assignment
    assert not audit(table, by_row, labels="label").passed


def test_pins_that_divide_a_found_group_leak_and_the_offered_call_mends_that():
    table = labelled(patient_id=np.arange(600) // 4)
    made = split(table, labels="label", pinned=["train"] * 3 + ["dev"] + [None] * 596).assignment
    verdict = audit(table, made, labels="label")
    assert verdict.has_leak
    mended = eval(verdict.findings[0].command, {"evensplit": evensplit, "table": table})
    assert not audit(table, mended.assignment, labels="label").has_leak


def test_an_assignment_can_still_be_stored(tmp_path):
    made = split(labelled(x=np.arange(100.0) / 7), labels="label").assignment
    made.to_frame().to_parquet(tmp_path / "subsets.parquet")
    assert pd.read_parquet(tmp_path / "subsets.parquet")["subset"].equals(made)
