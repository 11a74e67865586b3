"""Helpers that normalise Arrow arrays and convert them to NumPy."""

import ctypes
import gc
import sys

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

TEXT = pa.large_string()


def plain(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Convert a column to one contiguous array: no dictionary or extension type, text as `TEXT`.

    Decimals and UUIDs become text too, bytes become `large_binary`, and float16 becomes float32.
    """
    kind = column.type
    if isinstance(kind, pa.UuidType):
        return pa.array([cell and str(cell) for cell in column.to_pylist()], TEXT)
    if isinstance(kind, pa.BaseExtensionType):
        return plain(column.cast(kind.storage_type))
    if pa.types.is_dictionary(kind):
        chunks = column.chunks if isinstance(column, pa.ChunkedArray) else [column]
        decoded = [plain(chunk.dictionary).take(chunk.indices) for chunk in chunks]
        return pa.concat_arrays(decoded) if decoded else pa.nulls(0)
    if kind in (pa.string(), pa.string_view()) or pa.types.is_decimal(kind):
        column = column.cast(TEXT)
    elif kind in (pa.binary(), pa.binary_view()) or pa.types.is_fixed_size_binary(kind):
        column = column.cast(pa.large_binary())
    elif pa.types.is_float16(kind):
        column = column.cast(pa.float32())
    if isinstance(column, pa.ChunkedArray):
        return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return column


def release_memory(thoroughly: bool = False) -> None:
    """Return Arrow's freed memory to the system, so that NumPy can use it.

    `thoroughly` also collects garbage and trims the C heap: slower, but needed after a wide table.
    """
    if thoroughly:
        gc.collect()
        if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
            libc.malloc_trim(0)
    pa.default_memory_pool().release_unused()


def is_number(kind: pa.DataType) -> bool:
    """Whether an Arrow type is an integer, a float or a boolean."""
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind)


def is_date(kind: pa.DataType) -> bool:
    """Whether an Arrow type is a date or a timestamp."""
    return pa.types.is_timestamp(kind) or pa.types.is_date(kind)


def bytes_and_offsets(texts: pa.Array) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """The UTF-8 bytes and row offsets of `texts`, for a numba kernel. A null is an empty text.

    `texts` must have the type `TEXT`. Both arrays are always read-only, since numba would compile a
    second version for writable arrays.
    """
    if texts.null_count:
        texts = texts.fill_null(pa.scalar("", texts.type))
    _, offsets, data = texts.buffers()
    ends = np.frombuffer(offsets or bytes(8), np.int64)[texts.offset :][: len(texts) + 1]
    content = np.frombuffer(data or b"", np.uint8)
    ends.flags.writeable = content.flags.writeable = False
    return content, ends


def to_numpy(array: pa.Array) -> NDArray:
    """Convert to NumPy. A numeric array with nulls becomes floats with NaN."""
    return array.to_numpy(zero_copy_only=False)


def as_flags(column: pa.ChunkedArray) -> NDArray[np.bool_]:
    """Convert booleans to NumPy, with null as False. Several times faster than Arrow's own way."""
    bits = plain(column.fill_null(False) if column.null_count else column)
    cells = np.unpackbits(np.frombuffer(bits.buffers()[1] or b"", np.uint8), bitorder="little")
    return cells[bits.offset :][: len(bits)].view(bool)


def codes_of(encoded: pa.DictionaryArray) -> NDArray:
    """Each row's index into the dictionary, or -1 for a null."""
    indices = encoded.indices
    return to_numpy(indices.fill_null(-1) if indices.null_count else indices)


def matches(texts: pa.Array, pattern: str) -> NDArray[np.bool_]:
    """For each text, whether the regex matches anywhere in it. False for a null."""
    found = pc.match_substring_regex(texts, pattern)
    return to_numpy(found.fill_null(False) if found.null_count else found)


def any_holds(texts: pa.Array, part: str) -> bool:
    """Whether any of the texts contains the substring `part`."""
    return bool(pc.any(pc.match_substring(texts, part)).as_py())


def try_cast(texts: pa.Array, kind: pa.DataType) -> pa.Array | None:
    try:
        texts[:64].cast(kind)  # Try a few cells first: a failing cast is slow on many.
        return texts.cast(kind)
    except pa.ArrowInvalid:
        return None


def list_items(lists: pa.Array) -> tuple[pa.Array, NDArray[np.int64]]:
    """The flattened items of a list or map column, and each row's offset into them.

    Row i has the items from `offsets[i]` to `offsets[i + 1]`, and a null row has none.
    """
    if pa.types.is_map(lists.type):
        entry = pa.struct([lists.type.key_field, lists.type.item_field])
        lists = lists.view(pa.list_(pa.field("entries", entry, nullable=False)))
    lengths = to_numpy(pc.list_value_length(lists).fill_null(0))
    return plain(lists.flatten()), np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
