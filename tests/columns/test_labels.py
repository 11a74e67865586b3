import json
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evensplit.errors import InputError
from tests.columns.tables import compact, label_rows, roles, tag_sets

TAGS = [["haze"], ["road"], ["haze", "road"], ["road", "water"], ["water"], []]
quick = settings(derandomize=True, deadline=None, max_examples=150)


def read(cells, **options):
    return compact({"y": cells}, labels="y", **options)


@pytest.mark.parametrize(
    ("yes", "no"),
    [
        ("1", "0"),
        ("1.0", "0.0"),
        ("1,0", "0,0"),
        (" 1", "0 "),
        ("True", "FALSE"),
        ("yes ", " No"),
        ("Y", "n"),
        ("+1", "-1"),
        ("1", None),
        (True, False),
        (1.0, -1.0),
    ],
)
def test_flag_columns_are_the_default_labels(yes, no):
    table = compact({"a": [yes, no, yes], "b": [no, no, yes], "size": [1.5, 2, 3]})
    assert tag_sets(table.variables) == [{"a"}, set(), {"a", "b"}]
    assert table.variables.labels.unknown is None
    assert roles(table)["size"] == ("feature", "number")


@pytest.mark.parametrize("gap", [None, "", " ", "NA", "n/a", "NaN", "?"])
def test_a_gap_among_flags_is_unknown(gap):
    labels = compact({"b": ["1", "0", gap], "a": ["no", "yes", "no"]}).variables.labels
    assert list(labels.names) == ["a", "b"]
    assert labels.unknown.toarray().tolist() == [[0, 0], [0, 0], [0, 1]]


def test_soft_labels_are_hardened_and_a_share_is_not_taken_for_one():
    table = compact({"a": ["1", "0.95", "0", "0", "0"], "b": list("01000"), "c": np.arange(5) / 4})
    assert tag_sets(table.variables) == [{"a"}, {"a", "b"}, set(), set(), set()]
    assert roles(table)["c"] == ("feature", "number")


def test_letters_from_different_pairs_are_not_flags():
    assert roles(compact({"a": list("ytyt")})) == {"a": ("feature", "category")}


@pytest.mark.parametrize(
    "spell",
    [
        *(separator.join for separator in (" ", ",", ", ", ";", "|", " | ")),
        str,
        json.dumps,
        list,
        lambda tags: str(tuple(tags)),
        lambda tags: str(set(tags)),
        lambda tags: str(np.array(tags)),
        lambda tags: f"[{', '.join(tags)}]",
    ],
)
@pytest.mark.parametrize("names", [{}, {"haze": 1, "road": 20, "water": 3}])
def test_tag_layouts(spell, names):
    rows = [[str(names.get(tag, tag)) for tag in tags] for tags in TAGS]
    table = read([spell(tags) for tags in rows])
    assert tag_sets(table.variables) == [set(tags) for tags in rows]
    assert roles(table) == {"y": ("label", "tags")}


def test_partitions_may_lay_tags_out_differently():
    table = compact({"y": [["a b"], ["c"]]}, {"y": ["a b|c", None]}, {"y": ["['c']"]}, labels="y")
    assert tag_sets(table.variables) == [{"a b"}, {"c"}, {"a b", "c"}, set(), {"c"}]


@pytest.mark.parametrize(
    "cells", [["[0, 1, 1]", "[1, 0, 0]"], ["0 1 1", "1 0 0"], [[None, 1, 1], [1, 0, 0]]]
)
def test_vectors_of_flags_are_a_matrix(cells):
    assert tag_sets(read(cells).variables) == [{"1", "2"}, {"0"}]


@pytest.mark.parametrize(
    "classes",
    [
        ["Adelie Penguin", "Gentoo Penguin", "Chinstrap Penguin"],
        ["very negative", "negative", "neutral", "positive", "very positive"],
        ["cat", "dog", "hot dog", "traffic light", "bear", "teddy bear"],
        ["Portland, OR", "Salem, OR", "Portland, ME"],
        ["tench, Tinca tinca", "goldfish, Carassius auratus", "hen"],
        [f"{colour} {car}" for colour in ("red", "blue", "grey") for car in ("car", "van", "bus")],
        ["007", "7", "NA"],
        ["a", "A", "None"],
    ],
)
def test_class_names_stay_whole(classes):
    assert tag_sets(read(classes * 10).variables) == [{name} for name in classes * 10]


@pytest.mark.parametrize(("n_rows", "n_tags"), [(40, 10), (3000, 15), (8000, 20_000)])
def test_tags_that_never_stand_alone_are_still_tags(n_rows, n_tags):
    rng = np.random.default_rng(0)
    draws = rng.zipf(1.3, (n_rows, 4)) % n_tags
    rows = [{"base", *(f"t{tag}" for tag in row[: rng.integers(1, 5)])} for row in draws]
    assert tag_sets(read([" ".join(sorted(row)) for row in rows]).variables) == rows


def test_a_space_inside_a_tag_is_kept():
    cells = ["No Finding", "Mass|Nodule", "Mass"]
    assert tag_sets(read(cells).variables) == [{"No Finding"}, {"Mass", "Nodule"}, {"Mass"}]


def test_classes_ignore_spaces_and_case_and_take_the_commonest_spelling():
    table = read(["cat", " Cat", "Cat", "dog", ""])
    assert tag_sets(table.variables) == [{"Cat"}, {"Cat"}, {"Cat"}, {"dog"}, set()]


@pytest.mark.parametrize(
    "cells",
    [
        pa.array([[("can", 2), ("cup", 1)], [], None], pa.map_(pa.string(), pa.int32())),
        pa.array([[("x", 1)], [("can", 2), ("cup", 1)], [], []], pa.map_(pa.string(), pa.int8()))[
            1:
        ],
        [{"can": 2, "cup": 1}, {"can": 0}, None],
        ['{"can": 2, "cup": 1}', "{}", None],
    ],
)
def test_counts_per_class(cells):
    table = read(cells)
    assert label_rows(table.variables) == [{"can": 2, "cup": 1}, {}, {}]
    assert roles(table) == {"y": ("label", "count")}


def test_columns_of_counts():
    table = compact({"cars": ["3", "0", "1"], "vans": [0, 70_000, 2]}, labels="*")
    assert label_rows(table.variables) == [{"cars": 3}, {"vans": 70_000}, {"cars": 1, "vans": 2}]


def test_overrides():
    assert tag_sets(read(["a b", "c d"], kinds={"y": "tags"}).variables) == [{"a", "b"}, {"c", "d"}]
    assert tag_sets(read(["a/b c", "a"], tag_separator="/").variables) == [{"a", "b c"}, {"a"}]
    assert tag_sets(read(["a|b", "a"], kinds={"y": "category"}).variables) == [{"a|b"}, {"a"}]
    assert tag_sets(read(["1.1", "1.10"], kinds={"y": "category"}).variables) == [{"1.1"}, {"1.10"}]
    assert label_rows(read([["a", "a"]], kinds={"y": "count"}).variables) == [{"a": 2}]
    assert label_rows(read([0, 3], kinds={"y": "count"}).variables) == [{}, {"y": 3}]
    assert read([3, 3, 4, 4], kinds={"y": "number"}).variables.columns[0].is_target


def test_label_names_are_unique():
    table = compact({"a": ["x", "y"], "a=x": [0, 1]}, labels="*")
    assert len(set(table.variables.labels.names)) == 3


@pytest.mark.parametrize(
    ("cells", "kinds", "message"),
    [
        ([None, ""], {}, "empty in every row"),
        (["1", "maybe"], {"y": "flag"}, "'maybe'"),
        ([1, 2], {"y": "flag"}, "holds 2"),
        ([*(f"{row}.5" for row in range(30)), "n.d."], {}, "but also .n.d."),
        ([1, -2], {"y": "count"}, "holds -2"),
        ([{"a": "many"}], {}, "must give each tag a count"),
        ([[{"a": 1}]], {}, "nested too deeply"),
    ],
)
def test_labels_that_cannot_be_read_are_refused(cells, kinds, message):
    with pytest.raises(InputError, match=message):
        read(cells, kinds=kinds)


@quick
@given(
    st.lists(st.text() | st.text("ab1 ,;|[]{}()'\":\\.-\x1f"), min_size=1, max_size=8),
    st.sampled_from([{}, {"y": "tags"}]),
)
def test_arbitrary_text_gives_sound_labels_or_a_refusal(cells, kinds):
    try:
        labels = read(cells, kinds=kinds).variables.labels
    except InputError:
        return
    labels.counts.check_format()
    assert labels.counts.shape == (len(cells), len(set(labels.names)))
    assert all(labels.names)
    assert (labels.counts.data > 0).all()


@quick
@given(
    st.lists(
        st.lists(st.text(st.characters(exclude_categories=["C"])).map("<{}>".format), max_size=4),
        min_size=1,
        max_size=5,
    ),
    st.sampled_from([list, repr, json.dumps]),
)
def test_lists_of_arbitrary_tags_round_trip(rows, spell):
    rows = [[normalize("NFC", tag) for tag in tags if tag.isprintable()] for tags in rows]
    assert tag_sets(read([spell(tags) for tags in rows]).variables) == [set(row) for row in rows]


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("y", ["primary", "haze primary", "clear primary", "clear primary water"]),
        ("tags", ["a", "a b"]),
    ],
)
def test_a_few_rows_can_show_tags(column, cells):
    table = compact({column: cells * 5}, labels=column)
    assert tag_sets(table.variables) == [set(cell.split()) for cell in cells * 5]


def test_one_partition_may_have_list_literals_and_the_others_text():
    table = compact({"y": list(map(" ".join, TAGS))}, {"y": ["['road', 'haze']"]}, labels="y")
    assert tag_sets(table.variables) == [*map(set, TAGS), {"road", "haze"}]


def test_accents_and_spaces_have_one_spelling():
    cells = ["thé vert", normalize("NFD", "thé vert"), "thé\u00a0vert"]
    assert tag_sets(read(cells).variables) == [{"thé vert"}] * 3


@pytest.mark.parametrize("spell", ["|".join, list, json.dumps])
def test_tags_are_named_as_classes_are(spell):
    rows = [["cat", "dog"], ["Cat"], ["cat", "CAT", "a"], ["\uff43\uff41\uff54", "A"], ["cat"]]
    table = compact({"y": [spell(row) for row in rows]}, labels="y")
    assert label_rows(table.variables) == [
        dict.fromkeys(tags, 1)
        for tags in (["cat", "dog"], ["cat"], ["cat", "a"], ["cat", "A"], ["cat"])
    ]


def test_classes_ignore_the_width_of_letters_but_not_other_forms():
    cells = ["cat", "\uff23\uff41\uff54", "cat", "\uff21", "A", "A", "m2", "m\u00b2"]
    names = ["cat"] * 3 + ["A"] * 3 + cells[-2:]
    assert tag_sets(compact({"y": cells}, labels="y").variables) == [{name} for name in names]
