"""Compresses the report's searchable tables into the form that `templates/tables.js` unpacks."""

import gzip
from base64 import b64encode
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd
from pydantic_core import to_json

from evensplit.report.words import shortened

_MAX_ROWS = 200_000
"""The most rows of a table on the page. More can be searched, but the page opens more slowly."""
_MAX_BYTES = 3_500_000
"""The most bytes of packed tables. More keeps more rows, but takes the page past 10 MB."""
_MAX_TEXT = 1_000
"""The most characters in a cell. More shows longer texts, and leaves room for fewer rows."""


@dataclass(frozen=True, eq=False)
class Column:
    title: str
    values: pd.Series
    spell: Callable[[Any], str] = str
    kind: Literal["name", "choice", "number"] = "name"
    """How the page treats the column.

    A `name` or `choice` is searched, a `choice` also has a filter, and a `number` sorts by value.
    """
    tones: pd.Series | None = None
    """Each row's colour: `good`, `warn`, `bad`, or empty for none."""
    aside: "Column | None" = None
    """A second column, whose values are shown in small print under this one's."""


def pack_tables(tables: Mapping[str, list[Column]]) -> str:
    """Encode the tables as gzipped JSON in base 64. If too large, the longest are cut short."""
    limit = min(_MAX_ROWS, max((len(columns[0].values) for columns in tables.values()), default=0))
    while len(packed := _pack(tables, limit)) > _MAX_BYTES:
        limit = int(limit * 0.9 * _MAX_BYTES / len(packed))
    return packed


def _pack(tables: Mapping[str, list[Column]], limit: int) -> str:
    texts: dict[str, int] = {}
    coded = {
        name: {"total": len(own[0].values), "columns": [_coded(one, limit, texts) for one in own]}
        for name, own in tables.items()
    }
    whole = to_json({"texts": list(texts), "tables": coded})
    return b64encode(gzip.compress(whole, compresslevel=4, mtime=0)).decode()


def _coded(column: Column, limit: int, texts: dict[str, int]) -> dict[str, Any]:
    """Dictionary-encode a column's first `limit` cells, adding new strings to the shared `texts`.

    In the result, cell i shows the string numbered `spelt[codes[i]]`. In a numeric column the codes
    rise with the value, so the report page sorts by them.
    """
    shown = column.values.iloc[:limit]
    codes, values = pd.factorize(shown, sort=column.kind == "number", use_na_sentinel=False)
    spelt = (shortened(column.spell(value), _MAX_TEXT) for value in values.tolist())
    places, distinct = pd.factorize(pd.Series([texts.setdefault(it, len(texts)) for it in spelt]))
    tones = None if column.tones is None else Column("", column.tones)
    return {
        "title": column.title,
        "kind": column.kind,
        "codes": places[codes].tolist(),
        "spelt": distinct.tolist(),
        "tones": tones and _coded(tones, limit, texts),
        "aside": column.aside and _coded(column.aside, limit, texts),
    }
