"""A project's table, through its copy and a subset's files, back into its own library."""

from decimal import Decimal

import datasets
import duckdb
import ibis
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pytest

from evensplit.datasets import SourceCopyDataset
from evensplit.errors import InputError
from evensplit.history.source_copy import copy_source
from evensplit.inputs.frame_libraries import in_own_library
from evensplit.inputs.kind import Location
from evensplit.inputs.kinds import find_written

TABLE = pa.table(
    {
        "id": [2**60, 2**60 + 1, None],
        "text": ["1", "", None],
        "flag": [True, False, None],
        "tags": [["a"], [], None],
        "cost": [Decimal("1.5"), Decimal("2.5"), None],
        "label": [0, 1, 0],
    }
)
FEATURES = datasets.Features.from_arrow_schema(TABLE.schema)
FEATURES["label"] = datasets.ClassLabel(names=["no", "yes"])
SOURCES = {
    "polars": (lambda: pl.from_arrow(TABLE), pl.DataFrame.to_dicts),
    "lazy": (lambda: pl.from_arrow(TABLE).lazy(), lambda it: it.collect().to_dicts()),
    "arrow": (lambda: TABLE, pa.Table.to_pylist),
    "dataset": (lambda: ds.dataset(TABLE), lambda it: ds.Dataset.to_table(it).to_pylist()),
    "reader": (TABLE.to_reader, lambda it: it.read_all().to_pylist()),
    "duckdb": (lambda: duckdb.from_arrow(TABLE), lambda it: it.read_all().to_pylist()),
    "ibis": (lambda: ibis.memtable(TABLE), lambda it: it.to_pyarrow().to_pylist()),
    "hugging face": (lambda: datasets.Dataset(TABLE).cast(FEATURES), datasets.Dataset.to_list),
    "streamed": (
        lambda: datasets.Dataset(TABLE).cast(FEATURES).to_iterable_dataset(),
        lambda it: list(datasets.IterableDataset.__iter__(it)),
    ),
}


def copied(source, folder):
    copy_source(source, "the source", Location(str(folder / "copy")))
    return find_written(Location(str(folder / "copy")))


def train_of(partitions, folder, rows):
    for partition in partitions.values():
        partition.write(str(folder), {"train": rows})
    return in_own_library(list(find_written(Location(str(folder / "train"))).values()))


@pytest.mark.parametrize("library", SOURCES)
@pytest.mark.parametrize("is_partitioned", [False, True])
def test_a_subset_comes_back_in_its_library(library, is_partitioned, tmp_path):
    make, as_records = SOURCES[library]
    partitions = copied({"a": make, "b/c": make()} if is_partitioned else make(), tmp_path)
    train = train_of(partitions, tmp_path, [1, 2])
    assert as_records(train) == TABLE[1:].to_pylist() * (1 + is_partitioned)
    if library in ("hugging face", "streamed"):
        assert train.features == FEATURES


def test_the_copy_and_the_subset_may_lie_on_an_object_store(s3):
    copy = SourceCopyDataset(path=f"{s3.url}/copy", source="s", credentials=s3.storage_options)
    copy.save({"gone": TABLE})
    copy.save(pl.from_arrow(TABLE).lazy())
    (file,) = copy.load().values()
    assert in_own_library([file]).collect().to_dicts() == TABLE.to_pylist()


def test_a_long_lazy_table_is_cut_alike_however_its_batches_fall(tmp_path, monkeypatch):
    monkeypatch.setattr("evensplit.history.source_copy._PART_BYTES", 2000)
    table = pa.table({"id": range(1000)})
    first = copied(table.to_reader(70), tmp_path)
    sums = [it.checksum() for it in first.values()]
    assert [len(it.read().table) for it in first.values()] == [256, 256, 256, 232]
    assert copied(table[::-1].to_reader(33), tmp_path) == first
    grown = copied(pa.table({"id": range(1200)}).to_reader(500), tmp_path)
    assert [it.checksum() for it in grown.values()][:3] == sums[:3]
    assert pa.concat_tables(it.read().table for it in grown.values())["id"].to_pylist() == [
        *range(1200)
    ]


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("id", [2**60, 2**60 + 2, None]),
        ("id", [2**60 + 1, 2**60, None]),
        ("text", ["1.0", "", None]),
        ("text", ["1", None, None]),
        ("flag", [True, False, False]),
        ("tags", [["a"], [], []]),
        ("cost", [Decimal("1.5"), Decimal("2.6"), None]),
    ],
)
def test_another_order_keeps_the_copy_and_any_edit_replaces_it(column, cells, tmp_path):
    first = copied(TABLE, tmp_path)
    assert copied(TABLE[::-1], tmp_path) == first
    edited = TABLE.set_column(TABLE.column_names.index(column), column, pa.array(cells))[::-1]
    assert copied(edited, tmp_path)["data.parquet"].read().table.equals(edited)


def test_rows_that_change_partition_are_a_change(tmp_path):
    copied({"a": TABLE[:1], "b": TABLE[1:2]}, tmp_path)
    swapped = copied({"a": TABLE[1:2], "b": TABLE[:1]}, tmp_path)
    assert swapped["a.parquet"].read().table.equals(TABLE[1:2])


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([1, 2], "the source is of type list"),
        (pd.Series([1]), "of type Series"),
        (pl.Series([1]), "of type Series"),
        ({"a": TABLE, "b": lambda: 3}, "partition 'b' of the source is of type int"),
        (pl.LazyFrame({"id": []}), "has no rows"),
        (pd.DataFrame({"z": [{}]}), "cannot be stored as Parquet"),
    ],
)
def test_a_refusal_leaves_the_earlier_copy(source, message, tmp_path):
    first = copied(TABLE, tmp_path)
    with pytest.raises(InputError, match=message):
        copied(source, tmp_path)
    assert find_written(Location(str(tmp_path / "copy"))) == first
    assert [path.name for path in tmp_path.iterdir()] == ["copy"]
