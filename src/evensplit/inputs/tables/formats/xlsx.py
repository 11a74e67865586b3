"""Reads one sheet of an Excel workbook, and writes subsets that keep each cell's value and type."""

import datetime
import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any
from zipfile import BadZipFile, ZipFile, is_zipfile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum

from evensplit.errors import some_of, suggestion
from evensplit.inputs.compression import check_archive
from evensplit.inputs.partition import HintedTable
from evensplit.inputs.storage import StoredFile
from evensplit.inputs.tables.header import check_names, find_header, named_table, rows_to_examine
from evensplit.inputs.tables.lines import STREAM_ERRORS
from evensplit.inputs.tables.routing import Target, check_rows_exist
from evensplit.inputs.tables.totals import refuse_totals
from evensplit.inputs.tables.values import as_text, typed_column

_TIME_FORMATS = {
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}
_ERROR_CODES = ("#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!")


@dataclass(frozen=True)
class _Sheet:
    title: str
    names: Sequence[str]
    header: Sequence[Any]
    rows: list[list[Any]]


class _ExactFloat(float):
    """A float that is written in full. XlsxWriter formats to 16 digits, and some need 17."""

    def __format__(self, specification: str) -> str:
        return float.__repr__(self).removesuffix(".0")


def read(file: StoredFile) -> HintedTable:
    sheet = _load(file)
    columns = zip(*sheet.rows, strict=True) if sheet.rows else [()] * len(sheet.names)
    table = named_table(sheet.names, [typed_column(list(map(_value, cells))) for cells in columns])
    refuse_totals(file, table)
    return HintedTable(table)


def write(file: StoredFile, targets: Sequence[Target]) -> None:
    sheet = _load(file)
    check_rows_exist(file, targets, len(sheet.rows))
    for stream, rows in targets:
        stream.write(_workbook(sheet.title, [sheet.header, *(sheet.rows[row] for row in rows)]))


def _load(file: StoredFile) -> _Sheet:
    with file.open() as stream, file.refusing(CalamineError, BadZipFile, *STREAM_ERRORS):
        source, cells = _read_sheet(file, io.BytesIO(stream.read()))
    margin = source.start[1] if source.start else 0
    rows = [row[margin:] for row in cells[file.options.skiprows :]]
    n_examined = rows_to_examine(file.options) + (source.start[0] if source.start else 0)
    examined = [[as_text(_value(cell, "")) for cell in row] for row in rows[:n_examined]]
    header = find_header(file, examined, unit="row")
    check_names(file, header.names)
    if rows and len(header.names) != len(rows[0]):
        raise file.refusal(f"load_args has {len(header.names)} names for {len(rows[0])} columns.")
    start = 0 if header.position is None else header.position + 1
    _fill_merged(rows[start:], source, top=file.options.skiprows + start, left=margin)
    body = [row for row in rows[start:] if any(map(_is_filled, row))]
    return _Sheet(source.name, header.names, file.options.names or rows[start - 1], body)


def _read_sheet(file: StoredFile, content: io.BytesIO) -> tuple[CalamineSheet, list[list[Any]]]:
    if is_zipfile(content):
        check_archive(ZipFile(content), file.name)
    content.seek(0)
    try:
        source = _choose_sheet(file, CalamineWorkbook.from_filelike(content))
        return source, source.to_python(skip_empty_area=False, preserve_errors=True)
    except CalamineError as error:
        if "Cell limit" not in str(error):
            raise
        raise file.refusal(
            f"a sheet spans too many cells ({error}). A stray cell may lie far from the table: "
            "find it with Ctrl+End, and delete its row and column."
        ) from None


def _choose_sheet(file: StoredFile, workbook: CalamineWorkbook) -> CalamineSheet:
    titles = [it.name for it in workbook.sheets_metadata if it.typ == SheetTypeEnum.WorkSheet]
    wanted = file.options.sheet_name
    if isinstance(wanted, int):  # The command line gives a sheet named 2024 as a number.
        wanted = titles[wanted] if wanted < len(titles) else str(wanted)
    load = partial(workbook.get_sheet_by_name, load_merged_cells=True)
    if wanted in titles:
        return load(wanted)
    if wanted is not None:
        raise file.refusal(f"there is no sheet {wanted!r}. {suggestion(wanted, titles)}")
    filled = [sheet for sheet in map(load, titles) if sheet.height]
    if not filled:
        raise file.refusal("the workbook is empty. Remove it, or give it a header.")
    if len(filled) > 1:
        raise file.refusal(
            f"several sheets have cells: {some_of([sheet.name for sheet in filled])}. "
            "Choose one with --set load_args.sheet_name=NAME."
        )
    return filled[0]


def _fill_merged(rows: list[list[Any]], source: CalamineSheet, top: int, left: int) -> None:
    """Copy each vertically merged cell's value into the non-empty `rows` that it spans, in place.

    Those rows may go to different subsets. `top` and `left` locate `rows[0][0]` in the sheet.
    """
    for (first, column), (last, _) in source.merged_cell_ranges or ():
        spanned = rows[first - top : last - top + 1] if first >= top and column >= left else []
        for row in spanned[1:]:
            if column - left < len(row) and any(map(_is_filled, row)):
                row[column - left] = spanned[0][column - left]


def _is_filled(cell: Any) -> bool:
    return type(cell) is not str or bool(cell.strip())


def _value(cell: Any, empty: str | None = None) -> Any:
    """A cell's value: whole floats as integers, and `empty` for blanks and errors."""
    if type(cell) is float:
        return int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
    return empty if type(cell) is CellError or cell == "" else cell


def _workbook(title: str, rows: Sequence[Sequence[Any]]) -> bytes:
    import xlsxwriter

    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True, "use_zip64": True}) as workbook:
        sheet = workbook.add_worksheet(title[:31])
        formats = {
            kind: workbook.add_format({"num_format": code}) for kind, code in _TIME_FORMATS.items()
        }
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                if type(cell) is str:
                    _write_text(sheet, row, column, cell)
                elif type(cell) is bool:
                    sheet.write_boolean(row, column, cell)
                elif type(cell) in formats:
                    sheet.write_datetime(row, column, cell, formats[type(cell)])
                elif type(cell) is CellError:
                    # XlsxWriter writes an error only as a formula's result.
                    error = cell.value if cell.value in _ERROR_CODES else "#N/A"
                    sheet.write_formula(row, column, error, value=error)
                else:
                    sheet.write_number(row, column, _ExactFloat(cell))
    return output.getvalue()


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own rich-text markup, and not escape it.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    elif text:
        sheet.write_string(row, column, text)
