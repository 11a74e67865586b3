"""Keys, groups and identical rows that lie in several subsets."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from evensplit.diagnostics.audit.audited_split import AuditedSplit
from evensplit.diagnostics.audit.comparison import CountedSplit
from evensplit.diagnostics.audit.outcome import MOST_LISTED, Cases, Outcome, of_cases, subset_lists
from evensplit.model.buffers import codes_of
from evensplit.model.compact import CompactTable

_SHARED = "in more than one subset"
_COPIED = "an identical copy in another subset"


def check(audited: AuditedSplit) -> Outcome:
    table, split = audited.table, audited.split
    key = next((role.name for role in table.schema.columns if role.role == "key"), "")
    keys = _shared_numbers(key, table.equal_keys, table, split)
    copies = _shared_numbers("", table.identical, table, split)
    found = [
        *of_cases("shared_key", ("key is", "keys are"), _SHARED, keys),
        *of_cases("shared_group", ("group is", "groups are"), _SHARED, _shared_ids(table, split)),
        *of_cases("identical_rows", ("row has", "rows have"), _COPIED, copies),
    ]
    return Outcome(found)


def _shared_ids(table: CompactTable, split: CountedSplit) -> Iterator[Cases]:
    for column, ids in table.group_ids.items():
        total, listed, subsets, rows = _straddling(codes_of(ids), split)
        yield Cases(column, total, ids.dictionary.take(listed).to_pylist(), "in", subsets, rows)


def _shared_numbers(
    column: str, numbers: NDArray | None, table: CompactTable, split: CountedSplit
) -> Iterator[Cases]:
    """Each set of rows with one number is named by its first row."""
    if numbers is not None:
        total, listed, subsets, rows = _straddling(numbers, split)
        first_rows = np.empty(numbers.max() + 2, dtype=np.int64)
        first_rows[numbers[::-1]] = np.arange(len(numbers))[::-1]
        yield Cases(column, total, _name_rows(table, first_rows[listed]), "in", subsets, rows)


def _straddling(ids: NDArray, split: CountedSplit) -> tuple[int, NDArray, list[str], NDArray]:
    """How many ids lie in several subsets; the largest of them; their subsets; their rows."""
    # The spare last place takes the rows without an id, which are numbered -1.
    some_subset = np.zeros(int(ids.max(initial=-1)) + 2, dtype=np.int32)
    some_subset[ids] = split.assignment
    straddles = np.zeros(len(some_subset), dtype=bool)
    straddles[ids[some_subset[ids] != split.assignment]] = True
    straddles[-1] = False

    involved = straddles[ids]
    found, places, rows = np.unique(ids[involved], return_inverse=True, return_counts=True)
    present = np.zeros((len(found), len(split.names)), dtype=bool)
    present[places, split.assignment[involved]] = True
    largest = np.argsort(-rows, kind="stable")[:MOST_LISTED]
    return len(found), found[largest], subset_lists(present[largest], split.names), rows[largest]


def _name_rows(table: CompactTable, rows: NDArray) -> list[str]:
    if table.keys is not None:
        return table.keys.take(rows).to_pylist()
    if len(table.partitions) < 2:
        return [f"row {row + 1}" for row in rows]
    return [f"{name}, row {number}" for name, number in zip(*table.locate(rows), strict=True)]
