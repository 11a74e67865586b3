"""Keys, groups and identical rows that lie in several subsets."""

from itertools import chain

import numpy as np
from numpy.typing import NDArray

from evensplit.diagnostics.audit.audited_split import AuditedSplit
from evensplit.diagnostics.audit.comparison import CountedSplit
from evensplit.diagnostics.audit.outcome import MOST_LISTED, Cases, Outcome, of_cases, subset_lists
from evensplit.links.link_sets import LinkSet
from evensplit.model.compact import CompactTable

_SHARED = "in more than one subset"
_WORDS = {
    "key": ("shared_key", ("key is", "keys are"), _SHARED),
    "group": ("shared_group", ("group is", "groups are"), _SHARED),
    "identical_rows": (
        "identical_rows",
        ("row has", "rows have"),
        "an identical copy in another subset",
    ),
}
"""The check that reports each kind of link, and its words."""


def check(audited: AuditedSplit) -> Outcome:
    table, split = audited.table, audited.split
    key = next((role.name for role in table.schema.columns if role.role == "key"), "")
    keys = [] if table.equal_keys is None else [LinkSet("key", key, table.equal_keys)]
    sets = [*keys, *audited.links.sets]
    found = (
        of_cases(*words, [_cases(one, table, split) for one in sets if one.kind == kind])
        for kind, words in _WORDS.items()
    )
    return Outcome(list(chain(*found)))


def _cases(one: LinkSet, table: CompactTable, split: CountedSplit) -> Cases:
    total, listed, subsets, rows = _straddling(one, split)
    if one.ids is not None:
        return Cases(one.column, total, one.ids.take(listed).to_pylist(), "in", subsets, rows)
    # An id without a text is named by its first row.
    first_rows = np.empty(one.codes.max(initial=-1) + 2, dtype=np.int64)
    first_rows[one.codes[::-1]] = one.per_entry(np.arange(table.n_rows))[::-1]
    return Cases(one.column, total, _name_rows(table, first_rows[listed]), "in", subsets, rows)


def _straddling(one: LinkSet, split: CountedSplit) -> tuple[int, NDArray, list[str], NDArray]:
    """How many ids lie in several subsets; the largest of them; their subsets; their rows."""
    ids, assignment, names = one.codes, one.per_entry(split.assignment), split.names
    # The spare last place takes the rows without an id, which are numbered -1.
    some_subset = np.zeros(int(ids.max(initial=-1)) + 2, dtype=np.int32)
    some_subset[ids] = assignment
    straddles = np.zeros(len(some_subset), dtype=bool)
    straddles[ids[some_subset[ids] != assignment]] = True
    straddles[-1] = False

    involved = straddles[ids]
    found, places, rows = np.unique(ids[involved], return_inverse=True, return_counts=True)
    present = np.zeros((len(found), len(names)), dtype=bool)
    present[places, assignment[involved]] = True
    largest = np.argsort(-rows, kind="stable")[:MOST_LISTED]
    return len(found), found[largest], subset_lists(present[largest], names), rows[largest]


def _name_rows(table: CompactTable, rows: NDArray) -> list[str]:
    if table.keys is not None:
        return table.keys.take(rows).to_pylist()
    if len(table.partitions) < 2:
        return [f"row {row + 1}" for row in rows]
    return [f"{name}, row {number}" for name, number in zip(*table.locate(rows), strict=True)]
