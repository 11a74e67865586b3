"""Computes text fingerprints ("sketches"): the normalised text, its hash and its MinHash."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.compiled import inner_kernel, kernel_step
from evensplit.links.text.chunks import over_blocks
from evensplit.links.text.folding import fold
from evensplit.links.text.grams import (
    GRAM,
    ODD,
    Utf8,
    gram_buffer,
    mixed,
    span,
    write_grams,
)
from evensplit.model.buffers import TEXT

N_MINIMA = 128
"""The MinHash values per text, at one byte each. More estimates the Jaccard index better, so that
fewer pairs are compared in vain, in more time and memory. `near_texts` counts them in one byte.
"""
_EMPTY = np.uint32(0xFFFFFFFF)
SCHEMA = pa.schema({"folded": TEXT, "hash": pa.uint64(), "minima": pa.binary(N_MINIMA)})

# Stored sketches hold minima under these, so they are spelt out rather than drawn by a library.
_MULTIPLIERS = np.array(
    [pow(int(ODD), power + 1, 2**64) >> 32 | 1 for power in range(N_MINIMA)], np.uint32
)


class Sketches(NamedTuple):
    """Texts, with their hashes and MinHash values, as arrays that numba can read."""

    texts: Utf8
    hashes: NDArray[np.uint64]
    minima: NDArray[np.uint8]


def sketch(texts: pa.Array | pa.ChunkedArray) -> pa.Table:
    """Fingerprint each text as a row: the normalised text, its hash (0 if empty) and its MinHash.

    A row depends on its own text alone, so sketches of partitions or columns can be concatenated.

    >>> sketch(pa.array(["Hello,  World!", None]))["folded"].to_pylist()
    ['hello world', '']
    """
    return sketch_folded(fold(texts))


def sketch_folded(folded: pa.Array) -> pa.Table:
    """Return a table of the already normalised texts, with each one's hash and MinHash values."""
    hashes, minima = np.empty(len(folded), np.uint64), np.empty((len(folded), N_MINIMA), np.uint8)

    def sketch_block(rows: slice, texts: Utf8) -> None:
        lowest = np.empty(2 * N_MINIMA, np.uint32)
        _sketch_all(Sketches(texts, hashes[rows], minima[rows]), gram_buffer(texts), lowest)

    over_blocks(sketch_block, pa.chunked_array([folded]))
    packed = pa.Array.from_buffers(pa.binary(N_MINIMA), len(folded), [None, pa.py_buffer(minima)])
    return pa.table([folded, hashes, packed], schema=SCHEMA)


def minima_of(sketches: pa.Table) -> NDArray[np.uint8]:
    """The MinHash values as a read-only array of texts by `N_MINIMA`. One chunk is not copied."""
    column = sketches["minima"]
    packed = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    minima = np.frombuffer(packed.buffers()[1] or b"", np.uint8)[packed.offset * N_MINIMA :]
    minima = minima[: len(packed) * N_MINIMA].reshape(-1, N_MINIMA)
    minima.flags.writeable = False
    return minima


@inner_kernel
def _sketch_all(sketches: Sketches, grams: NDArray[np.uint32], lowest: NDArray[np.uint32]) -> None:
    """Fill in each text's hash and MinHash values, by one-permutation hashing of its 5-grams.

    Each gram falls in one of 128 bins, which keeps its lowest. An empty bin gets the lowest of all
    grams under that bin's own hash. Two texts then agree in a bin as often as their Jaccard index
    says, and a long text takes one pass, not 128.
    """
    binned, fallback = lowest[:N_MINIMA], lowest[N_MINIMA:]
    for row in range(len(sketches.hashes)):
        text = sketches.texts.content[span(sketches.texts, row)]
        n_grams, state = write_grams(text, GRAM, grams), np.uint64(len(text))
        if n_grams == 0:  # Too short for a gram, so the whole text stands for one.
            for byte in text:
                state = mixed(state * ODD + np.uint64(byte))
            grams[0], n_grams = state >> np.uint64(32), 1
        binned[:] = _EMPTY
        for gram in grams[:n_grams]:
            state = state * ODD + np.uint64(gram)
            own = np.uint64(gram) % np.uint64(N_MINIMA)
            binned[own] = min(binned[own], gram)
        sketches.hashes[row] = mixed(state)
        _fill_empty(grams[:n_grams], binned, fallback)
        for place in range(N_MINIMA):
            # One byte of each minimum is enough: unequal ones then agree once in 256 times.
            sketches.minima[row, place] = np.uint32(binned[place] * _MULTIPLIERS[0]) >> 24


@kernel_step
def _fill_empty(grams: NDArray, binned: NDArray[np.uint32], fallback: NDArray[np.uint32]) -> None:
    """Fill each empty MinHash bin with the lowest of all n-grams under that bin's own hash."""
    if len(grams) < N_MINIMA:
        _find_lowest(grams, fallback)
        for place in range(N_MINIMA):
            binned[place] = fallback[place] if binned[place] == _EMPTY else binned[place]
        return
    for place in range(N_MINIMA):
        if binned[place] == _EMPTY:
            low, factor = _EMPTY, _MULTIPLIERS[place]
            for at in range(len(grams)):
                low = min(low, np.uint32(grams[np.uint64(at)] * factor))
            binned[place] = low


@inner_kernel
def _find_lowest(grams: NDArray[np.uint32], lowest: NDArray[np.uint32]) -> None:
    """Fill `lowest` with the minimum of the n-grams under each MinHash hash function.

    It takes four n-grams per pass, to save loads and stores.
    """
    lowest[:] = _EMPTY
    last = len(grams) - 1
    for start in range(0, len(grams), 4):
        first, second = grams[start], grams[min(start + 1, last)]
        third, fourth = grams[min(start + 2, last)], grams[min(start + 3, last)]
        for place in range(len(lowest)):
            factor = _MULTIPLIERS[place]
            low = min(np.uint32(first * factor), np.uint32(second * factor))
            low = min(low, np.uint32(third * factor), np.uint32(fourth * factor))
            lowest[place] = min(lowest[place], low)
