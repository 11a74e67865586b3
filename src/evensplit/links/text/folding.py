"""Normalises ("folds") the case, punctuation and spaces of text, in any script."""

import sys
import unicodedata
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.compiled import inner_kernel, kernel_step
from evensplit.errors import InputError
from evensplit.links.text.grams import HIGH_BITS, Utf8, arrow_of, eight_bytes, span, utf8_of
from evensplit.model.buffers import TEXT, plain

SPACE = ord(" ")
_N_ASCII = 128
_HANGUL_LETTERS = range(0x1100, 0x1200)


def fold(texts: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Normalise texts to lower-case words with one space between them. A null becomes empty.

    Letters, digits, accents and emoji make words. Full-width, decomposed and other forms of a
    letter fold to the usual one. A text of punctuation alone, such as `:-)`, keeps it.
    """
    texts = _checked(texts)
    codes, counts = _wide_characters(texts)
    if any(map(_combines, codes.tolist())):
        texts = pc.utf8_normalize(texts, "NFC")
        codes, counts = _wide_characters(texts)
    folds = utf8_of(pa.array(map(_folded, [*range(_N_ASCII), *codes.tolist()]), TEXT))
    fold_of_code = np.zeros(codes.max(initial=0) + 1, np.int32)
    fold_of_code[codes] = _N_ASCII + np.arange(len(codes))

    source = utf8_of(texts)
    growth = counts @ np.diff(folds.offsets)[_N_ASCII:]
    n_bytes = source.offsets[-1] - source.offsets[0] + growth + 1
    folded = Utf8(np.empty(n_bytes, np.uint8), np.zeros(len(texts) + 1, np.int64))
    _fold_all(source, folds, fold_of_code, folded)
    return arrow_of(folded)


def _checked(texts: pa.Array | pa.ChunkedArray) -> pa.Array:
    texts = plain(texts)
    if texts.null_count == len(texts):
        return pa.nulls(len(texts), TEXT)
    if texts.type != TEXT:
        raise InputError(f"Near copies are sought among texts, but these are {texts.type}.")
    try:
        texts.validate(full=True)
    except pa.ArrowInvalid as error:
        raise InputError(f"A text is not valid UTF-8 ({error}). Save it as UTF-8.") from error
    return texts


def _wide_characters(texts: pa.Array) -> tuple[NDArray, NDArray]:
    """The code points beyond ASCII that occur, and how often."""
    content, offsets = utf8_of(texts)
    content = content[offsets[0] : offsets[-1]]
    counts = np.zeros(0 if content.max(initial=0) < _N_ASCII else sys.maxunicode + 1, np.int64)
    codes = np.flatnonzero(counts[: _count_wide(content, counts) + 1] if len(counts) else counts)
    return codes, counts[codes]


def _combines(code: int) -> bool:
    return unicodedata.category(chr(code))[0] == "M" or code in _HANGUL_LETTERS


@cache
def _folded(code: int) -> str:
    usual = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", chr(code)).casefold())
    return "".join(map(_in_a_word, usual))


def _in_a_word(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Cf":  # Invisible: soft hyphens, joiners and marks of direction.
        return ""
    return character if category[0] in "LMN" or category in ("So", "Co", "Cn") else " "


@kernel_step
def _decode(text: NDArray[np.uint8], place: int) -> tuple[int, int]:
    """Decode the multi-byte UTF-8 character at `place`. Returns its code point and its end."""
    width = 2 + (text[place] >= 0xE0) + (text[place] >= 0xF0)
    code = text[place] & (0x7F >> width)
    for following in range(place + 1, place + width):
        code = code << 6 | text[following] & 0x3F
    return code, place + width


@kernel_step
def _has_eight_ascii(text: NDArray[np.uint8], place: int) -> bool:
    return place + 8 <= len(text) and eight_bytes(text, place) & HIGH_BITS == 0


@inner_kernel
def _count_wide(content: NDArray[np.uint8], counts: NDArray[np.int64]) -> int:
    """Count each non-ASCII code point into `counts`, and return the highest."""
    place = highest = 0
    while place < len(content):
        if _has_eight_ascii(content, place):
            place += 8
        elif content[np.uint64(place)] < _N_ASCII:
            place += 1
        else:
            code, place = _decode(content, place)
            counts[code] += 1
            highest = max(highest, code)
    return highest


@kernel_step
def append(content: NDArray[np.uint8], end: int, last: int, byte: int) -> tuple[int, int]:
    """Append `byte` to `content` at `end`, unless both it and the `last` byte are spaces.

    Returns the new `end` and `last`.
    """
    content[np.uint64(end)] = byte
    return end + ((byte != SPACE) | (last != SPACE)), np.int64(byte)  # type: ignore[return-value]


@inner_kernel
def _fold_all(source: Utf8, folds: Utf8, fold_of_code: NDArray[np.int32], folded: Utf8) -> None:
    for row in range(len(source.offsets) - 1):
        text, start = source.content[span(source, row)], folded.offsets[row]
        place, end, last = 0, start, SPACE
        while place < len(text):
            byte = text[np.uint64(place)]
            if _has_eight_ascii(text, place):
                for step in range(8):
                    byte = text[np.uint64(place + step)]
                    end, last = append(folded.content, end, last, folds.content[byte])
                place += 8
            elif byte < _N_ASCII:
                end, last = append(folded.content, end, last, folds.content[byte])
                place += 1
            else:
                code, place = _decode(text, place)
                for byte in folds.content[span(folds, fold_of_code[code])]:
                    end, last = append(folded.content, end, last, byte)
        if end == start:
            for byte in text:
                if SPACE < byte < _N_ASCII:
                    end, last = append(folded.content, end, last, byte)
        folded.offsets[row + 1] = end - (end > start and last == SPACE)
