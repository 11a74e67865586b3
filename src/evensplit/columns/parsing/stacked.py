"""One column of the whole data set, gathered from the digests of its partitions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.columns.parsing.keys import as_text
from evensplit.columns.parsing.text_dates import read_dates, to_seconds
from evensplit.columns.parsing.text_numbers import are_mostly_numbers, are_words, read_numbers
from evensplit.model.buffers import TEXT, codes_of, is_date, is_number, plain, to_numpy

MAX_CATEGORIES = 1000
"""Text with more distinct values is an id or free text, unless the options ask for it."""
MAX_CATEGORY_BYTES = 200
"""So is text with a longer cell."""

NUMBERS_PER_WORD = 10
"""With this many distinct numbers for each word, a column is numbers and the words are strays."""

_SPACES = " \t\r\n\v\f\ufeff"
_OTHER_SPACES = "[\u00a0\u2009\u202f\u3000]"


def id_or_text(texts: pa.Array) -> str:
    """Why a column that cannot be a category is set aside."""
    is_long = (pc.max(pc.binary_length(texts)).as_py() or 0) > MAX_CATEGORY_BYTES
    return "text" if is_long or pc.any(pc.match_substring(texts, " ")).as_py() else "id"


@dataclass(frozen=True)
class Texts:
    distinct: pa.Array
    codes: NDArray[np.int32]
    """Each row's place in `distinct`, or -1."""

    def spread(self, values: NDArray, missing: float) -> NDArray:
        """Each row's value, given one for each distinct text."""
        return np.append(values, np.array(missing, dtype=values.dtype))[self.codes]

    def recoded(self, replacements: pa.Array) -> "Texts":
        """With each distinct text replaced. Equal replacements merge, and null is missing."""
        if replacements.equals(self.distinct):
            return self
        encoded = replacements.dictionary_encode()
        return Texts(encoded.dictionary, self.spread(codes_of(encoded), -1))

    def trimmed(self) -> "Texts":
        """Without spaces around, and with one spelling for accents and for spaces."""
        texts = self.distinct
        if pc.string_is_ascii(texts).false_count:
            texts = pc.replace_substring_regex(pc.utf8_normalize(texts, "NFC"), _OTHER_SPACES, " ")
        texts = pc.utf8_trim(texts, _SPACES)
        return self.recoded(pc.if_else(pc.equal(texts, ""), None, texts))

    def sizes(self) -> NDArray[np.int64]:
        return np.bincount(self.codes + 1, minlength=len(self.distinct) + 1)[1:]

    def to_arrow(self) -> pa.DictionaryArray:
        indices = pa.array(self.codes, mask=self.codes < 0)
        return pa.DictionaryArray.from_arrays(indices, self.distinct)


def unify(pieces: Sequence[pa.Array]) -> Texts:
    """Pieces of any type as text, on one dictionary."""
    encoded = [_encoded(piece) for piece in pieces]
    dictionaries = [plain(piece.dictionary) for piece in encoded]
    union = pa.concat_arrays([pa.array([], TEXT), *dictionaries]).dictionary_encode()
    places, codes = codes_of(union), np.empty(sum(map(len, pieces)), dtype=np.int32)
    row = entry = 0
    for piece, dictionary in zip(encoded, dictionaries, strict=True):
        own = np.append(places[entry : entry + len(dictionary)], np.int32(-1))
        codes[row : row + len(piece)] = own[codes_of(piece)]
        row, entry = row + len(piece), entry + len(dictionary)
    return Texts(union.dictionary, codes)


def _encoded(piece: pa.Array) -> pa.DictionaryArray:
    return piece if pa.types.is_dictionary(piece.type) else as_text(piece).dictionary_encode()


@dataclass
class Cells:
    """A column's pieces, which may differ in type, and the ways to read them as one."""

    pieces: Sequence[pa.Array]
    has_semicolons: bool = False
    """The files have semicolons between cells, so 1,234 is likely to have a decimal comma."""

    @cached_property
    def has_text(self) -> bool:
        return any(pa.types.is_dictionary(piece.type) for piece in self.pieces)

    @cached_property
    def spelled(self) -> Texts:
        """The pieces that are text, without the others."""
        return unify([piece for piece in self.pieces if pa.types.is_dictionary(piece.type)])

    @cached_property
    def texts(self) -> Texts:
        is_all_text = all(pa.types.is_dictionary(piece.type) for piece in self.pieces)
        return self.spelled if is_all_text else unify(self.pieces)

    def numbers(self, codes_too: bool = False) -> NDArray | None:
        """With NaN where missing. None unless every cell is a number or a flag."""
        if any(is_date(piece.type) for piece in self.pieces):
            return None
        if not self.has_text:
            return self._join(np.empty(0))
        values = read_numbers(self.spelled.distinct, self.has_semicolons, codes_too)
        return None if values is None else self._join(self.spelled.spread(values, np.nan))

    def numbers_among_words(self) -> tuple[NDArray, list[str]] | None:
        """The numbers, with NaN for a few stray words, and those words."""
        texts = self.spelled.distinct
        if not are_mostly_numbers(self.texts.distinct[:MAX_CATEGORIES]):
            return None
        is_word = are_words(texts)
        values = read_numbers(pc.if_else(is_word, None, texts), self.has_semicolons)
        if values is None or len(self.texts.distinct) <= NUMBERS_PER_WORD * is_word.sum():
            return None
        words = sorted(texts.filter(is_word).to_pylist())
        return self._join(self.spelled.spread(values, np.nan)), words

    def dates(self, day_first: bool | None) -> NDArray[np.float64] | None:
        """Seconds since 1970. None unless every cell is a date."""
        if any(is_number(piece.type) and _has_values(piece) for piece in self.pieces):
            return None
        if not self.has_text:
            return self._join(np.empty(0))
        values = read_dates(self.spelled.distinct, day_first)
        return None if values is None else self._join(self.spelled.spread(values, np.nan))

    def _join(self, from_text: NDArray[np.float64]) -> NDArray:
        parts, start = [], 0
        for piece in self.pieces:
            if pa.types.is_dictionary(piece.type):
                parts.append(from_text[start : start + len(piece)])
                start += len(piece)
            elif pa.types.is_null(piece.type):
                parts.append(np.full(len(piece), np.nan, dtype=np.float32))
            else:
                parts.append(to_seconds(piece) if is_date(piece.type) else to_numpy(piece))
        return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _has_values(numbers: pa.Array) -> bool:
    return not np.isnan(to_numpy(numbers)).all()
