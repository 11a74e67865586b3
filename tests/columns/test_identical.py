import datetime as dt

import numpy as np
import pyarrow as pa
import pytest

from evensplit.errors import InputError
from evensplit.model.sorted_hashes import sort_hashes
from tests.columns.tables import compact

RNG = np.random.default_rng


def contents(columns):
    return compact(columns).contents.tolist()


def test_the_row_hash_never_changes():
    row = {
        "text": ["a cell of more than eight bytes"],
        "number": [0.1],
        "long": [2**60],
        "flag": [True],
        "day": [dt.date(2024, 1, 2)],
        "tags": [["a", "b"]],
        "box": [{"x": 1}],
        "objects": pa.array([[("can", 2)]], pa.map_(pa.string(), pa.int32())),
    }
    assert contents(row) == [[3694383490730066342, 7803351936416632888]]


def test_the_hash_follows_the_value_and_not_the_format():
    typed = {"n": [7, 2**60], "x": [0.1, 1 / 3], "t": pa.array(["a", None]).dictionary_encode()}
    text = {"T": ["a", ""], "x": ["0.10", repr(1 / 3)], "n": ["7.0", str(2**60)], "e": [None, None]}
    assert contents(typed) == contents(text)


@pytest.mark.parametrize(
    "columns",
    [
        {"a": ["7", "007", "7 ", "None", None, "7\0", "0"]},
        {"a": ["x", "y", "xy", None], "b": ["y", "x", None, "xy"]},
        {"a": [2**60, 2**60 + 1]},
        {"a": [[1, 2], [2, 1], [1], [1, None], [None, 1], []]},
        {"a": [[[1], [2]], [[1, 2]], [[2], [1]]]},
        {"a": ["x" * place + "y" + "x" * (99 - place) for place in range(100)]},
    ],
)
def test_different_rows_have_different_hashes(columns):
    hashes = np.array(contents(columns), dtype=np.uint64)
    assert len(set(hashes[:, 0])) == len(set(hashes[:, 1])) == len(hashes)


@pytest.mark.parametrize(
    ("cells", "separator"),
    [
        ([["True", "FALSE", "NA"], [True, False, None], [1, 0, None]], ","),
        ([["2024-01-02", "#N/A"], ["2024-01-02 00:00:00", ""], [dt.date(2024, 1, 2), None]], ","),
        ([["2024-01-02T03:04:05"], [dt.datetime(2024, 1, 2, 3, 4, 5)]], ","),
        ([["1,5", "2", "a,b"], ["1.50", "2,0", "a,b"]], ";"),
    ],
)
def test_the_hash_outlasts_saving_by_another_program(cells, separator):
    first, *others = (pa.table({"a": own}, metadata={"separator": separator}) for own in cells)
    assert all(contents(other) == contents(first) for other in others)


def test_nesting_is_limited():
    cell = 1
    for _ in range(40):
        cell = [cell]
    with pytest.raises(InputError, match="nesting"):
        compact({"a": [cell]})


def test_hashes_that_start_alike_are_still_sorted_and_told_apart():
    hashes = RNG(0).integers(4, size=(200, 2), dtype=np.uint64) << np.array([7, 0], np.uint64)
    order, repeats = sort_hashes(hashes)
    assert hashes[order].tolist() == sorted(hashes.tolist())
    assert (~repeats).sum() == len(np.unique(hashes, axis=0))


def with_copies(columns, n_copies=30):
    table = pa.table(columns)
    return pa.concat_tables([table, table[:n_copies]])


def measurements(n_rows, n_columns):
    return {f"x{place}": RNG(place).normal(size=n_rows).round(2) for place in range(n_columns)}


@pytest.mark.parametrize(
    "columns",
    [
        measurements(40, 3),
        measurements(3000, 6),
        measurements(40_000, 30),
        {"x": RNG(0).random(500), "y": RNG(1).random(500)},
        {"review": [f"text number {row}" for row in range(300)]},
        {"review": [f"text number {row}" for row in range(3000)]},
        {f"answer{place}": RNG(place).choice(list("abcd"), 500) for place in range(30)},
    ],
)
@pytest.mark.parametrize("features", [None, []])
def test_copies_stay_together(columns, features):
    n_rows = pa.table(columns).num_rows
    table = with_copies(columns | {"label": np.arange(n_rows) % 3})
    units = compact(table, labels="label", features=features, near_copies="apart").variables.units
    assert units.tolist() == [*range(n_rows), *range(30)]


@pytest.mark.parametrize(("n_copied", "times"), [(2000, 3), (2000, 2), (600, 2)])
def test_copied_rows_of_a_few_categories_stay_together(n_copied, times):
    cells = RNG(0).choice(list("uvwxyz"), (2000, 10))
    originals = np.array([*range(2000), *list(range(n_copied)) * (times - 1)])
    columns = dict(zip("abcdefghij", cells[originals].T, strict=True)) | {"label": originals % 2}
    assert compact(columns, labels="label").variables.units.tolist() == originals.tolist()


def correlated(n_rows, n_columns, n_values):
    rng = RNG(n_rows)
    shared = rng.integers(n_values, size=n_rows)
    noise = rng.integers(n_values, size=(n_columns, n_rows))
    return dict(
        zip(
            "abcdefghijklmnopqrstuvwxyz",
            np.where(rng.random(noise.shape) < 0.8, shared, noise),
            strict=False,
        )
    )


@pytest.mark.parametrize("n_rows", [60, 1000, 20_000])
@pytest.mark.parametrize(("n_columns", "n_values"), [(3, 2), (26, 2), (5, 10), (1, 500), (2, 25)])
def test_rows_that_repeat_by_chance_stay_apart(n_rows, n_columns, n_values):
    table = compact(correlated(n_rows, n_columns, n_values))
    assert len(np.unique(table.contents, axis=0)) < n_rows
    assert table.identical is None
    assert table.variables.units is None


def test_images_with_the_same_tags_are_not_copies():
    tags = [[f"t{tag}" for tag in row] for row in RNG(0).integers(50, size=(500, 5))]
    table = with_copies({"tags": tags}).append_column("key", pa.array(range(530)))
    assert compact(table, key="key", labels="tags").identical is None


def test_rows_that_share_only_unnamed_tags_are_not_copies():
    flags = RNG(0).random((6000, 30)) < 0.7 / np.arange(1, 31) ** 1.1
    tags = [" ".join(f"t{tag}" for tag in np.flatnonzero(row)) or "none" for row in flags]
    assert len(set(tags)) > len(tags) / 4 > 1000
    assert compact({"tags": tags}).variables.units is None


def test_an_option_decides_whether_copies_are_joined_and_a_key_does_not():
    table = with_copies(measurements(100, 5))
    keyed = table.append_column("key", pa.array(range(130)))
    apart = compact(table, identical_rows="apart")
    assert apart.variables.units is None
    assert apart.identical.max() == 99
    assert compact(keyed, key="key").variables.units.max() == 99
    assert compact({"a": [0, 1, 0]}, identical_rows="together").variables.units.tolist() == [
        0,
        1,
        0,
    ]


def test_a_copy_that_arrives_later_joins_its_original():
    first = pa.table(measurements(100, 5))
    assert compact(first, first[:1], known=compact(first).schema).variables.units[-1] == 0
