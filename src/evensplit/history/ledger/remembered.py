"""Stores the texts, images and embeddings of published rows, so later copies join their subset.

Each is stored once, by the run that first places it, and later runs share that file. Storing it
only when its row is deleted would be too late: an image file may by then be gone or overwritten.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.parsing.hashing import add_column
from evensplit.engine.units import FREE
from evensplit.history.ledger.entries import Part, as_names, subset_numbers
from evensplit.history.ledger.known_groups import claim_range
from evensplit.links.forest import group_numbers
from evensplit.links.kinds import link_kinds
from evensplit.links.link_kind import LinkKind
from evensplit.links.link_sets import Links, LinkSet
from evensplit.model.buffers import plain
from evensplit.model.compact import CompactTable
from evensplit.options.columns import ColumnOptions

VALUE = "value"
_PART_BYTES = 1 << 26
"""The size of each file of stored values. A file is read whole if one of its rows is deleted.

Smaller means more files in each run.
"""
_ROWS_HASHED_AT_ONCE = 4096
"""Values hashed per batch. More means fewer calls, and more memory."""

Claimed = tuple[LinkSet, NDArray[np.int16]]
"""A set of links, and the lowest and highest subset in which earlier runs put each of its ids."""


@dataclass(frozen=True)
class Cells:
    """A table's texts, images or embeddings in the form kept for finding copies, one per cell."""

    kind: LinkKind
    values: pa.ChunkedArray
    rows: NDArray[np.int32]
    hashes: NDArray[np.uint64]
    """A hash of each value, or 0 for a cell with nothing to store."""

    @classmethod
    def all_in(cls, table: CompactTable) -> Iterator["Cells"]:
        for kind in link_kinds():
            if columns := pa.table(dict(kind.keep(table))).columns:
                values = pa.chunked_array([chunk for it in columns for chunk in it.chunks])
                rows = np.tile(np.arange(table.n_rows, dtype=np.int32), len(columns))
                yield cls(kind, values, rows, _hashes(values))


@dataclass(frozen=True)
class Remembered:
    """The texts, images or embeddings that earlier runs stored, one per `hash` and `subset`."""

    parts: Sequence[Part] = ()
    read_values: Callable[[Part], pa.ChunkedArray] | None = None
    """Loads a part's values, if the parts were read with only their hashes and subsets."""

    def claims(
        self,
        cells: Cells,
        table: CompactTable,
        links: Links,
        published: NDArray[np.int16],
        names: Sequence[str],
        options: ColumnOptions,
    ) -> Iterator[Claimed]:
        """Yield links from rows to stored values that they copy, with the subsets those were in.

        Only values that have since been deleted or edited matter: the table's own `links` cover
        other copies. `cells` has the current values, and `published` each row's subset number from
        earlier runs, or `FREE`.
        """
        if not self.parts:
            return
        subsets, own = subset_numbers(self._index["subset"], names), published[cells.rows]
        entries, pairs = _paired(self._hashes, subsets), _paired(cells.hashes, own)
        is_gone = ~np.isin(entries, pairs[own != FREE])
        is_known = np.isin(pairs, entries) & (own != FREE)
        is_unknown = ~is_known & (cells.hashes != 0)
        is_edited = is_unknown & (own != FREE)
        if not (is_unknown.any() and (is_gone.any() or is_edited.any())):
            return

        gone = self._values(is_gone, cells.values.type)
        linked = cells.kind.link_kept(table, gone, options)
        clusters = group_numbers(linked.first, linked.second, table.n_rows + len(gone))
        of_rows, of_gone = np.split(clusters, [table.n_rows])
        claims = claim_range(
            np.append(of_gone, of_rows[cells.rows[is_known]]),
            np.append(subsets[is_gone], own[is_known]),
            len(clusters),
        )
        matters = np.isin(of_rows, np.append(of_gone, of_rows[cells.rows[is_edited]]))
        near = LinkSet(cells.kind.name, "near", np.where(matters, of_rows, -1), is_named=False)
        note = next((it.note for it in links.sets if it.kind == cells.kind.reason and it.note), "")
        yield replace(near, is_binding=not note, note=note), claims
        if note:  # A cluster that was too large to keep whole binds only exact copies.
            _, codes = np.unique(np.append(cells.hashes, self._hashes), return_inverse=True)
            of_cells, of_entries = np.split(codes.astype(np.int32), [len(cells.hashes)])
            equal = replace(near, column="equal", codes=of_cells, rows=cells.rows)
            yield equal, claim_range(of_entries, subsets, len(codes))

    def grown(self, cells: Cells, placed: NDArray[np.int16], names: Sequence[str]) -> list[Part]:
        """Return the stored chunks of values, plus new chunks for the `cells` not yet stored.

        A value is stored once for each subset that it occurs in. `placed` has each row's index into
        `names`, or a negative number if it is in no subset.
        """
        subsets, known = placed[cells.rows], np.empty(0, np.uint64)
        if self.parts:
            known = _paired(self._hashes, subset_numbers(self._index["subset"], names))
        pairs = _paired(cells.hashes, subsets)
        new = np.flatnonzero((subsets >= 0) & (cells.hashes != 0) & ~np.isin(pairs, known))
        is_new = np.zeros(len(pairs), dtype=bool)
        is_new[new[np.unique(pairs[new], return_index=True)[1]]] = True
        columns = {"hash": cells.hashes, "subset": as_names(subsets, names), VALUE: cells.values}
        entries, start = (
            _filtered(pa.table(columns), is_new),
            sum(len(it.entries) for it in self.parts),
        )
        step = len(entries) // (entries.get_total_buffer_size() // _PART_BYTES + 1) + 1
        more = [Part(start + at, entries[at : at + step]) for at in range(0, len(entries), step)]
        return [*self.parts, *more]

    @cached_property
    def _index(self) -> pa.Table:
        return pa.concat_tables(it.entries.select(["hash", "subset"]) for it in self.parts)

    @property
    def _hashes(self) -> NDArray[np.uint64]:
        return self._index["hash"].to_numpy()

    def _values(self, is_wanted: NDArray[np.bool_], kind: pa.DataType) -> pa.ChunkedArray:
        kind = kind.value_type if pa.types.is_dictionary(kind) else kind
        read = self.read_values or (lambda part: part.entries[VALUE])
        wanted = ((it, is_wanted[it.start : it.start + len(it.entries)]) for it in self.parts)
        values = [read(part).filter(own).cast(kind) for part, own in wanted if own.any()]
        return pa.chunked_array([chunk for it in values for chunk in it.chunks], kind)


def _paired(hashes: NDArray[np.uint64], subsets: NDArray[np.int16]) -> NDArray[np.uint64]:
    """Combine each value's hash and subset number into one number, by adding them.

    Hashes lie too far apart for such sums to collide.
    """
    return hashes + subsets.astype(np.uint64)


def _filtered(table: pa.Table, is_kept: NDArray[np.bool_]) -> pa.Table:
    """Filter in pieces, since Arrow needs several times a list column's size to filter it."""
    step = len(table) * (_PART_BYTES // 8) // (table.nbytes + 1) + 1
    pieces = ((table[at : at + step], is_kept[at : at + step]) for at in range(0, len(table), step))
    return pa.concat_tables(piece if own.all() else piece.filter(own) for piece, own in pieces)


def _hashes(values: pa.ChunkedArray) -> NDArray[np.uint64]:
    """A hash of each value. It ignores the column's name, so that the column may be renamed."""
    hashes, start = np.zeros((len(values), 2), dtype=np.uint64), 0
    for batch in pa.table({VALUE: values}).to_batches(_ROWS_HASHED_AT_ONCE):  # Of one partition.
        add_column(hashes[start : start + len(batch)], "", plain(batch[VALUE]), None, False)
        start += len(batch)
    return np.ascontiguousarray(hashes[:, 0])
