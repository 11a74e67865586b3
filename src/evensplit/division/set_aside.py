"""Rows that go to no subset, and why."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.links.link_sets import Links
from evensplit.model.compact import CompactTable

SET_ASIDE = -2
"""Such a row's place in an assignment. A row that is yet to be placed is `FREE`."""


@dataclass(frozen=True)
class SetAside:
    """The rows that are set aside for one reason. A row has only one."""

    reason: str
    rows: NDArray[np.intp]
    """In rising order."""
    subsets: Sequence[str]
    """Per row: the subsets that it would have leaked between, in words."""


def list_set_aside(
    set_aside: Sequence[SetAside], table: CompactTable, links: Links, keys: pa.ChunkedArray
) -> pd.DataFrame:
    """A line per row: where it stands, its groups, and the reason."""
    lines = [
        (*line, some.reason)
        for some in set_aside
        for line in zip(
            *table.locate(some.rows),
            keys.take(some.rows).to_pylist(),
            _name_groups(some.rows, links, table.n_rows),
            some.subsets,
            strict=True,
        )
    ]
    return pd.DataFrame(lines, columns=["partition", "row", "key", "groups", "subsets", "reason"])


def _name_groups(rows: NDArray[np.intp], links: Links, n_rows: int) -> list[str]:
    groups: list[list[str]] = [[] for _ in rows]
    for one in links.take(np.bincount(rows, minlength=n_rows) > 0).sets:
        if one.ids is not None:
            has_id = one.codes >= 0
            holders = one.per_entry(np.arange(len(rows)))[has_id]
            for row, name in zip(holders, one.ids.take(one.codes[has_id]), strict=True):
                groups[row].append(f"{one.column}={name}")
    return [", ".join(own) for own in groups]
