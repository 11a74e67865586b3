"""Extracts the text from nested cells, such as chat messages."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evensplit.model.buffers import TEXT, list_items, plain, to_numpy

_NOT_WORDING = frozenset({"role", "from", "speaker", "author", "type", "id", "tool_call_id", "url"})
"""Fields that hold metadata, such as the speaker, and not the message's text."""
_SPEAKER_FIELDS = ("role", "from", "speaker")
_USERS, _SYSTEM = pa.array(["user", "human"], TEXT), pa.array(["system", "developer"], TEXT)
_BREAK = pa.scalar("\n", TEXT)


def message_text(cells: pa.Array | pa.ChunkedArray) -> pa.Array | None:
    """Join each cell's strings, at any depth, with newlines. None if the type holds no text.

    System messages are left out.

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


def first_questions(cells: pa.Array) -> pa.Array | None:
    """The text of each chat's first message from its user. None if the cells are not chats."""
    messages = _first_messages(cells, _USERS)
    return None if messages is None else message_text(messages)


def system_prompts(cells: pa.Array) -> pa.Array | None:
    """The text of each chat's first system message. None if no cell is a chat that has one."""
    messages = _first_messages(cells, _SYSTEM)
    return None if messages is None or messages.null_count == len(cells) else _joined(messages)


def _first_messages(cells: pa.Array, wanted: pa.Array) -> pa.StructArray | None:
    if not pa.types.is_struct(getattr(cells.type, "value_type", pa.null())):
        return None
    messages, offsets = list_items(cells)
    if (speakers := _speakers(messages)) is None:
        return None
    places = np.flatnonzero(to_numpy(pc.is_in(speakers, wanted)))
    firsts = np.append(places, len(messages))[places.searchsorted(offsets[:-1])]
    return messages.take(pa.array(firsts, mask=firsts >= offsets[1:]))


def question_name(column: str) -> str:
    """The name under which a chat column's first questions are treated as a text column."""
    return f"{column} (first question)"


def _text_of_fields(cells: pa.StructArray) -> pa.Array | None:
    joined, speakers = _joined(cells), _speakers(cells)
    if joined is None or speakers is None:
        return joined
    return pc.if_else(pc.is_in(speakers, _SYSTEM), "", joined)


def _joined(cells: pa.StructArray) -> pa.Array | None:
    # Files may list the same fields in different orders.
    fields = sorted(zip(cells.type.names, cells.flatten(), strict=True), key=lambda pair: pair[0])
    found = [message_text(field) for name, field in fields if name.lower() not in _NOT_WORDING]
    texts = [text for text in found if text is not None]
    return pc.binary_join_element_wise(*texts, _BREAK) if texts else None


def _speakers(messages: pa.StructArray) -> pa.Array | None:
    named = [plain(messages.field(name)) for name in _SPEAKER_FIELDS if name in messages.type.names]
    return next((pc.utf8_lower(speakers) for speakers in named if speakers.type == TEXT), None)


def _text_of_items(cells: pa.Array) -> pa.Array | None:
    items, offsets = list_items(cells)
    texts = message_text(items.field(1) if pa.types.is_map(cells.type) else items)
    if texts is None:
        return None
    if pa.types.is_map(cells.type) and plain(items.field(0)).type == TEXT:
        is_dropped = pc.is_in(pc.utf8_lower(plain(items.field(0))), pa.array(_NOT_WORDING, TEXT))
        texts = pc.if_else(is_dropped, pa.scalar("", TEXT), texts)
    return pc.binary_join(pa.LargeListArray.from_arrays(offsets.astype(np.int64), texts), _BREAK)
