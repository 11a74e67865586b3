"""The text inside nested cells, such as chat messages."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evensplit.model.buffers import TEXT, list_items, plain

_NOT_WORDING = frozenset({"role", "from", "speaker", "author", "type", "id", "tool_call_id", "url"})
"""Fields that say who speaks or what kind of part follows, or that point elsewhere."""
_BREAK = pa.scalar("\n", TEXT)


def message_text(cells: pa.Array | pa.ChunkedArray) -> pa.Array | None:
    """Each cell's strings, at any depth, a line each. None if the cells' type holds no text.

    >>> chat = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    >>> message_text(pa.array([chat])).to_pylist()
    ['Hi\\nHello']
    """
    cells = plain(cells)
    if cells.type == TEXT:
        return cells.fill_null("")
    if pa.types.is_struct(cells.type):
        return _text_of_fields(cells)
    if pa.types.is_nested(cells.type) and not pa.types.is_union(cells.type):
        return _text_of_items(cells)
    return None


def _text_of_fields(cells: pa.StructArray) -> pa.Array | None:
    # Files may list the same fields in different orders.
    fields = sorted(zip(cells.type.names, cells.flatten(), strict=True), key=lambda pair: pair[0])
    found = [message_text(field) for name, field in fields if name.lower() not in _NOT_WORDING]
    texts = [text for text in found if text is not None]
    return pc.binary_join_element_wise(*texts, _BREAK) if texts else None


def _text_of_items(cells: pa.Array) -> pa.Array | None:
    items, offsets = list_items(cells)
    texts = message_text(items.field(1) if pa.types.is_map(cells.type) else items)
    if texts is None:
        return None
    if pa.types.is_map(cells.type) and plain(items.field(0)).type == TEXT:
        is_dropped = pc.is_in(pc.utf8_lower(plain(items.field(0))), pa.array(_NOT_WORDING, TEXT))
        texts = pc.if_else(is_dropped, pa.scalar("", TEXT), texts)
    return pc.binary_join(pa.LargeListArray.from_arrays(offsets.astype(np.int64), texts), _BREAK)
