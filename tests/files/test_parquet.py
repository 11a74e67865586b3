import decimal
import io

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from evensplit.errors import InputError
from evensplit.files.table_file import TableFile

TABLE = pa.table(
    {
        "id ": pa.array([2**63 + 1, None, 3], pa.uint64()),
        "kind": pa.array(["a", "b", "a"]).dictionary_encode(),
        "viewed": pa.array(["x", None, "z"], pa.string_view()),
        "tags": pa.array([["a"], [], None], pa.list_(pa.string_view())),
        "counts": pa.array([{"a": 1}, {}, {"b": 2}], pa.map_(pa.string(), pa.int8())),
        "at": pa.array([1, 2, 3], pa.timestamp("ns", "Europe/Paris")),
        "price": [decimal.Decimal("0.950")] * 3,
    },
    metadata={"key": "the user's own"},
)


def parquet(table, **options):
    stream = io.BytesIO()
    pq.write_table(table, stream, **options)
    return stream.getvalue()


@pytest.mark.parametrize("rows", [[0, 2], []])
def test_schema_metadata_and_values_are_kept(saved, subset, rows):
    file = saved(parquet(TABLE, row_group_size=2), "data.parquet")
    output = pq.read_table(subset(file, rows))
    assert output.schema.equals(pq.read_schema(file.url), check_metadata=True)
    assert output.to_pylist() == [TABLE.to_pylist()[row] for row in rows]


@pytest.mark.parametrize("codec", ["ZSTD", "NONE", "LZ4"])
def test_compression_is_kept(saved, subset, codec):
    file = saved(parquet(TABLE, compression=codec), "data.parquet")
    before, after = (
        pq.read_metadata(p).row_group(0).column(0) for p in (file.url, subset(file, [1]))
    )
    assert after.compression == before.compression


def test_names_are_stripped_and_the_files_metadata_is_not_taken_for_ours(saved):
    table = saved(parquet(TABLE), "data.parquet").read()
    assert table.column_names[0] == "id"
    assert not table.schema.metadata


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(3, name="id"),
        pd.RangeIndex(10, 16, 2),
        pd.Index([5, 1, 3]),
        pd.Index(["a", "b", "c"], name="id"),
    ],
)
def test_a_pandas_index_stays_with_its_rows(saved, subset, index):
    frame = pd.DataFrame({"x": [0.5, 1.5, 2.5]}, index=index)
    file = saved(frame.to_parquet(), "data.parquet")
    output = subset(file, [1, 2])
    pd.testing.assert_frame_equal(pd.read_parquet(output), frame[1:], check_index_type=False)
    pd.testing.assert_frame_equal(TableFile.at(output)(), frame[1:], check_index_type=False)
    assert file.read().column_names == (["x", "id"] if index.name else ["x"])


def test_a_default_index_adds_no_column(saved, subset):
    output = subset(saved(pd.DataFrame({"x": [1, 2, 3]}).to_parquet(), "data.parquet"), [2])
    assert pq.read_schema(output).names == ["x"]
    assert pd.read_parquet(output).to_dict() == {"x": {0: 3}}


def test_rows_are_counted_across_batches(saved, subset):
    file = saved(parquet(pa.table({"n": range(600_000)}), row_group_size=250_000), "data.pq")
    rows = list(range(5, 600_000, 1001))
    assert pq.read_table(subset(file, rows))["n"].to_pylist() == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "truncated"),
        (parquet(TABLE)[:-20], "truncated"),
        (parquet(pa.table([[1], [2]], names=["a", "a"])), "'a' is repeated"),
    ],
    ids=["empty", "truncated", "repeated"],
)
def test_refusals(saved, content, message):
    with pytest.raises(InputError, match=rf"^data\.parquet: .*{message}"):
        saved(content, "data.parquet").read()
