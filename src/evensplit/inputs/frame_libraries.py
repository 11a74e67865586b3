"""Converts each library's tables (Polars, Spark, ibis and so on) to Arrow batches and back.

None is imported until one of its tables is at hand.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa

from evensplit.errors import InputError
from evensplit.inputs.frame_types import as_arrow, is_of, with_class_names
from evensplit.inputs.storage import StoredFile, locate

if TYPE_CHECKING:
    from pyarrow.dataset import Dataset

_NOTE = b"evensplit.source"
"""The metadata key that names a table's source library. Subsets inherit it."""
_BATCH_ROWS = 1 << 15
"""Rows fetched at once from a lazy table. More is faster, and takes more memory."""
_MEDIA_BATCH_ROWS = 1000
"""Rows fetched at once from Hugging Face: fewer, since they often hold images or audio."""


class Written(NamedTuple):
    """A written subset's Parquet files, with a `note` of the library that its rows came from."""

    rows: "Dataset"
    urls: list[str]
    note: dict[str, Any]


class Library(NamedTuple):
    takes: Callable[[Any], bool]
    restore: Callable[[Written], Any] | None
    """Converts a subset back to this library's type. None for pandas, which needs no conversion."""
    stream: Callable[[Any], Iterable[Any]] | None = None
    """Yields a lazy table's rows in batches. None if the library's tables are in memory."""


def _stream_spark(frame: Any) -> Iterator[pa.Table]:
    """Yield Arrow tables, one Spark partition at a time. Spark's `toArrow` collects all rows."""

    def packed(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            with pa.ipc.new_stream(content := pa.BufferOutputStream(), batch.schema) as writer:
                writer.write(batch)
            yield pa.record_batch({"batch": [content.getvalue().to_pybytes()]})

    for row in frame.mapInArrow(packed, "batch binary").toLocalIterator():
        yield pa.ipc.open_stream(row.batch).read_all()


def _restore_spark(written: Written) -> Any:
    reader = import_module("pyspark.sql").SparkSession.active().read.option("mergeSchema", True)
    return reader.parquet(*(url.replace("s3://", "s3a://", 1) for url in written.urls))


def _stream_ibis(table: Any) -> Iterable[pa.RecordBatch]:
    backend = table.get_backend()
    if backend.name != "duckdb":
        return table.to_pyarrow_batches(chunk_size=_BATCH_ROWS)
    # ibis 12 asks for batches by a method that DuckDB 2 has removed.
    table.limit(0).to_pyarrow()  # Registers the memtables and functions that the query uses.
    return backend.con.sql(backend.compile(table)).to_arrow_reader(_BATCH_ROWS)


def _restore_ibis(written: Written) -> Any:
    """Load a written subset as an ibis memtable: lazily if it came from DuckDB, else in memory."""
    is_lazy = written.note["backend"] == "duckdb"
    return import_module("ibis").memtable(written.rows if is_lazy else written.rows.to_table())


def _stream_hugging_face(rows: Any) -> Iterator[pa.Table]:
    for batch in rows.with_format("arrow").iter(_MEDIA_BATCH_ROWS):
        yield with_class_names(batch, rows.features) if rows.features else batch


def _restore_hugging_face(written: Written, streaming: bool) -> Any:
    datasets = import_module("datasets")
    features = written.note["features"] and datasets.Features.from_dict(written.note["features"])
    if streaming:
        rows = datasets.IterableDataset.from_generator(_records, gen_kwargs={"rows": written.rows})
    else:
        rows = datasets.Dataset(written.rows.to_table())
    return rows.cast(features) if features else rows


def _records(rows: "Dataset") -> Iterator[dict[str, Any]]:
    for batch in rows.to_batches(batch_size=_MEDIA_BATCH_ROWS):
        yield from batch.to_pylist()


_LIBRARIES = {
    "pandas": Library(lambda it: is_of(it, "pandas", "DataFrame"), None),
    "Polars": Library(
        lambda it: is_of(it, "polars", "DataFrame"),
        lambda written: import_module("polars").from_arrow(written.rows.to_table()),
    ),
    "lazy Polars": Library(
        lambda it: is_of(it, "polars", "LazyFrame"),
        lambda written: import_module("polars").scan_pyarrow_dataset(written.rows),
        lambda frame: frame.collect_batches(chunk_size=_BATCH_ROWS),
    ),
    "ibis": Library(lambda it: is_of(it, "ibis.expr.types", "Table"), _restore_ibis, _stream_ibis),
    "Spark": Library(
        lambda it: is_of(it, "pyspark.sql", "DataFrame"), _restore_spark, _stream_spark
    ),
    "Hugging Face": Library(
        lambda it: is_of(it, "datasets", "Dataset"),
        lambda written: _restore_hugging_face(written, streaming=False),
    ),
    "streamed Hugging Face": Library(
        lambda it: is_of(it, "datasets", "IterableDataset"),
        lambda written: _restore_hugging_face(written, streaming=True),
        _stream_hugging_face,
    ),
    "Arrow": Library(
        lambda it: isinstance(it, pa.Table | pa.RecordBatch),
        lambda written: written.rows.to_table(),
    ),
    "Arrow dataset": Library(
        lambda it: is_of(it, "pyarrow.dataset", "Dataset"),
        lambda written: written.rows,
        lambda rows: rows.to_batches(batch_size=_BATCH_ROWS),
    ),
    "Arrow stream": Library(
        lambda it: hasattr(it, "__arrow_c_stream__") and not hasattr(it, "dtype"),  # Not a column.
        lambda written: written.rows.scanner().to_reader(),
        pa.RecordBatchReader.from_stream,
    ),
}


def is_lazy(frame: Any, name: str) -> bool:
    return _LIBRARIES[_library_of(frame, name)].stream is not None


def arrow_batches(frame: Any, name: str) -> Iterator[pa.Table]:
    """Yield any library's table as Arrow tables, each with that library's name in its metadata.

    A table that is in memory gives one batch. `name` is for error messages.
    """
    library = _library_of(frame, name)
    note: dict[str, Any] = {"library": library}
    if library == "ibis":
        note["backend"] = frame.get_backend().name
    elif "Hugging Face" in library:
        note["features"] = frame.features and frame.features.to_dict()
    stream = _LIBRARIES[library].stream
    for batch in stream(frame) if stream else [frame]:
        try:
            table = as_arrow(batch)
        except (pa.ArrowException, ValueError) as error:
            raise InputError(f"{name} cannot be stored as Parquet: {error}") from None
        yield table.replace_schema_metadata(
            (table.schema.metadata or {}) | {_NOTE: json.dumps(note)}
        )


def in_own_library(files: Sequence[StoredFile | None]) -> Any:
    """Load a subset's Parquet files as the input's type of table, such as Polars or Spark.

    Returns None if the input was pandas or files, or if any of `files` is not a Parquet file.
    """
    from pyarrow.dataset import dataset
    from pyarrow.parquet import read_schema

    stored = [file for file in files if file and file.name.endswith(".parquet")]
    if len(stored) < len(files):
        return None
    filesystem = locate(stored[0].url, stored[0].storage_options)[0]
    paths = [locate(file.url, file.storage_options)[1] for file in stored]
    store = filesystem if "://" in stored[0].url else None
    note = json.loads((read_schema(paths[0], filesystem=store).metadata or {}).get(_NOTE, "{}"))
    if not (restore := _LIBRARIES[note.get("library", "pandas")].restore):
        return None
    schemas = [read_schema(path, filesystem=store) for path in paths]
    schema = pa.unify_schemas(schemas, promote_options="permissive").remove_metadata()
    urls = [file.url for file in stored]
    return restore(Written(dataset(paths, schema, filesystem=store), urls, note))


def _library_of(frame: Any, name: str) -> str:
    for library, known in _LIBRARIES.items():
        if known.takes(frame):
            return library
    raise InputError(
        f"{name} is of type {type(frame).__name__}. Give a pandas, Polars, Arrow, Hugging Face, "
        "ibis or Spark table, or partitions of them."
    )
