"""Cuts a large ledger into several files, so that a rerun can reuse those that are unchanged."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
import pyarrow as pa

from evensplit.history.ledger.entries import Part, positions_among
from evensplit.model.compact import locate_rows, partition_slices
from evensplit.workers import run_each

ONE_FILE_ENTRIES = 1_000_000
"""Up to this length the ledger is one file: simpler to read, but rewritten by every run."""
_SHORTEST, _LONGEST = 1 << 16, 1 << 18
"""Entries per part. Shorter parts mean less to rewrite after a change, and more files."""
_BULKY = ("key", "labels_hash", "content_hash", "id_hash")


@dataclass(frozen=True)
class Present:
    """The current rows' keys and hashes, for finding the last run's row records that still hold.

    `partitions` and `published` have the rows per partition, now and in that run.
    """

    entries: pa.Table
    partitions: Mapping[str, int]
    published: Mapping[str, int]

    def recognise(self, part: Part) -> Part:
        """Return `part`, a file of the last run's row records, marked if its rows are unchanged.

        The marked copy has `new_start`, the rows' position in the current table, and shares that
        table's key and hash columns to save memory.
        """
        if not len(part.entries) or part.start >= sum(self.published.values()):
            return part
        (name,), (row,) = locate_rows(self.published, np.array([part.start]))
        if name not in self._places:
            return part
        start = self._places[name].start + int(row) - 1
        now, entries = self.entries[start : start + len(part.entries)], part.entries
        if not all(now[column].equals(entries[column]) for column in _BULKY):
            return part
        for column in _BULKY:
            entries = entries.set_column(entries.column_names.index(column), column, now[column])
        return replace(part, entries=entries, new_start=start)

    @cached_property
    def _places(self) -> dict[str, slice]:
        return partition_slices(self.partitions)


def in_parts(
    entries: pa.Table, partitions: Mapping[str, int], recognised: Sequence[Part]
) -> list[Part]:
    """Cut the table of row records (`entries`) into consecutive parts, each to be one file.

    A part that equals one of the last run's (`recognised`) gets that file's URL, for reuse.
    """
    if len(entries) <= ONE_FILE_ENTRIES:
        return [Part(0, entries)]
    published = {part.new_start: part for part in recognised}

    def part_at(ends: tuple[int, int]) -> Part:
        own, old = entries[slice(*ends)], published.get(ends[0])
        return Part(ends[0], own, old.url if old and _are_equal(own, old.entries) else None)

    return run_each(part_at, list(pairwise(_cuts(partitions, len(entries)))))


def _cuts(partitions: Mapping[str, int], n_entries: int) -> Iterator[int]:
    """Yield the row indices at which to cut a table of `n_entries` records into files.

    They include 0 and `n_entries`. Cuts fall at the ends of `partitions` (row counts by name) where
    file sizes allow, so that a new partition moves few of them.
    """
    ends = list(accumulate(partitions.values(), initial=0))
    yield (last := 0)
    for start, end in pairwise([*ends, n_entries]):
        for cut in [*range(start + _LONGEST, end, _LONGEST), end]:
            if cut >= last + _SHORTEST or (cut > last and cut in (ends[-1], n_entries)):
                yield (last := cut)


def _are_equal(entries: pa.Table, others: pa.Table) -> bool:
    return len(entries) == len(others) and all(map(_are_same, entries.columns, others.columns))


def _are_same(cells: pa.ChunkedArray, others: pa.ChunkedArray) -> bool:
    if not pa.types.is_dictionary(cells.type):
        return cells.equals(others)
    names = pa.chunked_array([it.dictionary for it in cells.chunks]).unique()
    return np.array_equal(positions_among(cells, names), positions_among(others, names))
