"""Detects the separator and quoting of a CSV-like file, and parses rows with them."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from threading import Lock

from evensplit.inputs.storage import StoredFile, suffix_of
from evensplit.inputs.tables.file_limits import MAX_ROW_BYTES

_SEPARATORS = ",;\t|"
_TWO_CELLS = re.compile(rf"[{_SEPARATORS}] *[^{_SEPARATORS}\s]")
_SNIFFED_CHARACTERS = 1 << 14
"""The text examined to detect the dialect. More meets rarer quoting, and is slower."""
_FIELD_LIMIT_LOCK = Lock()


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None
    escape: str | None
    is_padded: bool = False
    """Spaces follow each separator, and are no part of the cell."""

    def rows(self, lines: Iterable[str]) -> Iterator[list[str]]:
        return (row for row, _ in self.rows_and_ends(lines))

    def rows_and_ends(self, lines: Iterable[str]) -> list[tuple[list[str], int]]:
        """Parse CSV lines into rows, each as its cells and the number of its last line."""
        reader = csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape,
            skipinitialspace=self.is_padded,
        )
        with _FIELD_LIMIT_LOCK:  # The limit is the whole process's, so it is put back.
            limit = csv.field_size_limit(MAX_ROW_BYTES)
            try:
                return [(row, reader.line_num) for row in reader]
            finally:
                csv.field_size_limit(limit)

    def row_text(self, cells: Sequence[str]) -> str:
        quote = self.quote or ""
        return (self.separator + " " * self.is_padded).join(
            quote + cell.replace(quote, quote * 2) + quote
            if set(cell) & {*_SEPARATORS, self.separator, quote, "\r", "\n"}
            else cell
            for cell in cells
        )

    def blank_pattern(self) -> str:
        """Return a regex for a row of empty cells. A lone "" does not match: it is a real row."""
        separator, quote = _literal(self.separator), _literal(self.quote)
        cell = rf"[ \t]*(?:{quote}{quote})?[ \t]*"
        return rf"^(?:\s*|{cell}(?:{separator}{cell})+\s*|\x1a\s*)$"

    def open_pattern(self) -> str:
        """Return a regex for a line that ends inside a quoted cell."""
        separator, opened, closed, plain = self._cell_patterns()
        return rf"(?s)^(?:(?:{closed}{plain}|{plain}){separator})*{opened}$"

    def tidy_pattern(self) -> str:
        """Return a regex for a row in which quotes enclose only whole cells."""
        separator, _, closed, plain = self._cell_patterns()
        cell = rf"(?:{closed} *|{plain})"
        return rf"(?s)^(?:{cell}{separator})*{cell}[\r\n]*$"

    def _cell_patterns(self) -> tuple[str, str, str, str]:
        separator, quote, escape = map(_literal, (self.separator, self.quote, self.escape))
        escaped = f"|{escape}." if escape else ""
        space, padding = (" ", " *") if self.is_padded else ("", "")
        opened = f"{padding}{quote}(?:[^{quote}{escape}]|{quote}{quote}{escaped})*"
        first = f"(?:[^{quote}{separator}{escape}{space}]{escaped})"
        plain = f"{padding}(?:{first}(?:[^{separator}{escape}]{escaped})*)?"
        return separator, opened, opened + quote, plain


def plain_dialect(file: StoredFile) -> Dialect:
    """The default dialect, from the options and the file's suffix alone."""
    separator = "\t" if suffix_of(file.name) in (".tsv", ".tab") else ","
    return Dialect(file.options.sep or separator, file.options.quotechar, file.options.escapechar)


def find_dialect(file: StoredFile, lines: Sequence[str]) -> Dialect:
    """Detect the separator and padding of a CSV-like file from its first `lines`."""
    plain = plain_dialect(file)
    table = lines if file.options.header == 0 and lines[0].strip() else _from_first_row(lines)
    text = "".join(table)
    header = _header_unquoted(plain, text)
    separator, *rivals = _candidates(file, header) or [plain.separator]
    if rivals:
        import clevercsv

        sample = text[:_SNIFFED_CHARACTERS].replace("\0", "")  # CleverCSV stops at a NUL.
        found = clevercsv.Detector().detect(sample, [separator, *rivals])
        separator = found.delimiter if found and found.delimiter else plain.separator
    is_padded = header.count(separator) == header.count(f"{separator} ") > 0
    if separator == " ":  # Aligned columns have runs of spaces, where others have empty cells.
        is_padded = "  " in header or len({len(row) for row in plain.rows(table) if row}) > 1
    return replace(plain, separator=separator, is_padded=is_padded and separator != "\t")


def holds_separator(line: str) -> bool:
    return any(mark in line for mark in _SEPARATORS)


def is_ambiguous(file: StoredFile, header: str) -> bool:
    """Whether a CSV `header` holds more than one possible separator outside quotes.

    A subset with few rows could then be misread. False if the user set the separator.
    """
    return len(_candidates(file, _header_unquoted(plain_dialect(file), header))) > 1


def _header_unquoted(dialect: Dialect, text: str) -> str:
    """The first row of `text`, with each quoted part, quotes included, replaced by `_`."""
    if quote := _literal(dialect.quote):
        text = re.sub(rf"(?<!\w){quote}(?:[^{quote}]|{quote}{quote})*{quote}", "_", text)
    return re.split("[\r\n]", text, maxsplit=1)[0]


def _candidates(file: StoredFile, header: str) -> list[str]:
    """List a CSV file's possible separators: the one the user set, or else those in `header`.

    If the suffix implies tabs and the header has one, that is the only one. A separator absent from
    the header is never offered, as it could wrongly split a single column of tags.
    """
    given = plain_dialect(file).separator
    if file.options.sep or (given == "\t" and given in header):
        return [given]
    return [mark for mark in _SEPARATORS if mark in header]


def _from_first_row(lines: Sequence[str]) -> Sequence[str]:
    """Skip the comments and titles above a table, and return the remaining lines."""
    rows = [
        (line.startswith("# ") or not following.strip(), position)
        for position, (line, following) in enumerate(pairwise([*lines, "end"]))
        if _TWO_CELLS.search(line)
    ]
    return lines[min(rows)[1] :] if rows else lines


def _literal(character: str | None) -> str:
    return rf"\x{ord(character):02x}" if character else ""
