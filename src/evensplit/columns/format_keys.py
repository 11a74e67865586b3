"""Drops the key that a file format implies, when it is not valid across all input files."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from evensplit.columns.digest_notes import DigestNotes
from evensplit.columns.id_cells import IDS
from evensplit.columns.parsing.hashing import add_column, hash_cells, hash_words
from evensplit.columns.reduction import COLUMN_PREFIX, HASHES
from evensplit.columns.sketch_columns import sketch_name
from evensplit.inputs.text_numbers import plain_numbers
from evensplit.model.buffers import plain
from evensplit.model.column_names import fold


def agree_on_key(digests: dict[str, pa.Table], notes: Mapping[str, DigestNotes]) -> None:
    """Stop using the key column that the file format implies, if it cannot identify rows overall.

    That is so if the files have different key columns, or each numbers its rows afresh. The key
    then becomes an ordinary id column. Changes each file's reduced table (`digests`) and its
    `notes` in place.
    """
    filled = [note for name, note in notes.items() if digests[name].num_rows]
    differ = len({note.hinted_roles.get("key") for note in filled}) > 1
    if not (differ or (len(filled) > 1 and all(note.key_is_local for note in filled))):
        return
    for name, note in notes.items():
        if key := note.hinted_roles.pop("key", None):
            digests[name] = _without_key(digests[name], fold(key))
            note.left_out[fold(key)] = "id"


def _without_key(digest: pa.Table, identity: str) -> pa.Table:
    cells = plain(digest[COLUMN_PREFIX + identity])
    hashes = np.ascontiguousarray(hash_words(digest[HASHES]))
    add_column(hashes, identity, cells, plain_numbers(cells), False)
    columns = dict(zip(digest.column_names, digest.columns, strict=True))
    del columns[COLUMN_PREFIX + identity]
    columns |= {HASHES: hash_cells(hashes), sketch_name(IDS, identity): cells}
    return pa.table(columns, metadata=digest.schema.metadata)
