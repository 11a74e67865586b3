import json
import uuid

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from evensplit import audit, split
from evensplit.errors import InputError
from tests.columns import tables
from tests.columns.tables import roles

RNG = np.random.default_rng
N_ROWS = 600
OWNERS = RNG(0).integers(150, size=N_ROWS)


def compact(*frames, **options):
    return tables.compact(*(pd.DataFrame(one).to_dict("list") for one in frames), **options)


def labelled(**columns):
    n_rows = len(next(iter(columns.values())))
    return pd.DataFrame({**columns, "label": RNG(1).choice(list("xyz"), n_rows)})


def n_divided(ids, result):
    return int((result.assignment.groupby(np.asarray(ids)).nunique() > 1).sum())


def spelt(template):
    return [template.format(owner) for owner in OWNERS]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Patient ID", OWNERS),
        ("userId", OWNERS.astype(float)),
        ("session", spelt("s{}")),
        ("scene", OWNERS),
        ("individual", OWNERS),
        ("Respondent No", OWNERS),
        ("author", spelt("Writer {}")),
        ("patient_nbr", OWNERS * 1001),
        ("order_id", spelt("o-{}")),
        ("origin", spelt("P{:04}")),
        ("origin", [str(uuid.UUID(bytes=RNG(int(owner)).bytes(16))) for owner in OWNERS]),
        ("photo", spelt("pictures/a {}.jpg")),
        ("page", spelt("https://example.org/{}")),
    ],
)
def test_ids_that_repeat_become_groups(name, cells):
    table = labelled(**{name: cells})
    result = split(table, labels="label")
    assert n_divided(OWNERS, result) == 0
    assert result.sizes == {"train": 480, "dev": 60, "val": 60}
    assert not result.gaps
    assert n_divided(OWNERS, split(table, labels="label", groups=[])) > 20


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("site_id", OWNERS % 6),
        ("author", [f"Writer {owner % 4}" for owner in OWNERS]),
        ("subject", [f"on {chr(97 + owner % 26)}{chr(97 + owner // 26)}" for owner in OWNERS]),
        ("category_id", OWNERS),
        ("patient_age", OWNERS),
        ("users", OWNERS),
        ("session", OWNERS / 7),
        ("session", np.datetime_as_string(OWNERS.astype("datetime64[D]"))),
        ("place", spelt("city_{:03}")),
        ("Unnamed: 0", OWNERS),
        ("id", np.arange(N_ROWS) % 200),
        ("input_ids", [[owner, owner + 1] for owner in OWNERS]),
    ],
)
def test_categories_measurements_dates_and_row_numbers_do_not(name, cells):
    table = compact(labelled(**{name: cells}), labels="label")
    assert roles(table)[name][0] != "group"
    assert not table.group_ids


def test_a_few_ids_are_balanced_as_a_category():
    assert roles(compact(labelled(site_id=OWNERS % 6)))["site_id"] == ("feature", "category")


def test_an_id_that_restates_the_label_is_no_group():
    table = pd.DataFrame({"bird_id": OWNERS % 40, "bird": [f"b{it % 40}" for it in OWNERS]})
    assert (split(table, labels="bird").label_counts["train"] > 0).all()
    assert not compact(table, labels="bird").group_ids


def test_a_role_or_a_time_split_keeps_a_column_from_being_found():
    table = labelled(user_id=OWNERS, day=np.arange(N_ROWS) // 2)
    for options in ({"features": "user_id"}, {"ignore": "user_id"}, {"time": "day"}):
        assert not compact(table, labels="label", **options).group_ids


def test_ids_that_number_each_file_afresh_are_no_leak():
    parts = [labelled(id=RNG(size).permutation(size)) for size in (400, 100)]
    assert not compact(*parts, labels="label").group_ids


def test_rows_of_nobody_are_free():
    authors = np.where(np.arange(N_ROWS) % 2, "[deleted]", spelt("Writer {}"))
    result = split(labelled(author=authors), labels="label")
    assert n_divided(authors, result) == 1
    assert result.assignment[authors == "[deleted]"].nunique() == 3


def components(holdings):
    """Rows that share an id, directly or through other rows."""
    rows = np.repeat(np.arange(len(holdings)), [len(own) for own in holdings])
    codes = pd.factorize(pd.Series([one for own in holdings for one in own]))[0]
    holds = coo_array((np.ones(len(rows)), (rows, codes)), (len(holdings), codes.max() + 1))
    return connected_components(holds @ holds.T)[1]


PAIRS = [[f"q{first}", f"q{first + 1}"] for first in range(400) if first % 4 != 3]


@pytest.mark.parametrize(
    ("columns", "groups"),
    [
        (dict(zip("ab", zip(*PAIRS, strict=True), strict=True)), "a+b"),
        (dict(zip(["qid1", "qid2"], zip(*PAIRS, strict=True), strict=True)), None),
        ({"by": PAIRS}, "by"),
        ({"by": list(map(json.dumps, PAIRS))}, "by"),
        ({"authors": PAIRS}, None),
        ({"authors": list(map(str, PAIRS))}, None),
    ],
)
def test_a_row_is_linked_through_each_of_its_ids(columns, groups):
    table = labelled(**columns)
    units = compact(table[:100], table[100:], labels="label", groups=groups).variables.units
    assert units.tolist() == components(PAIRS).tolist()
    assert n_divided(units, split(table, labels="label", groups=groups)) == 0


def test_empty_lists_link_nothing():
    table = compact({"by": [["a"], [], None, [], ["b", None, "a"], [None]]}, groups="by")
    assert table.variables.units.tolist() == [0, 1, 2, 3, 0, 4]


def test_a_column_with_a_plus_in_its_name_wins():
    table = compact({"a": [1, 2, 3], "b": [2, 3, 4], "a+b": [7, 8, 7]}, groups="a+b")
    assert table.variables.units.tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    "pattern",
    [
        r"^(slide\d+)_",
        r"e(\d+)_(t)",
        r"slide\d+",
        r"(?<s>slide\d+)_t\d",
        r"\\(slide\d+)_t\d",
        r"[x(]?slide\d+",
    ],
)
def test_a_pattern_takes_the_group_from_a_name(pattern):
    names = ["slide1_t1.png", "slide12_t1.png", "other.png", "slide1_t2.png", "another.png"]
    names = [f"\\{name}" if pattern.startswith("\\") else name for name in names]
    table = compact({"file": names}, key="file", group_patterns={"file": pattern})
    assert table.variables.units.tolist() == [0, 1, 2, 0, 3]


@pytest.mark.parametrize(
    ("patterns", "words"),
    [({"file": "(a"}, "no pattern"), ({"file": "z"}, "matches no cell"), ({"f": "a"}, "no column")],
)
def test_a_bad_pattern_is_refused(patterns, words):
    with pytest.raises(InputError, match=words):
        compact({"file": ["a1", "a2"]}, group_patterns=patterns)


def test_the_audit_of_a_random_split_fails_on_a_found_group():
    result = audit(labelled(patient_id=OWNERS), np.where(np.arange(N_ROWS) < 480, "train", "test"))
    assert not result.passed
    assert set(result.leaks["column"]) == {"patient_id"}


@pytest.mark.parametrize("names", [("q1", "q2"), ("sender", "receiver")])
@pytest.mark.parametrize("spell", [int, "q{}".format])
def test_named_columns_that_share_most_of_their_ids_are_paired(names, spell):
    ids = 6 * np.arange(60).repeat(8)[:, None] + RNG(0).integers(6, size=(480, 2))
    table = labelled(**{name: list(map(spell, ids[:, it])) for it, name in enumerate(names)})
    result = split(table, labels="label", groups=list(names))
    assert n_divided(components(ids.tolist()), result) == 0
    by_one = split(table, labels="label", groups=names[0]).assignment
    leaks = audit(table, by_one, labels="label", groups=list(names)).leaks
    assert "+".join(sorted(names)) in set(leaks["column"])


def test_households_and_members_that_are_both_numbered_from_one_are_not_paired():
    members = np.arange(N_ROWS) // 2
    table = labelled(member=members, household=members * 2 // 3)
    units = compact(table, labels="label", groups=["member", "household"]).variables.units
    assert units.tolist() == table["household"].tolist()
