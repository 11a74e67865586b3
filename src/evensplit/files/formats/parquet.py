"""Parquet, written back in batches under the same schema, metadata and compression."""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from evensplit.files.selection import Target, route
from evensplit.files.storage import StoredFile

_ERRORS = (OSError, EOFError, ValueError, pa.ArrowNotImplementedError)
_BATCH_BYTES = 8 << 20
_CODECS = {"SNAPPY", "GZIP", "BROTLI", "ZSTD", "LZ4"}
_VIEWED = {pa.string_view().id: pa.large_string(), pa.binary_view().id: pa.large_binary()}


def read(file: StoredFile) -> pa.Table:
    with file.open() as stream, file.refusing(*_ERRORS):
        source = _open(stream)
        return _without_views(_RangeIndex(source).stored_in(source.read(), start=0))


def write(file: StoredFile, targets: Sequence[Target]) -> None:
    with file.open() as stream, ExitStack() as stack:
        with file.refusing(*_ERRORS):
            source = _open(stream)
            index, codec = _RangeIndex(source), _codec(source.metadata)
        writers = {
            output: stack.enter_context(
                pq.ParquetWriter(output, index.schema(len(rows)), compression=codec)
            )
            for output, rows in targets
        }
        for output, rows in route(file, _batches(file, source, index), targets):
            writers[output].write_table(_cast(rows, writers[output].schema))


def _open(stream: IO[bytes]) -> pq.ParquetFile:
    """Page by page, or each column would be in memory twice: as stored, and decoded."""
    return pq.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 20)


class _RangeIndex:
    """pandas keeps an evenly spaced index in the metadata alone, where a subset would lose it.

    One that only counts the rows is renumbered. Any other becomes a stored column.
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
        for batch in source.iter_batches(n_rows) if metadata.num_rows else ():
            yield _without_views(index.stored_in(pa.Table.from_batches([batch]), start))
            start += len(batch)


def _without_views(table: pa.Table) -> pa.Table:
    """Few of Arrow's functions accept its view types, and `take` is not among them."""
    return _cast(table, pa.schema(map(_plain_field, table.schema), table.schema.metadata))


def _plain_field(field: pa.Field) -> pa.Field:
    kind = field.type
    if pa.types.is_struct(kind):
        return field.with_type(pa.struct(map(_plain_field, kind)))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        list_of = pa.list_ if pa.types.is_list(kind) else pa.large_list
        return field.with_type(list_of(_plain_field(kind.value_field)))
    return field.with_type(_VIEWED.get(kind.id, kind))


def _cast(table: pa.Table, schema: pa.Schema) -> pa.Table:
    return table if table.schema == schema else table.cast(schema)


def _codec(metadata: pq.FileMetaData) -> str:
    if not (metadata.num_row_groups and metadata.num_columns):
        return "SNAPPY"
    codec = metadata.row_group(0).column(0).compression
    return codec if codec in _CODECS else "NONE"
