"""Finds the ledger's entries for rows that were edited, moved to another file, or brought back.

Each partition has matched its unchanged rows already. Only the entries that are left, and the rows
that may be theirs, are brought together here.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.history.ledger.entries import ROWS, Ledger, Match, match_rows
from evensplit.history.ledger.respelling import bare
from evensplit.history.long_tables.rows import Rows
from evensplit.history.long_tables.work import Piece, Work
from evensplit.model.buffers import as_flags
from evensplit.model.compact import CompactTable


class _Suspects(NamedTuple):
    """A partition's rows that may be edited or rekeyed versions of rows from earlier runs.

    `rows` has their positions, and `now` their keys and hashes.
    """

    rows: NDArray[np.intp]
    now: pa.Table
    entries: pa.Table
    """The ledger entries of those of `rows` that were already matched as unchanged."""


def match_loose(
    work: Work, pieces: Sequence[Piece], loose: pa.Table, table: CompactTable, n_standing: int
) -> tuple[Match, CompactTable]:
    """Match earlier runs' row records that are still unmatched (`loose`) to rows of `pieces`.

    `pieces` are partitions, whose cached matches are updated. `n_standing` is the number of
    unchanged rows in the whole table. Returns the match, and a copy of `table` whose partition
    sizes count only the rows that were compared.
    """
    pieces = pieces if len(loose) else []
    found = work.each(_find_suspects, pieces, loose.select(["key", "content_hash"]))
    empty = Ledger.empty()
    columns = ["key", "labels_hash", "content_hash", "partition", "id_hash"]
    now = pa.concat_tables([empty.rows.select(columns), *(it.now for it in found)])
    entries = pa.concat_tables([loose, *(it.entries for it in found)])
    sizes = {piece.name: len(it.rows) for piece, it in zip(pieces, found, strict=True)}
    table = replace(table, partitions=dict.fromkeys(table.partitions, 0) | sizes)
    match = match_rows(table, now, replace(empty, rows=entries))
    ends = np.cumsum([0, *sizes.values()])
    answers = [
        (piece, it.rows, match.before.take(np.arange(start, start + len(it.rows))))
        for piece, it, start in zip(pieces, found, ends, strict=False)
        if len(it.rows)
    ]
    work.each(_store_entries, answers)
    return replace(match, n_others=n_standing - len(entries) + len(loose)), table


def _find_suspects(work: Work, loose: pa.Table, piece: Piece) -> _Suspects:
    rows = Rows.of(work, piece)
    now, before = rows.now(), rows.before()
    is_standing = as_flags(before["present"].is_valid())
    suspects = np.arange(piece.n_rows)  # Without a key, any row may be an edit, or tell of one.
    if rows.key:
        suspects = np.flatnonzero(~is_standing)
        own = now.take(suspects)
        has_key = pc.is_in(bare(own["key"]), bare(loose["key"]))
        has_cells = pc.is_in(own["content_hash"], loose["content_hash"])
        suspects = suspects[as_flags(pc.or_(has_key, has_cells))]
    standing = suspects[is_standing[suspects]]
    entries = before.take(standing).append_column("key", now["key"].take(standing))
    return _Suspects(suspects, now.take(suspects), entries.select(ROWS.names).cast(ROWS))


def _store_entries(work: Work, item: tuple[Piece, NDArray, pa.Table]) -> None:
    piece, places, entries = item
    rows, order = Rows.of(work, piece), np.arange(piece.n_rows)
    order[places] = piece.n_rows + np.arange(len(places))
    rows.store_before(pa.concat_tables([rows.before(), entries]).take(order))
