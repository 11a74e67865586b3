"""How the ledger knows a row, and notices that its labels changed. Both are part of the format."""

import hashlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.model.compact import CompactTable
from evensplit.model.variables import Labels


def row_keys(table: CompactTable) -> pa.ChunkedArray:
    """The key column, or else each row's content hash and occurrence number, as `9f…c2-1`."""
    if table.keys is not None:
        return table.keys.cast(pa.large_string())
    digits = table.contents.astype(">u8").tobytes().hex().encode()
    hashes = pa.Array.from_buffers(pa.binary(32), len(table.contents), [None, pa.py_buffer(digits)])
    text = pa.large_string()
    parts = hashes.cast(pa.large_binary()).cast(text), pa.array(occurrences(hashes)).cast(text)
    return pa.chunked_array([pc.binary_join_element_wise(*parts, pa.scalar("-", text))])


def label_hashes(labels: Labels) -> NDArray[np.uint64]:
    """A number per row that depends on its labels' names and counts, and on no other row."""
    digests = b"".join(
        hashlib.blake2b(name.encode(), digest_size=16).digest() for name in labels.names
    )
    when_present, when_unknown = np.frombuffer(digests, dtype="<u8").reshape(-1, 2).T
    hashes = np.empty(labels.counts.shape[0], dtype=np.uint64)
    for start in range(0, len(hashes), block := 1 << 19):  # A 64-bit copy of all would be large.
        rows = slice(start, start + block)
        hashes[rows] = labels.counts[rows].astype(np.uint64) @ when_present
        if labels.unknown is not None:
            hashes[rows] += labels.unknown[rows].astype(np.uint64) @ when_unknown
    return hashes


def occurrences(values: pa.Array) -> NDArray[np.int64]:
    """1 for the first row with a value, 2 for the second, and so on."""
    codes = values.dictionary_encode().indices.to_numpy()
    sizes = np.bincount(codes)
    numbers = np.empty(len(codes), dtype=np.int64)
    firsts = np.repeat(np.cumsum(sizes) - sizes, sizes)
    numbers[np.argsort(codes, kind="stable")] = np.arange(len(codes)) - firsts + 1
    return numbers
