"""Reads Parquet files, and writes subsets with the same schema, metadata and compression."""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from evensplit.errors import some_of
from evensplit.inputs.arrow_views import cast_table, without_views
from evensplit.inputs.partition import HintedTable
from evensplit.inputs.storage import StoredFile, for_arrow
from evensplit.inputs.tables.routing import Target, route
from evensplit.model.buffers import release_memory
from evensplit.model.column_names import fold

_ERRORS = (OSError, EOFError, ValueError, pa.ArrowNotImplementedError)
_BATCH_BYTES = 16 << 20
"""The bytes of rows copied at once. More is faster, and takes more memory."""
_BYTES_WORTH_THREADS = 32 << 20
"""A larger file is read on several threads. For a smaller one, they cost more than they save."""
_SAMPLE_ROWS = 2048
"""The rows sampled to find nearly unique columns. More judges better, and is slower."""
_MOST_OPEN_COLUMNS = 2000
"""A file with more columns is read a column at a time: slower, but in less memory."""
_CODECS = {"SNAPPY", "GZIP", "BROTLI", "ZSTD", "LZ4"}
_READ_AS_BYTES = {"Geometry", "Geography", "Interval", "BSON"}
"""Logical types that Arrow would write back as plain bytes."""


def read(file: StoredFile) -> HintedTable:
    with _reading(file) as stream:
        source = _open(file, stream)
        if _is_large(file) and any(leaf.max_repetition_level for leaf in source.schema):
            # Read at once, lists take four times their size.
            return HintedTable(pa.concat_tables(_batches(file, source, _RangeIndex(source))))
        table = _by_column(source) if _is_wide(source) else source.read(use_threads=_is_large(file))
        return HintedTable(without_views(_RangeIndex(source).stored_in(table, start=0)))


def read_column(file: StoredFile, name: str | None) -> pa.Table:
    """Read only the column `name`, in any letter case. With None, read the first flat column."""
    with _reading(file) as stream:
        source = _open(file, stream)
        stored = source.schema_arrow.names
        flat = [it.name for it in source.schema_arrow if not pa.types.is_nested(it.type)]
        names = (
            (flat or stored)[:1]
            if name is None
            else [it for it in stored if fold(it) == fold(name)]
        )
        return without_views(source.read(names, use_threads=False))


def write(file: StoredFile, targets: Sequence[Target]) -> None:
    with file.open() as stream, ExitStack() as stack:
        with file.refusing(*_ERRORS):
            source = _open(file, stack.enter_context(for_arrow(stream)))
            index, options = _RangeIndex(source), _writer_options(file, source)
        batches = _batches(file, source, index)
        if (first := next(batches, None)) is not None:
            if unique := _seldom_repeating(first):
                paths = (leaf.path for leaf in source.schema)
                options["use_dictionary"] = [path for path in paths if path not in unique]
            batches = chain([first], batches)

        @contextmanager
        def writing(target: Target) -> Iterator[pq.ParquetWriter]:
            schema = index.schema(len(target.rows))
            with for_arrow(target.stream) as sink, pq.ParquetWriter(sink, schema, **options) as it:
                it.add_key_value_metadata(_footer_beyond(schema, source))
                yield it

        if _is_wide(source):  # All rows come at once, so one writer at a time will do.
            whole = list(batches)
            for target in targets:
                release_memory()
                with writing(target) as writer:
                    for _, share in route(file, whole, [target]):
                        _append(writer, share)
            return
        writers = {target.stream: stack.enter_context(writing(target)) for target in targets}
        shares = ((writers[output], rows) for output, rows in route(file, batches, targets))
        if _is_large(file):
            _append_side_by_side(shares)
        else:
            for writer, share in shares:
                _append(writer, share)


@contextmanager
def _reading(file: StoredFile) -> Iterator[Any]:
    with file.open() as stream, file.refusing(*_ERRORS), for_arrow(stream) as native:
        yield native


def _is_large(file: StoredFile) -> bool:
    """Whether the file is large enough to be worth reading and writing on several threads."""
    return file.size > _BYTES_WORTH_THREADS


def _is_wide(source: pq.ParquetFile) -> bool:
    """Whether the file has so many columns that they should be read one at a time.

    Arrow needs some 25 kB of memory for each open column.
    """
    return source.metadata.num_columns > _MOST_OPEN_COLUMNS


def _by_column(source: pq.ParquetFile) -> pa.Table:
    release_memory()
    schema = source.schema_arrow
    return pa.table(list(map(source.reader.read_column, range(len(schema)))), schema=schema)


def _append(writer: pq.ParquetWriter, rows: pa.Table) -> None:
    writer.write_table(cast_table(rows, writer.schema))


def _append_side_by_side(shares: Iterator[tuple[pq.ParquetWriter, pa.Table]]) -> None:
    """Write each table with its writer on a thread, while the next batch is being read."""
    busy: dict[pq.ParquetWriter, Future[None]] = {}
    with ThreadPoolExecutor() as pool:
        for writer, rows in shares:
            if writer in busy:
                busy[writer].result()
            busy[writer] = pool.submit(_append, writer, rows)
    for last in busy.values():
        last.result()


def _open(file: StoredFile, stream: IO[bytes]) -> pq.ParquetFile:
    """Open the file for buffered reading, so that no column is in memory twice."""
    opened = partial(pq.ParquetFile, stream, pre_buffer=False, buffer_size=1 << 20)
    in_nanos = opened()
    if _is_wide(in_nanos):
        release_memory(thoroughly=True)
    if not (paths := [leaf.path for leaf in in_nanos.schema if leaf.physical_type == "INT96"]):
        return in_nanos
    # In nanoseconds, INT96 times outside 1677 to 2262 wrap round. Microseconds may drop digits.
    in_micros = opened(coerce_int96_timestamp_unit="us")
    nanos, micros = (without_views(source.read(paths)) for source in (in_nanos, in_micros))
    if micros.cast(nanos.schema, safe=False).equals(nanos):
        return in_micros
    if nanos.cast(micros.schema, safe=False).equals(micros):
        return in_nanos
    raise file.refusal(
        f"the times in {some_of(paths)} have both nanoseconds and distant years, which no one "
        "type can hold. Round them to microseconds."
    )


def _writer_options(file: StoredFile, source: pq.ParquetFile) -> dict[str, Any]:
    """Return `ParquetWriter` options that keep the source's compression and time encodings.

    Raises if a column has a type that writing would lose.
    """
    kinds = {leaf.path: json.loads(leaf.logical_type.to_json()) for leaf in source.schema}
    in_utc = {p: kind["isAdjustedToUTC"] for p, kind in kinds.items() if kind["Type"] == "Time"}
    lost = [path for path, kind in kinds.items() if kind["Type"] in _READ_AS_BYTES]
    if not all(in_utc.values()):  # One setting serves all the times of day in a file.
        lost += filter(in_utc.get, in_utc)
    if lost:
        raise file.refusal(
            f"the subsets would lose the type of {some_of(lost)} ({kinds[lost[0]]['Type']}). "
            "Save such columns as text or bytes, or leave them out and join them again by key."
        )
    has_int96 = any(leaf.physical_type == "INT96" for leaf in source.schema)
    has_int64 = any(kind["Type"] == "Timestamp" for kind in kinds.values())
    return {
        "compression": _codec(source.metadata),
        "use_deprecated_int96_timestamps": has_int96 and not has_int64,
        "write_time_adjusted_to_utc": any(in_utc.values()),
    }


def _seldom_repeating(rows: pa.Table) -> set[str]:
    """Name the nearly unique columns, which dictionary encoding would slow and enlarge.

    They are judged from a sample of `rows`. Empty if there are too few rows to sample.
    """
    if len(rows) < 2 * _SAMPLE_ROWS:
        return set()
    sample = np.random.default_rng(0).choice(len(rows), _SAMPLE_ROWS, replace=False)
    texts = pa.string(), pa.large_string()
    return {
        name
        for name, cells in zip(rows.column_names, rows.columns, strict=True)
        if cells.type in texts or (pa.types.is_primitive(cells.type) and cells.type.bit_width > 8)
        if len(cells.take(sample).unique()) > 0.99 * _SAMPLE_ROWS
    }


def _footer_beyond(schema: pa.Schema, source: pq.ParquetFile) -> dict[bytes, bytes]:
    """The source's footer metadata that writing `schema` alone would lose."""
    written = {b"ARROW:schema", *(schema.metadata or ())}
    return {k: value for k, value in (source.metadata.metadata or {}).items() if k not in written}


class _RangeIndex:
    """Keeps a Parquet file's pandas RangeIndex valid when only some of its rows are written.

    Such an index is stored as metadata alone. The default one (unnamed, 0, 1, 2...) is renumbered
    for each subset. Any other becomes a stored column.
    """

    def __init__(self, source: pq.ParquetFile) -> None:
        self._schema = source.schema_arrow
        self._pandas = self._schema.pandas_metadata or {}
        indexes = self._pandas.get("index_columns", ())
        self._range = next((index for index in indexes if isinstance(index, dict)), None)
        self._column = None
        if index := self._range:
            only_counts = (index["name"], index["start"], index["step"]) == (None, 0, 1)
            length = len(range(index["start"], index["stop"], index["step"]))
            if not only_counts and length == source.metadata.num_rows:
                is_free = index["name"] is not None and index["name"] not in self._schema.names
                self._column = str(index["name"]) if is_free else "__index_level_0__"

    def schema(self, n_rows: int) -> pa.Schema:
        if not self._range:
            return self._schema
        if self._column:
            schema = self._schema.append(pa.field(self._column, pa.int64()))
            entry = {"name": self._range["name"], "field_name": self._column, "metadata": None}
            entry |= {"pandas_type": "int64", "numpy_type": "int64"}
            changes = {
                "index_columns": [self._column],
                "columns": [*self._pandas["columns"], entry],
            }
        else:
            schema = self._schema
            changes = {"index_columns": [self._range | {"start": 0, "stop": n_rows, "step": 1}]}
        return schema.with_metadata(
            schema.metadata | {b"pandas": json.dumps(self._pandas | changes)}
        )

    def stored_in(self, table: pa.Table, start: int) -> pa.Table:
        if not (self._range and self._column):
            return table
        values = self._range["start"] + self._range["step"] * np.arange(start, start + len(table))
        return pa.table([*table.columns, values], schema=self.schema(len(table)))


def _batches(file: StoredFile, source: pq.ParquetFile, index: _RangeIndex) -> Iterator[pa.Table]:
    metadata = source.metadata
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    row_bytes = sum(group.total_byte_size for group in groups) // max(metadata.num_rows, 1)
    n_rows, start = min(1 << 18, _BATCH_BYTES // (row_bytes + 1) + 1), 0
    with file.refusing(*_ERRORS):
        if _is_wide(source):
            yield without_views(index.stored_in(_by_column(source), start))
            return
        batches = source.iter_batches(n_rows, use_threads=_is_large(file))
        for batch in batches if metadata.num_rows else ():
            yield without_views(index.stored_in(pa.Table.from_batches([batch]), start))
            start += len(batch)


def _codec(metadata: pq.FileMetaData) -> str:
    if not (metadata.num_row_groups and metadata.num_columns):
        return "SNAPPY"
    codec = metadata.row_group(0).column(0).compression
    return codec if codec in _CODECS else "NONE"
