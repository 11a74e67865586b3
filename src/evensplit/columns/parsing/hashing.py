"""128-bit hashes of rows and keys. The ledger stores them, so they must never change.

A row's hash is a sum over its cells, each mixed with its column's name, so column order plays no
part. Empty cells add nothing. A number, a flag or an ISO date hashes alike as text and under its
own type, so a row with no key is still known after another program has saved its file.
"""

import hashlib
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.columns.parsing.text_dates import to_seconds
from evensplit.compiled import kernel, kernel_step
from evensplit.inputs.tables.file_limits import MAX_NESTING
from evensplit.inputs.text_numbers import MAX_DIGITS, plain_numbers
from evensplit.model.buffers import (
    TEXT,
    bytes_and_offsets,
    is_date,
    is_number,
    list_items,
    matches,
    plain,
    to_numpy,
)
from evensplit.model.limits import require_within
from evensplit.workers import run_each
from evensplit.workers.blocks import in_blocks

_ODD = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIX, _SECOND_MIX = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
_NUMBER, _MOMENT, _DURATION = np.uint64(2), np.uint64(4), np.uint64(6)
_FEW_VALUES = 256
"""Integers below this are hashed through a lookup table. It affects only speed."""
_YES, _NO = ("true", "True", "TRUE"), ("false", "False", "FALSE")
# Part of the stored hash, so it must not follow the list of missing values used elsewhere.
_GAPS = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")
_SPELLED = pa.array([*_YES, *_NO, *_GAPS], TEXT)
_SPELLED_VALUES = np.repeat([1.0, 0.0, np.nan], [len(_YES), len(_NO), len(_GAPS)])
_NESTED_BYTES = 1 << 21
"""Bytes of a list column hashed at once. Hashing takes about 50 bytes of memory per list item."""
_ISO_DATE = r"^(?:1[7-9]|2[01])\d\d-\d\d-\d\d(?:[ T]\d\d:\d\d:\d\d)?$"


class _Words(NamedTuple):
    """Each cell of a column as two 64-bit integers, ready to hash.

    `second` is 0 only for an empty cell.
    """

    first: NDArray[np.uint64]
    second: NDArray[np.uint64]


def add_column(
    hashes: NDArray[np.uint64],
    name: str,
    cells: pa.Array,
    numbers: NDArray | None,
    has_semicolons: bool,
) -> None:
    """Hash the cells of the column `name`, and add the results to the row `hashes`, in place.

    For a text column, `numbers` holds its cells parsed as plain numbers, with NaN for the rest.
    `has_semicolons` says that the file is semicolon-separated, so numbers may have decimal commas.
    """

    def add(rows: slice) -> None:
        own = None if numbers is None else numbers[rows]
        _add_cells(hashes[rows], name, cells[rows], own, has_semicolons)

    if pa.types.is_nested(cells.type) and cells.nbytes > _NESTED_BYTES:
        step = len(cells) * _NESTED_BYTES // cells.nbytes + 1
        run_each(add, [slice(start, start + step) for start in range(0, len(cells), step)])
    else:
        in_blocks(add, len(cells))


def _add_cells(
    hashes: NDArray[np.uint64],
    name: str,
    cells: pa.Array,
    numbers: NDArray | None,
    has_semicolons: bool,
) -> None:
    if _add_few_integers(hashes, name, cells):
        return
    if cells.type == pa.float64():
        numbers = to_numpy(cells).view()
        numbers.flags.writeable = False  # Or numba would compile the kernel for both kinds.
        _mix_numbers_into(hashes, numbers, _salt(name))
        return
    if numbers is not None and has_semicolons and np.isnan(numbers).any():
        numbers = plain_numbers(pc.replace_substring(cells, ",", "."))
    _add(hashes, name, _words(cells, 0) if numbers is None else _text_words(cells, numbers))


def _add_few_integers(hashes: NDArray[np.uint64], name: str, cells: pa.Array) -> bool:
    """Add a column of small integers to the row hashes by lookup table, which is faster.

    Returns False, and changes nothing, if the column is short or holds anything else.
    """
    is_integer = pa.types.is_integer(cells.type) or pa.types.is_boolean(cells.type)
    if not is_integer or cells.null_count or len(cells) < 16 * _FEW_VALUES:
        return False
    values = to_numpy(cells)
    if values.min() < 0 or (highest := int(values.max())) >= _FEW_VALUES:
        return False
    of_value = np.zeros((highest + 1, 2), dtype=np.uint64)
    _add(of_value, name, _number_words(np.arange(highest + 1.0), _NUMBER))
    _look_up_into(hashes, values.astype(np.uint8), of_value)
    return True


def hash_cells(hashes: NDArray[np.uint64]) -> pa.Array:
    """View (n_rows, 2) hashes as an Arrow column of 16-byte values, without a copy."""
    return pa.Array.from_buffers(pa.binary(16), len(hashes), [None, pa.py_buffer(hashes)])


def hash_words(cells: pa.ChunkedArray) -> NDArray[np.uint64]:
    """Convert an Arrow column of 16-byte hashes to a uint64 array of shape (n_rows, 2).

    It is column-major, since the record of row assignments reads the first column alone.
    """
    words, start = np.empty((len(cells), 2), np.uint64, order="F"), 0
    for chunk in filter(len, cells.chunks):
        own = np.frombuffer(chunk.buffers()[1], np.uint64, 2 * len(chunk), 16 * chunk.offset)
        words[start : (start := start + len(chunk))] = own.reshape(-1, 2)
    return words


def hash_keys(keys: pa.ChunkedArray) -> NDArray[np.uint64]:
    """Hash each key to 128 bits, as an array of shape (n_keys, 2)."""
    hashes = np.zeros((len(keys), 2), dtype=np.uint64)
    in_blocks(lambda rows: _add(hashes[rows], "", _byte_words(plain(keys[rows]))), len(keys))
    return hashes


def _add(hashes: NDArray[np.uint64], name: str, cells: _Words) -> None:
    _mix_into(hashes, *cells, _salt(name))


def _salt(name: str) -> NDArray[np.uint64]:
    return np.frombuffer(hashlib.blake2b(name.encode(), digest_size=16).digest(), dtype="<u8")


def _words(cells: pa.Array, depth: int) -> _Words:
    kind = cells.type
    if kind == TEXT:
        return _text_words(cells, plain_numbers(cells))
    if kind == pa.large_binary():
        return _byte_words(cells)
    if pa.types.is_integer(kind) and _has_long_integers(cells):
        return _words(cells.cast(TEXT), depth)
    if is_number(kind) or pa.types.is_null(kind):
        return _number_words(to_numpy(cells.cast(pa.float64())), _NUMBER)
    if is_date(kind):
        return _number_words(to_seconds(cells), _MOMENT)
    if pa.types.is_duration(kind):
        return _number_words(to_numpy(cells) / np.timedelta64(1, "s"), _DURATION)
    if pa.types.is_nested(kind) and not pa.types.is_union(kind):
        require_within(depth + 1, MAX_NESTING, "levels of nesting in a cell")
        return _nested_words(cells, depth + 1)
    texts = [None if cell is None else str(cell) for cell in cells.to_pylist()]
    return _byte_words(pa.array(texts, TEXT))


def _has_long_integers(cells: pa.Array) -> bool:
    extremes = pc.min_max(cells).as_py().values() if cells.type.bit_width == 64 else ()
    return any(abs(extreme or 0) >= 10**MAX_DIGITS for extreme in extremes)


def _number_words(numbers: NDArray[np.float64], tag: np.uint64) -> _Words:
    return _Words((numbers + 0.0).view(np.uint64), (numbers == numbers) * tag)


def _text_words(texts: pa.Array, numbers: NDArray[np.float64]) -> _Words:
    words = _number_words(numbers, _NUMBER)
    if np.count_nonzero(words.second) + texts.null_count == len(texts):
        return words
    content, offsets = bytes_and_offsets(texts)
    _hash_bytes(content, offsets, *words)

    lengths = np.diff(offsets)
    rows = np.flatnonzero(lengths <= max(map(len, _NO)))
    places = pc.index_in(texts.take(rows), _SPELLED)
    values = _SPELLED_VALUES[to_numpy(places.drop_null())]
    rows = rows[to_numpy(places.is_valid())]
    words.first[rows], words.second[rows] = _number_words(values, _NUMBER)

    rows = np.flatnonzero(lengths >= len("yyyy-mm-dd"))
    rows = rows[content[offsets[rows] + len("yyyy")] == ord("-")]
    if len(rows):
        seconds = _iso_seconds(texts.take(rows))
        rows, seconds = rows[seconds == seconds], seconds[seconds == seconds]
        words.first[rows], words.second[rows] = _number_words(seconds, _MOMENT)
    return words


def _iso_seconds(texts: pa.Array) -> NDArray[np.float64]:
    """Seconds since 1970 for the texts that are ISO dates, and NaN for the others."""
    import pandas as pd

    dates = pc.if_else(matches(texts, _ISO_DATE), texts, None).to_pandas()
    return to_seconds(pa.array(pd.to_datetime(dates, format="ISO8601", errors="coerce")))


def _byte_words(texts: pa.Array) -> _Words:
    words = _Words(*np.zeros((2, len(texts)), dtype=np.uint64))
    _hash_bytes(*bytes_and_offsets(texts), *words)
    return words


def _nested_words(cells: pa.Array, depth: int) -> _Words:
    if pa.types.is_struct(cells.type):
        sums = np.zeros((len(cells), 2), dtype=np.uint64)
        for field, child in zip(cells.type, cells.flatten(), strict=True):
            _add(sums, field.name, _words(plain(child), depth))
        return _Words(sums[:, 0].copy(), sums[:, 1].copy())

    items, starts = list_items(cells)
    is_map = pa.types.is_map(cells.type)
    if is_map:
        items = pa.StructArray.from_arrays(items.flatten(), ["key", "value"])
    words = _words(items, depth - is_map)
    if not is_map:
        places = np.arange(1, len(items) + 1) - np.repeat(starts[:-1], np.diff(starts))
        words.first[words.second == 0] = 0
        words.second[:] += places.astype(np.uint64) * _ODD
    running = np.zeros((len(items) + 1, 2), dtype=np.uint64)
    _add(running[1:], "", words)
    first, second = (np.diff(np.cumsum(lane)[starts]) for lane in running.T)
    return _Words(first, second)


@kernel
def _hash_bytes(
    content: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    first: NDArray[np.uint64],
    second: NDArray[np.uint64],
) -> None:
    """Hash each cell's bytes to two 64-bit integers, written to `first` and `second`.

    Cell i is `content[offsets[i]:offsets[i + 1]]`. Empty cells are skipped, as are those whose
    `second` is already non-zero.
    """
    eight = np.uint64(8)
    for row in range(len(first)):
        at, end = np.uint64(offsets[row]), np.uint64(offsets[row + 1])
        if second[row] or at == end:
            continue
        one, other = (end - at) * _ODD, _ODD
        while at < end:
            word = np.uint64(0)
            if at + eight <= end:  # A fixed count, which compiles to a single load.
                for byte in range(8):
                    word |= np.uint64(content[at + np.uint64(byte)]) << np.uint64(8 * byte)
            else:
                for byte in range(np.int64(end - at)):
                    word |= np.uint64(content[at + np.uint64(byte)]) << np.uint64(8 * byte)
            at += eight
            one = (one ^ word) * _FIRST_MIX
            one ^= one >> np.uint64(32)
            other = (other + one) * _SECOND_MIX
            other ^= other >> np.uint64(29)
            one, other = other, one
        first[row], second[row] = one, other | np.uint64(1)


@kernel
def _mix(word: np.uint64) -> np.uint64:
    """Scramble a 64-bit integer with the finaliser of SplitMix64."""
    word = (word ^ (word >> np.uint64(30))) * _FIRST_MIX
    word = (word ^ (word >> np.uint64(27))) * _SECOND_MIX
    return word ^ (word >> np.uint64(31))


@kernel
def _mix_into(
    hashes: NDArray[np.uint64],
    first: NDArray[np.uint64],
    second: NDArray[np.uint64],
    salt: NDArray[np.uint64],
) -> None:
    for row in range(len(first)):
        if second[row]:
            _mix_cell(hashes, row, first[row], second[row], salt)


@kernel
def _mix_numbers_into(hashes: NDArray[np.uint64], numbers: NDArray, salt: NDArray) -> None:
    """Hash each float with `salt` and add the result to its row of `hashes`, in place. Skip NaN.

    It is a shortcut for `_number_words` followed by `_mix_into`, with no temporary arrays.
    """
    for row in range(len(numbers)):
        if numbers[row] == numbers[row]:
            _mix_cell(hashes, row, np.float64(numbers[row] + 0.0).view(np.uint64), _NUMBER, salt)


@kernel_step
def _mix_cell(
    hashes: NDArray, row: int, first: np.uint64, second: np.uint64, salt: NDArray
) -> None:
    one = _mix(first ^ salt[0])
    other = _mix((second ^ salt[1]) + one)
    hashes[row, 0] += _mix(one ^ other)
    hashes[row, 1] += other


@kernel
def _look_up_into(
    hashes: NDArray[np.uint64], values: NDArray[np.uint8], of_value: NDArray[np.uint64]
) -> None:
    for row in range(len(values)):
        hashes[row, 0] += of_value[values[row], 0]
        hashes[row, 1] += of_value[values[row], 1]
