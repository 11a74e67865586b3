"""One column of the whole data set, gathered from all partitions, as text, numbers or dates."""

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
"""A text column with more distinct values is ids or free text, unless the options name it.

Higher balances more columns, in more time and memory.
"""
MAX_CATEGORY_BYTES = 200
"""Text with a cell longer than this is not a category. Higher takes more prose for categories."""

NUMBERS_PER_WORD = 10
"""With this many distinct numbers per distinct word, a column is numeric and its words missing.

Lower reads dirtier columns as numbers, and loses real categories such as "5+".
"""

_SPACES = " \t\r\n\v\f\ufeff"
_OTHER_SPACES = "[\u00a0\u2009\u202f\u3000]"


def has_long_cell(texts: pa.Array) -> bool:
    """Whether any cell has more than `MAX_CATEGORY_BYTES` bytes."""
    return (pc.max(pc.binary_length(texts)).as_py() or 0) > MAX_CATEGORY_BYTES


def id_or_text(texts: pa.Array) -> str:
    """Classify a column that cannot be a category as `text` or `id`."""
    return "text" if has_long_cell(texts) or any_holds(texts, " ") else "id"


@dataclass(frozen=True)
class Texts:
    """A column of text, with each distinct text stored once."""

    distinct: pa.Array
    codes: NDArray[np.int32]
    """Each row's index into `distinct`, or -1 if it is missing."""

    def spread(self, values: NDArray, missing: float) -> NDArray:
        """Expand one value per distinct text to one per row. A row with no text gets `missing`."""
        return np.append(values, np.array(missing, dtype=values.dtype))[self.codes]

    def recoded(self, replacements: pa.Array) -> "Texts":
        """A copy with each distinct text replaced by the item at its index in `replacements`.

        Equal replacements merge, and null is missing.
        """
        if replacements.equals(self.distinct):
            return self
        encoded = replacements.dictionary_encode()
        return Texts(encoded.dictionary, self.spread(codes_of(encoded), -1))

    def trimmed(self) -> "Texts":
        """A copy with surrounding spaces removed, and Unicode accents and spaces normalised.

        Blank cells become missing.
        """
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
    """Concatenate arrays of any type as one dictionary-encoded text column."""
    if not pieces:
        return _NO_TEXTS
    coded = pa.dictionary(pa.int32(), TEXT)
    encoded = [piece if _is_text(piece) else as_text(piece).dictionary_encode() for piece in pieces]
    joined = pa.chunked_array([piece.cast(coded) for piece in encoded], coded).combine_chunks()
    return Texts(joined.dictionary, codes_of(joined).copy())


def _is_text(piece: pa.Array) -> bool:
    return pa.types.is_dictionary(piece.type)


class StackedColumn:
    """One column's arrays from all partitions, which may differ in type, read as a whole.

    `has_semicolons` says that the file is semicolon-separated, so 1,234 likely has a decimal comma.
    """

    def __init__(
        self,
        pieces: Sequence[pa.Array],
        has_semicolons: bool = False,
        sample: NDArray | None = None,
    ) -> None:
        self.pieces, self.has_semicolons = pieces, has_semicolons
        self.sample = sample
        """In a long column, the rows from which quantiles are estimated."""
        self.has_text = any(map(_is_text, pieces))
        self.spelled = unify(list(filter(_is_text, pieces)))
        """The cells of only those partitions that hold the column as text."""
        self.numbers = self.as_numbers() if pieces else None

    @cached_property
    def texts(self) -> Texts:
        return self.spelled if all(map(_is_text, self.pieces)) else unify(self.pieces)

    def as_numbers(self, codes_too: bool = False) -> NDArray | None:
        """The cells as numbers, with NaN where missing. None unless all are numbers or yes/no.

        Codes such as 007 count as numbers only if `codes_too`.
        """
        if any(is_date(piece.type) for piece in self.pieces):
            return None
        return self._read(lambda texts: read_numbers(texts, self.has_semicolons, codes_too))

    def among_words(self) -> tuple[NDArray, list[str]] | None:
        """Read a mostly numeric column: return its numbers (NaN for a word) and its stray words.

        None if the column is not numbers with only a few words.
        """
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
        """The cells as seconds since 1970. None unless every cell is a date."""
        numeric = (piece for piece in self.pieces if is_number(piece.type))
        if not all(np.isnan(to_numpy(piece)).all() for piece in numeric):
            return None
        return self._read(lambda texts: read_dates(texts, day_first))

    def _read(self, parse: Callable[[pa.Array], NDArray | None]) -> NDArray | None:
        """Convert the column to one numeric array, calling `parse` once on its distinct texts.

        None if `parse` returns None.
        """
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
