"""Reads CSV and TSV files, and writes subsets by copying each row's original text.

evensplit finds the rows itself, as Arrow does not report their offsets and `csv` is slower.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from evensplit.inputs.partition import HintedTable, Hints
from evensplit.inputs.storage import StoredFile
from evensplit.inputs.tables.dialect import Dialect, find_dialect, is_ambiguous, plain_dialect
from evensplit.inputs.tables.header import (
    check_names,
    check_width,
    find_header,
    named_table,
    rows_to_examine,
)
from evensplit.inputs.tables.lines import Lines, check_length, content, copy_lines, read_lines
from evensplit.inputs.tables.other_layouts import (
    LINES_TO_JUDGE,
    refuse_spaced_cells,
    refuse_token_lines,
)
from evensplit.inputs.tables.routing import Target
from evensplit.inputs.tables.totals import refuse_totals
from evensplit.model.buffers import matches

_QUOTE_ADVICE = "If quotes are plain text in this file, use --set load_args.quotechar=null."


@dataclass(frozen=True)
class _Layout:
    dialect: Dialect
    names: tuple[str, ...]
    header_text: str
    n_lines: int
    """The number of title and header lines between `skiprows` and the first row of data."""


def read(file: StoredFile) -> HintedTable:
    layout, blocks = _open(file)
    parts = [_parse(file, layout, rows) for rows in blocks]
    columns = [
        pa.chunked_array([chunk for part in parts for chunk in part[position].chunks], pa.string())
        for position in range(len(layout.names))
    ]
    table = named_table(layout.names, columns)
    refuse_totals(file, table)
    return HintedTable(table, Hints(separator=layout.dialect.separator))


def write(file: StoredFile, targets: Sequence[Target]) -> None:
    layout, blocks = _open(file)
    copy_lines(file, layout.header_text, blocks, targets)


def _open(file: StoredFile) -> tuple[_Layout, Iterator[Lines]]:
    """Detect a file's dialect and header. Returns them, and its data rows in blocks."""
    blocks = read_lines(file, skip=file.options.skiprows)
    n_lines = rows_to_examine(file.options)
    head: list[Lines] = []
    lines: list[str] = []
    while len(lines) < n_lines and (block := next(blocks, None)):
        head.append(block)
        lines += block.text[: n_lines - len(lines)].to_pylist()
    if head:
        refuse_token_lines(file, head[0].text[:LINES_TO_JUDGE].to_pylist())
        refuse_spaced_cells(file, lines)
    layout = _find_layout(file, lines or ["\n"])
    return layout, _data_rows(file, layout, chain(head, blocks))


def _data_rows(file: StoredFile, layout: _Layout, blocks: Iterable[Lines]) -> Iterator[Lines]:
    # The header goes through the cut too, which refuses a quote that it leaves open.
    for rows in _whole_rows(file, layout.dialect, blocks):
        first = np.searchsorted(rows.numbers, file.options.skiprows + layout.n_lines, "right")
        if data := rows[int(first) :].without(layout.dialect.blank_pattern()):
            yield data


def _find_layout(file: StoredFile, lines: list[str]) -> _Layout:
    dialect = find_dialect(file, lines)
    rows, ends = _first_rows(file, dialect, lines)
    header = find_header(file, rows)
    check_names(file, header.names)
    if len(header.names) == 1:
        dialect = plain_dialect(file)
    start, end = (0, 0) if header.position is None else ends[header.position : header.position + 2]
    text = "".join(lines[start:end])
    if file.options.names or (dialect.quote and is_ambiguous(file, text)):
        text = dialect.row_text(header.names) + lines[0][len(lines[0].rstrip("\r\n")) :]
    return _Layout(dialect, header.names, text, end)


def _first_rows(
    file: StoredFile, dialect: Dialect, lines: list[str]
) -> tuple[list[list[str]], list[int]]:
    """Parse a file's first `lines` into (rows, bounds): row i is lines[bounds[i]:bounds[i + 1]].

    The last row is dropped if it may continue beyond `lines`.
    """
    rows, ends = [], [0]
    for row, end in dialect.rows_and_ends(lines):
        check_width(file, len(row))
        rows.append(row)
        ends.append(end)
    may_be_cut = len(lines) == rows_to_examine(file.options) and len(rows) > 1
    return rows[:-1] if may_be_cut else rows, ends


def _whole_rows(file: StoredFile, dialect: Dialect, blocks: Iterable[Lines]) -> Iterator[Lines]:
    """Yield blocks of complete CSV rows, joining the lines that a quoted cell spans."""
    unfinished = None
    for block in blocks:
        if unfinished:
            text = pa.concat_arrays([unfinished.text, block.text])
            block = Lines(text, np.append(unfinished.numbers, block.numbers))
        rows, unfinished = _join_quoted(file, dialect, block)
        if unfinished:
            check_length(file, unfinished)
        yield rows
    if unfinished:
        raise file.refusal(
            f"a quote is never closed, so the file may be truncated. {_QUOTE_ADVICE}",
            unfinished.numbers[0],
        )


def _join_quoted(file: StoredFile, dialect: Dialect, lines: Lines) -> tuple[Lines, Lines | None]:
    """Join the lines that quoted cells span. Returns the complete rows, and any unfinished one."""
    if not dialect.quote or dialect.quote.encode() not in content(lines.text).to_pybytes():
        return lines, None
    opens = matches(lines.text, dialect.open_pattern())
    if not opens.any():
        return lines, None
    continued = pc.binary_replace_slice(lines.text, 0, 0, dialect.quote)
    stays_open = matches(continued, dialect.open_pattern())
    is_start, is_open = [], False
    for if_closed, if_open in zip(opens.tolist(), stays_open.tolist(), strict=True):
        is_start.append(not is_open)
        is_open = if_open if is_open else if_closed
    rows = lines.joined_from(np.array(is_start))
    rows, unfinished = (rows[:-1], rows[-1:]) if is_open else (rows, None)
    # A stray quote would otherwise swallow every row up to the next one.
    is_stray = opens[is_start][: len(rows)] & ~matches(rows.text, dialect.tidy_pattern())
    if is_stray.any():
        raise file.refusal(
            f"a quote runs on into the next lines and ends inside a cell. {_QUOTE_ADVICE}",
            rows.numbers[is_stray][0],
        )
    return rows, unfinished


def _parse(file: StoredFile, layout: _Layout, rows: Lines) -> list[pa.ChunkedArray]:
    """Parse a block of CSV rows into text columns, one for each column of the header."""
    if not layout.dialect.is_padded:  # Arrow takes neither padded cells nor ragged rows.
        with suppress(pa.ArrowInvalid):
            return _parse_regular(layout.dialect, rows, len(layout.names))
    cells = zip(*_fitted_rows(file, layout, rows), strict=True)
    return [pa.chunked_array([[cell or None for cell in column]], pa.string()) for column in cells]


def _parse_regular(dialect: Dialect, rows: Lines, width: int) -> list[pa.ChunkedArray]:
    names = [str(position) for position in range(width)]
    # Arrow drops a byte-order mark at the very start, where a cell's own would stand.
    sink = pa.BufferOutputStream()
    sink.writelines([b"\n", content(rows.text)])
    data = sink.getvalue()
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
        pyarrow.csv.ParseOptions(
            delimiter=dialect.separator,
            quote_char=dialect.quote or False,
            escape_char=dialect.escape or False,
            newlines_in_values=True,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        ),
    )
    if len(table) != len(rows):
        raise pa.ArrowInvalid("The rows are not those that would be written.")
    return table.columns


def _fitted_rows(file: StoredFile, layout: _Layout, rows: Lines) -> Iterator[list[str]]:
    """Yield each CSV row's cells, padded or cut to the header's width.

    Raises if a row lacks a cell for a named column, or has a non-blank cell beyond the header.
    """
    width = len(layout.names)
    named_width = max(position + 1 for position, name in enumerate(layout.names) if name)
    for text, number in zip(rows.text.to_pylist(), rows.numbers, strict=True):
        cells = next(layout.dialect.rows([text]))
        if len(cells) < named_width or any(map(str.strip, islice(cells, width, None))):
            raise file.refusal(
                f"the row has {len(cells)} cells, but there are {named_width} column names. Mend "
                f"the row, and quote cells that hold {layout.dialect.separator!r}. If the header "
                "is misread, use --set load_args.skiprows=N or name another load_args.sep.",
                number,
            )
        yield cells[:width] + [""] * (width - len(cells))
