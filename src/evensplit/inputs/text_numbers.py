"""Reads text as numbers and flags, in the spellings that people and spreadsheets use.

Arrow's cast does the parsing. Neither it nor pandas can tell which mark is the decimal one, or a
code such as 007 from a number, so those are settled first.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.compiled import kernel
from evensplit.model.buffers import TEXT, any_holds, bytes_and_offsets, matches, to_numpy
from evensplit.model.missing import MISSING_WORDS

MAX_DIGITS = 15
"""The most digits that a float holds exactly. Longer integers are treated as ids."""

_MOST_FLAG_SPELLINGS = 1000
"""A column with more distinct texts is not tested for yes/no words, which saves time."""

_NUMBER = r"^[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?|inf|infinity)$"
_CODE = rf"^[-+]?(?:0\d+|\d{{{MAX_DIGITS + 1},}})$"
_COMMA_THOUSANDS = r"^[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?$"
_DECIMAL_COMMA = r"^[-+]?(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+),\d+(?:e[-+]?\d+)?$"
_DOT_THOUSANDS = r"^[-+]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?$"
_SPACED_THOUSANDS = "(\\d)[\u00a0\u202f'\u2019](\\d{3})"
_UNIT = "^[$€£¥](-?\\d)|(\\d)[ \u00a0]?[%€]$"
_SHOWS_GROUPING = r"^-?[1-9]\d{1,2}$|\..*\."
_ANY_NUMBER = "|".join((_NUMBER, _COMMA_THOUSANDS, _DECIMAL_COMMA, _DOT_THOUSANDS))
_POWERS_OF_TEN = np.array([float(10**power) for power in range(MAX_DIGITS + 1)])


def folded(texts: pa.Array) -> pa.Array:
    return pc.utf8_lower(pc.utf8_trim_whitespace(texts))


def _compacted(texts: pa.Array) -> pa.Array:
    """Trim and lower-case texts, and drop currency signs, percent signs and thousands spacing."""
    cells = folded(texts)
    for pattern in (_UNIT, _SPACED_THOUSANDS):
        while matches(cells, pattern).any():
            cells = pc.replace_substring_regex(cells, pattern, r"\1\2")
    return cells


def are_words(texts: pa.Array) -> NDArray[np.bool_]:
    """Mask the texts that are neither numbers nor missing values."""
    return ~(are_missing(texts) | matches(_compacted(texts), _ANY_NUMBER))


def are_mostly_numbers(texts: pa.Array) -> bool:
    """Whether over half the texts are numbers or missing. Codes such as 007 are not numbers."""
    return bool(2 * np.count_nonzero(are_words(texts) | matches(texts, _CODE)) < len(texts))


def are_missing(texts: pa.Array) -> NDArray[np.bool_]:
    """Mask the texts that are null, blank, or a usual spelling of a missing value, such as NA."""
    return to_numpy(pc.is_in(folded(texts), pa.array([None, *MISSING_WORDS], TEXT)))


def dots_may_group(texts: pa.Array) -> bool:
    """Whether any text has a dot, and all dots could be thousands separators, as in 1.250."""
    dotted = texts.filter(pc.match_substring(texts, "."))
    parts = (dotted[:64], dotted)  # The first few settle it for most columns.
    return len(dotted) > 0 and all(matches(part, _DOT_THOUSANDS).all() for part in parts)


def plain_numbers(texts: pa.Array) -> NDArray[np.float64]:
    """Parse the texts that are plain numbers, such as -1.5e-07, and give NaN for the rest.

    Row hashes depend on this rule, so it must never change. It is compiled with numba, to avoid a
    regular expression and a cast on every cell of every text file.
    """
    numbers = np.empty(len(texts))
    if _scan_numbers(*bytes_and_offsets(texts), numbers):
        is_long = np.isinf(numbers)
        numbers[is_long] = to_numpy(texts.filter(is_long).cast(pa.float64()))
    return numbers


@kernel
def _scan_numbers(
    content: NDArray[np.uint8], offsets: NDArray[np.int64], numbers: NDArray[np.float64]
) -> int:
    """Parse an Arrow string array's bytes (`content`, `offsets`) into `numbers`, in place.

    Text that is not a plain number gives NaN. Numbers with an exponent or over `MAX_DIGITS` digits
    in all are set to infinity, for the caller to parse. Returns how many those are.
    """
    minus, plus, point, zero, letter_e = 45, 43, 46, 48, 101
    n_long = 0
    for row in range(len(numbers)):
        at, end = offsets[row], offsets[row + 1]
        numbers[row] = np.nan
        sign = 1.0
        if at < end and content[at] == minus:
            sign, at = -1.0, at + 1
        first, point_at, digits = at, -1, 0.0
        while at < end:
            if zero <= content[at] <= zero + 9:
                digits = digits * 10 + (content[at] - zero)
            elif content[at] == point and point_at < 0:
                point_at = at
            else:
                break
            at += 1
        n_whole = (at if point_at < 0 else point_at) - first
        n_decimals = 0 if point_at < 0 else at - point_at - 1
        if not 1 <= n_whole <= MAX_DIGITS or (n_whole > 1 and content[first] == zero):
            continue
        if point_at >= 0 and not n_decimals:
            continue
        if at == end and n_whole + n_decimals <= MAX_DIGITS:
            numbers[row] = sign * digits / _POWERS_OF_TEN[n_decimals]
        elif at == end or (
            3 <= end - at <= 4
            and content[at] | 32 == letter_e
            and (content[at + 1] == minus or content[at + 1] == plus)
            and zero <= content[at + 2] <= zero + 9
            and zero <= content[end - 1] <= zero + 9
        ):
            numbers[row] = np.inf
            n_long += 1
    return n_long


def read_numbers(
    texts: pa.Array, prefers_decimal_comma: bool = False, codes_too: bool = False
) -> NDArray[np.float64] | None:
    """Parse texts as numbers or yes/no flags, with NaN where missing. None if any is neither.

    Codes, such as 007 and very long integers, are numbers only if `codes_too`.
    """
    # Whatever writes 1.250 for a fraction writes 850.000, and not 850.
    if prefers_decimal_comma and dots_may_group(texts) and matches(texts, _SHOWS_GROUPING).any():
        texts = pc.replace_substring(texts, ".", "")
    numbers = plain_numbers(texts)
    rest = np.flatnonzero(np.isnan(numbers))
    if not len(rest):
        return numbers
    if are_words(texts.take(rest[:64])).any():  # The first few settle it for most columns of text.
        return _read_flags(texts) if len(texts) <= _MOST_FLAG_SPELLINGS else None
    cells = pc.if_else(are_missing(texts), None, _compacted(texts))
    cells = _with_decimal_points(cells, prefers_decimal_comma)
    is_read = matches(cells, _NUMBER) & (codes_too | ~matches(cells, _CODE))
    if np.count_nonzero(is_read) < len(cells) - cells.null_count:
        return None
    return to_numpy(pc.utf8_ltrim(cells, "+").cast(pa.float64()))


def _read_flags(texts: pa.Array) -> NDArray[np.float64] | None:
    """Parse yes/no words as 1 and 0. None if any text is not such a word, 1, 0, -1 or missing."""
    words = folded(texts)
    for yes, no in ("yn", "tf"):
        is_yes, is_no = (
            matches(words, f"^(?:true|yes|{yes})$"),
            matches(words, f"^(?:false|no|{no})$"),
        )
        flags = np.select([is_yes, is_no], [1.0, 0.0], plain_numbers(words))
        if (np.isin(flags, (-1, 0, 1)) | are_missing(words)).all():
            return flags
    return None


def _with_decimal_points(cells: pa.Array, prefers_decimal_comma: bool) -> pa.Array:
    """Rewrite numbers with commas in plain form: 1,5 as 1.5, and 1,234,567 as 1234567.

    An ambiguous 1,234 is read like the column's other cells, or else by `prefers_decimal_comma`.
    """
    if not any_holds(cells, ","):
        return cells
    as_decimal, as_thousands = matches(cells, _DECIMAL_COMMA), matches(cells, _COMMA_THOUSANDS)
    shows_decimal = (as_decimal & ~as_thousands).any()
    if shows_decimal or (prefers_decimal_comma and not (as_thousands & ~as_decimal).any()):
        is_grouped = matches(cells, _DOT_THOUSANDS)
        if (is_grouped & as_decimal).any():
            cells = pc.if_else(is_grouped, pc.replace_substring(cells, ".", ""), cells)
        return pc.if_else(as_decimal, pc.replace_substring(cells, ",", "."), cells)
    return pc.if_else(as_thousands, pc.replace_substring(cells, ",", ""), cells)
