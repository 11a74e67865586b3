"""Tells apart equal image paths that refer to different files, when a split is audited.

Each subset may have a folder of its own, in which the names start again at 0000.png.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.links.images.image_records import IMAGE, fields_of
from evensplit.model.buffers import codes_of, plain
from evensplit.model.compact import CompactTable


def with_files_told_apart(table: CompactTable) -> CompactTable:
    """Return the table with rows told apart whose image paths are equal but whose images differ.

    Such rows then no longer count as identical, or as having the same key or group.
    """
    key = next((role.name for role in table.schema.columns if role.role == "key"), None)
    for column, sketches in table.sketches.get(IMAGE, {}).items():
        if sketches.type == pa.null():
            continue
        files = codes_of(plain(fields_of(sketches)["hash"]).dictionary_encode())
        if table.identical is not None and column != key:
            table = replace(table, identical=_repeats(table.identical, files))
        if table.equal_keys is not None and column == key:
            table = replace(table, equal_keys=_repeats(table.equal_keys, files))
        ids = table.group_ids.get(column)
        if ids is not None and pa.types.is_dictionary(ids.type):
            numbers, firsts = _divided(codes := codes_of(ids), files)
            paths = ids.take(firsts).dictionary_decode().fill_null("")
            own = pa.DictionaryArray.from_arrays(numbers, paths, mask=codes < 0)
            table = replace(table, group_ids={**table.group_ids, column: own})
    return table


def _divided(numbers: NDArray, files: NDArray) -> tuple[NDArray[np.int32], NDArray]:
    """Renumber the rows' group `numbers` so that rows whose file contents differ are told apart.

    `files` numbers each row's content, with -1 for a missing file. A group with a missing file
    stays whole. Returns the new numbers, and the first row that has each.
    """
    files = np.where(np.isin(numbers, numbers[files < 0]), -1, files)
    pairs = np.column_stack([numbers, files])
    _, firsts, divided = np.unique(pairs, axis=0, return_index=True, return_inverse=True)
    return divided.astype(np.int32), firsts


def _repeats(numbers: NDArray, files: NDArray) -> NDArray[np.int32] | None:
    divided, firsts = _divided(numbers, files)
    return divided if len(firsts) < len(divided) else None
