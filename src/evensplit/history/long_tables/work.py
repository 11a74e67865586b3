"""Runs tasks over partitions, or over buckets of rows that a shuffle by hash brings together.

A partition's task sorts its rows by hash, and stores them in a batch for each bucket. A bucket's
task reads its batch from every such file. Equal hashes meet there, and no task holds all rows.
"""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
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
"""The limit on a bucket's mean number of rows. More takes more memory, and fewer more reads."""


@dataclass(frozen=True)
class Piece:
    """The name, size and position of a non-empty partition, and the names of its cache files."""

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
    """Runs a task per partition or per bucket (range of hashes), and passes data through files."""

    shelf: Shelf
    workers: WorkerOptions
    n_rows: int

    @property
    def n_buckets(self) -> int:
        """The number of equal ranges (buckets) that row hashes are divided into for processing.

        It is a power of two, so that files written for another number of buckets can still be read.
        """
        return 1 << ((self.n_rows - 1) // BUCKET_ROWS).bit_length()

    def each(self, task: Callable[..., Result], items: Sequence, *shared: Any) -> list[Result]:
        """Call `task(self, *shared, item)` for each item, on threads or Dask workers."""
        return run_each(partial(task, self, *shared), items, self.workers)

    def each_bucket(self, task: Callable[..., Result], *shared: Any) -> list[Result]:
        return self.each(task, range(self.n_buckets), *shared)

    def scatter(self, name: str, table: pa.Table) -> None:
        """Store a table as one batch per bucket. It must be sorted by its first column, a hash."""
        ends = hashes_of(table).searchsorted(self._starts()).tolist()
        self.shelf.write(name, table, ends)

    def gather(self, names: Sequence[str], bucket: int) -> list[pa.RecordBatch]:
        """Read one bucket's rows, sorted by hash, from each of the files that `scatter` wrote."""
        return [self._read_bucket(name, bucket) for name in names]

    def answer(self, what: str, bucket: int, table: pa.Table, lengths: Sequence[int]) -> None:
        """Write the results for one hash range (`bucket`) to a temporary file named after `what`.

        `table` has `lengths[i]` rows for the i-th file that was read with `gather`, so that
        `answers` can read back each file's results alone.
        """
        self.shelf.write(
            f"{SCRATCH}/{bucket}.{what}", table, np.cumsum([0, *lengths[:-1]]).tolist()
        )

    def answers(self, what: str, file: int) -> pa.Table:
        """Read one file's results from every hash range, as `answer` stored them under `what`.

        `file` is the input file's index in the list that was passed to `gather`.
        """
        names = (f"{SCRATCH}/{bucket}.{what}" for bucket in range(self.n_buckets))
        return pa.Table.from_batches(self.shelf.read_batch(name, file) for name in names)

    def _starts(self) -> NDArray[np.uint64]:
        return np.array(range(0, 2**64, 2**64 // self.n_buckets), np.uint64)

    def _read_bucket(self, name: str, bucket: int) -> pa.RecordBatch:
        with self.shelf.open(name, in_part=True) as file:
            n_stored, n_buckets = file.num_record_batches, self.n_buckets
            first = bucket * n_stored // n_buckets
            if n_stored > n_buckets:
                numbers = range(first, first + n_stored // n_buckets)
                return pa.concat_batches(list(map(file.get_batch, numbers)))
            batch = file.get_batch(first)
        if n_stored == n_buckets:
            return batch
        ends = np.append(hashes_of(batch).searchsorted(self._starts()), len(batch))
        return batch[ends[bucket] : ends[bucket + 1]]


def hashes_of(table: pa.Table | pa.RecordBatch) -> NDArray[np.uint64]:
    return table.column(0).to_numpy()


def joined(batches: Sequence[pa.RecordBatch], column: str) -> NDArray:
    """Concatenate one numeric column of all the batches."""
    return np.concatenate([it.column(column).to_numpy() for it in batches])


def narrowed(numbers: NDArray) -> NDArray:
    """Cast non-negative integers to the smallest type that holds them."""
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)))


def short_hash(*values: object) -> str:
    """Hash the values' `repr` to 24 hex digits, for use in a file's name."""
    return hashlib.sha256(repr(values).encode()).hexdigest()[:24]
