"""Lists every link as a row of a table, for links.parquet."""

import numpy as np
import pyarrow as pa

from evensplit.links.link_sets import Links, LinkSet
from evensplit.model.compact import CompactTable

_NAME = pa.dictionary(pa.int32(), pa.string())
LINKS = pa.schema(
    {
        "reason": _NAME,
        "column": _NAME,
        "id": pa.large_string(),
        "similarity": pa.float32(),
        "kept_together": pa.bool_(),
        "partition": _NAME,
        "row": pa.int64(),
        "key": pa.large_string(),
        "linked_partition": _NAME,
        "linked_row": pa.int64(),
        "linked_key": pa.large_string(),
    }
)


def list_links(table: CompactTable, links: Links) -> pa.Table:
    """Build links.parquet's table, which pairs each linked row with the first that has its id."""
    return pa.concat_tables(
        [LINKS.empty_table(), *(_lines(it, table) for it in links.sets if len(it.codes))]
    )


def _lines(one: LinkSet, table: CompactTable) -> pa.Table:
    holders, firsts = one.holders(), np.full(one.n_ids + 1, table.n_rows, dtype=np.int32)
    np.minimum.at(firsts, one.codes, holders)
    is_link = (one.codes >= 0) & (firsts[one.codes] != holders)
    codes, rows = one.codes[is_link], holders[is_link]
    same = np.zeros(len(rows), dtype=np.int32)
    columns = [
        pa.DictionaryArray.from_arrays(same, [one.kind]),
        pa.DictionaryArray.from_arrays(same, [one.column]),
        pa.nulls(len(rows)) if one.ids is None else one.ids.take(codes),
        np.ones(len(rows), np.float32) if one.similarity is None else one.similarity[codes],
        np.full(len(rows), one.is_binding),
        *_name_rows(rows, table),
        *_name_rows(firsts[codes], table),
    ]
    return pa.table(columns, names=LINKS.names).cast(LINKS)


def _name_rows(rows: np.ndarray, table: CompactTable) -> list:
    starts = np.cumsum([0, *table.partitions.values()])
    places = (starts.searchsorted(rows, side="right") - 1).astype(np.int32)
    keys = pa.nulls(len(rows)) if table.keys is None else table.keys.take(rows)
    return [
        pa.DictionaryArray.from_arrays(places, list(table.partitions)),
        (rows - starts[places] if table.positions is None else table.positions[rows]) + 1,
        keys,
    ]
