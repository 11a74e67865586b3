"""Sizes in rows, the rest, and zeros."""

import numpy as np
import pandas as pd
import pytest

import evensplit

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"id": range(1000), "label": RNG.choice(list("abc"), 1000, p=[0.7, 0.2, 0.1])})


@pytest.mark.parametrize(
    ("fractions", "sizes"),
    [
        ("train=rest,dev=200,val=30", {"train": 770, "dev": 200, "val": 30}),
        (("rest", 10, 10), {"train": 980, "dev": 10, "val": 10}),
        ("rest/0.25", {"train": 750, "test": 250}),
        (
            {"fit": 0.5, "spare": "rest", "check": np.int64(7)},
            {"fit": 500, "spare": 493, "check": 7},
        ),
        ("a=rest,b=rest,test=100", {"a": 450, "b": 450, "test": 100}),
        ((700, 200, 100), {"train": 700, "dev": 200, "val": 100}),
        ("80/10/10", {"train": 800, "dev": 100, "val": 100}),
        ((0.8, 0, 0.2), {"train": 800, "val": 200}),
        ("train=rest,dev=0,val=1", {"train": 999, "val": 1}),
    ],
)
def test_sizes(fractions, sizes):
    parts = evensplit.split(TABLE, fractions, key="id")
    assert parts.sizes == sizes
    exact = np.outer(TABLE["label"].value_counts().sort_index(), list(sizes.values())) / 1000
    assert (abs(parts.label_counts.sort_index().to_numpy() - exact) < 1).all()


def test_numbers_of_rows_are_exact_at_any_size():
    for n_rows, dev, val in RNG.integers([300, 2, 2], [3000, 140, 140], (25, 3)):
        subsets = evensplit.assign(RNG.integers(0, 4, n_rows), ["rest", dev, val])
        assert np.bincount(subsets).tolist() == [n_rows - dev - val, dev, val]


def test_a_zero_keeps_the_numbers_of_the_later_subsets():
    pinned = np.where(np.arange(1000) < 5, 2, -1)
    subsets = evensplit.assign(TABLE["label"], (0.8, 0, 0.2), pinned=pinned)
    assert np.bincount(subsets).tolist() == [800, 0, 200]
    assert (subsets[:5] == 2).all()


def test_sizes_count_groups_where_fractions_do():
    groups = RNG.integers(0, 60, 1000)
    subsets = evensplit.assign(None, ["rest", 7], groups=groups, fractions_count="groups")
    assert len(set(groups[subsets == 1])) == 7


def test_the_sweep_judges_sizes_in_rows():
    advice = evensplit.sweep(TABLE, fractions="train=rest,test=40", trials=2).advice
    assert "a hold-out of 40 rows" in advice


@pytest.mark.parametrize(
    ("fractions", "message"),
    [
        ("rest,600,400", "1,000 rows and a rest, but there are only 1,000"),
        ((8, 1, 1), "sum to 10, so they count rows, but there are 1,000"),
        ((0.8, 200), "For numbers of rows, write"),
        (("rest", 2.5), "leaves no rest"),
        (("rest", -1), "above 0"),
        ((0, 0), "sum to 0"),
        ("rest", "from 2 to 100"),
    ],
)
def test_sizes_that_cannot_be_met(fractions, message):
    with pytest.raises(evensplit.InputError, match=message):
        evensplit.split(TABLE, fractions)
