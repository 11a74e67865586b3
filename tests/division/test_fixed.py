"""Subsets that are given: they stay as they came, and the input gives way."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import evensplit

WORDS = ["".join(word) for word in np.random.default_rng(0).choice(list("abcdefghij"), (900, 6))]


def rows(start, stop, rates=(0.6, 0.3, 0.1)):
    rng = np.random.default_rng(start)
    size = stop - start
    return pd.DataFrame(
        {
            "id": [f"r{number}" for number in range(start, stop)],
            "patient_id": [f"p{number // 2}" for number in range(start, stop)],
            "text": [" ".join(rng.choice(WORDS, 12)) for _ in range(size)],
            "size": rng.normal(size=size).round(6),
            "label": rng.choice(list("abc"), size, p=rates),
        }
    )


def leaking():
    """Rows 0 and 1 share a patient with test, row 10 has a near copy there, and row 20 its key."""
    table, test = rows(0, 404), rows(1000, 1200, rates=(0.1, 0.9, 0))
    test.loc[0, "patient_id"] = "p0"
    test.loc[2, "text"] = table.loc[10, "text"].upper() + " too"
    test.loc[4, "id"] = "r20"
    return table, test


REASONS = {
    "r0": "has its group in a fixed subset",
    "r1": "has its group in a fixed subset",
    "r10": "has a near copy in a fixed subset",
    "r20": "has its key in a fixed subset",
}


@pytest.mark.parametrize("groups", [None, "patient_id"])
@pytest.mark.parametrize("lacks", [[], ["label"]])
def test_linked_rows_are_set_aside_and_the_rest_divided(groups, lacks):
    table, test = leaking()
    fixed, roles = {"test": test.drop(columns=lacks)}, {"key": "id", "groups": groups}
    parts = evensplit.split(table, labels="label", fixed=fixed, **roles)
    assert parts.sizes == {"train": 360, "dev": 40, "test": 200}
    assert parts["test"].equals(fixed["test"])
    assert dict(zip(parts.set_aside["id"], parts.set_aside["reason"], strict=True)) == REASONS
    drawn = parts.label_counts[["train", "dev"]]
    assert (abs(drawn["dev"] - drawn.sum(axis=1) / 10) < 1).all()

    audit = evensplit.audit(table, parts.assignment, labels="label", fixed=fixed, **roles)
    assert audit.passed
    assert audit.labels["on_target"].all()
    assert not evensplit.audit(table, ["train"] * 404, fixed=fixed, **roles).passed


@pytest.mark.parametrize(
    ("fixed", "options", "sizes"),
    [
        (["test"], {"fractions": "0.75,0.25"}, {"train": 300, "dev": 100}),
        (["test"], {"fractions": "rest,30,20"}, {"train": 350, "dev": 30, "val": 20}),
        (["test"], {"fractions": "train=rest"}, {"train": 400}),
        (["test"], {"train_fraction": 0.5}, {"train": 200, "dev": 200}),
        (["dev"], {}, {"train": 360, "val": 40}),
        (["val", "dev"], {}, {"train": 400}),
        (["train"], {}, {"dev": 200, "val": 200}),
    ],
)
def test_fractions_divide_the_input(fixed, options, sizes):
    given = {name: rows(1000 * (1 + at), 1000 * (1 + at) + 50) for at, name in enumerate(fixed)}
    parts = evensplit.split(rows(0, 400), fixed=given, **options)
    assert parts.sizes == sizes | dict.fromkeys(fixed, 50)


@pytest.mark.parametrize("lacks", [[], ["label"]])
def test_copies_among_numbers_are_found_with_or_without_labels(lacks):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.normal(size=(300, 3))).assign(label=rng.choice(["x", "y"], 300))
    test = pd.concat([table[:7], table[:40].assign(label="x").mul([2, 2, 2, 1])]).drop(
        columns=lacks
    )
    parts = evensplit.split(table, labels="label", fixed={"test": test})
    assert parts.set_aside.index.tolist() == list(range(7))


def test_a_found_group_that_would_take_the_input_is_dropped_but_a_named_one_is_not():
    table = rows(0, 400)
    fixed = {"test": rows(1000, 1200).assign(patient_id=table["patient_id"].unique())}
    assert evensplit.split(table, fixed=fixed).sizes == {"train": 360, "dev": 40, "test": 200}
    with pytest.raises(evensplit.InputError, match="Every row of the input has its group"):
        evensplit.split(table, groups="patient_id", fixed=fixed)


def test_a_fixed_subset_may_repeat_keys_and_have_columns_of_its_own():
    test = pd.concat([rows(1000, 1020)] * 2).assign(note="a note of some words, and more")
    assert evensplit.split(rows(0, 100), key="id", fixed={"test": test}).sizes["test"] == 40


def test_a_column_of_its_own_can_be_ignored_so_that_copies_are_found():
    table = pd.DataFrame(np.random.default_rng(1).normal(size=(100, 3)))
    fixed = {"test": table[:9].assign(number=[f"k{row}" for row in range(9)])}
    assert len(evensplit.split(table, fixed=fixed, ignore="number").set_aside) == 9


def test_a_column_of_its_own_hides_no_copy_or_the_verdict_says_so():
    table = pd.DataFrame(np.random.default_rng(1).normal(size=(100, 3)))
    fixed = {"test": table[:9].assign(weight=np.arange(9) / 7, usage="public")}
    assert len(evensplit.split(table, fixed=fixed).set_aside) == 9
    fixed = {"test": table[:9].assign(boxes=[[1, 2]] * 9)}
    verdict = evensplit.audit(table, ["train"] * 100, fixed=fixed)
    assert "identical rows in 'test'" in verdict.unchecked


def test_each_table_keeps_its_type():
    table, test = leaking()
    parts = evensplit.split(pl.from_pandas(table), key="id", fixed={"test": test})
    assert dict(parts.set_aside["id", "reason"].rows()) == REASONS
    assert isinstance(parts["dev"], pl.DataFrame)
    assert isinstance(parts["test"], pd.DataFrame)
    assert "test 200 (fixed)" in repr(parts)


def test_a_split_by_time_and_the_sweep_leave_out_the_linked_rows():
    table, test = (it.assign(day=range(len(it))) for it in leaking())
    options = {"key": "id", "groups": "patient_id", "fixed": {"test": test}}
    parts = evensplit.split(table, time="day", **options)
    assert parts["dev"]["day"].tolist() == list(range(364, 404))
    assert set(parts.set_aside["id"]) == set(REASONS)
    advice = evensplit.sweep(table, fractions=(0.5, 0.5), trials=2, **options).advice
    assert "hold-out of 200 rows" in advice


@pytest.mark.parametrize(
    ("test", "options", "message"),
    [
        (rows(1000, 1050), {"fractions": "train=0.8,test=0.2"}, "'test' is fixed"),
        (rows(1000, 1050)[:0], {}, "has no rows"),
        (rows(1000, 1050).drop(columns="text"), {}, "lacks 'text'"),
        (rows(1000, 1050).drop(columns="patient_id"), {"groups": "patient_id"}, "no column"),
        (pd.DataFrame({"other": range(50)}), {}, "nothing to compare"),
        ("test.csv", {}, "of type str"),
    ],
)
def test_refusals(test, options, message):
    with pytest.raises(evensplit.InputError, match=message):
        evensplit.split(rows(0, 100), fixed={"test": test}, **options)
