"""Joins the partitions' sketches into whole columns."""

from collections.abc import Mapping

import pyarrow as pa

from evensplit.columns.parsing.prose import join_prose
from evensplit.columns.sketch_columns import end_to_end
from evensplit.links.embeddings.vectors import require_one_width
from evensplit.links.images.image_records import IMAGE
from evensplit.links.text.choosing import question_name
from evensplit.model.compact import ColumnRole


def gather_sketches(
    stacked: dict[tuple[str, str], list[pa.Array]],
    names: Mapping[str, str],
    roles: Mapping[str, ColumnRole],
) -> dict[str, dict[str, pa.ChunkedArray]]:
    """By kind and column. Empties `stacked`, so that no sketch is held twice for long."""
    gathered: dict[str, dict[str, pa.ChunkedArray]] = {}
    for identity in [identity for kind, identity in stacked if kind == IMAGE]:
        stacked.pop(("text", identity), None)  # Paths can read like prose.
    for kind, identity in list(stacked):
        pieces, role = stacked.pop((kind, identity)), roles[names[identity]]
        name = role.name
        if kind == "question":
            kind, name = "text", question_name(name)
        if kind == "embedding":
            require_one_width(pieces, f"the column {name!r}")
        if kind == "text":
            pieces = join_prose(pieces, name) if role.role in ("feature", "carried") else []
        if pieces:
            gathered.setdefault(kind, {})[name] = end_to_end(pieces)
    return gathered
