"""Computes the keys and label hashes by which a later run recognises rows.

They are stored in the ledger, so changing either changes the stored format.
"""

import binascii
import hashlib
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evensplit.model.buffers import TEXT
from evensplit.model.compact import CompactTable
from evensplit.model.variables import Labels
from evensplit.workers.blocks import in_blocks


def row_keys(table: CompactTable) -> pa.ChunkedArray:
    """The key column, or else each row's content hash and occurrence number, as `9f…c2-1`."""
    if table.keys is not None:
        return table.keys.cast(pa.large_string())
    return content_keys(table.contents, occurrences(pa.array(table.contents[:, 0])))


def content_keys(contents: NDArray[np.uint64], occurrence: NDArray) -> pa.ChunkedArray:
    digits = binascii.hexlify(contents.astype(">u8", order="C").data)
    ends = pa.py_buffer(np.arange(len(contents) + 1) * 32)
    hashes = pa.Array.from_buffers(TEXT, len(contents), [None, ends, pa.py_buffer(digits)])
    numbers = pa.array(occurrence).cast(TEXT)
    return pa.chunked_array([pc.binary_join_element_wise(hashes, numbers, pa.scalar("-", TEXT))])


def label_hashes(labels: Labels) -> NDArray[np.uint64]:
    """Hash each row's label names and counts. A row's hash depends on no other row."""
    digests = b"".join(
        hashlib.blake2b(name.encode(), digest_size=16).digest() for name in labels.names
    )
    when_present, when_unknown = np.frombuffer(digests, dtype="<u8").reshape(-1, 2).T
    hashes = np.zeros(labels.counts.shape[0], dtype=np.uint64)

    def add(matrix: csr_array, words: NDArray[np.uint64], rows: slice) -> None:
        starts = matrix.indptr[rows.start : rows.stop + 1]
        entries = slice(starts[0], starts[-1])
        running = np.zeros(starts[-1] - starts[0] + 1, dtype=np.uint64)
        terms = words.take(matrix.indices[entries]) * matrix.data[entries].astype(np.uint64)
        np.cumsum(terms, out=running[1:])
        hashes[rows] += np.diff(running.take(starts - starts[0]))

    in_blocks(partial(add, labels.counts, when_present), len(hashes))
    if labels.unknown is not None:
        in_blocks(partial(add, labels.unknown, when_unknown), len(hashes))
    return hashes


def occurrences(values: pa.Array) -> NDArray[np.int64]:
    """Number the repeats of each value: 1 for its first occurrence, 2 for its second, and so on."""
    if values.type == pa.uint64() and np.diff(np.sort(values.to_numpy())).all():
        return np.ones(len(values), np.int64)
    codes = values.dictionary_encode().indices.to_numpy()
    sizes = np.bincount(codes)
    numbers = np.empty(len(codes), dtype=np.int64)
    firsts = np.repeat(np.cumsum(sizes) - sizes, sizes)
    numbers[np.argsort(codes, kind="stable")] = np.arange(len(codes)) - firsts + 1
    return numbers
