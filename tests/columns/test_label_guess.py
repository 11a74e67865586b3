import numpy as np
import pyarrow as pa
import pytest

from tests.columns.tables import compact, roles

N = 240
RNG = np.random.default_rng(0)
WORDS = ["the", "cat", "dog", "sat", "ran", "on", "a", "mat", "far", "home"]


def flag():
    return RNG.integers(0, 2, N).tolist()


def classes():
    return RNG.choice(["red", "green", "blue"], N).tolist()


def phrases(separator, ending=""):
    picks = (RNG.choice(WORDS, RNG.integers(3, 8), replace=False) for _ in range(N))
    return [separator.join(words) + ending for words in picks]


def labels_of(table):
    return [name for name, (role, _) in roles(table).items() if role == "label"]


TWELVE = {f"finding {number}": flag() for number in range(12)}
CASES = [
    ({"text": phrases(" "), "label": classes(), "is_reply": flag()}, ["label"]),
    ({"Target": RNG.normal(size=N), "smoker": flag()}, ["Target"]),
    ({"y": flag(), **TWELVE}, ["y"]),
    ({"class": classes(), "smoker": flag()}, ["class"]),
    ({"class": classes(), "is_a": flag(), "is_b": flag(), "hasC": flag()}, ["class"]),
    ({"class": classes(), **TWELVE}, ["class", *TWELVE]),
    ({"label": classes(), "category": classes(), "label_checked": flag()}, ["label"]),
    ({"label_a": flag(), "label_b": flag(), "label_by": classes(), "old": flag()},
     ["label_a", "label_b"]),
    ({"tags": phrases(" "), "old": flag()}, ["tags"]),
    ({"Finding Labels": phrases("|"), "old": flag()}, ["Finding Labels"]),
    ({"labels": [cell.split() for cell in phrases(" ")], "old": flag()}, ["labels"]),
    ({"label": classes(), "tags": [cell.split() for cell in phrases(" ")]}, ["label"]),
    ({"x": RNG.normal(size=N), "y": RNG.normal(size=N), "ship": flag()}, ["ship"]),
    ({"box [x": RNG.normal(size=N), "y": RNG.normal(size=N), "class": classes()}, ["class"]),
    ({"size[x": RNG.normal(size=N), "y]": RNG.normal(size=N), "class": classes()}, ["class"]),
    ({"x": RNG.normal(size=N), "y": classes(), "ship": flag()}, ["y"]),
]  # fmt: skip
UNUSABLE = [
    [f"id{row}" for row in range(N)],
    list(range(N)),
    phrases(" "),
    phrases(" ", "."),
    [None] * N,
    ["same"] * N,
    [{"box": [row]} for row in range(N)],
    [b"\xff\xd8%d" % row for row in range(N)],
    [f"2024-01-{row % 28 + 1:02}" for row in range(N)],
    ["oops", *map(str, RNG.normal(size=N - 1))],
]
CASES += [({"target": cells, "ship": flag()}, ["ship"]) for cells in UNUSABLE]


@pytest.mark.parametrize(("columns", "expected"), CASES)
def test_the_guess_whatever_the_partitions(columns, expected):
    table = pa.table(columns)
    whole = compact(table)

    assert labels_of(whole) == expected
    assert roles(compact(table[:1], table[1:9], table[9:])) == roles(whole)
    assert roles(compact(table, known=whole.schema)) == roles(whole)


def test_a_stray_flag_is_a_feature_and_options_overrule_the_guess():
    table = {"label": classes(), "is_reply": flag()}

    assert roles(compact(table))["is_reply"] == ("feature", "flag")
    assert labels_of(compact(table, labels=[])) == []
    assert labels_of(compact(table, features="label")) == ["is_reply"]


def test_a_published_run_keeps_its_labels():
    table = {"label": classes(), "is_reply": flag()}
    on_the_flag = compact(table, labels="is_reply").schema
    before_any_reply = compact(table | {"is_reply": [0] * N}).schema
    before_any_label = compact(table | {"label": [None] * N}).schema

    assert labels_of(compact(table, known=on_the_flag)) == ["is_reply"]
    assert labels_of(compact(table, known=before_any_reply)) == ["label"]
    assert labels_of(compact(table, known=before_any_label)) == ["is_reply"]
