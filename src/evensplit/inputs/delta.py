"""Reads Delta Lake tables: each current data file, less its deleted rows, is one partition."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from evensplit.errors import InputError, without_queries
from evensplit.inputs.frames import ArrowPartition
from evensplit.inputs.kind import InputKind, Location
from evensplit.inputs.partition import HintedTable
from evensplit.inputs.storage import StoredFile, locate

_STORED_NAME = b"delta.columnMapping.physicalName"
_S3_OPTIONS = {
    "key": "aws_access_key_id",
    "secret": "aws_secret_access_key",
    "token": "aws_session_token",
    "endpoint_url": "aws_endpoint_url",
    "region_name": "aws_region",
    "anon": "aws_skip_signature",
}
"""Maps the names of fsspec's S3 options to those that deltalake takes."""


@dataclass(frozen=True)
class DeltaFile(ArrowPartition):
    name: str
    file: StoredFile
    schema: pa.Schema = field(repr=False)
    constants: dict[str, Any]
    """This file's values of the Delta partition columns, which only the table's log stores."""
    is_live: pa.BooleanArray | None = field(repr=False)

    def checksum(self) -> str:
        """A hash of the file's log entry, the table's schema and which rows are deleted.

        The file itself is not read, as Delta never rewrites one.
        """
        entry = [self.name, self.file.stamp, self.constants, self.schema.to_string(False, False)]
        rows = b"" if self.is_live is None else self.is_live.to_numpy(False).tobytes()
        return hashlib.sha256(json.dumps(entry, default=str).encode() + rows).hexdigest()

    def read(self) -> HintedTable:
        import pyarrow.parquet as pq

        with self.file.refusing(OSError, pa.ArrowInvalid), self.file.open() as stream:
            stored = pq.ParquetFile(stream, coerce_int96_timestamp_unit="us").read()
        table = pa.table({it.name: self._column(it, stored) for it in self.schema})
        if self.is_live is not None:  # The log's list may end at the last deleted row.
            rest = pa.repeat(True, len(table) - len(self.is_live))
            table = table.filter(pa.concat_arrays([self.is_live, rest]))
        return HintedTable(table)

    def _column(self, column: pa.Field, stored: pa.Table) -> pa.Array | pa.ChunkedArray:
        """One column's cells in this file: all null if the column was added to the table later."""
        name = _stored_name(column)
        if column.name in self.constants or name not in stored.column_names:
            return pa.repeat(pa.scalar(self.constants.get(column.name), column.type), len(stored))
        cells = stored[name].cast(_as_stored(column.type))
        return pa.chunked_array([chunk.view(column.type) for chunk in cells.chunks], column.type)


class DeltaTables(InputKind):
    """Finds the data files of a Delta Lake table. Its subsets are written as Parquet files."""

    def find(self, given: Location) -> list[DeltaFile]:
        filesystem, root = locate(given.url, given.storage_options)
        if "http" in filesystem.protocol or not filesystem.isdir(f"{root}/_delta_log"):
            return []
        try:
            from deltalake.exceptions import DeltaError
        except ImportError:
            raise InputError(
                f"{root} is a Delta table. Install the extra: pip install 'evensplit[delta]'"
            ) from None
        try:
            files = _live_files(given if "://" in given.url else Location(root))
        except (DeltaError, OSError, pa.ArrowException) as error:
            cause = without_queries(str(error).partition("\n")[0])
            raise InputError(f"The Delta table {root} cannot be read: {cause}") from None
        if not files:
            raise InputError(f"The Delta table {root} has no rows.")
        return sorted(files, key=lambda file: file.name)


def _live_files(given: Location) -> list[DeltaFile]:
    from deltalake import DeltaTable

    table = DeltaTable(given.url, storage_options=_store_options(given))
    schema = pa.schema(table.schema().to_arrow())
    masks = pa.table(table.deletion_vectors())
    live_rows = {
        unquote(uri.as_py()).removeprefix(unquote(table.table_uri).rstrip("/") + "/"): mask.values
        for uri, mask in zip(masks["filepath"], masks["selection_vector"], strict=True)
    }
    files = []
    for added in pa.table(table.get_add_actions()).to_pylist():
        path = unquote(added["path"])
        url = path if "://" in path else f"{given.url.rstrip('/')}/{path}"
        stamp = f"{added['size_bytes']}-{added['modification_time']}"
        file = StoredFile(path, url, 0, stamp, given.options, given.storage_options)
        # No folders, or readers would find a partition column both in the path and in the file.
        name = path.rpartition("://")[2].strip("/").replace("/", "_")
        constants = added.get("partition") or {}
        files.append(DeltaFile(name, file, schema, constants, live_rows.pop(path, None)))
    if live_rows:
        raise InputError(f"The deleted rows of {next(iter(live_rows))} match no file of the table.")
    return files


def _store_options(given: Location) -> dict[str, str]:
    options = dict(given.storage_options or {})
    if given.url.startswith("s3"):
        options |= options.pop("client_kwargs", {})
        options["aws_allow_http"] = str(options.get("endpoint_url")).startswith("http:")
        options = {_S3_OPTIONS.get(name, name): value for name, value in options.items()}
    return {name: it if isinstance(it, str) else json.dumps(it) for name, it in options.items()}


def _stored_name(column: pa.Field) -> str:
    """The column's name in the Parquet files, which differs if column mapping is on."""
    return (column.metadata or {}).get(_STORED_NAME, column.name.encode()).decode()


def _as_stored(kind: pa.DataType) -> pa.DataType:
    """Return the Arrow type with its struct fields renamed to their names in the Parquet files."""
    if pa.types.is_struct(kind):
        return pa.struct((_stored_name(it), _as_stored(it.type)) for it in kind)
    if pa.types.is_map(kind):
        return pa.map_(_as_stored(kind.key_type), _as_stored(kind.item_type))
    return pa.list_(_as_stored(kind.value_type)) if pa.types.is_list(kind) else kind
