"""Prepares a partition for placing: each row's unit, ids, labels and entry in the ledger.

Rows with the same *unit* go to one subset. A row's unit is a hash of its coarsest group. Without
one it is a hash of its cells, if copies stay together, or else of the row alone.
"""

import json
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import hstack

from evensplit.columns.grouping import column_hashes, compared_cells
from evensplit.columns.label_blocks import class_labels
from evensplit.columns.parsing.hashing import hash_keys, hash_words
from evensplit.columns.reduction import HASHES
from evensplit.columns.stacking import stack_digests
from evensplit.engine.units import FREE
from evensplit.errors import InputError
from evensplit.history.ledger.entries import (
    Ledger,
    Match,
    match_unchanged,
    no_entries,
    no_ids,
    partition_column,
    subset_numbers,
)
from evensplit.history.ledger.identities import content_keys, label_hashes, occurrences
from evensplit.history.ledger.respelling import bare
from evensplit.history.long_tables.census import EARLIER_COPIES
from evensplit.history.long_tables.packed_labels import pack
from evensplit.history.long_tables.recipe import TARGET_BINS, Recipe
from evensplit.history.long_tables.sampling import Input, identity_hashes
from evensplit.history.long_tables.work import Piece, Work, hashes_of
from evensplit.history.store.ledger_files import LedgerFiles
from evensplit.history.stored_digests import StoredDigest
from evensplit.model.buffers import TEXT, codes_of, plain
from evensplit.model.sorted_hashes import places_among

_NOTES = b"evensplit.rows"
NO_ID = np.uint64(0)
COPIES = ""
"""The name used, in place of a group column's, for the links between identical rows."""


class Prepared(NamedTuple):
    """A partition's rows per label, its number of unchanged rows, and its unmatched old records."""

    label_rows: dict[str, int]
    n_standing: int
    """The number of rows with the same key and cells as when the partition was published."""
    loose: pa.Table
    """The partition's published ledger entries that match no unchanged row."""


@dataclass(frozen=True)
class Rows:
    """A partition's cached per-row data for splitting: labels, group ids, times and `units`.

    `units` has a hash for each row, which is equal for rows that are assigned together.
    """

    work: Work
    piece: Piece
    table: pa.Table
    labels: list[str]
    links: list[str]
    """The group columns, and `COPIES` if identical rows are linked."""
    key: str | None

    @classmethod
    def of(cls, work: Work, piece: Piece) -> "Rows":
        table = work.shelf.read(piece.scratch("rows"))
        return cls(work, piece, table, **json.loads(table.schema.metadata[_NOTES]))

    @property
    def units(self) -> NDArray[np.uint64]:
        return hashes_of(self.table)

    @property
    def labels_column(self) -> pa.ListArray:
        return self.table["labels"].chunk(0)

    @property
    def times(self) -> NDArray[np.float64]:
        return self.table["time"].to_numpy()

    def values(self, link: str) -> NDArray[np.uint64]:
        """Return a hash of each row's id in the group column `link`, or `NO_ID` where it has none.

        If `link` is `COPIES`, each row gets a hash that identical rows share.
        """
        name = f"value {link}"
        return self.table[name].to_numpy() if name in self.table.column_names else self.units

    def ids(self, column: str) -> pa.DictionaryArray:
        return self.table[f"id {column}"].chunk(0)

    def now(self) -> pa.Table:
        """Return each row's key, hashes and partition, for finding it in earlier runs' records."""
        digest, n_rows = StoredDigest(self.work.shelf, self.piece.name)(), self.piece.n_rows
        contents, has_ids = hash_words(digest[HASHES]), "id_hash" in self.table.column_names
        keys = (
            digest[self.key]
            if self.key
            else content_keys(contents, self.table["occurrence"].to_numpy())
        )
        return pa.table(
            {
                "key": keys,
                "labels_hash": self.table["labels_hash"],
                "content_hash": contents[:, 0],
                "partition": partition_column({self.piece.name: n_rows}, n_rows),
                "id_hash": self.table["id_hash"] if has_ids else no_ids(n_rows),
            }
        )

    def before(self) -> pa.Table:
        """Return each row's record from earlier runs, without its key; all null for a new row."""
        name = self.piece.scratch("before")
        return (
            self.work.shelf.read(name)
            if self.work.shelf.has(name)
            else no_entries(self.piece.n_rows)
        )

    def store_before(self, before: pa.Table) -> None:
        self.work.shelf.write(
            self.piece.scratch("before"), before.unify_dictionaries(), codec="lz4"
        )

    def published(self, names: list[str] | None) -> NDArray[np.int16]:
        """Return each row's published subset as an index into `names`, or `FREE` if it has none.

        If `names` is None, every row is `FREE`.
        """
        if names is None:
            return np.full(self.piece.n_rows, FREE, np.int16)
        return subset_numbers(self.before()["subset"], names)

    def match(self) -> Match:
        return Match(self.now(), self.before(), Ledger.empty().rows)


def prepare(
    work: Work,
    source: Input,
    recipe: Recipe,
    ledger: LedgerFiles | None,
    item: tuple[Piece, int | None],
) -> Prepared | None:
    """Read and cache a partition's labels, groups and times, and find its unchanged rows.

    `ledger` has the last run's record of each row. `item` is the partition and its index in the
    cached counts `EARLIER_COPIES`, or None if it repeats no earlier partition's row. Returns a
    summary, or None if the cells do not fit the reading rules in `recipe`.
    """
    piece, number = item
    digest = source.digests[piece.name]()
    stack, keys = stack_digests({piece.name: digest}), source.keys_in(digest)
    columns, contents = dict[str, object](), stack.contents[:, 0]
    occurrence = None
    if keys is None:
        columns["occurrence"] = occurrence = _number_copies(work, contents, number)
    if own := recipe.id_column:
        columns["id_hash"] = column_hashes(own, stack.cells(own), stack)[:, 0].copy()
    values = (
        {COPIES: compared_cells(stack, recipe.numbering)[:, 0] | 1} if recipe.links_copies else {}
    )
    try:
        labels, bins = recipe.labels_in(stack), recipe.target_bins_in(stack)
        columns |= {"time": recipe.times_in(stack)} if recipe.schema.time else {}
        groups = dict(zip(recipe.groups, recipe.groups_in(stack), strict=True))
    except InputError:
        return None
    for column, ids in groups.items():
        columns[f"id {column}"] = ids
    values = {
        column: np.append(id_hashes(column, ids.dictionary), NO_ID)[codes_of(ids)]
        for column, ids in groups.items()
    } | values
    units = np.full(piece.n_rows, NO_ID)
    for own_values in values.values():
        units = np.where(units == NO_ID, own_values, units)
    if not units.all():
        units = np.where(units == NO_ID, identity_hashes(keys, contents, occurrence), units)

    columns |= {f"value {it}": own for it, own in values.items() if (own != units).any()}
    classes = [class_labels("", it.astype(np.int32), [""] * TARGET_BINS).counts for it in bins]
    packed = pack(hstack([*classes, labels.counts], format="csr") if classes else labels.counts)
    table = pa.table(
        {"unit": units, "labels": packed, "labels_hash": label_hashes(labels), **columns}
    )
    notes = {"labels": list(labels.names), "links": list(values), "key": source.key_in(digest)}
    work.shelf.write(
        piece.scratch("rows"), table.replace_schema_metadata({_NOTES: json.dumps(notes)})
    )

    holders = np.bincount(labels.counts.indices, minlength=len(labels.names)).tolist()
    label_rows = dict(zip(labels.names, holders, strict=True))
    if not (ledger and len(entries := ledger.of_partition(piece.name))):
        return Prepared(label_rows, 0, Ledger.empty().rows)
    rows = Rows.of(work, piece)
    match = match_unchanged(rows.now(), entries)
    rows.store_before(match.before)
    return Prepared(label_rows, len(entries) - len(match.absent), match.absent)


def id_hashes(column: str, ids: pa.Array) -> NDArray[np.uint64]:
    """Hash a column's ids. As in the ledger, `007` equals `7.0`; ids of two columns differ."""
    salt = hash_keys(pa.chunked_array([[f"column {column}"]], TEXT))[0, 0]
    return hash_keys(pa.chunked_array([bare(plain(ids))]))[:, 0] ^ salt


def _number_copies(work: Work, contents: NDArray[np.uint64], number: int | None) -> NDArray:
    """Number each of a partition's rows among the identical rows of the whole table, from 1.

    `contents` has the rows' hashes. `number` is the partition's index in the cached counts
    `EARLIER_COPIES`, or None if it repeats no earlier partition's row.
    """
    occurrence = occurrences(pa.array(contents))
    if number is not None:
        earlier = work.answers(EARLIER_COPIES, number)
        rows, places = places_among(hashes_of(earlier), contents)
        occurrence[rows] += earlier["rows"].to_numpy()[places]
    return occurrence
