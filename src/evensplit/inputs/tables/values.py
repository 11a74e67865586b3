"""Builds Arrow columns from Python values, for JSON and Excel, where each cell has a type."""

import datetime
import json
import re
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from pydantic_core import from_json

from evensplit.inputs.storage import StoredFile
from evensplit.inputs.tables.header import check_width

_MOST_FIELDS = 1000
"""JSON objects with more distinct keys are kept as text. Higher makes wider, emptier structs."""
_ESCAPES = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)


def parse_json(text: str) -> Any:
    """Parse JSON. A lone surrogate, as from a truncated emoji, stays as its escape text."""
    try:
        return from_json(text)
    except ValueError:
        return from_json(_ESCAPES.sub(lambda it: "\\" + it[1].lower() if it[1] else it[0], text))


def typed_column(values: Sequence[Any]) -> pa.Array:
    """Convert values to an Arrow array of their common type, or of text if none holds them all."""
    kinds = set(map(type, values)) - {type(None)}
    if not kinds:
        return pa.nulls(len(values), pa.string())
    if kinds == {datetime.date, datetime.datetime}:
        values = [_at_midnight(day) if type(day) is datetime.date else day for day in values]
        return pa.array(values)
    is_lookup = kinds == {dict} and len(set().union(*filter(None, values))) > _MOST_FIELDS
    if (len(kinds) == 1 or kinds == {int, float}) and not is_lookup:
        try:
            return pa.array(values)
        except (pa.ArrowException, OverflowError):
            pass
    return pa.array([None if value is None else as_text(value) for value in values], pa.string())


def table_of_objects(file: StoredFile, objects: Sequence[dict[str, Any]]) -> pa.Table:
    """Convert JSON objects to an Arrow table, with a column for each key that any of them has."""
    names = dict.fromkeys(name for item in objects for name in item)
    check_width(file, len(names))
    return pa.table({name: typed_column([item.get(name) for item in objects]) for name in names})


def as_text(value: Any) -> str:
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False)
    return str(value)


def _at_midnight(day: datetime.date) -> datetime.datetime:
    return datetime.datetime.combine(day, datetime.time())
