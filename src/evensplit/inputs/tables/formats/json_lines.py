"""Reads JSON Lines files, and writes subsets by copying the original lines."""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from evensplit.inputs.partition import HintedTable, Hints
from evensplit.inputs.storage import StoredFile
from evensplit.inputs.tables.file_limits import MAX_NESTING
from evensplit.inputs.tables.header import check_width
from evensplit.inputs.tables.lines import Lines, copy_lines, read_lines
from evensplit.inputs.tables.routing import Target
from evensplit.inputs.tables.values import parse_json, table_of_objects, typed_column


def read(file: StoredFile) -> HintedTable:
    """Read a JSON Lines file into an Arrow table, with a column for each key.

    Arrow's own reader is not used, as it would round long integers and turn text into dates.
    """
    parts = [table_of_objects(file, list(_objects(file, block))) for block in _blocks(file)]
    names = dict.fromkeys(name for part in parts for name in part.column_names)
    check_width(file, len(names))
    table = pa.table({name: _joined(parts, name) for name in names})
    return HintedTable(table, Hints(omits_gaps=True))


def write(file: StoredFile, targets: Sequence[Target]) -> None:
    copy_lines(file, "", _blocks(file), targets)


def _blocks(file: StoredFile) -> Iterator[Lines]:
    return filter(len, (lines.without(r"^\s*$") for lines in read_lines(file)))


def _objects(file: StoredFile, lines: Lines) -> Iterator[dict[str, Any]]:
    for text, number in zip(lines.text.to_pylist(), lines.numbers, strict=True):
        try:
            item = parse_json(text)
        except ValueError as error:
            cause = str(error).partition(" at line")[0]
            raise file.refusal(
                f"the line is truncated, is not JSON, or is nested more than {MAX_NESTING} deep "
                f"({cause}). Each line must be one whole object.",
                number,
            ) from None
        if not (item and isinstance(item, dict)):
            raise file.refusal('each line must be an object with fields, like {"id": 1}.', number)
        yield item


def _joined(parts: list[pa.Table], name: str) -> pa.ChunkedArray | pa.Array:
    """Concatenate the column `name` from all `parts`, under one type that fits every value."""
    columns = [
        part[name] if name in part.column_names else pa.chunked_array([pa.nulls(len(part))])
        for part in parts
    ]
    kinds = {column.type for column in columns if column.null_count < len(column)}
    if len(kinds) > 1:
        return typed_column([value for column in columns for value in column.to_pylist()])
    kind = kinds.pop() if kinds else pa.string()
    return pa.chunked_array(
        [c.chunk(0) if c.type == kind else pa.nulls(len(c), kind) for c in columns], kind
    )
