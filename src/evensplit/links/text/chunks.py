"""Processes a chunked Arrow array of texts without concatenating its chunks."""

from collections.abc import Callable
from itertools import pairwise
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.links.text.grams import Utf8, utf8_of
from evensplit.model.buffers import plain
from evensplit.workers import run_each

Result = TypeVar("Result")

BLOCK_BYTES = 8 << 20
"""The bytes of text per task. Less spreads better over threads, with more overhead."""


def lengths_of(texts: pa.ChunkedArray) -> NDArray[np.int64]:
    return pc.binary_length(texts).fill_null(0).to_numpy()


def gather(texts: pa.ChunkedArray, places: NDArray) -> pa.Array:
    """Return the texts at the indices `places`. Arrow's `take` would first copy all the chunks."""
    if texts.num_chunks == 1:
        return texts.chunk(0).take(places)
    is_taken = np.zeros(len(texts), bool)
    is_taken[places] = True
    return plain(texts.filter(is_taken)).take(np.cumsum(is_taken)[places] - 1)


def over_blocks(work: Callable[[slice, Utf8], Result], texts: pa.ChunkedArray) -> list[Result]:
    """Call `work(row slice, texts)` on each block of the texts, and return the results.

    Large inputs are processed on threads.
    """
    blocks, first = [], 0
    for chunk in texts.chunks:
        content, offsets = utf8_of(chunk)
        cuts = offsets.searchsorted(np.arange(offsets[0], offsets[-1], BLOCK_BYTES))
        for start, stop in pairwise(np.union1d(cuts, [0, len(chunk)]).tolist()):
            places = slice(first + start, first + stop)
            blocks.append((places, Utf8(content, offsets[start : stop + 1])))
        first += len(chunk)
    if texts.nbytes <= BLOCK_BYTES:
        return [work(*block) for block in blocks]
    return run_each(lambda block: work(*block), blocks)
