"""The ledger, which records the subset of every row and group ever seen, and look-ups in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.division.set_aside import SET_ASIDE
from evensplit.engine.units import FREE
from evensplit.errors import InputError, some_of
from evensplit.history.ledger.found_ids import find_by_id, other_cells
from evensplit.history.ledger.identities import label_hashes, row_keys
from evensplit.history.ledger.respelling import (
    UNKNOWN,
    find_copies_among,
    find_rekeyed,
    positions_in,
)
from evensplit.model.buffers import as_flags, codes_of
from evensplit.model.compact import CompactTable, partition_slices
from evensplit.options.split import TRAIN

_STRANGE = -2
_NULL_BLOCK = 2**18
"""The rows in the all-null block that `no_entries` repeats.

More means fewer chunks, and more memory.
"""
_NAME = pa.dictionary(pa.int32(), pa.string())
ROWS = pa.schema(
    {
        "key": pa.large_string(),
        "subset": _NAME,
        "present": pa.bool_(),
        "once_in_train": pa.bool_(),
        "labels_hash": pa.uint64(),
        "content_hash": pa.uint64(),
        "partition": _NAME,
        "id_hash": pa.uint64(),
    }
)
GROUPS = pa.schema({"column": _NAME, "id": pa.large_string(), "subset": _NAME})
_NO_ROWS, _NO_GROUPS = ROWS.empty_table(), GROUPS.empty_table()


@dataclass(frozen=True)
class Part:
    """Consecutive rows of a table kept between runs, such as rows' subsets, stored as one file."""

    start: int
    """The position of its first entry in the whole ledger."""
    entries: pa.Table
    url: str | None = None
    """The URL of a published file with exactly these entries, which can be reused."""
    new_start: int | None = None
    """For a part of the published ledger: the index in the current table of its first row."""


@dataclass(frozen=True)
class Ledger:
    """The record, kept from run to run, of every row's and group's subset."""

    rows: pa.Table
    groups: pa.Table
    partitions: Mapping[str, int] = field(default_factory=dict)
    """Rows per partition of the last run's table, whose entries come first in `rows`."""
    recognised: Sequence[Part] = ()
    """The parts of the published ledger whose rows are unchanged in the current table."""
    remembered: dict[str, Sequence[Part]] = field(default_factory=dict)
    """The texts, images or embeddings to store, by kind, so the next run can find copies."""

    @classmethod
    def empty(cls) -> "Ledger":
        return cls(_NO_ROWS, _NO_GROUPS)


@dataclass(frozen=True)
class Match:
    """The result of looking up a table's rows in the ledger, the record of earlier runs' rows."""

    now: pa.Table
    """Each row's key, hashes and partition."""
    before: pa.Table
    """Each row's entry in the ledger, without its key; all null for a row never seen."""
    absent: pa.Table
    """The ledger's entries for rows that the table lacks."""
    rekeyed: int = 0
    """How many rows were found under another key."""
    has_steady_ids: bool = False
    """With no key: whether a column of unique ids tells edited rows from new ones."""
    n_others: int = 0
    """For a very large table: how many more rows, not in `now`, are unchanged since publication."""

    def without_subsets(self) -> "Match":
        """Return a copy that forgets the rows' earlier subsets and the deleted rows, for --fresh.

        It still records which rows were ever in train.
        """
        return Match(self.now, with_column(self.before, "subset", None), self.absent[:0])

    def differs(self, column: str) -> NDArray[np.bool_]:
        return as_flags(pc.not_equal(self.now[column], self.before[column]))


def identify_rows(table: CompactTable) -> pa.Table:
    """Tabulate each row's key, hashes and partition, for finding it in earlier runs' records."""
    return pa.table(
        {
            "key": row_keys(table),
            "labels_hash": label_hashes(table.variables.labels),
            "content_hash": np.ascontiguousarray(table.contents[:, 0]),
            "partition": partition_column(table.partitions, table.n_rows),
            "id_hash": no_ids(table.n_rows) if table.id_hashes is None else table.id_hashes,
        }
    )


def match_rows(table: CompactTable, now: pa.Table, ledger: Ledger) -> Match:
    """Match the table's rows to the records of earlier runs (`ledger`), and list those left over.

    Rows are matched by key, or failing that by id or contents. `now` has the rows' keys and hashes,
    as `identify_rows` gives them.
    """
    if not len(ledger.rows):
        return Match(now, no_entries(len(now)), ledger.rows)
    standing = _standing(now["key"], table.partitions, ledger)
    rest = _without(now, [stretch.rows for stretch in standing])
    entries = _without(ledger.rows, [stretch.entries for stretch in standing])
    positions = positions_in(rest["key"], entries["key"])
    new, absent = np.flatnonzero(positions == UNKNOWN), _unused(positions, len(entries))
    rekeyed, has_steady_ids = 0, False
    if (table.keys is not None or table.id_hashes is not None) and len(new) and len(absent):
        # Add the rows already matched: a content hash identifies a row only if it is unique.
        all_rows = pa.concat_tables([rest, *(now[it.rows] for it in standing)])
        all_entries = pa.concat_tables([entries, *(ledger.rows[it.entries] for it in standing)])
        if table.keys is None:
            positions[new], has_steady_ids = find_by_id(all_rows, all_entries, new, absent)
        else:
            positions[new] = find_rekeyed(all_rows, all_entries, new, absent)
        if table.schema.identical_rows_together:  # Then it does not matter which copy is which.
            left, free = new[positions[new] == UNKNOWN], _unused(positions, len(entries))
            positions[left] = find_copies_among(other_cells(rest), other_cells(entries), left, free)
        rekeyed = 0 if table.keys is None else int(np.count_nonzero(positions[new] != UNKNOWN))
        absent = _unused(positions, len(entries))
    found = entries.drop_columns("key").take(pa.array(positions, mask=positions == UNKNOWN))
    before = _interleave(found, ledger.rows.drop_columns("key"), standing)
    return Match(now, before, _take(entries, absent), rekeyed, has_steady_ids)


def match_unchanged(now: pa.Table, entries: pa.Table) -> Match:
    """Match the rows `now` to earlier runs' records (`entries`) with the same key and contents.

    An edited row counts as new, and its old record as absent.
    """
    positions = np.where(np.arange(len(now)) < len(entries), np.arange(len(now)), UNKNOWN)
    if not now["key"][: len(entries)].equals(entries["key"]):
        positions = positions_in(now["key"], entries["key"])
    is_same = entries["content_hash"].to_numpy()[positions] == now["content_hash"].to_numpy()
    positions[~is_same] = UNKNOWN
    before = entries.drop_columns("key").take(pa.array(positions, mask=positions == UNKNOWN))
    return Match(now, before, _take(entries, _unused(positions, len(entries))))


def no_ids(length: int) -> pa.ChunkedArray:
    return no_entries(length)["id_hash"]


def no_entries(length: int) -> pa.Table:
    """Return `length` all-null ledger entries, with no key column, to stand for rows never seen.

    The table repeats one block, to take almost no memory.
    """
    entries = _NO_ROWS.drop_columns("key")
    block = entries.take(pa.nulls(min(length, _NULL_BLOCK), pa.int32()))
    return pa.concat_tables([block] * (length // _NULL_BLOCK + 1))[:length]


class _Stretch(NamedTuple):
    """A slice of the table's rows, and the slice of the ledger that has the same keys in order."""

    rows: slice
    entries: slice


def _standing(
    keys: pa.ChunkedArray, partitions: Mapping[str, int], ledger: Ledger
) -> list[_Stretch]:
    """Find the partitions that begin with exactly the keys that they had in the last run.

    Returns the slice of those rows in the table and in the `ledger`. They need no look-up by key.
    """
    before, known, found = partition_slices(ledger.partitions), ledger.rows["key"], []
    for name, rows in partition_slices(partitions).items():
        if name in before and 0 < (length := ledger.partitions[name]) <= partitions[name]:
            first = slice(rows.start, rows.start + length)
            if keys[first].equals(known[before[name]]):
                found.append(_Stretch(first, before[name]))
    return found


def _without(table: pa.Table, stretches: list[slice]) -> pa.Table:
    """The rows outside the `stretches`, without copying them."""
    ends = [0, *(end for it in sorted((it.start, it.stop) for it in stretches) for end in it)]
    between = zip(ends[::2], [*ends[1::2], len(table)], strict=True)
    return pa.concat_tables([table[:0], *(table[a:b] for a, b in between if a < b)])


def _interleave(others: pa.Table, entries: pa.Table, standing: list[_Stretch]) -> pa.Table:
    """Merge two tables of earlier runs' row records into one, in the current table's row order.

    Each of `standing` pairs a slice of the result with the slice of `entries` that fills it. The
    remaining rows are taken from `others`, in order.
    """
    parts, done = [], 0
    for rows, own in standing:
        n_between = rows.start - done
        parts += [others[:n_between], entries[own]]
        others, done = others[n_between:], rows.stop
    return pa.concat_tables([*filter(len, parts), others])


def _take(values: pa.Table, ascending: NDArray[np.intp]) -> pa.Table:
    """Take rows by filtering, since Arrow's `take` would first join all the chunks."""
    is_taken = np.zeros(len(values), dtype=bool)
    is_taken[ascending] = True
    return values if len(ascending) == len(values) else values.filter(is_taken)


def partition_column(partitions: Mapping[str, int], length: int) -> pa.DictionaryArray:
    """Build a column of `length` rows with each row's partition name, padded with nulls.

    A ledger starts with the table's rows, so the nulls are for rows that have left the table.
    """
    numbers = np.array([*range(len(partitions)), -1], dtype=np.int32)
    lengths = [*partitions.values(), length - sum(partitions.values())]
    return as_names(np.repeat(numbers, lengths), list(partitions))


def _unused(positions: NDArray[np.int64], length: int) -> NDArray[np.intp]:
    is_unused = np.ones(length + 1, dtype=bool)  # The last place takes the unknown ones.
    is_unused[positions] = False
    return np.flatnonzero(is_unused[:-1])


def subset_numbers(subsets: pa.ChunkedArray | pa.Array, names: Sequence[str]) -> NDArray[np.int16]:
    """Convert subset names to indices in `names`, and nulls to `FREE`. Raise on an unknown name."""
    numbers = positions_among(subsets, pa.array(names))
    if numbers.min(initial=0) == _STRANGE:
        strangers = subsets.filter(numbers == _STRANGE).unique().to_pylist()
        raise InputError(
            f"Rows belong to {some_of(strangers)}, but the fractions name only {some_of(names)}. "
            "Give every such subset a fraction, or start over with --fresh."
        )
    return numbers.astype(np.int16)


def positions_among(column: pa.ChunkedArray | pa.Array, names: pa.Array) -> NDArray[np.int32]:
    """Each cell's position in `names`: `FREE` for a null, and `_STRANGE` if it is not there."""
    if column.null_count == len(column):
        return np.full(len(column), FREE, np.int32)
    parts = []
    for chunk in [column] if isinstance(column, pa.Array) else column.chunks:
        coded = chunk.dictionary_encode()
        places = pc.index_in(coded.dictionary, names).fill_null(_STRANGE).to_numpy()
        parts.append(np.append(places, np.int32(FREE)).take(codes_of(coded)))
    return np.concatenate(parts)


def row_entries(match: Match, assignment: NDArray[np.int16], names: Sequence[str]) -> pa.Table:
    """Build the table that records each row's key, hashes and subset for later runs.

    `assignment` has each row's index into `names`. A row that is left out of every subset is
    recorded as not present, with the subset that it had before, if any.
    """
    placed = assignment != SET_ASIDE
    numbers = assignment
    if not placed.all():
        numbers = np.where(placed, assignment, subset_numbers(match.before["subset"], names))
    in_train = numbers == names.index(TRAIN) if TRAIN in names else False
    entries = {
        "key": match.now["key"],
        "subset": as_names(numbers, names),
        "present": placed,
        "once_in_train": as_flags(match.before["once_in_train"]) | in_train,
        "labels_hash": match.now["labels_hash"],
        "content_hash": match.now["content_hash"],
        "partition": match.now["partition"],
        "id_hash": match.now["id_hash"],
    }
    return pa.table(entries, schema=ROWS)


def with_column(entries: pa.Table, column: str, value: bool | None) -> pa.Table:
    """The entries, with every cell of `column` set to `value`."""
    cells = pa.nulls(len(entries), entries[column].type)
    filled = cells if value is None else cells.fill_null(value)
    return entries.set_column(entries.schema.get_field_index(column), column, filled)


def coded_columns(schema: pa.Schema) -> list[str]:
    return [column.name for column in schema if pa.types.is_dictionary(column.type)]


def as_names(numbers: NDArray[np.integer], names: Sequence[str]) -> pa.DictionaryArray:
    """Convert indices into `names` to a dictionary array. A negative index gives null."""
    is_null = numbers < 0 if numbers.min(initial=0) < 0 else None
    indices = pa.array(numbers.astype(np.int32, copy=False), mask=is_null)
    return pa.DictionaryArray.from_arrays(indices, pa.array(names, pa.string()), safe=False)
