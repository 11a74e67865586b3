"""Names the rows that link groups in different subsets."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from evensplit.columns.compact import CompactTable
from evensplit.errors import InputError
from evensplit.history.ledger import Match
from evensplit.history.pins import Pins

_SHOWN = 5


def list_bridges(
    table: CompactTable, match: Match, pins: Pins, names: Sequence[str]
) -> pd.DataFrame:
    """A line per bridging row: where it stands, its groups, and two subsets that claim it."""
    rows = np.flatnonzero(pins.is_bridge)
    sizes = np.array(list(table.partitions.values()))
    ends = np.cumsum(sizes)
    partitions = np.searchsorted(ends, rows, side="right")
    groups = [
        [None if value is None else f"{column}={value}" for value in ids.take(rows).to_pylist()]
        for column, ids in table.group_ids.items()
    ]
    claims = zip(pins.lowest[rows], pins.highest[rows], strict=True)
    return pd.DataFrame(
        {
            "partition": np.array(list(table.partitions))[partitions],
            "row": rows - (ends - sizes)[partitions] + 1,
            "key": match.now["key"].take(rows).to_pylist(),
            "groups": [
                ", ".join(filter(None, (ids[line] for ids in groups))) for line in range(len(rows))
            ],
            "subsets": [f"{names[first]} and {names[last]}" for first, last in claims],
        }
    )


def bridge_error(bridges: pd.DataFrame, keyed: bool) -> InputError:
    lines = [
        f"  {line['partition']}, row {line['row']}"
        + (f", key {line['key']!r}" if keyed else "")
        + (f" ({line['groups']})" if line["groups"] else "")
        + f": claimed by {line['subsets']}"
        for line in bridges.head(_SHOWN).to_dict("records")
    ]
    return InputError(
        f"Rows link groups that lie in different subsets ({len(bridges):,} in all):\n"
        + "\n".join(lines)
        + "\nCorrect them, leave them out with --set-aside-bridges, or start over with --fresh."
    )
