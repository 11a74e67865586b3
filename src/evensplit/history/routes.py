"""Looks up a partition's keys and its rows in each subset, for the tasks that write and check."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.reduction import COLUMN_PREFIX
from evensplit.history.placement import Placement
from evensplit.history.store.published import PublishedRun
from evensplit.history.store.shelf import Shelf
from evensplit.history.stored_digests import StoredDigest
from evensplit.model.column_names import fold
from evensplit.model.compact import CompactTable, partition_slices


@dataclass(frozen=True)
class Routes:
    """Makes functions that load a partition's keys, or the positions of its rows in a subset.

    The functions are picklable, so they can be sent to a worker.
    """

    table: CompactTable
    placement: Placement
    shelf: Shelf
    previous: PublishedRun | None

    def rows(self, partition: str, subset: int) -> Callable[[], NDArray[np.intp]]:
        """Return a function that loads the positions of the partition's rows in this subset."""
        if stored := self.placement.stored_subsets.get(partition):
            return partial(_stored_rows, self.shelf, stored, subset)
        return partial(_rows_in, self.placement.assignment[self._places[partition]], subset)

    def keys(self, partition: str) -> Callable[[], pa.ChunkedArray] | None:
        """Return a function that loads the keys of the partition's rows. None if it has no keys."""
        key, keys = self.placement.settings.key, self.table.keys
        if key is None or keys is None or partition in self.table.fixed:
            return None
        if partition not in self.placement.stored_subsets:
            return partial(pa.chunked_array, keys[self._places[partition]])
        if (digest := StoredDigest(self.shelf, partition)).exists() or not self.previous:
            return partial(_column, digest, COLUMN_PREFIX + fold(key))
        return partial(
            _column, partial(self.previous.ledger_files().of_partition, partition), "key"
        )

    @cached_property
    def _places(self) -> dict[str, slice]:
        return partition_slices(self.table.partitions)


def _rows_in(subsets: NDArray, subset: int) -> NDArray[np.intp]:
    return np.flatnonzero(subsets == subset)


def _stored_rows(shelf: Shelf, name: str, subset: int) -> NDArray[np.intp]:
    return _rows_in(shelf.read(name)["subset"].to_numpy(), subset)


def _column(load: Callable[[], pa.Table], name: str) -> pa.ChunkedArray:
    return load()[name]
