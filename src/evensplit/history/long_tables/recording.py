"""Records a placed partition: its part of the ledger, its ids, and the counts for reruns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evensplit.division.by_time import Past, cut_at
from evensplit.division.set_aside import SetAside, list_in_partition
from evensplit.engine.units import FREE, count_rows
from evensplit.history.ledger.changes import count_changes, with_moves
from evensplit.history.ledger.entries import row_entries
from evensplit.history.long_tables import ids
from evensplit.history.long_tables.dealing import dealt_subsets
from evensplit.history.long_tables.packed_labels import unpack
from evensplit.history.long_tables.placed import Placed
from evensplit.history.long_tables.rows import NO_ID, Rows
from evensplit.history.long_tables.work import Piece, Work
from evensplit.history.store.ledger_files import write_entries
from evensplit.history.store.manifest import Changes, assignment_checksum
from evensplit.model.buffers import as_flags
from evensplit.model.periods import Cuts
from evensplit.model.sorted_hashes import places_among
from evensplit.model.timeline import Timeline
from evensplit.options.split import SplitOptions


class Item(NamedTuple):
    """One partition, with what `Recorder.record` needs to work out and store its rows' subsets."""

    piece: Piece
    suffix: str
    number: int | None
    """The partition's index among those read in this run. None if it stays as it was published."""
    central: NDArray[np.int64]
    """The positions in the partition of the rows that the main process holds in memory."""
    tangled: NDArray[np.int64]
    of_tangled: NDArray[np.int16]
    """The subsets of the rows at `tangled`, which the main process placed or set aside."""


class Outcome(NamedTuple):
    """The result of recording one partition: its summary, its changes and its set-aside rows."""

    placed: Placed
    changes: Changes
    new_rows: NDArray[np.int64]
    """For each subset, the number of rows that are new in this run."""
    subsets: NDArray[np.int16]
    """The subset of each row in `Item.central`. `is_new` covers the same rows."""
    is_new: NDArray[np.bool_]
    set_aside: pd.DataFrame | None = None


@dataclass(frozen=True)
class Recorder:
    plan: SplitOptions
    is_fresh: bool
    n_target_bins: int
    counts_moves: bool
    """Whether rows that are set aside or come back count as moved: on a rerun by time or place."""
    reserve: tuple[NDArray[np.uint64], NDArray[np.int16]] | None = None
    """The sorted hashes of the units that were held back and placed last, and their subsets."""
    in_time: tuple[Timeline, Cuts, Cuts] | None = None
    """For a split by time: a timeline with no rows, this run's cuts, and the published cuts."""

    def record(self, work: Work, item: Item) -> Outcome:
        names = list(self.plan.names)
        if item.number is None:
            return self._as_published(work, item)
        rows = Rows.of(work, item.piece)
        subsets, set_aside = self._place(rows, item, item.number)
        match = rows.match()
        changes = count_changes(match, subsets, self.plan.train, self.is_fresh, are_files=False)
        changes = with_moves(changes, match, subsets, names) if self.counts_moves else changes
        entries = row_entries(match.without_subsets() if self.is_fresh else match, subsets, names)
        with work.shelf.create(ledger_part_of(item.piece)) as file:
            write_entries(entries, file)
        if rows.links:
            ids.store_placed(rows, subsets, Placed.ids_of(item.piece, item.suffix))
        placed = self._count(rows, subsets, changes, not (len(item.tangled) or set_aside))
        placed.store(work, item.piece, item.suffix, subsets)
        is_new = as_flags(match.before["present" if self.counts_moves else "subset"].is_null())
        listed = (
            list_in_partition(set_aside, item.piece.name, match.now["key"]) if set_aside else None
        )
        new_rows = _per_subset(subsets[is_new], names)
        return Outcome(
            placed, changes, new_rows, subsets[item.central], is_new[item.central], listed
        )

    def _as_published(self, work: Work, item: Item) -> Outcome:
        placed = Placed.read(work, item.piece, item.suffix)
        stored = work.shelf.read(Placed.subsets_of(item.piece, item.suffix))
        changes = Changes(added=0, held_out_once_in_train=placed.held_out_once_in_train)
        subsets, is_new = (
            stored["subset"].to_numpy()[item.central],
            np.zeros(len(item.central), bool),
        )
        return Outcome(placed, changes, np.zeros_like(placed.counts.sizes), subsets, is_new)

    def _place(
        self, rows: Rows, item: Item, number: int
    ) -> tuple[NDArray[np.int16], list[SetAside]]:
        published = rows.published(None if self.is_fresh else list(self.plan.names))
        if self.in_time:
            rules, cuts, floor = self.in_time
            timeline, no_groups = replace(rules, times=rows.times), np.full_like(published, FREE)
            past = Past(floor, published.view(np.uint16), no_groups.view(np.uint16))
            periods = cut_at(cuts, timeline, None, self.plan, past)
            return periods.assignment, periods.set_aside
        assert self.reserve
        subsets = dealt_subsets(rows, number, published)
        subsets[item.tangled] = item.of_tangled
        waiting = np.flatnonzero(subsets == FREE)
        found, places = places_among(self.reserve[0], rows.units[waiting])
        subsets[waiting[found]] = self.reserve[1][places]
        return subsets, []

    def _count(
        self, rows: Rows, subsets: NDArray[np.int16], changes: Changes, can_stand: bool
    ) -> Placed:
        names, n_labels = self.plan.names, self.n_target_bins + len(rows.labels)
        labels = unpack([rows.labels_column], [np.arange(n_labels, dtype=np.int32)], n_labels)
        is_alone, n_without_id = np.ones(len(subsets), bool), {}
        for link in rows.links:
            is_alone &= (lacks_id := rows.values(link) == NO_ID)
            n_without_id[link] = int(lacks_id.sum())
        return Placed(
            rows.labels,
            count_rows(labels, subsets, len(names)).of_labels(slice(self.n_target_bins, None)),
            _per_subset(subsets[is_alone], names).tolist(),
            n_without_id,
            changes.held_out_once_in_train or 0,
            assignment_checksum(names, subsets),
            can_stand,
            [_span(rows.times[subsets == it]) for it in range(len(names))] if self.in_time else [],
        )


def ledger_part_of(piece: Piece) -> str:
    return piece.scratch("ledger.parquet")


def _span(times: NDArray) -> list[float]:
    return [float(times.min()), float(times.max())] if len(times) else []


def _per_subset(subsets: NDArray[np.int16], names: Sequence[str]) -> NDArray[np.int64]:
    return np.array([np.count_nonzero(subsets == number) for number in range(len(names))])
