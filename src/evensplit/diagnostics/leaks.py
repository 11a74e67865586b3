"""Keys, groups and identical rows that lie in several subsets, and categories that train lacks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.compact import CompactTable
from evensplit.diagnostics.comparison import CountedSplit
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
    if table.keys is not None:
        column = next((role.name for role in table.schema.columns if role.role == "key"), "")
        keys = table.keys.cast(pa.large_string()).combine_chunks().dictionary_encode()
        yield _shared_values("shared_key", column, keys, split)


def shared_groups(table: CompactTable, split: CountedSplit) -> Iterator[Leaks]:
    for column, ids in table.group_ids.items():
        yield _shared_values("shared_group", column, ids, split)


def identical_rows(table: CompactTable, split: CountedSplit) -> Iterator[Leaks]:
    """Each set of identical rows is named by its first row."""
    if table.identical is None:
        return
    total, listed, subsets, rows = _straddling(table.identical, split)
    first_rows = np.empty(table.identical.max() + 2, dtype=np.int64)
    first_rows[table.identical[::-1]] = np.arange(len(table.identical))[::-1]
    yield Leaks("identical_rows", "", total, _name_rows(table, first_rows[listed]), subsets, rows)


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


def _shared_values(kind: Check, column: str, ids: pa.DictionaryArray, split: CountedSplit) -> Leaks:
    numbers = ids.indices.fill_null(-1).to_numpy()
    total, listed, subsets, rows = _straddling(numbers, split)
    return Leaks(kind, column, total, ids.dictionary.take(listed).to_pylist(), subsets, rows)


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
    names, starts = list(table.partitions), np.cumsum([0, *table.partitions.values()])
    places = np.searchsorted(starts, rows, side="right") - 1
    pairs = zip(rows, places, strict=True)
    return [f"{names[place]}, row {row - starts[place] + 1}" for row, place in pairs]
