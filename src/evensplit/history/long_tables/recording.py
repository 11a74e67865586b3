"""Records a placed partition: its part of the ledger, its ids, and the counts for reruns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.engine.units import FREE, count_rows
from evensplit.history.ledger.changes import count_changes
from evensplit.history.ledger.entries import row_entries
from evensplit.history.long_tables import ids
from evensplit.history.long_tables.dealing import dealt_subsets
from evensplit.history.long_tables.hashes import places_among
from evensplit.history.long_tables.packed_labels import unpack
from evensplit.history.long_tables.placed import Placed
from evensplit.history.long_tables.rows import NO_ID, Rows
from evensplit.history.long_tables.work import Piece, Work
from evensplit.history.store.ledger_files import write_entries
from evensplit.history.store.manifest import Changes, assignment_checksum
from evensplit.model.buffers import as_flags
from evensplit.options.split import SplitOptions


class Item(NamedTuple):
    """One partition's task."""

    piece: Piece
    suffix: str
    number: int | None
    """Its place among the prepared partitions. None if it stays as it was published."""
    central: NDArray[np.int64]
    """The positions of its rows in the central table."""
    tangled: NDArray[np.int64]
    of_tangled: NDArray[np.int16]
    """The subsets of its `tangled` rows."""


class Outcome(NamedTuple):
    placed: Placed
    changes: Changes
    new_rows: NDArray[np.int64]
    """For each subset, the rows that no earlier run had."""
    subsets: NDArray[np.int16]
    """Of its central rows, like the next field."""
    is_new: NDArray[np.bool_]


@dataclass(frozen=True)
class Recorder:
    plan: SplitOptions
    is_fresh: bool
    n_target_bins: int
    reserve: NDArray[np.uint64]
    """The units of the reserve, sorted."""
    of_reserve: NDArray[np.int16]

    def record(self, work: Work, item: Item) -> Outcome:
        names = list(self.plan.names)
        if item.number is None:
            placed = Placed.read(work, item.piece, item.suffix)
            subsets = work.shelf.read(Placed.subsets_of(item.piece, item.suffix))[
                "subset"
            ].to_numpy()
            changes = Changes(added=0, held_out_once_in_train=placed.held_out_once_in_train)
            is_new = np.zeros(len(item.central), bool)
            return Outcome(
                placed, changes, np.zeros(len(names), np.int64), subsets[item.central], is_new
            )

        rows = Rows.of(work, item.piece)
        subsets = dealt_subsets(rows, item.number, rows.published(None if self.is_fresh else names))
        subsets[item.tangled] = item.of_tangled
        waiting = np.flatnonzero(subsets == FREE)
        found, places = places_among(self.reserve, rows.units[waiting])
        subsets[waiting[found]] = self.of_reserve[places]

        match = rows.match()
        changes = count_changes(match, subsets, self.plan.train, self.is_fresh, are_files=False)
        with work.shelf.create(ledger_part_of(item.piece)) as file:
            write_entries(
                row_entries(match.without_subsets() if self.is_fresh else match, subsets, names),
                file,
            )
        if rows.links:
            ids.store_placed(rows, subsets, Placed.ids_of(item.piece, item.suffix))
        placed = self._count(rows, subsets, changes, can_stand=not len(item.tangled))
        placed.store(work, item.piece, item.suffix, subsets)
        is_new = as_flags(match.before["subset"].is_null())
        new_rows = _per_subset(subsets[is_new], names)
        return Outcome(placed, changes, new_rows, subsets[item.central], is_new[item.central])

    def _count(
        self, rows: Rows, subsets: NDArray[np.int16], changes: Changes, can_stand: bool
    ) -> Placed:
        names, n_labels = self.plan.names, self.n_target_bins + len(rows.labels)
        labels = unpack([rows.labels_column], [np.arange(n_labels, dtype=np.int32)], n_labels)
        is_alone = np.ones(len(subsets), bool)
        for link in rows.links:
            is_alone &= rows.values(link) == NO_ID
        return Placed(
            rows.labels,
            count_rows(labels, subsets, len(names)).of_labels(slice(self.n_target_bins, None)),
            _per_subset(subsets[is_alone], names).tolist(),
            changes.held_out_once_in_train or 0,
            assignment_checksum(names, subsets),
            can_stand,
        )


def ledger_part_of(piece: Piece) -> str:
    return piece.scratch("ledger.parquet")


def _per_subset(subsets: NDArray[np.int16], names: Sequence[str]) -> NDArray[np.int64]:
    return np.array([np.count_nonzero(subsets == number) for number in range(len(names))])
