"""Shrinks long digests: flags become bits, and numbers stay in the input's Parquet file."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

import numpy as np
import pyarrow as pa

from evensplit.columns.deferred import Readers
from evensplit.columns.digest_notes import DigestNotes
from evensplit.columns.reduction import COLUMN_PREFIX
from evensplit.history.sources import Source
from evensplit.inputs.partition import Columns, Partition
from evensplit.model.buffers import as_flags, is_number, plain
from evensplit.model.column_names import identities

_LEFT = b"evensplit.left_in_input"
_FEWEST_ROWS = 10_000
_ROWS_PER_COLUMN = 200
"""A file is opened once for each column, at a cost that grows with their number."""


def slimmed(digest: pa.Table, partition: Partition) -> pa.Table:
    """The digest with flags as bits, and nulls for columns that can be read from the input."""
    names = DigestNotes.of(digest).names
    if len(digest) < max(_FEWEST_ROWS, _ROWS_PER_COLUMN * len(names)):
        return digest
    columns, left = dict(zip(digest.column_names, digest.columns, strict=True)), {}
    for name, cells in columns.items():
        if name.startswith(COLUMN_PREFIX) and _are_flags(cells):
            columns[name] = pa.array(cells.to_numpy().view(bool))
    if reader := partition.column_reader():
        identity_of = dict(zip(names, identities(names), strict=True))
        for field in reader.schema:
            identity = identity_of.get(field.name.strip(), "")
            kept = columns.get(COLUMN_PREFIX + identity)
            if identity and kept is not None and _is_as_stored(kept.type, field.type):
                columns[COLUMN_PREFIX + identity], left[identity] = (
                    pa.nulls(len(digest)),
                    field.name,
                )
    return pa.table(columns, metadata=digest.schema.metadata | {_LEFT: json.dumps(left)})


@contextmanager
def reading_left(
    digests: Mapping[str, pa.Table], sources: Sequence[Source]
) -> Iterator[dict[str, Readers]]:
    """Yield readers for the shrunk columns, by partition. The files must not change meanwhile."""
    readers: dict[str, Readers] = {}
    with ExitStack() as stack:
        for source in sources:
            digest = digests[source.name]
            if (note := digest.schema.metadata.get(_LEFT)) is None:
                continue
            own = readers[source.name] = {
                field.name.removeprefix(COLUMN_PREFIX): partial(_unpack, digest[field.name])
                for field in digest.schema
                if field.name.startswith(COLUMN_PREFIX) and field.type == pa.bool_()
            }
            if left := json.loads(note):
                file = stack.enter_context(source.unchanged()).column_reader()
                assert file is not None
                own |= {it: partial(_read, file, name) for it, name in left.items()}
        yield readers


def _are_flags(cells: pa.ChunkedArray) -> bool:
    is_byte = cells.type == pa.int8() and not cells.null_count
    return is_byte and cells.to_numpy().view(np.uint8).max() <= 1


def _is_as_stored(kept: pa.DataType, stored: pa.DataType) -> bool:
    return kept == stored and is_number(kept) and kept != pa.bool_()


def _unpack(bits: pa.ChunkedArray, length: int | None = None) -> pa.Array:
    return pa.array(as_flags(bits[:length]).view(np.int8))


def _read(reader: Columns, name: str, length: int | None = None) -> pa.Array:
    return plain(reader.read(name) if length is None else reader.head(name, length))
