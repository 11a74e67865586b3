"""Finds the header row of a spreadsheet or CSV file, and checks its column names."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import pyarrow as pa

from evensplit.errors import some_of
from evensplit.inputs.storage import StoredFile
from evensplit.inputs.tables.file_limits import MAX_COLUMNS
from evensplit.model.file_suffixes import FILE_SUFFIX
from evensplit.model.missing import MISSING_WORDS
from evensplit.options.reading import ReadOptions

_SAMPLE_ROWS = 50
"""The rows examined to find the header. More gives better evidence, and is slower."""
_MOST_TITLE_ROWS = 20
"""The most title rows above a header. Higher risks taking rows of data for titles."""
_MOST_COLUMNS_JUDGED = 30
"""The columns examined to tell a header from data. More slows wide files."""
_MOST_TAGS = 60
"""The most distinct words in a column of tags. Higher takes more free text for tags."""
_DIGIT = "0"
_DIGITS = re.compile(r"\d+")
_NUMBER = re.compile(r"[-+]?0?[.,]?0(?:[eE][-+]?0)?")
_WORD = re.compile(r"[^\s,;|'\"\[\]]+")
_HASH = re.compile(r"(?i)(?=.*0)[-0a-f]{12,}")
_FILE_NAME = re.compile(f"^.+({FILE_SUFFIX})")
_NAMES = "--set load_args.names=a,b,c"

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    position: int | None
    """The header's index among the rows that were examined, or None if the file has none."""
    names: tuple[str, ...]
    """The column names, stripped. A column without a name has an empty one."""


def rows_to_examine(options: ReadOptions) -> int:
    return _SAMPLE_ROWS + (2 * options.header if isinstance(options.header, int) else 0)


def find_header(file: StoredFile, rows: Sequence[Row], unit: str = "line") -> Header:
    """Return the position and column names of the header among a file's first `rows`.

    `rows` start after those that the option `skiprows` skips. Raises if the header is in doubt.
    `unit` is the word for a row in that message.
    """
    options = file.options
    positions = [position for position, row in enumerate(rows) if "".join(row).strip()]
    filled = [rows[position] for position in positions]
    if options.header is None or (options.names and options.header == "infer"):
        names = options.names or ()
        return Header(positions[0] if _starts_with_names(file, filled) else None, names)
    if not filled:
        raise file.refusal("the file is empty. Remove it, or give it a header.")
    if options.header == "infer":
        index = _title_height(filled, positions)
        if doubt := _doubt(filled[index], filled[index + 1 :]):
            raise file.refusal(doubt, options.skiprows + positions[index] + 1, unit)
    elif (index := options.header) >= len(filled):
        raise file.refusal(f"load_args.header is {options.header}, past the file's last row.")
    return Header(positions[index], options.names or _stripped(filled[index]))


def named_table(names: Sequence[str], columns: Sequence[pa.ChunkedArray]) -> pa.Table:
    """Build an Arrow table. Unnamed columns are dropped if empty, or else called "Unnamed: N"."""
    kept = [
        (name or f"Unnamed: {position}", column)
        for position, (name, column) in enumerate(zip(names, columns, strict=True))
        if name or column.null_count < len(column)
    ]
    return pa.table([column for _, column in kept], names=[name for name, _ in kept])


def check_names(file: StoredFile, names: Sequence[str]) -> None:
    """Refuse a file that has too many columns, or repeats a column name."""
    check_width(file, len(names))
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise file.refusal(
            f"the column name {some_of(repeated)} is repeated. Give each column its own name."
        )


def check_width(file: StoredFile, n_columns: int) -> None:
    """Refuse a file that has more than `MAX_COLUMNS` columns."""
    if n_columns > MAX_COLUMNS:
        raise file.refusal(
            f"there are more than {MAX_COLUMNS:,} columns, which is the limit. "
            "Keep sparse labels in one column of tags."
        )


def _starts_with_names(file: StoredFile, rows: Sequence[Row]) -> bool:
    """Whether the first row equals the column names that the user gave in the option `names`.

    Raises if that option is unset, or if `header` is "infer" and the row looks like a header with
    different names.
    """
    if not file.options.names:
        raise file.refusal(f"there is no header, so name the columns with {_NAMES}.")
    if not rows or _stripped(rows[0]) == file.options.names:
        return bool(rows)
    like_names, like_values = _evidence(rows[0], rows[1:])
    if file.options.header == "infer" and like_names and not like_values:
        raise file.refusal(
            "names are given, but the first row looks like a header. Replace it with "
            "--set load_args.header=0, or keep it as data with --set load_args.header=null."
        )
    return False


def _title_height(rows: Sequence[Row], positions: Sequence[int]) -> int:
    """Count the title or comment rows above a table's header. 0 unless the evidence is good.

    `rows` are the file's first non-blank rows, and `positions` their indices with blank rows
    counted.
    """
    if _width(rows[0]) == max(map(len, rows)):
        return 0
    height = _height_above_names(rows)
    if height is None:
        height = _height_of_captions(rows, has_gap=positions[1:2] != [positions[0] + 1])
    is_set_apart = positions[height] - positions[0] > height or len(rows[0]) < len(rows[height])
    # One column with a note beside it here and there starts with what looks like captions.
    is_table = 2 * sum(map(_is_caption, rows[height:])) < len(rows) - height
    return height if is_set_apart or is_table else 0


def _height_above_names(rows: Sequence[Row]) -> int | None:
    """The index of the first row that is wider than all above it and looks like a header."""
    widths = [_width(row) for row in rows[:_MOST_TITLE_ROWS]]
    for index in (at for at, width in enumerate(widths) if width > max(widths[:at], default=1)):
        like_names, like_values = _evidence(rows[index], rows[index + 1 :])
        is_below_captions = all(map(_is_caption, rows[:index]))
        if like_names > like_values and (is_below_captions or not like_values):
            return index
    return None


def _height_of_captions(rows: Sequence[Row], has_gap: bool) -> int:
    """Count the title or comment rows at the top, if more rows follow, all of one length. Else 0.

    A first row of one word is taken for the header, giving 0, unless a blank row follows
    (`has_gap`).
    """
    height = next((at for at, row in enumerate(rows[:_MOST_TITLE_ROWS]) if not _is_caption(row)), 0)
    is_word = len(rows[0]) == 1 and " " not in rows[0][0].strip() and not has_gap
    is_regular = len(set(map(len, rows[height:]))) == 1 and len(rows) > 2 * height
    return height if is_regular and not is_word else 0


def _is_caption(row: Row) -> bool:
    """Whether a row looks like a comment (it starts with "# ") or a title (one filled cell).

    A blank cell and then a name is not a title: that is the header of a saved pandas Series.
    """
    names_a_series = len(row) == 2 and not row[0].strip()
    return row[0].startswith("# ") or (_width(row) == 1 and not names_a_series)


def _doubt(header: Row, body: Sequence[Row]) -> str | None:
    like_names, like_values = _evidence(header, body)
    if like_values > like_names and not _numbers_the_columns(header, body):
        return (
            f"there seems to be no header, since {some_of(header, 3)} look like values. Name the "
            f"columns with {_NAMES}. If the first row names them, use --set load_args.header=0."
        )
    if len(body) > 2 and not _evidence(body[0], body[1:2])[1]:
        like_names, like_values = _evidence(body[0], body[1:])
        fills_gaps = _width(header[1:]) < _width(body[0][1:])
        if not like_values and like_names + fills_gaps > 1:
            return (
                "there seem to be two header rows. Remove one, or choose the row that names the "
                "columns with --set load_args.header=N (0 for the first)."
            )
    return None


def _numbers_the_columns(header: Row, body: Sequence[Row]) -> bool:
    """Whether the header's numbers run 0, 1, 2, 3..., as pandas names an array's columns.

    False if the first cell of `body`, the rows below, continues the count.
    """
    numbers = [cell for cell in _stripped(header) if _DIGITS.fullmatch(cell)]
    counts_up = len(numbers) > 3 and numbers == list(map(str, range(len(numbers))))
    return counts_up and str(len(numbers)) not in body[0][:1]


def _evidence(row: Row, body: Sequence[Row]) -> tuple[int, int]:
    """Count the cells of `row` that look like column names, and those that look like values.

    Each cell is compared with its column in `body`, the rows below. Values of the same pattern,
    such as all numbers, count only once, because columns may well be named by numbers.
    """
    like_names, like_values = 0, set()
    columns = zip_longest(*(cells[:_MOST_COLUMNS_JUDGED] for cells in body), fillvalue="")
    for cell, column in zip(row, columns, strict=False):
        for shape in _shapes([cell]):
            below, is_number = _shapes(column), _NUMBER.fullmatch(shape)
            if shape in below or _recombines(shape, below):
                like_values.add(_DIGIT if is_number else shape)
            elif below and not is_number and all(_DIGIT in other for other in below):
                is_uniform = len(below) == 1 or all(map(_NUMBER.fullmatch, below))
                like_names += is_uniform or _DIGIT not in shape
    return like_names, len(like_values)


def _recombines(shape: str, others: set[str]) -> bool:
    """Whether a cell resembles `others` in its column as another hash, or a new mix of their tags.

    Such cells seldom repeat exactly. `shape` and `others` are cell texts with each number as 0.
    """
    if _HASH.fullmatch(shape):
        return any(map(_HASH.fullmatch, others))
    words = set(_WORD.findall(shape))
    vocabulary = set(_WORD.findall(" ".join(others))) if len(words) > 1 else set()
    # Prose has enough words to hold those of its column's name.
    return 0 < len(vocabulary) <= _MOST_TAGS and words <= vocabulary


def _shapes(cells: Sequence[str]) -> set[str]:
    """Return the cells' distinct patterns, leaving out missing values.

    Each run of digits becomes 0, and so does a file name's stem: img_12 gives img_0, a.png 0.png.
    """
    ends = {_FILE_NAME.sub(r"0\1", cell[-100:].strip()) for cell in set(cells)}
    return {_DIGITS.sub(_DIGIT, end) for end in ends if end.lower() not in MISSING_WORDS}


def _stripped(row: Row) -> tuple[str, ...]:
    return tuple(cell.strip() for cell in row)


def _width(row: Row) -> int:
    return len(row) - _stripped(row).count("")
