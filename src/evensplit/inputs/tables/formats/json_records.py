"""Reads a JSON array of objects as rows, and writes subsets with each object's original text."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from evensplit.inputs.partition import HintedTable, Hints
from evensplit.inputs.storage import StoredFile
from evensplit.inputs.tables.formats.json_text import parse_document, read_text
from evensplit.inputs.tables.routing import Target, check_rows_exist
from evensplit.inputs.tables.values import table_of_objects

_SPACE = re.compile(r"\s*")


def read(file: StoredFile) -> HintedTable:
    return HintedTable(table_of_objects(file, _records(file)), Hints(omits_gaps=True))


def write(file: StoredFile, targets: Sequence[Target]) -> None:
    text = read_text(file)
    spelt = list(_spellings(text))
    check_rows_exist(file, targets, len(spelt))
    closing = text[len(text.rstrip()[:-1].rstrip()) :]
    for stream, rows in targets:
        stream.write(f"[{','.join(map(spelt.__getitem__, rows))}{closing}".encode())


def is_table(document: list) -> bool:
    return any(isinstance(item, dict) for item in document)


def _records(file: StoredFile) -> list[dict[str, Any]]:
    items = parse_document(file)
    if not isinstance(items, list):
        raise file.refusal('a JSON table is an array of objects, like [{"id": 1}, {"id": 2}].')
    for number, item in enumerate(items, 1):
        if not (item and isinstance(item, dict)):
            raise file.refusal(
                f'item {number:,} of the array must be an object with fields, like {{"id": 1}}.'
            )
    return items


def _spellings(text: str) -> Iterator[str]:
    """Yield the exact source text of each object in the JSON array `text`.

    Parsing and dumping the objects would alter them: 1.10 would become 1.1.
    """
    decoder, start = json.JSONDecoder(parse_int=str), text.index("[") + 1
    while text[(first := _after_space(text, start)) : first + 1] == "{":
        _, end = decoder.raw_decode(text, first)
        yield text[start:end]
        start = _after_space(text, end) + 1


def _after_space(text: str, place: int) -> int:
    return _SPACE.match(text, place).end()  # type: ignore[union-attr]
