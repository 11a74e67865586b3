"""Rows that go to no subset, and why."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.division.reasons import Reason
from evensplit.links.link_sets import Links
from evensplit.model.buffers import TEXT
from evensplit.model.compact import CompactTable

SET_ASIDE = -2
"""The subset number of a row that is set aside. A row that is yet to be placed has `FREE`."""


@dataclass(frozen=True)
class SetAside:
    """The rows that are left out of every subset for one reason. No row has two reasons."""

    reason: Reason
    rows: NDArray[np.intp]
    """The row indices, in rising order."""
    subsets: Sequence[str]
    """Per row: the subsets that it would have leaked between, in words."""


def rows_left(set_aside: Sequence[SetAside], n_rows: int) -> NDArray[np.bool_]:
    """A mask of the rows that are not set aside."""
    is_left = np.ones(n_rows, dtype=bool)
    for some in set_aside:
        is_left[some.rows] = False
    return is_left


def list_set_aside(
    set_aside: Sequence[SetAside], table: CompactTable, links: Links, keys: pa.ChunkedArray
) -> pd.DataFrame:
    """A table of the rows set aside, with each one's file, row number, key, groups and reason."""
    rows = np.concatenate([np.empty(0, np.intp), *(some.rows for some in set_aside)])
    return _listed(
        set_aside, rows, table.locate(rows), keys, _name_groups(rows, links, table.n_rows)
    )


def list_in_partition(
    set_aside: Sequence[SetAside], name: str, keys: pa.ChunkedArray
) -> pd.DataFrame:
    """A table of one partition's set-aside rows, with each one's row number, key and reason.

    It has the columns of `list_set_aside`, with `groups` empty.
    """
    rows = np.concatenate([some.rows for some in set_aside])
    no_groups = pa.repeat(pa.scalar("", TEXT), len(rows))
    return _listed(set_aside, rows, ([name] * len(rows), rows + 1), keys, no_groups)


def _listed(
    set_aside: Sequence[SetAside],
    rows: NDArray[np.intp],
    places: tuple[list[str], NDArray],
    keys: pa.ChunkedArray,
    groups: pa.Array,
) -> pd.DataFrame:
    partitions, numbers = places
    reasons = np.array([str(some.reason) for some in set_aside], dtype=object)
    columns = {
        "partition": pa.array(partitions, TEXT),
        "row": numbers,
        "key": keys.take(rows) if len(rows) else keys[:0],  # `take` concatenates all chunks.
        "groups": groups,
        "subsets": pa.array(chain(*(some.subsets for some in set_aside)), TEXT),
        "reason": pa.array(reasons.repeat([len(some.rows) for some in set_aside]), TEXT),
    }
    return pa.table(columns).to_pandas()


def _name_groups(rows: NDArray[np.intp], links: Links, n_rows: int) -> pa.Array:
    line_of = np.full(n_rows if len(rows) else 0, -1, dtype=np.int32)
    line_of[rows] = np.arange(len(rows))
    lines, names = [np.empty(0, np.int32)], [pa.array([], TEXT)]
    for one in links.sets:
        if one.ids is not None and len(rows):
            holders = one.per_entry(line_of)
            is_listed = (holders >= 0) & (one.codes >= 0)
            ids = one.ids.take(one.codes[is_listed]).cast(TEXT)
            lines.append(holders[is_listed])
            names.append(pc.utf8_replace_slice(ids, 0, 0, f"{one.column}="))
    line = np.concatenate(lines)
    ends = np.cumsum(np.bincount(line + 1, minlength=len(rows) + 1))
    in_order = pa.concat_arrays(names).take(np.argsort(line, kind="stable"))
    return pc.binary_join(pa.LargeListArray.from_arrays(ends, in_order), pa.scalar(", ", TEXT))
