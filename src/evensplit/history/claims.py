"""Works out which subset a row must join because an earlier run placed its group or a copy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.division.by_time import Past
from evensplit.division.fixed import Fixed
from evensplit.division.pins import Pins, pin_rows
from evensplit.division.reasons import Reason
from evensplit.division.set_aside import SetAside, list_set_aside
from evensplit.engine.units import FREE
from evensplit.errors import InputError
from evensplit.history.ledger.entries import Match, subset_numbers
from evensplit.history.ledger.known_groups import group_claims
from evensplit.history.ledger.remembered import Claimed
from evensplit.links.link_sets import Links, LinkSet
from evensplit.model.buffers import as_flags
from evensplit.model.compact import CompactTable
from evensplit.model.union_find import link_rows
from evensplit.options.parameters import RerunOptions
from evensplit.options.split import TRAIN


@dataclass(frozen=True)
class Claims:
    names: Sequence[str]
    """The subsets' names, in the order of their numbers."""
    sets: Sequence[LinkSet]
    """The table's links (groups and copies), then its links to values stored by earlier runs."""
    on_ids: Mapping[tuple[str, str], NDArray[np.int16] | None]
    """Shape (2, n_ids): the lowest and highest subset number that each id has been in.

    The keys are the kind and column of each of `sets`. A value is None if earlier runs recorded no
    ids for that column.
    """

    @classmethod
    def of(
        cls, links: Links, groups: pa.Table, copies: Sequence[Claimed], names: Sequence[str]
    ) -> "Claims":
        claimed = [*((one, group_claims(groups, names, one)) for one in links.sets), *copies]
        on_ids = {(one.kind, one.column): own for one, own in claimed}
        return cls(names, [one for one, _ in claimed], on_ids)

    def on(self, one: LinkSet) -> NDArray[np.int16] | None:
        return self.on_ids.get((one.kind, one.column))

    def pins(self, fixed: Fixed, published: NDArray[np.int16], cuts: Sequence[float]) -> Pins:
        """Decide which input rows must go to a particular subset, and which to drop as conflicting.

        A row is tied to its subset in earlier runs (`published`), to the one in the user's subset
        column, and to those of its groups and copies. `fixed` supplies the input rows, and `cuts`
        the times at which an earlier split by time began its subsets.
        """
        table, links, names = fixed.table, fixed.links, self.names
        given = [] if table.given_subsets is None else [subset_numbers(table.given_subsets, names)]
        is_claimed = any(own is not None for own in self.on_ids.values())
        if not (is_claimed or cuts or any(it.max() != FREE for it in (published, *given))):
            return Pins()
        is_input = fixed.padded(np.ones(table.n_rows, dtype=bool), False)
        copies = [one.take(is_input) for one in self.sets[len(links.sets) :]]
        links = replace(links, sets=[*links.sets, *copies])
        if table.timeline:
            past = Past.of(cuts, published, links, self.on) if cuts else None
            return Pins(given[0] if given else None, past=past)
        own = np.max([published, *given], axis=0)
        rivals = self._rival_subsets(links, own)
        pins = pin_rows(links, [np.where(rivals == FREE, published, FREE), *given], self.on, names)
        for some in pins.set_aside:
            rivals[some.rows] = FREE
        if len(rows := np.flatnonzero(rivals != FREE)):
            between = [f"{names[own[row]]} and {names[rivals[row]]}" for row in rows]
            pins = replace(pins, set_aside=[*pins.set_aside, SetAside(Reason.STRAY, rows, between)])
        return replace(pins, is_published=published != FREE if table.schema.place else None)

    def fixed_once_in_train(
        self, table: CompactTable, fixed: Fixed, history: Match
    ) -> dict[str, int]:
        """For each subset that the user gave whole, count the rows that an earlier run trained on.

        A row also counts if its group or a copy of it was in train. Counts of 0 are omitted.
        """
        if not fixed.names or TRAIN not in self.names:
            return {}
        n_input, train = fixed.table.n_rows, self.names.index(TRAIN)
        is_trained = fixed.padded(as_flags(pc.equal(history.before["subset"], TRAIN)), False)
        present = history.now.filter(is_trained[:n_input])
        absent = history.absent.filter(pc.equal(history.absent["subset"], TRAIN))
        own = {} if table.keys is None else {"key": table.keys[n_input:].cast(pa.large_string())}
        if not table.repeats_by_chance:
            own["content_hash"] = pa.chunked_array([table.contents[n_input:, 0]])
        is_tied = is_trained.copy()
        for column, cells in own.items():
            for trained in (present, absent):
                is_tied[n_input:] |= as_flags(pc.is_in(cells, trained[column]))
        for one in (it for it in self.sets if it.is_binding and len(it.codes)):
            if (claims := self.on(one)) is not None:
                is_in_train = np.append((claims[0] <= train) & (train <= claims[1]), False)
                is_tied[one.holders()[is_in_train[one.codes]]] = True
            clusters = link_rows([one.codes], table.n_rows, [one.rows])
            is_tied |= np.isin(clusters, clusters[is_trained])
        counts = np.bincount(fixed.subsets[is_tied[n_input:]]).tolist()
        return {name: count for name, count in zip(fixed.names, counts, strict=False) if count}

    def _rival_subsets(self, links: Links, homes: NDArray[np.int16]) -> NDArray[np.int16]:
        """Find rows whose auto-detected group or copy was in another subset in earlier runs.

        `homes` has each row's own subset number. Returns the other subset for each such row, and
        `FREE` for the rest. An edit or the subset column brought this about, so it would be a new
        leak.
        """
        rivals = np.full(len(homes), FREE, dtype=np.int16)
        for one in links.sets:
            if one.is_binding and not one.is_named and (claims := self.on(one)) is not None:
                own, (lowest, highest) = one.per_entry(homes), claims[:, one.codes]
                is_claimed = (one.codes >= 0) & (highest != FREE) & (own != FREE)
                is_stray = is_claimed & ((own < lowest) | (own > highest))
                rivals[one.holders()[is_stray]] = lowest[is_stray]
        return rivals


def count_torn(pins: Pins) -> int:
    """Count the rows that are left out because they are linked to two different subsets."""
    torn = (Reason.BRIDGE, Reason.TIE, Reason.STRAY)
    return sum(len(some.rows) for some in pins.set_aside if some.reason in torn)


def require_no_bridges(
    pins: Pins, table: CompactTable, links: Links, keys: pa.ChunkedArray, rerun: RerunOptions
) -> None:
    """Raise if the groups that the user named would require a row to be in two subsets.

    `pins` lists such rows. With `rerun.set_aside_bridges`, they are left out with no error.
    """
    bridging = [some for some in pins.set_aside if some.reason == Reason.BRIDGE]
    if not bridging or rerun.set_aside_bridges:
        return
    bridges = list_set_aside(bridging, table, links, keys)
    lines = [
        f"  {line['partition']}, row {line['row']}"
        + ("" if table.keys is None else f", key {line['key']!r}")
        + (f" ({line['groups']})" if line["groups"] else "")
        + f": claimed by {line['subsets']}"
        for line in bridges.head().to_dict("records")
    ]
    raise InputError(
        "Rows link groups that lie in different subsets, or were published in one subset and "
        f"now belong to another ({len(bridges):,} in all):\n"
        + "\n".join(lines)
        + "\nCorrect them, leave them out with --set-aside-bridges, or start over with --fresh."
    )
