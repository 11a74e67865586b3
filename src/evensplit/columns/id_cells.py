"""The extra columns kept of each input file, for finding groups and identical rows."""

import pyarrow as pa

from evensplit.columns.inference.decisions import Request
from evensplit.columns.inference.id_columns import may_hold_ids
from evensplit.columns.parsing.group_cells import capture
from evensplit.columns.parsing.stacked import has_long_cell
from evensplit.columns.sketch_columns import sketch_name
from evensplit.model.buffers import TEXT

IDS, CAPTURES, IGNORED = "ids", "captures", "ignored"
"""The kinds of extra column: the raw cells of a possible id column; what a group pattern captures;
and the ignored columns' contribution to the row hash.
"""


def keep_ids(
    cells: pa.Array, identity: str, request: Request, why_left_out: str | None
) -> dict[str, pa.Array]:
    """Return the arrays of one input column that are needed to find groups later, by storage name.

    They are what the user's group regex captures, and the raw cells if those may be ids. `identity`
    is the column's normalised name, and `why_left_out` the reason, if any, that it cannot be a
    label or a feature.
    """
    kept = {}
    if request.pattern is not None:
        kept[sketch_name(CAPTURES, identity)] = capture(cells, request.name, request.pattern)
    is_short = why_left_out in ("id", "text") and cells.type == TEXT and not has_long_cell(cells)
    if request.is_unclaimed and (is_short or may_hold_ids(request.name, cells)):
        kept[sketch_name(IDS, identity)] = cells
    return kept
