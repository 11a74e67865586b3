"""Frames reach Arrow by one set of rules, whoever is given them."""

import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import evensplit
from evensplit.inputs.frames import as_partitions

OWNERS = np.arange(400) % 100
LABELS = np.random.default_rng(0).integers(2, size=400)
UUIDS = pl.Series("owner", [uuid.UUID(int=7919 * int(it)) for it in OWNERS], pl.Object)
TABLE = pl.DataFrame([UUIDS, pl.Series("label", LABELS)])


@pytest.mark.parametrize(
    "split",
    [
        lambda: evensplit.split(TABLE, labels="label", groups="owner").assignment,
        lambda: evensplit.assign(LABELS, groups=UUIDS),
        lambda: evensplit.assign(LABELS, groups=UUIDS.to_frame()),
    ],
)
def test_python_objects_in_polars_are_grouped_by_value(split):
    subsets = pd.Series(np.asarray(split()))
    assert subsets.nunique() == 3
    assert subsets.groupby(OWNERS).nunique().max() == 1


@pytest.mark.parametrize(
    ("cells", "stored"),
    [
        (pd.Series([10115, "SW1A", None]), ["10115", "SW1A", None]),
        (pd.Series([10115, "SW1A"], dtype="category"), ["10115", "SW1A"]),
        (pd.Series([{"b", "a"}, {"c"}]), [["a", "b"], ["c"]]),
        (pd.Series([0, 3], dtype="Sparse[int]"), [0, 3]),
        (pd.Series([[1], []], dtype=pd.ArrowDtype(pa.list_(pa.int8()))), [[1], []]),
        (pd.Series([Decimal("1.5")], dtype=pd.ArrowDtype(pa.decimal128(4, 1))), [Decimal("1.5")]),
    ],
)
def test_a_source_takes_what_split_takes_and_pandas_reads_it_back(cells, stored, tmp_path):
    frame = pd.DataFrame({"cells": cells, "kind": pd.Categorical(["a"] * len(cells))})
    (partition,) = as_partitions(frame).values()
    (path,) = partition.write(str(tmp_path), {"train": range(len(cells))})
    back = pd.read_parquet(tmp_path / path)
    assert pa.array(back["cells"]).to_pylist() == stored
    assert back["kind"].dtype == "category"
    assert frame["cells"].equals(cells)
