"""Searches a table for ids of entities such as patients, and decides which become groups."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.entities.finding import Roles, search
from evensplit.columns.entities.sampling import Rows, draw_rows, sample_size
from evensplit.columns.grouping import IdColumns
from evensplit.columns.inference.decisions import Request
from evensplit.columns.inference.id_columns import names_position, stem_of
from evensplit.columns.parsing.group_cells import (
    capture,
    found_ids,
    holds_lists,
    ids_of_both,
)
from evensplit.columns.parsing.stacked import Texts, unify
from evensplit.columns.stacking import Stack
from evensplit.model.buffers import plain
from evensplit.model.column_names import fold
from evensplit.model.compact import Schema
from evensplit.model.entities import Entity
from evensplit.model.timeline import Timeline
from evensplit.model.union_find import link_rows

MOST_COLUMNS = 40
"""The most columns that are searched for ids of entities such as patients.

Ids and text come first, then those nearest the table's edges. More is slower, and finds ids in the
middle of a wide table.
"""


def keep_entities(
    stack: Stack,
    requests: Mapping[str, Request],
    ids: IdColumns,
    keys: pa.ChunkedArray | None,
    key_order: NDArray | None,
    timeline: Timeline | None,
    known: Schema | None,
) -> None:
    """Detect ids of entities such as patients, and record in `ids` how each is to be used.

    An id may keep its rows in one subset, be shared by the subsets on purpose, or only be reported.
    The decisions in `known`, the previous run's schema, take priority. In a split by time (with a
    `timeline`), no detected id keeps its rows together.
    """
    table = _Table(stack, requests, ids, keys)
    earlier = table.earlier_entities(known)
    by_name = [
        Entity((request.name,), None, "kept", "looks like an id")
        for request in ids.requests.values()
        if request.role == "group"
    ]
    is_log = not timeline and any(it.use == "input" for it in earlier)
    found = [] if is_log else table.search(key_order, timeline, earlier)
    entities = {it.name: it for it in (*by_name, *found, *earlier)}.values()
    cells = {it.name: table.ids_of(it) for it in entities if it.use in ("kept", "input")}
    inputs = [cells[it.name].codes for it in found if it.use == "input"]
    are_apart = inputs and 2 * np.bincount(link_rows(inputs, len(inputs[0]))).max() < len(inputs[0])
    for entity in entities:
        if entity.use in ("kept", "input") and (timeline or are_apart):
            entity = replace(entity, use="input" if timeline else "kept")
        table.apply(entity, cells.get(entity.name))
    if timeline:
        ids.ids.clear()


def entity_ids(entity: Entity, pieces_of: Callable[[str], Sequence[pa.Array]]) -> Texts:
    """Compute each row's id for a detected entity, from its columns or its regex capture.

    `pieces_of` gives a column's arrays, by its name.
    """
    name = entity.columns[-1]
    if entity.pattern:
        return unify([capture(plain(it), name, entity.pattern) for it in pieces_of(name)])
    columns = [found_ids(pieces_of(it)) for it in entity.columns]
    return ids_of_both(columns) if len(columns) > 1 else columns[0]


class _Table:
    def __init__(
        self,
        stack: Stack,
        requests: Mapping[str, Request],
        ids: IdColumns,
        keys: pa.ChunkedArray | None,
    ) -> None:
        self.stack, self.requests, self.ids, self.keys = stack, requests, ids, keys
        self.identities = {request.name: it for it, request in requests.items()}

    def pieces(self, name: str) -> Sequence[pa.Array]:
        identity = self.identities[name]
        if self.requests[identity].role == "key" and self.keys is not None:
            return self.keys.chunks
        if identity in self.stack.left_out:
            return self.ids.cells.get(identity, [])
        return self.stack.pieces.get(identity, [])

    def earlier_entities(self, known: Schema | None) -> list[Entity]:
        """The previous run's group columns and detected ids, except those that it only reported.

        One is left out if its columns are gone or now have another role.
        """
        names = {
            fold(it.name): it.name
            for it in self.requests.values()
            if it.is_unclaimed or it.role == "key"
        }
        groups = [it.name for it in known.columns if it.role == "group"] if known else []
        entities = {name: Entity((name,), None, "kept", "as before") for name in groups}
        entities |= {it.name: it for it in (known.entities if known else ()) if it.use != "likely"}
        return [
            replace(it, columns=columns)
            for it in entities.values()
            if all(columns := tuple(names.get(fold(name), "") for name in it.columns))
            and (it.pattern or self.requests[self.identities[columns[-1]]].is_unclaimed)
            and all(map(self.pieces, columns))
        ]

    def search(
        self, key_order: NDArray | None, timeline: Timeline | None, earlier: Sequence[Entity]
    ) -> list[Entity]:
        ids, requests = self.ids, self._sampled_columns()
        whole = self.stack.whole
        rows = draw_rows(self.stack.contents[:, 0], key_order, sample_size(self.stack.full_size))
        take = Rows(rows).of
        cells = {it.name: take(own) for it in requests.values() if (own := self.pieces(it.name))}
        if timeline:
            in_order = np.unique(timeline.times[rows], return_inverse=True)[1]
            cells[timeline.column] = pa.array(in_order.astype("datetime64[s]"))
        stems = [stem_of(self.requests[it].name) for it in ids.ids]
        linked = {
            it
            for (it, own), stem in zip(ids.ids.items(), stems, strict=True)
            if stems.count(stem) > 1 or holds_lists(own.distinct[:100])
        }
        labels = [
            it.name for it in requests.values() if it.role == "label" or it.is_named_like_label
        ]
        free = [it for it, own in requests.items() if own.is_unclaimed and it not in linked]
        names = self.stack.names
        roles = Roles(
            free={names[it] for it in free if not names_position(names[it])} - set(labels),
            labels=labels,
            key=next((it.name for it in requests.values() if it.role == "key"), None),
            named={names[it] for it in ids.ids},
            few={names[it] for it in ids.few},
            serial={names[it] for it in ids.serial},
            earlier={it.name for it in earlier if it.use != "position"},
            has_content=any({"prose", "nested"} & it for it in self.stack.left_out.values()),
        )
        return search(cells, roles, whole.rows[rows] if whole else rows, ids.contents[rows, 0])

    def _sampled_columns(self) -> dict[str, Request]:
        usable = [
            it
            for it in self.stack.names
            if self.requests[it].role != "subset" and self.requests[it].pattern is None
        ]

        def rank(place: int) -> tuple[bool, int]:
            held = self.stack.pieces.get(usable[place]) or [None]
            is_text = isinstance(held[0], pa.DictionaryArray) or usable[place] in self.ids.cells
            is_first = is_text or self.requests[usable[place]].role == "key"
            return not is_first, min(place, len(usable) - 1 - place)

        chosen = sorted(usable[it] for it in sorted(range(len(usable)), key=rank)[:MOST_COLUMNS])
        return {it: self.requests[it] for it in chosen}

    def ids_of(self, entity: Entity) -> Texts:
        identity = self.identities[entity.columns[-1]]
        if not entity.pattern and len(entity.columns) == 1 and identity in self.ids.ids:
            return self.ids.ids[identity]
        return entity_ids(entity, self.pieces)

    def apply(self, entity: Entity, cells: Texts | None) -> None:
        ids, identity = self.ids, self.identities[entity.columns[-1]]
        request = self.requests[identity]
        ids.entities.append(entity)
        if entity.use != "kept" and entity.name == request.name and identity in ids.ids:
            del ids.ids[identity]
            ids.requests.pop(identity, None)
        if cells is None:
            return
        if entity.use == "input":
            ids.inputs[entity.name] = cells
            if entity.name == request.name and request.role is None:
                ids.requests[identity] = replace(request, role="id")
            return
        if entity.name == request.name:
            ids.requests[identity] = replace(request, role="group")
        if entity.name != request.name or identity not in ids.ids:
            ids.derived[entity.name] = cells
