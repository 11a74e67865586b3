"""Runs tasks over partitions, or over buckets of rows that a shuffle by hash brings together.

A partition's task sorts its rows by hash, and stores them in a batch for each bucket. A bucket's
task reads its batch from every such file. Equal hashes meet there, and no task holds all rows.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.history.store.names import KEPT, SCRATCH
from evensplit.history.store.shelf import Shelf
from evensplit.options.workers import WorkerOptions
from evensplit.workers import run_each

Result = TypeVar("Result")

BUCKET_ROWS = 1 << 20
"""The most rows of an average bucket. More takes more memory, and fewer takes more small reads."""


@dataclass(frozen=True)
class Piece:
    """A partition that has rows."""

    name: str
    n_rows: int
    start: int
    """The position of its first row in the whole table."""
    signature: str
    """A hash of its name, its bytes and how it is read."""

    def kept(self, what: str) -> str:
        """The name of a file that later runs may use, while the partition stays the same."""
        return f"{KEPT}/{self.signature}.{what}"

    def scratch(self, what: str) -> str:
        """The name of a file that is deleted when the run is published."""
        return f"{SCRATCH}/{self.signature}.{what}"


@dataclass(frozen=True)
class Work:
    shelf: Shelf
    workers: WorkerOptions
    n_rows: int

    @property
    def n_buckets(self) -> int:
        """A power of two, so that a file cut for other buckets can still be used."""
        return 1 << ((self.n_rows - 1) // BUCKET_ROWS).bit_length()

    def each(self, task: Callable[..., Result], items: Sequence, *shared: Any) -> list[Result]:
        """Call `task(self, *shared, item)` for each item, on threads or Dask workers."""
        return run_each(partial(task, self, *shared), items, self.workers)

    def each_bucket(self, task: Callable[..., Result], *shared: Any) -> list[Result]:
        return self.each(task, range(self.n_buckets), *shared)

    def scatter(self, name: str, table: pa.Table) -> None:
        """Store a table that is sorted by its first column, a hash."""
        ends = hashes_of(table).searchsorted(self._starts()).tolist()
        self.shelf.write(name, [table[a:b] for a, b in pairwise([*ends, len(table)])])

    def gather(self, names: Sequence[str], bucket: int) -> list[pa.Table]:
        """Each file's rows in the bucket, sorted by hash."""
        return [self._read_bucket(name, bucket) for name in names]

    def answer(self, what: str, bucket: int, tables: Sequence[pa.Table]) -> None:
        """Store what a bucket has found: a table for each file that it gathered."""
        self.shelf.write(f"{SCRATCH}/{bucket}.{what}", tables)

    def answers(self, what: str, file: int) -> pa.Table:
        """What all buckets have found for the gathered file of this number."""
        names = (f"{SCRATCH}/{bucket}.{what}" for bucket in range(self.n_buckets))
        return pa.concat_tables(self.shelf.read(name, file) for name in names)

    def _starts(self) -> NDArray[np.uint64]:
        return np.array(range(0, 2**64, 2**64 // self.n_buckets), np.uint64)

    def _read_bucket(self, name: str, bucket: int) -> pa.Table:
        with self.shelf.open(name) as file:
            n_stored, n_buckets = file.num_record_batches, self.n_buckets
            first = bucket * n_stored // n_buckets
            numbers = range(first, first + max(n_stored // n_buckets, 1))
            table = pa.Table.from_batches(map(file.get_batch, numbers))
        if n_stored >= n_buckets:
            return table
        ends = np.append(hashes_of(table).searchsorted(self._starts()), len(table))
        return table[ends[bucket] : ends[bucket + 1]]


def hashes_of(table: pa.Table) -> NDArray[np.uint64]:
    return table.column(0).to_numpy()


def joined(tables: Sequence[pa.Table], column: str) -> NDArray:
    """One column of numbers from all the tables, end to end."""
    return pa.chunked_array(it for table in tables for it in table[column].chunks).to_numpy()


def run_starts(*columns: NDArray) -> NDArray[np.intp]:
    """The rows that differ from the one before in any column. The first row is one of them."""
    is_new = np.arange(len(columns[0])) == 0
    for cells in columns:
        is_new[1:] |= cells[1:] != cells[:-1]
    return np.flatnonzero(is_new)


def places_among(ordered: NDArray, values: NDArray) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The positions of the `values` that are among the sorted `ordered`, and their places there."""
    if not len(ordered):
        return np.empty(0, np.intp), np.empty(0, np.intp)
    places = ordered.searchsorted(values).clip(max=len(ordered) - 1)
    found = np.flatnonzero(ordered[places] == values)
    return found, places[found]
