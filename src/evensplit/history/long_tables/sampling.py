"""Draws a sample of a long table by hash, so that row order and partitions make no difference."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.digest_notes import DigestNotes
from evensplit.columns.entities.sampling import sample_size
from evensplit.columns.parsing.hashing import hash_keys, hash_words
from evensplit.columns.reduction import COLUMN_PREFIX, HASHES, request_partition
from evensplit.history.ledger.identities import occurrences
from evensplit.history.long_tables.work import Piece, Work
from evensplit.history.stored_digests import StoredDigest
from evensplit.inputs.partition import Hints
from evensplit.options.columns import ColumnOptions

POSITION, _DRAW, _RATE = "position", "draw", b"evensplit.rate"
_MARGIN = 1.25
"""A stored sample is this many times the size needed, so that it lasts if the table shrinks."""
_ODD = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Input:
    """A very large table's partitions, as loaders of parsed columns, and its column options."""

    digests: Mapping[str, StoredDigest]
    options: ColumnOptions

    def keys_in(self, digest: pa.Table) -> pa.ChunkedArray | None:
        return digest[key] if (key := self.key_in(digest)) else None

    def key_in(self, digest: pa.Table) -> str | None:
        """Return the name of the key column in a parsed partition, or None if there is none."""
        notes = DigestNotes.of(digest)
        hints = Hints(omits_gaps=notes.omits_gaps)
        options = ColumnOptions.of(key=self.options.key)
        requests = request_partition(notes.names, "the data", options, None, hints)
        return next((COLUMN_PREFIX + it for it in requests if requests[it].role == "key"), None)


def draw_sample(work: Work, source: Input, piece: Piece) -> pa.Table:
    """Sample a partition's parsed rows by hash. The column `POSITION` has their row numbers."""
    name, rate = piece.kept("sample"), 1.05 * sample_size(work.n_rows) / work.n_rows
    if not work.shelf.inherit(name) or float(work.shelf.schema(name).metadata[_RATE]) < rate:
        digest = source.digests[piece.name]()
        keys = source.keys_in(digest)
        contents = None if keys else hash_words(digest[HASHES])[:, 0]
        draws = identity_hashes(keys, contents, None if keys else occurrences(pa.array(contents)))
        rows = np.flatnonzero(draws < rate * _MARGIN * 2.0**64)
        sample = rows_of(digest, rows).append_column(_DRAW, pa.array(draws[rows]))
        notes = digest.schema.metadata | {_RATE: str(rate * _MARGIN)}
        work.shelf.write(name, sample.replace_schema_metadata(notes))
    sample = work.shelf.read(name)
    return _compacted(sample.filter(sample[_DRAW].to_numpy() < rate * 2.0**64).drop_columns(_DRAW))


def identity_hashes(
    keys: pa.ChunkedArray | None, contents: NDArray | None, occurrence: NDArray | None
) -> NDArray[np.uint64]:
    """Return a hash that identifies each row: that of its key, if there are `keys`.

    Otherwise it combines the row's `contents` hash with its `occurrence`, its number from 1 among
    identical rows.
    """
    if keys is not None:
        return np.ascontiguousarray(hash_keys(keys)[:, 0])
    assert contents is not None
    assert occurrence is not None
    return contents + (occurrence - 1).astype(np.uint64) * _ODD


def rows_of(digest: pa.Table, rows: NDArray) -> pa.Table:
    """Take these `rows` of a parsed partition, and add their numbers as the column `POSITION`."""
    return _compacted(digest.take(rows)).append_column(POSITION, pa.array(rows, pa.int64()))


def _compacted(digest: pa.Table) -> pa.Table:
    """Drop the dictionary values that no row uses. They would count as values of the column."""
    for place, field in enumerate(digest.schema):
        if pa.types.is_dictionary(field.type):
            cells = digest.column(place).combine_chunks()
            used = cells.indices.dictionary_encode()
            cells = pa.DictionaryArray.from_arrays(
                used.indices, cells.dictionary.take(used.dictionary)
            )
            digest = digest.set_column(place, field.name, cells)
    return digest
