"""Every row and every group ever seen, with its subset."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.division.set_aside import SET_ASIDE
from evensplit.engine.units import FREE
from evensplit.errors import InputError, some_of
from evensplit.history.ledger.identities import label_hashes, row_keys
from evensplit.history.ledger.respelling import (
    UNKNOWN,
    find_copies_among,
    find_rekeyed,
    positions_in,
)
from evensplit.model.compact import CompactTable, partition_slices
from evensplit.options.split import TRAIN

Rows = TypeVar("Rows", pa.Table, pa.ChunkedArray)

_NULL_BLOCK = 2**18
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
    }
)
GROUPS = pa.schema({"column": _NAME, "id": pa.large_string(), "subset": _NAME})


@dataclass(frozen=True)
class Ledger:
    rows: pa.Table
    groups: pa.Table
    partitions: Mapping[str, int] = field(default_factory=dict)
    """Rows per partition of the table whose entries stand first in `rows`."""

    @classmethod
    def empty(cls) -> "Ledger":
        return cls(ROWS.empty_table(), GROUPS.empty_table())


@dataclass(frozen=True)
class Match:
    """A table's rows, looked up in a ledger."""

    now: pa.Table
    """Each row's key, hashes and partition."""
    before: pa.Table
    """Each row's entry in the ledger, without its key; all null for a row never seen."""
    absent: pa.Table
    """The ledger's entries for rows that the table lacks."""
    rekeyed: int = 0
    """How many rows were found under another key."""

    def differs(self, column: str) -> NDArray[np.bool_]:
        return flags(pc.not_equal(self.now[column], self.before[column]))


def match_rows(table: CompactTable, ledger: Ledger) -> Match:
    now = pa.table(
        {
            "key": row_keys(table),
            "labels_hash": label_hashes(table.variables.labels),
            "content_hash": np.ascontiguousarray(table.contents[:, 0]),
            "partition": partition_column(table.partitions, table.n_rows),
        }
    )
    if not len(ledger.rows):
        return Match(now, _no_entries(table.n_rows), ledger.rows)
    standing = _standing(now["key"], table.partitions, ledger)
    positions = _find_keys(now["key"], ledger.rows["key"], standing)
    new, absent = np.flatnonzero(positions == UNKNOWN), _unused(positions, len(ledger.rows))
    rekeyed = 0
    if table.keys is not None and len(new) and len(absent):
        positions[new] = find_rekeyed(now, ledger.rows, new, absent)
        if table.schema.identical_rows_together:  # Then it does not matter which copy is which.
            rest, free = new[positions[new] == UNKNOWN], _unused(positions, len(ledger.rows))
            hashes = now["content_hash"], ledger.rows["content_hash"]
            positions[rest] = find_copies_among(*hashes, rest, free)
        rekeyed = int(np.count_nonzero(positions[new] != UNKNOWN))
        absent = _unused(positions, len(ledger.rows))
    before = _entries_at(ledger.rows.drop_columns("key"), positions, standing)
    return Match(now, before, _take(ledger.rows, absent), rekeyed)


def _no_entries(length: int) -> pa.Table:
    """One block of nulls over and over, which takes next to no memory."""
    entries = ROWS.empty_table().drop_columns("key")
    block = entries.take(pa.nulls(min(length, _NULL_BLOCK), pa.int32()))
    return pa.concat_tables([block] * (length // _NULL_BLOCK + 1))[:length]


class _Stretch(NamedTuple):
    """Rows of a table whose entries lie side by side in the ledger, in the same order."""

    rows: slice
    entries: slice


def _standing(
    keys: pa.ChunkedArray, partitions: Mapping[str, int], ledger: Ledger
) -> list[_Stretch]:
    """The partitions that begin with the very keys that they had, and so need no look-up."""
    before, known, found = partition_slices(ledger.partitions), ledger.rows["key"], []
    for name, rows in partition_slices(partitions).items():
        if name in before and 0 < (length := ledger.partitions[name]) <= partitions[name]:
            first = slice(rows.start, rows.start + length)
            if keys[first].equals(known[before[name]]):
                found.append(_Stretch(first, before[name]))
    return found


def _find_keys(
    keys: pa.ChunkedArray, known: pa.ChunkedArray, standing: list[_Stretch]
) -> NDArray[np.int64]:
    """Each key's position among the `known` ones. Neither has a key twice."""
    positions = np.full(len(keys), UNKNOWN, dtype=np.int64)
    for rows, entries in standing:
        positions[rows] = np.arange(entries.start, entries.stop)
    if len(free := _unused(positions, len(known))):
        rest = np.flatnonzero(positions == UNKNOWN)
        found = positions_in(_take(keys, rest), _take(known, free))
        positions[rest] = np.append(free, UNKNOWN)[found]
    return positions


def _entries_at(
    entries: pa.Table, positions: NDArray[np.int64], standing: list[_Stretch]
) -> pa.Table:
    """The entries at these positions, or nulls. Those that stand side by side are not copied."""
    is_looked_up = np.ones(len(positions), dtype=bool)
    for stretch in standing:
        is_looked_up[stretch.rows] = False
    wanted = positions[is_looked_up]
    others, parts, done = entries.take(pa.array(wanted, mask=wanted == UNKNOWN)), [], 0
    for rows, own in standing:
        n_between = rows.start - done
        parts += [others[:n_between], entries[own]]
        others, done = others[n_between:], rows.stop
    return pa.concat_tables([*filter(len, parts), others])


def _take(values: Rows, ascending: NDArray[np.intp]) -> Rows:
    """Arrow's `take` would first join all the chunks, however few rows it is asked for."""
    is_taken = np.zeros(len(values), dtype=bool)
    is_taken[ascending] = True
    return values if len(ascending) == len(values) else values.filter(is_taken)


def partition_column(partitions: Mapping[str, int], length: int) -> pa.DictionaryArray:
    """Each row's partition. A ledger starts with the table's rows, and any beyond get null."""
    numbers = np.array([*range(len(partitions)), -1], dtype=np.int32)
    lengths = [*partitions.values(), length - sum(partitions.values())]
    return as_names(np.repeat(numbers, lengths), list(partitions))


def _unused(positions: NDArray[np.int64], length: int) -> NDArray[np.intp]:
    is_unused = np.ones(length + 1, dtype=bool)  # The last place takes the unknown ones.
    is_unused[positions] = False
    return np.flatnonzero(is_unused[:-1])


def subset_numbers(subsets: pa.ChunkedArray | pa.Array, names: Sequence[str]) -> NDArray[np.int16]:
    """Each named subset's position among `names`, and `FREE` for a null."""
    numbers = pc.index_in(subsets, value_set=pa.array(names))
    if numbers.null_count > subsets.null_count:
        strangers = subsets.filter(numbers.is_null()).drop_null().unique().to_pylist()
        raise InputError(
            f"Rows belong to {some_of(strangers)}, but the fractions name only {some_of(names)}. "
            "Give every such subset a fraction, or start over with --fresh."
        )
    return numbers.fill_null(FREE).to_numpy().astype(np.int16)


def row_entries(match: Match, assignment: NDArray[np.int16], names: Sequence[str]) -> pa.Table:
    """The entries for a table's rows. One that is set aside keeps the subset it had, if any."""
    placed = assignment != SET_ASIDE
    numbers = assignment
    if not placed.all():
        numbers = np.where(placed, assignment, subset_numbers(match.before["subset"], names))
    in_train = numbers == names.index(TRAIN) if TRAIN in names else False
    entries = {
        "key": match.now["key"],
        "subset": as_names(numbers, names),
        "present": placed,
        "once_in_train": flags(match.before["once_in_train"]) | in_train,
        "labels_hash": match.now["labels_hash"],
        "content_hash": match.now["content_hash"],
        "partition": match.now["partition"],
    }
    return pa.table(entries, schema=ROWS)


def with_column(entries: pa.Table, column: str, value: bool | None) -> pa.Table:
    """The entries, with one value all through a column."""
    cells = pa.nulls(len(entries), entries[column].type)
    filled = cells if value is None else cells.fill_null(value)
    return entries.set_column(entries.schema.get_field_index(column), column, filled)


def coded_columns(schema: pa.Schema) -> list[str]:
    return [column.name for column in schema if pa.types.is_dictionary(column.type)]


def flags(column: pa.ChunkedArray) -> NDArray[np.bool_]:
    """A column of booleans, with null as False."""
    return column.fill_null(False).to_numpy()


def as_names(numbers: NDArray[np.integer], names: Sequence[str]) -> pa.DictionaryArray:
    indices = pa.array(numbers.astype(np.int32, copy=False), mask=numbers < 0)
    return pa.DictionaryArray.from_arrays(indices, pa.array(names, pa.string()))
