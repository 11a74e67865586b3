"""Decides which of a long table's tangled rows must go to a given subset, or be set aside.

A row is *tangled* if its unit (the rows it stays with) shares an id with another unit, or is tied
to several subsets by earlier runs. The rules are the same as for the rows of a short table.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from evensplit.division.fixed import Fixed
from evensplit.division.set_aside import SET_ASIDE, list_set_aside, rows_left
from evensplit.engine.units import FREE
from evensplit.history.claims import Claims, count_torn, require_no_bridges
from evensplit.history.ledger.entries import GROUPS
from evensplit.history.long_tables.dealing import Units
from evensplit.history.long_tables.ids import known_groups_among
from evensplit.history.long_tables.packed_labels import LabelNames, unpack
from evensplit.history.long_tables.rows import COPIES, Rows
from evensplit.history.long_tables.survey import Survey
from evensplit.history.long_tables.work import Piece, Work
from evensplit.links.link_sets import Links
from evensplit.model.buffers import TEXT
from evensplit.model.compact import CompactTable, partition_slices
from evensplit.options.parameters import RerunOptions


class Tangles(NamedTuple):
    """Rows linked to several groups or subsets, which are therefore assigned in the main process.

    It has their subsets and labels, in the order of the table in memory, and lists those left out.
    """

    subsets: NDArray[np.int16]
    """Each row's pinned subset, `FREE` or `SET_ASIDE`."""
    rows: Units
    """An entry for each row, not sorted by hash. Linked `FREE` rows share one unit's hash."""
    set_aside: pd.DataFrame
    n_torn: int


class _Fetched(NamedTuple):
    published: NDArray[np.int16]
    keys: pa.ChunkedArray
    units: NDArray[np.uint64]
    labels: csr_array
    values: NDArray[np.uint64]


def pin_tangles(
    work: Work,
    survey: Survey,
    table: CompactTable,
    links: Links,
    names: list[str],
    rerun: RerunOptions,
) -> Tangles:
    """Decide the subset that earlier runs require of each row linked to several groups or subsets.

    A row gets `FREE` if none is required, and `SET_ASIDE` if it must be left out. `table` and
    `links` must hold only those rows, which `survey.is_tangled` marks. Raises if named groups would
    put a row in two subsets, unless `rerun.set_aside_bridges`.
    """
    assert table.positions is not None
    places = partition_slices(table.partitions)
    items = [
        (it, table.positions[places[it.name]]) for it in survey.pieces if table.partitions[it.name]
    ]
    fetched = work.each(_fetch, items, survey.labels, None if rerun.fresh else names)
    if not fetched:
        none = Units(
            np.empty(0, np.uint64),
            np.empty(0, np.int32),
            csr_array((0, survey.labels.count), dtype=np.int32),
        )
        return Tangles(
            np.empty(0, np.int16),
            none,
            list_set_aside((), table, links, pa.chunked_array([], TEXT)),
            0,
        )

    values = np.unique(np.hstack([it.values for it in fetched]))
    known = work.each(known_groups_among, survey.known_groups, values, names)
    claims = Claims.of(links, pa.concat_tables([GROUPS.empty_table(), *known]), (), names)
    pins = claims.pins(Fixed.of(table, links, ()), np.hstack([it.published for it in fetched]), ())
    keys = pa.chunked_array([chunk for it in fetched for chunk in it.keys.chunks])
    require_no_bridges(pins, table, links, keys, rerun)

    is_left = rows_left(pins.set_aside, table.n_rows)
    subsets = np.where(is_left, FREE if pins.subsets is None else pins.subsets, SET_ASIDE).astype(
        np.int16
    )
    hashes, is_free = np.hstack([it.units for it in fetched]), subsets == FREE
    if is_free.any() and (units := links.take(is_free).units) is not None:
        least = np.full(units.max() + 1, np.iinfo(np.uint64).max, np.uint64)
        np.minimum.at(least, units, hashes[is_free])
        hashes[is_free] = least[units]
    labels = csr_array(vstack([it.labels for it in fetched]))
    rows = Units(hashes, np.ones(table.n_rows, np.int32), labels)
    return Tangles(
        subsets, rows, list_set_aside(pins.set_aside, table, links, keys), count_torn(pins)
    )


def _fetch(
    work: Work, labels: LabelNames, names: list[str] | None, item: tuple[Piece, NDArray]
) -> _Fetched:
    rows, own = Rows.of(work, item[0]), item[1]
    return _Fetched(
        rows.published(names)[own],
        rows.now()["key"].take(own),
        rows.units[own],
        unpack([rows.labels_column.take(own)], [labels.numbers(rows.labels)], labels.count),
        np.hstack([rows.units[:0], *(rows.values(it)[own] for it in rows.links if it != COPIES)]),
    )
