"""What a digest keeps for finding groups and identical rows."""

import pyarrow as pa

from evensplit.columns.inference.decisions import Request
from evensplit.columns.inference.id_columns import may_hold_ids
from evensplit.columns.parsing.group_cells import capture
from evensplit.columns.parsing.stacked import has_long_cell
from evensplit.columns.sketch_columns import sketch_name
from evensplit.model.buffers import TEXT

IDS, CAPTURES, IGNORED = "ids", "captures", "ignored"
"""Kinds of sketch: a column that may hold ids, as it came; what a pattern takes from a column; and
the two words that the ignored columns add to the row hash."""


def keep_ids(
    cells: pa.Array, identity: str, request: Request, why_left_out: str | None
) -> dict[str, pa.Array]:
    """Short text with too many values for a category is kept too, since it may name entities."""
    kept = {}
    if request.pattern is not None:
        kept[sketch_name(CAPTURES, identity)] = capture(cells, request.name, request.pattern)
    is_short = why_left_out in ("id", "text") and cells.type == TEXT and not has_long_cell(cells)
    if request.is_unclaimed and (is_short or may_hold_ids(request.name, cells)):
        kept[sketch_name(IDS, identity)] = cells
    return kept
