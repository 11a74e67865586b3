"""The rows that link groups in different subsets: naming them, and leaving them out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evensplit.errors import InputError
from evensplit.history.ledger.entries import Match
from evensplit.history.ledger.pins import Pins, identical_links
from evensplit.model.buffers import codes_of
from evensplit.model.compact import CompactTable, partition_slices
from evensplit.model.union_find import link_rows

_SHOWN = 5


def list_bridges(
    table: CompactTable, match: Match, pins: Pins, names: Sequence[str]
) -> pd.DataFrame:
    """A line per bridging row: where it stands, its groups, and two subsets that claim it."""
    rows = np.flatnonzero(pins.is_bridge)
    partitions, numbers = table.locate(rows)
    groups = [
        [None if value is None else f"{column}={value}" for value in ids.take(rows).to_pylist()]
        for column, ids in table.group_ids.items()
    ]
    claims = zip(pins.lowest[rows], pins.highest[rows], strict=True)
    return pd.DataFrame(
        {
            "partition": partitions,
            "row": numbers,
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
        "Rows link groups that lie in different subsets, or were published in one subset and "
        f"now belong to another ({len(bridges):,} in all):\n"
        + "\n".join(lines)
        + "\nCorrect them, leave them out with --set-aside-bridges, or start over with --fresh."
    )


def placed_part(table: CompactTable, is_placed: NDArray[np.bool_]) -> CompactTable:
    """The table without the rows that are set aside, and without the links that they made."""
    if is_placed.all():
        return table
    if not is_placed.any():
        raise InputError("Every row links groups in different subsets. Start over with --fresh.")
    rows, order = np.flatnonzero(is_placed), table.key_order
    places = partition_slices(table.partitions)
    part = replace(
        table,
        partitions={name: int(is_placed[place].sum()) for name, place in places.items()},
        keys=None if table.keys is None else table.keys.take(rows),
        key_order=None if order is None else (np.cumsum(is_placed) - 1)[order[is_placed[order]]],
        group_ids={column: ids.take(rows) for column, ids in table.group_ids.items()},
        contents=table.contents[rows],
        identical=None
        if table.identical is None
        else link_rows([table.identical[rows]], len(rows)),
        given_subsets=None if table.given_subsets is None else table.given_subsets.take(rows),
    )
    links = [*map(codes_of, part.group_ids.values()), *identical_links(part)]
    units = link_rows(links, len(rows)) if links else None
    return replace(part, variables=replace(table.variables.take(rows), units=units))
