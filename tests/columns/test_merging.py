import datetime as dt
import io
import uuid

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from evensplit.columns.merging import merge_partitions
from evensplit.columns.parsing.keys import require_unique_keys
from evensplit.columns.reduction import reduce_partition
from evensplit.errors import InputError
from evensplit.links.finding import find_links
from evensplit.options.columns import ColumnOptions
from tests.columns.tables import compact, feature_values, label_rows, roles, tag_sets

OPTIONS = {"key": "key", "labels": "tags,flag,breed,price", "groups": "patient"}


def synthetic_table(n_rows=5000):
    rng = np.random.default_rng(0)

    def some(*values):
        return [values[place] for place in rng.integers(len(values), size=n_rows)]

    return pa.table(
        {
            "key": [f"k{row}" for row in range(n_rows)],
            "tags": some("a", "b c", "a b", "c", "b", None),
            "flag": some("1", "0", "NA", "no"),
            "breed": some("pug", "Pug", "1", "2"),
            "price": rng.lognormal(size=n_rows).astype(str),
            "patient": some(*map(str, range(900)), None),
            "size": some(*rng.normal(size=2000).round(3).astype(str), "NA"),
            "day": some(*np.arange(1500).astype("datetime64[D]").astype(str), None),
            "site": some("x", "y", "7", "7.0", "null", None),
            "town": some(*(f"t{town}" for town in range(1200))),
            "note": ["n" * 500 if row == 77 else "short" for row in range(n_rows)],
        }
    )


def in_key_order(table):
    variables = table.variables.take(table.key_order)
    return (
        roles(table),
        table.keys.take(table.key_order).to_pylist(),
        list(variables.labels.names),
        label_rows(variables),
        variables.labels.unknown.toarray().tolist(),
        [(one.name, one.means.tolist(), list(one.categories)) for one in variables.columns],
        variables.codes.tolist(),
        variables.units.tolist(),
        table.contents[table.key_order].tolist(),
    )


@pytest.mark.parametrize("seed", range(4))
def test_the_order_of_rows_columns_and_partitions_plays_no_part(seed):
    rng, whole = np.random.default_rng(seed), synthetic_table()
    cuts = [0, 1, 3, *np.sort(rng.integers(3, whole.num_rows, size=4**seed))]
    parts = [
        whole.take(rows).select(rng.permutation(whole.column_names).tolist())
        for rows in np.split(rng.permutation(whole.num_rows), cuts)
    ]
    assert in_key_order(compact(*parts, **OPTIONS)) == in_key_order(compact(whole, **OPTIONS))


def test_a_digest_survives_parquet_and_serves_a_later_run():
    whole, options = synthetic_table(), ColumnOptions(**OPTIONS)
    first = compact(whole, **OPTIONS)
    digests = {}
    for name, part in {"a": whole[:4500], "b": whole[4500:], "c": whole[:0]}.items():
        pq.write_table(
            reduce_partition(part, name, options), file := io.BytesIO(), row_group_size=999
        )
        digests[name] = pq.read_table(file)
    again = merge_partitions(digests, options, first.schema)
    assert in_key_order(find_links(again, options).join(again)) == in_key_order(first)
    assert again.partitions == {"a": 4500, "b": 500, "c": 0}


def test_a_digest_holds_no_long_text():
    rows = range(5000)
    table = pa.table(
        {"url": [f"{'u' * 200}/{row}" for row in rows], "body": ["x" * 999] * len(rows)}
    )
    assert reduce_partition(table, "p", ColumnOptions()).nbytes == 16 * len(rows)


def test_headers_may_differ_in_case_and_spaces_only():
    assert len(roles(compact({"Body Mass": [1.5]}, {"body  mass": [2.5]}))) == 1
    with pytest.raises(InputError, match="only p0 has 'b', and only p1 has 'c'"):
        compact({"a": [1], "b": [1]}, {"a": [1], "c": [1]})


@pytest.mark.parametrize("partitions", [[], [{}], [{"a": []}, {"a": []}]])
def test_empty_input_is_refused(partitions):
    with pytest.raises(InputError, match="no rows"):
        compact(*partitions)


def test_keys_and_ids_are_the_same_text_in_every_format():
    parts = [{"k": [7], "g": [3.0]}, {"k": [7.0], "g": ["3.0"]}, {"k": ["7"], "g": [" 3"]}]
    parts += [{"k": ["007", "NA"], "g": ["NA", " "]}, {"k": [0.5], "g": [None]}]
    table = compact(*parts, key="k", groups="g")
    assert table.keys.to_pylist() == ["7", "7", "7", "007", "NA", "0.5"]
    assert table.group_ids["g"].to_pylist() == ["3", "3", "3", "NA", None, None]
    assert table.equal_keys.tolist() == table.variables.units.tolist() == [0, 0, 0, 1, 2, 3]
    with pytest.raises(InputError, match=r"'7' in 'p0', 'p1', 'p2'.*groups"):
        require_unique_keys(table)


def test_keys_whose_hashes_collide_stay_distinct(monkeypatch):
    monkeypatch.setattr(
        "evensplit.columns.parsing.keys.hash_keys", lambda keys: np.zeros((len(keys), 2), np.uint64)
    )
    assert compact({"k": list("abc")}, key="k").equal_keys is None
    assert compact({"k": list("aba")}, key="k").equal_keys.tolist() == [0, 1, 0]


@pytest.mark.parametrize("keys", [["a", None], ["a", " "], [1.0, np.nan]])
def test_a_missing_key_is_refused(keys):
    with pytest.raises(InputError, match="'k' is missing in row 2 of p1"):
        compact({"k": ["z"]}, {"k": keys}, key="k")


def test_the_subset_column_is_no_part_of_the_content():
    table = compact({"x": [1.5] * 3, "part": ["train", " val", ""]}, subset_column="part")
    assert table.given_subsets.to_pylist() == ["train", "val", None]
    assert len(np.unique(table.contents, axis=0)) == 1


def test_later_runs_keep_roles_and_kinds():
    old = {"y": [3, 3, 4, 4], "x": [2, 2, 5, 6], "other": [1.5, 2, 3, 4], "name": list("abcd")}
    known = compact(old, labels="y", kinds={"x": "category"}, ignore="other").schema
    new = {"y": range(100, 200), "x": [1] * 100, "other": [1.0] * 100, "name": ["a"] * 100}
    assert roles(compact(old, new, known=known)) == {
        "y": ("label", "category"),
        "x": ("feature", "category"),
        "other": ("feature", "number"),
        "name": ("carried", "id"),
    }
    overridden = compact(old, new, known=known, kinds={"y": "number"}, features="name")
    assert [kind for _, kind in roles(overridden).values()] == [
        "number",
        "unused",
        "unused",
        "category",
    ]


def test_a_flag_that_was_constant_becomes_a_label_with_its_first_yes():
    old = {"a": [0, 1], "rare": [0, 0]}
    table = compact(old, {"a": [0], "rare": [1]}, known=compact(old).schema)
    assert tag_sets(table.variables) == [set(), {"a"}, {"rare"}]


def test_a_lone_flag_may_gain_a_third_class():
    known = compact({"y": [0, 1]}, labels="y").schema
    assert tag_sets(compact({"y": [0, 1, 2]}, known=known).variables) == [{"0"}, {"1"}, {"2"}]


def test_day_first_reopens_ambiguous_dates():
    days = {"day": ["01/02/1970", "01/03/1970"] * 2}
    table = compact(days, known=compact(days).schema, day_first=False)
    assert feature_values(table, "day") == [86400, 172800] * 2


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("flag", "2", "holds 2"),
        ("flag", "maybe", "holds 'maybe'"),
        ("size", "large", "holds 'large'"),
        ("day", "soon", "holds 'soon'"),
        ("breed", "pug|collie", "look like lists of tags"),
        ("tags", "a|b", "tag_separator"),
    ],
)
def test_a_batch_that_no_longer_fits_is_refused(column, cell, message):
    old = {
        "flag": ["0", "1", "1"],
        "size": ["1.5", "2", "3"],
        "day": ["2024-01-01", "2024-01-02", None],
        "breed": ["pug", "collie", "pug"],
        "tags": ["a", "b", "a b"],
    }
    known = compact(old, labels="flag,breed,tags").schema
    new = {name: cells[:1] for name, cells in old.items()} | {column: [cell]}
    with pytest.raises(InputError, match=message):
        compact(old, new, known=known)


@pytest.mark.parametrize(
    ("cells", "text"),
    [
        ([uuid.UUID(int=7)], "00000000-0000-0000-0000-000000000007"),
        ([dt.date(2024, 1, 2)], "2024-01-02"),
        ([dt.datetime(2024, 1, 2)], "2024-01-02"),
        ([dt.datetime(2024, 1, 2, 3, 4, 50)], "2024-01-02 03:04:50"),
        ([b"abc"], "abc"),
        ([1e15], "1000000000000000"),
    ],
)
def test_typed_keys_read_as_they_would_in_a_text_file(cells, text):
    assert compact({"k": cells}, key="k").keys.to_pylist() == [text]
