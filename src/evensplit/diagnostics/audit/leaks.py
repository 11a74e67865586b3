"""Keys, groups and identical rows that lie in several subsets, and categories that train lacks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from evensplit.diagnostics.audit.comparison import CountedSplit
from evensplit.model.buffers import codes_of
from evensplit.model.compact import CompactTable
from evensplit.options.audit import Check

MOST_LISTED = 10_000


@dataclass(frozen=True)
class Leaks:
    """The leaks of one kind in one column. The lists hold the largest, `MOST_LISTED` at most."""

    kind: Check
    column: str
    total: int
    values: Sequence[str]
    subsets: Sequence[str]
    rows: NDArray


def shared_keys(table: CompactTable, split: CountedSplit) -> Iterator[Leaks]:
    if table.keys is not None and table.equal_keys is not None:
        column = next((role.name for role in table.schema.columns if role.role == "key"), "")
        yield _shared_numbers("shared_key", column, table.equal_keys, table, split)


def shared_groups(table: CompactTable, split: CountedSplit) -> Iterator[Leaks]:
    for column, ids in table.group_ids.items():
        total, listed, subsets, rows = _straddling(codes_of(ids), split)
        values = ids.dictionary.take(listed).to_pylist()
        yield Leaks("shared_group", column, total, values, subsets, rows)


def identical_rows(table: CompactTable, split: CountedSplit) -> Iterator[Leaks]:
    if table.identical is not None:
        yield _shared_numbers("identical_rows", "", table.identical, table, split)


def unseen_categories(split: CountedSplit) -> Iterator[Leaks]:
    firsts = split.bins.ranges.starts[split.bins.n_labels : -1]
    for first, column in zip(firsts, split.variables.columns, strict=True):
        counts = split.counts[:, first : first + len(column.categories)]
        unseen = np.flatnonzero((counts[split.reference] == 0) & counts.any(axis=0))
        values = [column.categories[category] for category in unseen.tolist()]
        lacking = subset_lists(counts[:, unseen].T == 0, split.names)
        rows = counts[:, unseen].sum(axis=0)
        yield Leaks("unseen_category", column.name, len(unseen), values, lacking, rows)


def subset_lists(chosen: NDArray[np.bool_], names: Sequence[str]) -> list[str]:
    """For each row of `chosen`, the names of its subsets."""
    patterns, places = np.unique(chosen, axis=0, return_inverse=True)
    lists = [", ".join(compress(names, row)) for row in patterns]
    return [lists[place] for place in places]


def _shared_numbers(
    kind: Check, column: str, numbers: NDArray, table: CompactTable, split: CountedSplit
) -> Leaks:
    """Each set of rows with one number is named by its first row."""
    total, listed, subsets, rows = _straddling(numbers, split)
    first_rows = np.empty(numbers.max() + 2, dtype=np.int64)
    first_rows[numbers[::-1]] = np.arange(len(numbers))[::-1]
    return Leaks(kind, column, total, _name_rows(table, first_rows[listed]), subsets, rows)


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
