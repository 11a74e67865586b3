"""What a digest keeps for finding groups and identical rows."""

import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.inference.decisions import Request
from evensplit.columns.inference.id_columns import may_hold_ids
from evensplit.columns.parsing.group_cells import capture
from evensplit.columns.sketch_columns import sketch_name

IDS, CAPTURES, IGNORED = "ids", "captures", "ignored"
"""Kinds of sketch: a column that may hold ids, as it came; what a pattern takes from a column; and
the two words that the ignored columns add to the row hash."""


def keep_ids(
    cells: pa.Array, numbers: NDArray | None, identity: str, request: Request
) -> dict[str, pa.Array]:
    kept = {}
    if request.pattern is not None:
        kept[sketch_name(CAPTURES, identity)] = capture(cells, request.name, request.pattern)
    if request.is_unclaimed and may_hold_ids(request.name, cells, numbers):
        kept[sketch_name(IDS, identity)] = cells
    return kept
