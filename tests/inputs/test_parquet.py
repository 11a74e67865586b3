import decimal
import io
from datetime import datetime, time

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from evensplit.errors import InputError
from evensplit.inputs.partition import Hints
from evensplit.inputs.tables.table_file import TableFile

TABLE = pa.table(
    {
        "id ": pa.array([2**63 + 1, None, 3], pa.uint64()),
        "kind": pa.array(["a", "b", "a"]).dictionary_encode(),
        "viewed": pa.array(["x", None, "z"], pa.string_view()),
        "tags": pa.array([["a"], [], None], pa.list_(pa.string_view())),
        "counts": pa.array([{"a": 1}, {}, {"b": 2}], pa.map_(pa.string(), pa.int8())),
        "notes": pa.array([{"a": "x"}, {}, None], pa.map_(pa.string_view(), pa.string_view())),
        "pair": pa.array([["a", "b"]] * 3, pa.list_(pa.string_view(), 2)),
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
    table, hints = saved(parquet(TABLE), "data.parquet").read()
    assert table.column_names[0] == "id"
    assert hints == Hints()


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
    assert file.read().table.column_names == (["x", "id"] if index.name else ["x"])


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


@pytest.mark.parametrize(
    "times",
    [
        pa.array([datetime(9999, 12, 31), datetime(1, 1, 1), datetime(2024, 5, 6, 7, 8, 9, 10)]),
        pa.array([1_700_000_000_123_456_789, None, 5], pa.timestamp("ns")),
    ],
    ids=["distant", "nanoseconds"],
)
def test_int96_times_are_unchanged(saved, subset, times):
    nested = pa.ListArray.from_arrays([0, 1, 2, 3], times)
    table = pa.table({"at": times, "nested": nested})
    file = saved(parquet(table, use_deprecated_int96_timestamps=True, store_schema=False), "a.pq")
    output = pq.ParquetFile(subset(file, [0, 1]), coerce_int96_timestamp_unit=times.type.unit)
    assert file.read().table.equals(table)
    assert output.read().equals(table[:2])
    assert {leaf.physical_type for leaf in output.schema} == {"INT96"}


def test_int96_times_that_no_unit_holds_are_refused(saved):
    far, fine = pa.array([datetime(9999, 12, 31)]), pa.array([5], pa.timestamp("ns"))
    content = parquet(pa.table({"far": far, "fine": fine}), use_deprecated_int96_timestamps=True)
    with pytest.raises(InputError, match=r"'far'.*Round them"):
        saved(content, "a.pq").read()


@pytest.mark.parametrize("store_schema", [True, False])
def test_footer_keys_are_kept(saved, subset, store_schema):
    stream, table = io.BytesIO(), pa.table({"n": [1, 2]})
    with pq.ParquetWriter(stream, table.schema, store_schema=store_schema) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({"owner": "me"})
    assert (
        pq.read_metadata(subset(saved(stream.getvalue(), "a.pq"), [1])).metadata[b"owner"] == b"me"
    )


def test_times_of_day_keep_their_zone(saved, subset):
    content = parquet(pa.table({"at": [time(1), time(2)]}), write_time_adjusted_to_utc=True)
    output = pq.ParquetFile(subset(saved(content, "a.pq"), [1]))
    assert "isAdjustedToUTC=true" in str(output.schema.column(0).logical_type)
    assert output.read()["at"].to_pylist() == [time(2)]


@pytest.mark.parametrize(
    "cell", ["INTERVAL 3 DAY", "'POINT (1 2)'::GEOMETRY", "TIMETZ '01:02:03+00'"]
)
def test_types_that_would_be_lost_are_refused(new_path, subset, cell):
    path = new_path("a.parquet")
    query = f"SELECT TIME '01:00' AS plain, {cell} AS odd"
    duckdb.sql(f"COPY ({query}) TO '{path}' (GEOPARQUET_VERSION 'NONE')")
    file = TableFile.at(path)
    assert len(file.read().table) == 1  # An audit writes no subset.
    with pytest.raises(InputError, match=r"lose the type of 'odd' \(.*Save such"):
        subset(file, [0])
