"""Numbers that a digest leaves in their Parquet file, from which they are as quick to read."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import cast

import pyarrow as pa

from evensplit.columns.deferred import Readers
from evensplit.columns.reduction import COLUMN_PREFIX, NOTES
from evensplit.history.sources import Source
from evensplit.inputs.partition import Partition
from evensplit.inputs.storage import suffix_of
from evensplit.inputs.tables.formats import format_of
from evensplit.inputs.tables.formats.parquet import ColumnReader
from evensplit.inputs.tables.table_file import TableFile
from evensplit.model.buffers import is_number, plain
from evensplit.model.column_names import identities

_LEFT = b"evensplit.left_in_input"
_FEWEST_ROWS = 10_000
_ROWS_PER_COLUMN = 200
"""A file is opened once for each column, at a cost that grows with their number."""


def without_stored_numbers(digest: pa.Table, partition: Partition) -> pa.Table:
    """With nulls in place of the columns that are just as the file stores them."""
    names = json.loads(digest.schema.metadata[NOTES])["names"]
    is_long = len(digest) >= max(_FEWEST_ROWS, _ROWS_PER_COLUMN * len(names))
    if not (is_long and isinstance(partition, TableFile) and _is_local_parquet(partition)):
        return digest
    identity_of = dict(zip(names, identities(names), strict=True))
    columns, left = dict(zip(digest.column_names, digest.columns, strict=True)), {}
    for field in ColumnReader(partition).schema:
        identity = identity_of.get(field.name.strip(), "")
        kept = columns.get(COLUMN_PREFIX + identity)
        if identity and kept is not None and is_number(kept.type) and kept.type == field.type:
            columns[COLUMN_PREFIX + identity], left[identity] = pa.nulls(len(digest)), field.name
    return pa.table(columns, metadata=digest.schema.metadata | {_LEFT: json.dumps(left)})


@contextmanager
def reading_left(
    digests: Mapping[str, pa.Table], sources: Sequence[Source]
) -> Iterator[dict[str, Readers]]:
    """By partition, what reads the columns that were left. The files must not change meanwhile."""
    readers: dict[str, Readers] = {}
    with ExitStack() as stack:
        for source in sources:
            if left := json.loads(digests[source.name].schema.metadata.get(_LEFT, "{}")):
                file = ColumnReader(cast(TableFile, stack.enter_context(source.unchanged())))
                readers[source.name] = {it: partial(_read, file, name) for it, name in left.items()}
        yield readers


def _read(reader: ColumnReader, name: str) -> pa.Array:
    return plain(reader.read(name))


def _is_local_parquet(file: TableFile) -> bool:
    is_uncompressed = file.name.lower().endswith(suffix_of(file.name))
    is_parquet = format_of(file.name, file.options) == "parquet"
    return is_parquet and is_uncompressed and "://" not in file.url
