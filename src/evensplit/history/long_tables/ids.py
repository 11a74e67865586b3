"""Compares the rows of each id across partitions: for conflicts, and later to record the groups.

An id is a group's name, or the hash shared by identical rows. A unit (rows that stay together) is
*tangled* if it shares an id with another unit, or if earlier runs put its rows in different
subsets. No bucket can place such a unit alone, so the main process places its rows.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.columns.parsing.hashing import hash_keys
from evensplit.engine.units import FREE
from evensplit.errors import EvensplitError
from evensplit.history.ledger.entries import GROUPS, as_names, positions_among
from evensplit.history.long_tables.rows import COPIES, NO_ID, Rows, id_hashes
from evensplit.history.long_tables.work import Piece, Work, hashes_of, joined, narrowed
from evensplit.history.store.ledger_files import LedgerFiles, write_entries
from evensplit.history.store.names import SCRATCH
from evensplit.model.buffers import TEXT, codes_of
from evensplit.model.counts import Frequencies
from evensplit.model.sorted_hashes import in_order, places_among, run_lengths, run_starts

_CLAIMS = ["value", "unit", "subset", "rows"]
"""The columns of `id_entries`: the id's hash, the unit's hash, the subset and the row count.

`unit` is stored as its XOR with `value`. That is 0, and takes one byte, for a unit's own id.
"""
_NAMES = ["value", "subset", "column", "id"]
_FAR = np.uint64(1 << 48)


def id_entries(rows: Rows, subsets: NDArray[np.int16], with_names: bool = False) -> pa.Table:
    """Count a partition's rows by group id, unit and subset, in a table sorted by the id's hash.

    A unit is a set of rows that are assigned together. The hash that linked identical rows share
    counts as an id, and rows with no id are left out. One combination may have several entries.
    `with_names` adds each id's column and text.
    """
    n_rows, groups = rows.piece.n_rows, [it for it in rows.links if it != COPIES]
    order, values = in_order(np.concatenate([rows.values(link) for link in rows.links]))
    first = values.searchsorted(NO_ID, "right")
    order, values = order[first:], values[first:]
    holders = order % n_rows if len(rows.links) > 1 else order
    columns = [values, narrowed(rows.units[holders] ^ values), subsets[holders]]
    if with_names:
        firsts = np.cumsum([0, *(len(rows.ids(it).dictionary) for it in groups)]).tolist()
        codes = [codes_of(rows.ids(it)) + first for it, first in zip(groups, firsts, strict=False)]
        columns.append(np.concatenate([*codes, np.full(n_rows, firsts[-1], np.int32)])[order])
    starts = run_starts(*columns)
    sizes = narrowed(run_lengths(starts, len(order)))
    table = pa.table([*(it[starts] for it in columns[:3]), sizes], _CLAIMS)
    if not with_names:
        return table
    texts = pa.concat_arrays([*(rows.ids(it).dictionary for it in groups), pa.nulls(1, TEXT)])
    table = table.append_column("column", as_names(order[starts] // n_rows, rows.links))
    return table.append_column("id", texts.take(columns[3][starts]))


def store_claims(work: Work, names: list[str] | None, piece: Piece) -> str:
    """Write a file of a partition's group ids and the subsets that earlier runs gave their rows.

    Returns the file's name. `names` are the subsets' names, or None to ignore earlier runs.
    """
    rows, name = Rows.of(work, piece), piece.scratch("ids")
    work.scatter(name, id_entries(rows, rows.published(names)))
    return name


def store_placed(rows: Rows, subsets: NDArray[np.int16], kept_name: str) -> None:
    """Write two files of a partition's group ids, with the `subsets` that their rows were given.

    The file `kept_name` has the ids' hashes, for later runs. A temporary one has their texts, for
    this run's record of each group's subset. Rows that were set aside are in neither.
    """
    entries = id_entries(rows, subsets, with_names=True)
    entries = entries.filter(pc.field("subset") >= 0) if subsets.min() < 0 else entries
    rows.work.scatter(kept_name, entries.select(_CLAIMS))
    named = entries.select(_NAMES)
    rows.work.scatter(
        rows.piece.scratch("names"), named.drop_null() if COPIES in rows.links else named
    )


def store_known_groups(work: Work, ledger: LedgerFiles, names: list[str], part: int) -> str:
    """Copy one file of the last run's record of groups' subsets to the cache, sorted by id hash.

    `part` is that file's index, and `names` are the subsets' names. Returns the new file's name. It
    has the columns of `id_entries` with names, with `NO_ID` for every unit and row counts of 0.
    Groups whose subset is not in `names` are left out.
    """
    groups = ledger.groups(part).unify_dictionaries().combine_chunks()
    values = np.empty(len(groups), np.uint64)
    for column in groups["column"].unique().to_pylist():
        is_own = pc.equal(groups["column"], column).to_numpy()
        values[is_own] = id_hashes(column, groups["id"].filter(is_own))
    subsets = positions_among(groups["subset"], pa.array(names)).astype(np.int16)
    claims = [values, values ^ NO_ID, subsets, np.zeros(len(groups), np.uint8)]
    table = pa.table([*claims, groups["column"], groups["id"]], [*_CLAIMS, "column", "id"])
    table = table.take(in_order(values)[0])
    work.scatter(name := f"{SCRATCH}/{part}.groups", table.filter(pc.field("subset") >= 0))
    return name


def known_groups_among(work: Work, values: NDArray, names: list[str], file: str) -> pa.Table:
    """Read from a `store_known_groups` file the entries of the ids whose hashes are `values`."""
    table = work.shelf.read(file)
    return _as_groups(table.filter(pc.is_in(table["value"], pa.array(values))), names)


def holds_any(work: Work, units: NDArray[np.uint64], file: str) -> bool:
    """Whether a partition has rows in any of `units`, the sorted hashes of groups or lone rows.

    `file` names the partition's cached `id_entries` table.
    """
    table = work.shelf.read(file)
    return bool(len(places_among(units, table["unit"].to_numpy() ^ hashes_of(table))[0]))


def find_tangles(
    work: Work, changed: Sequence[str], others: Sequence[str], bucket: int
) -> NDArray[np.uint64]:
    """Find the units (sets of rows assigned together) that cannot be assigned on their own.

    Such a unit shares a group id with another unit, or has an id with conflicting subsets.
    `changed` and `others` name files of `id_entries`. Only the ids in the hash range `bucket` that
    occur in a `changed` file are checked. Returns the units' hashes, sorted.
    """
    tables = work.gather([*changed, *others], bucket)
    values, n_changed = joined(tables, "value"), sum(map(len, tables[: len(changed)]))
    touched = n_changed + places_among(np.sort(values[:n_changed]), values[n_changed:])[0]
    lines = np.append(np.arange(n_changed), touched)
    order, values = in_order(values[lines])
    units, subsets = (
        joined(tables, "unit")[lines[order]] ^ values,
        joined(tables, "subset")[lines[order]],
    )
    starts, is_row = run_starts(values), units != NO_ID
    if not len(starts):
        return units
    highest_unit, highest = np.maximum.reduceat(units, starts), np.maximum.reduceat(subsets, starts)
    # Less one, no unit becomes the largest number. So does `FREE`, read as unsigned.
    is_tangled = np.minimum.reduceat(units - np.uint64(1), starts) + np.uint64(1) != highest_unit
    is_tangled |= np.minimum.reduceat(subsets.view(np.uint16), starts).view(np.int16) != highest
    # The buckets follow the ledger only by a unit's own id.
    of_rows = np.maximum.reduceat(np.where(is_row, subsets, np.int16(FREE)), starts)
    is_tangled |= (of_rows != highest) & (values[starts] != highest_unit)
    return np.unique(units[is_row & is_tangled.repeat(run_lengths(starts, len(units)))])


class Recorded(NamedTuple):
    """The group sizes in one range of id hashes, and the URL of a file of the groups' subsets."""

    groups: list[Frequencies]
    """For each subset, the sizes of the units that have an id."""
    ledger_part: str


def record_groups(
    work: Work,
    files: tuple[Sequence[str], Sequence[str]],
    tangled: NDArray[np.uint64],
    names: list[str],
    bucket: int,
) -> Recorded:
    """Write a file of each group's subset, for the group ids in the hash range `bucket`.

    Returns its URL and the groups' sizes per subset. Raises if an id is in two subsets, except in
    the groups placed separately, whose hashes are `tangled`. `files` is a pair of lists: the files
    with the id hashes of all placed rows, and those with the ids' texts.
    """
    tables = work.gather(files[0], bucket)
    order, values = in_order(joined(tables, "value"))
    others, subsets, sizes = (joined(tables, name)[order] for name in _CLAIMS[1:])
    divided = 1 + np.flatnonzero((values[1:] == values[:-1]) & (subsets[1:] != subsets[:-1]))
    if not np.isin(others[divided] ^ values[divided], tangled).all():
        raise EvensplitError("A group lies in two subsets, so nothing was published.")
    groups = []
    for subset in range(len(names)):
        own = np.flatnonzero((subsets == subset) & (others == 0))
        in_units = np.add.reduceat(sizes[own], run_starts(values[own]), dtype=np.int64)
        groups.append(Frequencies.of(in_units))

    batches = [it.select(_NAMES) for it in work.gather(files[1], bucket)]
    named = pa.Table.from_batches(batches)
    marks = hash_keys(named["id"])[:, 1] + joined(batches, "value")
    order, marks = in_order(marks + joined(batches, "subset").astype(np.uint64) * _FAR)
    is_first = np.zeros(len(named), bool)
    is_first[order[run_starts(marks)]] = True
    entries = _as_groups(named.filter(is_first).unify_dictionaries().combine_chunks(), names)
    with work.shelf.create(name := f"{SCRATCH}/{bucket}.groups.parquet") as file:
        write_entries(entries, file)
    return Recorded(groups, work.shelf.url_of(name))


def _as_groups(table: pa.Table, names: list[str]) -> pa.Table:
    subsets = as_names(table["subset"].to_numpy(), names)
    return pa.table([table["column"], table["id"], subsets], schema=GROUPS)
