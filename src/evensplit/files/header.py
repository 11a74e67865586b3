"""Which row of a spreadsheet or a delimited file names the columns, and what it calls them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from evensplit.errors import some_of
from evensplit.files.limits import MAX_COLUMNS
from evensplit.files.storage import StoredFile

SAMPLE_ROWS = 50
_MOST_TITLE_ROWS = 20
_MOST_COLUMNS_JUDGED = 30
_NO_VALUE = frozenset({"", "na", "n/a", "nan", "null", "none", "?"})
_DIGITS = re.compile(r"\d+")
_NUMBER = re.compile(r"[-+]?#?[.,]?#(?:e[-+]?#)?")
_FILE_NAME = re.compile(r".+(\.(?:jpe?g|png|tiff?|bmp|webp|dcm|wav|mp#|flac|txt|npy|pdf))")

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    position: int | None
    """Among the rows that were examined, or None if the file has no header."""
    names: tuple[str, ...]
    """Stripped. A column without a name has an empty one."""


def find_header(file: StoredFile, rows: Sequence[Row], unit: str = "line") -> Header:
    """The header among the first `rows` after `skiprows`. A doubtful one is refused."""
    options = file.options
    filled = [position for position, row in enumerate(rows) if _filled(row)]
    if options.names and options.header in ("infer", None):
        if filled and tuple(cell.strip() for cell in rows[filled[0]]) == options.names:
            return Header(filled[0], options.names)
        return Header(None, options.names)
    if options.header is None:
        raise file.refusal("with no header, load_args must list the columns' `names`.")
    if not filled:
        raise file.refusal("the file is empty. Remove it, or give it a header.")
    if options.header == "infer":
        position = _below_title(rows, filled)
        body = [rows[later] for later in filled if later > position]
        _check_header(file, rows[position], body, options.skiprows + position + 1, unit)
    elif options.header < len(filled):
        position = filled[options.header]
    else:
        raise file.refusal(f"`header` is {options.header}, past the file's last row.")
    return Header(position, options.names or tuple(cell.strip() for cell in rows[position]))


def named_table(names: Sequence[str], columns: Sequence[pa.ChunkedArray]) -> pa.Table:
    """Unnamed columns are dropped if they are empty, and else named as pandas names them."""
    kept = [
        (name or f"Unnamed: {position}", column)
        for position, (name, column) in enumerate(zip(names, columns, strict=True))
        if name or column.null_count < len(column)
    ]
    return pa.table([column for _, column in kept], names=[name for name, _ in kept])


def check_names(file: StoredFile, names: Sequence[str]) -> None:
    check_width(file, len(names))
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise file.refusal(
            f"the column name {some_of(repeated)} is repeated. Give each column its own name."
        )


def check_width(file: StoredFile, n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise file.refusal(
            f"there are more than {MAX_COLUMNS:,} columns, which is the limit. "
            "Keep sparse labels in one column of tags."
        )


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _below_title(rows: Sequence[Row], filled: list[int]) -> int:
    """The first row that is no title. Short of good evidence, nothing is taken for a title."""
    if _filled(rows[filled[0]]) > 1 and all(len(row) == _filled(row) > 0 for row in rows[:2]):
        if not rows[filled[0]][0].startswith("#"):
            return filled[0]
    width = max(_filled(rows[position]) for position in filled)
    position = next((at for at in filled if not _may_be_title(rows, at, width)), filled[0])
    if position == filled[0] or position > _MOST_TITLE_ROWS:
        return filled[0]
    title, body = rows[filled[0]], [rows[later] for later in filled if later > position]
    if _evidence(rows[position], body)[0]:
        return position
    # The rows of a one-column file can hold separators too, but seldom the same number of them.
    is_regular = all(len(row) == len(rows[position]) for row in body)
    is_column_name = len(title) == 1 and " " not in title[0].strip() and _filled(rows[position - 1])
    return position if is_regular and not is_column_name else filled[0]


def _may_be_title(rows: Sequence[Row], position: int, width: int) -> bool:
    row = rows[position]
    if _filled(row) == 1:
        names_a_series = width == 2 and len(row) == 2 and not row[0].strip()
        return width > 1 and not names_a_series
    is_set_apart = position + 1 < len(rows) and not _filled(rows[position + 1])
    names_an_index = not row[0].strip() and _filled(row) == width - 1
    return _filled(row) < width and not names_an_index and (is_set_apart or row[0][:2] == "# ")


def _check_header(file: StoredFile, header: Row, body: Sequence[Row], line: int, unit: str) -> None:
    like_names, like_values = _evidence(header, body)
    if like_values > like_names:
        raise file.refusal(
            f"there seems to be no header, since {some_of(header, 3)} look like values. In "
            "load_args, list the columns' `names`, or set `header: 0` if the first row has them.",
            line,
            unit,
        )
    if len(body) > 2:
        like_names, like_values = _evidence(body[0], body[1:])
        has_gaps = _filled(header[1:]) < _filled(body[0][1:])
        if not like_values and like_names + has_gaps > 1:
            raise file.refusal(
                "there seem to be two header rows. Remove one, or set `header` in load_args to "
                "the row that names the columns (0 for the first).",
                line,
                unit,
            )


def _evidence(row: Row, body: Sequence[Row]) -> tuple[int, int]:
    """How many cells are words over numbers or file names, and how many resemble those below.

    Each kind of resemblance counts once, because columns may well be named by numbers.
    """
    like_names, like_values = 0, set()
    for column, cell in enumerate(row[:_MOST_COLUMNS_JUDGED]):
        if not (shape := _shape(cell)):
            continue
        below = {_shape(text) for text in {other[column] for other in body if column < len(other)}}
        below.discard("")
        if shape in below:
            like_values.add("#" if _NUMBER.fullmatch(shape) else shape)
        elif below and not _NUMBER.fullmatch(shape):
            is_pattern = len(below) == 1 and any("#" in other for other in below)
            like_names += is_pattern or all(map(_NUMBER.fullmatch, below))
    return like_names, len(like_values)


def _shape(cell: str) -> str:
    """What similar values share: "img_#" for "img_12", and "#.png" for any PNG file's name."""
    text = cell.strip()[-100:]
    if text.lower() in _NO_VALUE:
        return ""
    text = _DIGITS.sub("#", text.replace("#", "\N{NUMERO SIGN}"))
    file_name = _FILE_NAME.fullmatch(text.lower())
    return f"#{file_name[1]}" if file_name else text
