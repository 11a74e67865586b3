"""`split`, its gaps and options, and the classic node."""

import logging

import numpy as np
import pandas as pd
import pytest

from benchmarks.label_sets import long_tailed_tags
from evensplit import InputError, split, stratify_shuffle_split_subsets
from evensplit.options.split import SplitOptions


@pytest.fixture
def table(flags):
    frame = pd.DataFrame(flags, columns=["a", "b"], index=[7, 3] * 50)
    return frame.assign(id=[f"row{number}" for number in range(100)])


def told(result):
    return [(gap.promise, gap.label, gap.proven) for gap in result.gaps]


def test_subsets_hold_every_row_once_as_it_came(table):
    result = split(table, {"fit": 0.8, "check": 0.2}, key="id")
    assert list(result) == ["fit", "check"]
    assert result.sizes == {"fit": 80, "check": 20}
    assert result.label_counts.to_dict("list") == {"fit": [56, 40], "check": [14, 10]}
    assert result.gaps == []
    for name, rows in result.items():
        pd.testing.assert_frame_equal(rows, table[(result.assignment == name).to_numpy()])
    with pytest.raises(KeyError, match="Did you mean 'check'"):
        result["chek"]


@pytest.mark.parametrize("groups", [None, "clip"])
@pytest.mark.parametrize("method", ["balanced", "random", "iterative"])
def test_a_key_keeps_its_subset_in_any_order_of_rows_and_columns(groups, method):
    generator = np.random.default_rng(0)
    table = pd.DataFrame(long_tailed_tags(600, 12).toarray()).add_prefix("tag")
    table = table.assign(id=range(600), clip=generator.integers(0, 200, 600))
    table = table.assign(dose=generator.random(600), site=list("pqr") * 200)
    keywords = {"key": "id", "groups": groups, "method": method, "effort": 0.2}
    shuffled = table.sample(frac=1, random_state=0).iloc[:, ::-1]
    expected = split(table, **keywords).assignment
    assert split(shuffled, **keywords).assignment.sort_index().equals(expected)


def test_a_label_of_one_row_is_in_train_and_not_evaluable(table):
    lone = pd.DataFrame({"a": [0], "b": [0], "c": [1], "id": ["lone"]})
    result = split(pd.concat([table.assign(c=0), lone]), key="id")
    assert result.assignment.iloc[-1] == "train"
    assert told(result) == [("coverage", "c", True)]
    assert "not evaluable" in result.gaps[0].message


def test_a_label_in_two_groups_is_a_proven_gap(table):
    table = table.assign(clip=np.arange(100) // 5, c=[1] * 10 + [0] * 90)
    result = split(table, key="id", labels=["a", "c"], groups="clip")
    assert {("coverage", "c", True), ("share", "c", True)} <= set(told(result))
    assert (result.assignment.groupby(table["clip"].to_numpy()).nunique() == 1).all()


def test_sizes_that_groups_forbid_are_a_proven_gap():
    result = split(pd.DataFrame({"clip": np.arange(70) // 7}), (0.75, 0.25), groups="clip")
    assert told(result) == [("size", None, True)]
    assert result.sizes["test"] in (14, 21)


def test_a_hold_out_too_small_for_every_class_proves_nothing_of_any_one():
    table = pd.DataFrame({"id": range(50), "kind": list("abcdefghij") * 5})
    result = split(table, (0.9, 0.1), key="id", labels="kind")
    assert result.sizes["test"] == 5
    assert [(gap.promise, gap.proven) for gap in result.gaps] == [("coverage", False)] * 5


def test_a_gap_without_a_proof_claims_none():
    triangle = pd.DataFrame([[1, 1, 0], [0, 1, 1], [1, 0, 1], [0, 0, 0]])
    gaps = split(triangle, (0.5, 0.5)).gaps
    assert gaps
    assert all(not gap.proven and "no split" not in gap.message for gap in gaps)


@pytest.mark.parametrize("values", [["val"] * 3 + [None] * 97, [2] * 3 + [-1] * 97])
@pytest.mark.parametrize("as_column", [False, True])
def test_rows_are_pinned_by_name_or_number(table, values, as_column):
    table, pinned = (table.assign(home=values), "home") if as_column else (table, values)
    result = split(table, key="id", pinned=pinned)
    assert result.assignment.iloc[:3].tolist() == ["val"] * 3
    assert result.gaps == []


def test_an_unknown_subset_cannot_be_pinned_to(table):
    with pytest.raises(InputError, match="Did you mean 'train'"):
        split(table, pinned=["trian"] * 100)


def test_a_split_shows_its_sizes_and_keeps_names_as_text(table):
    result = split(table.rename(columns={"a": "<b>"}), key="id")
    assert "train 80, dev 10, val 10" in repr(result)
    assert "&lt;b&gt;" in result._repr_html_()
    assert "<b>" not in result._repr_html_()


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, {"train": 0.8, "dev": 0.1, "val": 0.1}),
        ({"fractions": "0.8,0.2"}, {"train": 0.8, "test": 0.2}),
        ({"fractions": "60/20/20"}, {"train": 0.6, "dev": 0.2, "val": 0.2}),
        ({"fractions": "a=0.5, b=0.5"}, {"a": 0.5, "b": 0.5}),
        ({"fractions": [0.25] * 4}, {f"fold_{number}": 0.25 for number in (1, 2, 3, 4)}),
        ({"train_fraction": 0.7}, {"train": 0.7, "dev": 0.15, "val": 0.15}),
    ],
)
def test_ways_to_give_fractions(given, expected):
    options = SplitOptions.of(**given)
    assert options.fractions == expected
    assert SplitOptions.of(**options.model_dump()).fractions == expected


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"fractions": "0.8;0.2"}, "Cannot read"),
        ({"fractions": "a=0.5,a=0.5"}, "a name of its own"),
        ({"fractions": (1, 0)}, "above 0"),
        ({"fractions": (0.5, float("nan"))}, "above 0"),
        ({"fractions": [1 / 101] * 101}, "from 2 to 100"),
        ({"fractions": (0.5, 0.5), "train_fraction": 0.5}, "not both"),
    ],
)
def test_bad_fractions_name_their_cause(given, cause):
    with pytest.raises(InputError, match=cause):
        SplitOptions.of(**given)


@pytest.fixture
def manifest():
    flags = np.repeat([[1, 0, 0], [0, 1, 0], [0, 1, 1]], 20, axis=0)
    return pd.DataFrame(flags, columns=list("xyz")).assign(img_url=[f"{n}.png" for n in range(60)])


def test_the_classic_node_splits_the_named_partition(manifest, caplog):
    partitions = {"may": lambda: manifest, "june": lambda: pytest.fail("loaded")}
    with caplog.at_level(logging.INFO, "evensplit"):
        train, dev, val = stratify_shuffle_split_subsets(partitions, "may", 0.6)
    subsets = [train, dev["may"], val["may"]]
    counts = [rows[list("xyz")].sum().tolist() for rows in subsets]
    assert counts == [[12, 24, 12], [4, 8, 4], [4, 8, 4]]
    pd.testing.assert_frame_equal(pd.concat(subsets).sort_index(), manifest)
    assert "'x': 12, 'y': 24, 'z': 12" in caplog.text


@pytest.mark.parametrize("fraction", [-1, 0, 1, 5, 1.0, float("nan")])
def test_the_classic_node_refuses_impossible_fractions(manifest, fraction):
    with pytest.raises(ValueError, match="train_fraction"):
        stratify_shuffle_split_subsets({"may": lambda: manifest}, "may", fraction)


def test_the_classic_node_refuses_a_repeated_key_and_an_unknown_partition(manifest):
    partitions = {"may": lambda: pd.concat([manifest, manifest[:1]])}
    with pytest.raises(ValueError, match="repeated"):
        stratify_shuffle_split_subsets(partitions, "may", 0.6)
    with pytest.raises(ValueError, match="Did you mean 'may'"):
        stratify_shuffle_split_subsets(partitions, "mai", 0.6)
