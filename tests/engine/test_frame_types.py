"""Polars, Arrow and Hugging Face tables are split as pandas' are, and come back in their type."""

import io

import datasets
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from PIL import Image

import evensplit

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "id": 2**60 + np.arange(400),
        "label": RNG.choice(["cat", "dog", "owl"], 400, p=[0.7, 0.2, 0.1]),
        "tags": [RNG.choice(list("abcd"), 2, replace=False).tolist() for _ in range(400)],
        "owner": RNG.integers(0, 200, 400),
        "size": np.where(RNG.random(400) < 0.1, np.nan, RNG.normal(size=400)),
        "day": pd.date_range("2024-01-01", periods=400),
    }
)
ROLES = {"key": "id", "labels": ["label", "tags"], "groups": "owner"}
MAKERS = {
    "polars": lambda table: pl.from_pandas(table).cast({"label": pl.Categorical}),
    "arrow": pa.Table.from_pandas,
    "views": lambda table: pa.table(pl.from_pandas(table)),
    "batch": pa.RecordBatch.from_pandas,
    "dataset": datasets.Dataset.from_pandas,
    "reordered": lambda table: (
        datasets.Dataset.from_pandas(table[::-1], preserve_index=False)
        .sort("id")
        .with_format("numpy")
    ),
}


@pytest.fixture(params=MAKERS)
def frame(request):
    return MAKERS[request.param](TABLE)


def ids(frame):
    return np.asarray(frame["id"]).tolist()


def test_split(frame):
    parts, expected = evensplit.split(frame, **ROLES), evensplit.split(TABLE, **ROLES)
    assert parts.roles == expected.roles
    assert parts == evensplit.split(frame, **ROLES)
    for name, part in parts.items():
        assert type(part) is type(frame)
        assert ids(part) == expected[name]["id"].tolist()


def test_audit_and_sweep(frame):
    names = np.where(np.arange(400) < 300, "train", "test")
    found, expected = (evensplit.audit(it, pl.Series(names), **ROLES) for it in (frame, TABLE))
    assert not found.passed
    pd.testing.assert_frame_equal(found.variables, expected.variables)
    found, expected = (evensplit.sweep(it, trials=2, **ROLES) for it in (frame, TABLE))
    pd.testing.assert_frame_equal(found.summary, expected.summary)


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_subsets_in_a_column(make):
    frame = make(TABLE.assign(part=["train", "val"] * 200))
    assert "part" not in set(evensplit.audit(frame, "part", **ROLES).variables["variable"])
    assert evensplit.split(frame, pinned="part", key="id").sizes["val"] == 200


def test_assign_and_train_test_split(frame):
    expected = evensplit.assign(TABLE["label"], groups=TABLE["owner"])
    assert (evensplit.assign(frame["label"], groups=frame["owner"]) == expected).all()
    _, held_out = evensplit.train_test_split(TABLE, stratify=TABLE["label"], random_state=0)
    _, test = evensplit.train_test_split(frame, stratify=frame["label"], random_state=0)
    assert type(test) is type(frame)
    assert ids(test) == held_out["id"].tolist()


@pytest.mark.parametrize("make", [pl.from_pandas, pa.table, datasets.Dataset.from_pandas])
def test_a_table_of_labels(make):
    flags = pd.DataFrame(RNG.random((400, 3)) < [0.5, 0.1, 0.05], columns=list("abc"))
    assert (evensplit.assign(make(flags)) == evensplit.assign(flags)).all()
    *_, test = evensplit.train_test_split(TABLE, make(flags), random_state=0)
    assert (abs(test.to_pandas().sum() - flags.sum() / 4) < 1).all()


def png(number):
    pixels = np.random.default_rng(number).integers(0, 255, (16, 16, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(buffer := io.BytesIO(), "PNG")
    return {"bytes": buffer.getvalue(), "path": f"{number}.png"}


def test_a_dataset_keeps_its_features_and_names_its_classes(monkeypatch):
    features = datasets.Features(
        image=datasets.Image(),
        label=datasets.ClassLabel(names=["ant", "bee"]),
        tags=datasets.List(datasets.ClassLabel(names=["x", "y", "z"])),
        points=datasets.Array2D((2, 2), "float32"),
    )
    cells = {
        "image": [png(number) for number in range(63)],
        "label": [-1] * 3 + [0, 0, 1] * 20,
        "tags": [[1], None, [0, 2]] * 21,
        "points": RNG.random((63, 2, 2)),
    }
    data = datasets.Dataset.from_dict(cells, features).select(range(1, 63))
    monkeypatch.setattr(datasets.Image, "decode_example", lambda *_, **__: pytest.fail("decoded"))
    parts = evensplit.split(data, labels=["label", "tags"])
    assert parts["dev"].features == features
    totals = parts.label_counts.sum(axis=1)
    assert totals[["label=ant", "label=bee", "tags=x", "tags=y"]].tolist() == [40, 20, 21, 20]
    assert evensplit.audit(data, parts.assignment, labels="label").passed


def test_later_edits_of_a_polars_frame_do_not_reach_the_split():
    frame = MAKERS["polars"](TABLE)
    parts = evensplit.split(frame, **ROLES)
    frame.drop_in_place("size")
    assert "size" in parts["train"].columns


@pytest.mark.parametrize(
    ("table", "message"),
    [(pl.LazyFrame({"a": [1]}), "collect"), (datasets.DatasetDict(), "one of its splits")],
)
def test_what_is_not_one_table_is_refused(table, message):
    with pytest.raises(evensplit.InputError, match=message):
        evensplit.split(table)
