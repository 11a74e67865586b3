"""Works on the texts of many partitions without putting them all in one array."""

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
"""Of text for one task. Less would spread better over threads, at more cost in starting tasks."""


def lengths_of(texts: pa.ChunkedArray) -> NDArray[np.int64]:
    return pc.binary_length(texts).fill_null(0).to_numpy()


def gather(texts: pa.ChunkedArray, places: NDArray) -> pa.Array:
    """`texts.take(places)`, which would first copy all the chunks into one."""
    if texts.num_chunks == 1:
        return texts.chunk(0).take(places)
    is_taken = np.zeros(len(texts), bool)
    is_taken[places] = True
    return plain(texts.filter(is_taken)).take(np.cumsum(is_taken)[places] - 1)


def over_blocks(work: Callable[[slice, Utf8], Result], texts: pa.ChunkedArray) -> list[Result]:
    """`work` on each run of texts and their places, on threads if there is much of it."""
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
