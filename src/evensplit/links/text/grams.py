"""Character 5-grams of UTF-8 text, as 32-bit hashes, and the Jaccard index of two sets of them."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.compiled import inner_kernel, kernel_step
from evensplit.model.buffers import TEXT, bytes_and_offsets

GRAM = np.int64(5)
"""The characters in an n-gram. As a Python int, it would make numba recompile `write_grams`."""
ODD = np.uint64(0x9E3779B97F4A7C15)
HIGH_BITS = np.uint64(0x8080808080808080)
_BASE = np.uint64(0xBF58476D1CE4E5B9)
_IN_ONE, _IN_OTHER = 1, 2


class Utf8(NamedTuple):
    """Texts as two arrays that numba can read: their UTF-8 bytes, and where each text starts."""

    content: NDArray[np.uint8]
    offsets: NDArray[np.int64]


def utf8_of(texts: pa.Array) -> Utf8:
    """Convert Arrow texts to the byte and offset arrays that numba can read."""
    return Utf8(*bytes_and_offsets(texts))


def arrow_of(texts: Utf8) -> pa.Array:
    """Convert byte and offset arrays back to an Arrow array of texts."""
    buffers = [None, pa.py_buffer(texts.offsets), pa.py_buffer(texts.content[: texts.offsets[-1]])]
    return pa.Array.from_buffers(TEXT, len(texts.offsets) - 1, buffers)


def gram_buffer(texts: Utf8) -> NDArray[np.uint32]:
    """Allocate an array large enough for the n-gram hashes of the longest of the texts."""
    return np.empty(np.diff(texts.offsets).max(initial=0) + 1, np.uint32)


def gram_table(n_grams: int) -> NDArray[np.int64]:
    """Allocate an empty hash table for `n_grams` n-grams. A slot holds a hash and two flag bits."""
    return np.zeros(8 << int(n_grams).bit_length(), np.int64)


@kernel_step
def span(texts: Utf8, row: int) -> slice:
    """Return the slice of `texts.content` that holds this row's bytes."""
    return slice(texts.offsets[row], texts.offsets[row + 1])


@kernel_step
def mixed(value: np.uint64) -> np.uint64:
    """Scramble the bits of a 64-bit value, as a step in hashing."""
    return (value ^ (value >> np.uint64(32))) * ODD


@kernel_step
def eight_bytes(text: NDArray[np.uint8], place: Any) -> np.uint64:
    """Read eight bytes as one integer. The compiler makes this a single load."""
    word = np.uint64(0)
    for step in range(8):
        word |= np.uint64(text[np.uint64(place + step)]) << np.uint64(8 * step)
    return word


@inner_kernel
def write_grams(text: NDArray[np.uint8], width: Any, grams: NDArray[np.uint32]) -> int:
    """Fill `grams` with the hash of each `width`-character n-gram, and return their number."""
    character = 0
    for place in range(len(text)):  # As if all were ASCII, which a processor does many at a time.
        grams[np.uint64(place)] = text[np.uint64(place)]
        character |= text[np.uint64(place)]
    n_characters = len(text) if character < 0x80 else 0
    for place in range(len(text) - n_characters):
        continues = text[place] & 0xC0 == 0x80
        character = (character << 8 if continues else 0) | text[place]
        n_characters += not continues
        grams[np.uint64(n_characters - 1)] = character
    rolling, power = np.uint64(0), _BASE
    for place in range(min(width - 1, n_characters)):
        rolling, power = rolling * _BASE + np.uint64(grams[place]), power * _BASE
    n_grams, leaving, entering = max(0, n_characters - width + 1), np.uint64(0), grams[width - 1 :]
    for place in range(n_grams):
        rolling = rolling * _BASE + (np.uint64(entering[place]) - leaving * power)
        leaving = np.uint64(grams[place])
        grams[place] = mixed(rolling) >> np.uint64(32)
    return n_grams


@kernel_step
def slot_of(table: NDArray[np.int64], gram: Any) -> np.uint64:
    """Return the slot of the hash table that holds `gram`, or the empty one where it would go."""
    mask = np.uint64(len(table) - 1)
    slot = np.uint64(gram) & mask
    while table[slot] != 0 and table[slot] >> 2 != gram:
        slot = (slot + np.uint64(1)) & mask
    return slot


@inner_kernel
def jaccard(
    one: NDArray[np.uint8],
    other: NDArray[np.uint8],
    grams: NDArray[np.uint32],
    room: NDArray[np.int64],
) -> float:
    """The Jaccard index of two texts' 5-grams. `room` is a `gram_table` for the longer one."""
    size = 8
    while size < 4 * (len(one) + len(other)):
        size *= 2
    table = room[:size]
    table[:] = 0
    n_either = n_both = 0
    for flag, text in ((_IN_ONE, one), (_IN_OTHER, other)):
        for place in range(write_grams(text, GRAM, grams)):
            gram = np.int64(grams[place])
            slot = slot_of(table, gram)
            flags = table[slot] & 3
            n_either += flags == 0
            n_both += flags == 3 - flag
            table[slot] = gram << 2 | flags | flag
    return n_both / max(n_either, 1)
