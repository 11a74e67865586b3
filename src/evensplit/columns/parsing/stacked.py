"""One column of the whole data set, gathered from the digests of its partitions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.columns.parsing.keys import as_text
from evensplit.columns.parsing.text_dates import read_dates, to_seconds
from evensplit.inputs.text_numbers import are_mostly_numbers, are_words, read_numbers
from evensplit.model.buffers import TEXT, any_holds, codes_of, is_date, is_number, to_numpy

MAX_CATEGORIES = 1000
"""Text with more distinct values is an id or free text, unless the options ask for it."""
MAX_CATEGORY_BYTES = 200
"""So is text with a longer cell."""

NUMBERS_PER_WORD = 10
"""With this many distinct numbers for each word, a column is numbers and the words are strays."""

_SPACES = " \t\r\n\v\f\ufeff"
_OTHER_SPACES = "[\u00a0\u2009\u202f\u3000]"


def has_long_cell(texts: pa.Array) -> bool:
    return (pc.max(pc.binary_length(texts)).as_py() or 0) > MAX_CATEGORY_BYTES


def id_or_text(texts: pa.Array) -> str:
    """Why a column that cannot be a category is set aside."""
    return "text" if has_long_cell(texts) or any_holds(texts, " ") else "id"


@dataclass(frozen=True)
class Texts:
    """A column of text, with each distinct text stored once."""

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


_NO_TEXTS = Texts(pa.array([], TEXT), np.empty(0, np.int32))


def unify(pieces: Sequence[pa.Array]) -> Texts:
    """Pieces of any type as text, on one dictionary."""
    if not pieces:
        return _NO_TEXTS
    coded = pa.dictionary(pa.int32(), TEXT)
    encoded = [piece if _is_text(piece) else as_text(piece).dictionary_encode() for piece in pieces]
    joined = pa.chunked_array([piece.cast(coded) for piece in encoded], coded).combine_chunks()
    return Texts(joined.dictionary, codes_of(joined).copy())


def _is_text(piece: pa.Array) -> bool:
    return pa.types.is_dictionary(piece.type)


class StackedColumn:
    """A column's pieces, which may differ in type, and the ways to read them as one.

    In files that have semicolons between cells, 1,234 is likely to have a decimal comma.
    """

    def __init__(
        self,
        pieces: Sequence[pa.Array],
        has_semicolons: bool = False,
        sample: NDArray | None = None,
    ) -> None:
        self.pieces, self.has_semicolons = pieces, has_semicolons
        self.sample = sample
        """In a long column, the rows whose quantiles stand for those of all."""
        self.has_text = any(map(_is_text, pieces))
        self.spelled = unify(list(filter(_is_text, pieces)))
        """The pieces that are text, without the others."""
        self.numbers = self.as_numbers() if pieces else None

    @cached_property
    def texts(self) -> Texts:
        return self.spelled if all(map(_is_text, self.pieces)) else unify(self.pieces)

    def as_numbers(self, codes_too: bool = False) -> NDArray | None:
        """With NaN where missing. None unless every cell is a number or a flag."""
        if any(is_date(piece.type) for piece in self.pieces):
            return None
        return self._read(lambda texts: read_numbers(texts, self.has_semicolons, codes_too))

    def among_words(self) -> tuple[NDArray, list[str]] | None:
        """The numbers, with NaN for a few stray words, and those words."""
        if not are_mostly_numbers(self.texts.distinct[:MAX_CATEGORIES]):
            return None
        is_word = are_words(self.spelled.distinct)
        numbers = self._read(
            lambda texts: read_numbers(pc.if_else(is_word, None, texts), self.has_semicolons)
        )
        if numbers is None or len(self.texts.distinct) <= NUMBERS_PER_WORD * is_word.sum():
            return None
        return numbers, sorted(self.spelled.distinct.filter(is_word).to_pylist())

    def as_dates(self, day_first: bool | None) -> NDArray[np.float64] | None:
        """Seconds since 1970. None unless every cell is a date."""
        numeric = (piece for piece in self.pieces if is_number(piece.type))
        if not all(np.isnan(to_numpy(piece)).all() for piece in numeric):
            return None
        return self._read(lambda texts: read_dates(texts, day_first))

    def _read(self, parse: Callable[[pa.Array], NDArray | None]) -> NDArray | None:
        """All pieces end to end, with each distinct text parsed once."""
        values = parse(self.spelled.distinct) if self.has_text else np.empty(0)
        if values is None:
            return None
        parts, parsed = [], self.spelled.spread(values, np.nan)
        for piece in self.pieces:
            if _is_text(piece):
                parts.append(parsed[: len(piece)])
                parsed = parsed[len(piece) :]
            elif pa.types.is_null(piece.type):
                parts.append(np.full(len(piece), np.nan, dtype=np.float32))
            else:
                parts.append(to_seconds(piece) if is_date(piece.type) else to_numpy(piece))
        return parts[0] if len(parts) == 1 else np.concatenate(parts)
