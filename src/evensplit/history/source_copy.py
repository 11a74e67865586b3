"""Copies another Kedro project's dataset to Parquet files, which are then read like any input."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from evensplit.columns.parsing.hashing import hash_keys
from evensplit.errors import InputError
from evensplit.inputs.frame_libraries import arrow_batches, is_lazy
from evensplit.inputs.frames import LONE_NAME, parquet_name
from evensplit.inputs.kind import Location
from evensplit.inputs.kinds import find_written
from evensplit.inputs.partition import Partition
from evensplit.inputs.storage import create, for_arrow, locate, share_file
from evensplit.model.buffers import release_memory
from evensplit.workers import run_each

_PART_BYTES = 8 << 20
"""The size of each file when a lazily evaluated table is copied in parts.

Larger costs memory, and smaller costs time (benchmark `sources`).
"""


def copy_source(source: Any, name: str, folder: Location) -> None:
    """Write `source`, a DataFrame or a mapping of partitions, to Parquet files in `folder`.

    They replace the folder's contents, unless it already has the same rows in any order. `name` is
    what error messages call the source.
    """
    draft = replace(folder, url=f"{folder.url}.new")
    _remove(draft)
    try:
        is_one_table = not isinstance(source, Mapping)
        (_write_table if is_one_table else _write_partitions)(source, name, draft)
        if not (written := find_written(draft)):
            raise InputError(f"{name} has no rows to split.")
        if not _have_same_rows(written, find_written(folder), is_one_table):
            _remove(folder)
            for file in written:
                share_file(f"{draft.url}/{file}", f"{folder.url}/{file}", folder.storage_options)
    finally:
        _remove(draft)
        release_memory()


def _remove(folder: Location) -> None:
    filesystem, path = locate(folder.url, folder.storage_options)
    filesystem.invalidate_cache()
    with suppress(FileNotFoundError):
        filesystem.rm(path, recursive=True)


def _write_table(frame: Any, name: str, folder: Location) -> None:
    """Write a DataFrame to Parquet in `folder`: as several files if it is lazily evaluated.

    Each file is written while the next is fetched.
    """
    batches = arrow_batches(frame, name)
    with ThreadPoolExecutor(1) as pool:
        writing: Future[None] | None = None
        for number, part in enumerate(_parts(batches) if is_lazy(frame, name) else batches):
            if writing:
                writing.result()
            stem = f"{LONE_NAME}.part{number:05}" if number else LONE_NAME
            writing = pool.submit(_write, [part], parquet_name(stem), folder)
        if writing:
            writing.result()


def _write_partitions(partitions: Mapping[str, Any], name: str, folder: Location) -> None:
    for key, partition in partitions.items():
        frame = partition() if callable(partition) else partition
        called = f"The partition {key!r} of {name}"
        batches = arrow_batches(frame, called)
        _write(_parts(batches) if is_lazy(frame, called) else batches, parquet_name(key), folder)


def _parts(batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Regroup batches into parts of a fixed row count, so that a rerun gets the same parts."""
    held: list[pa.Table] = []
    n_held = part_rows = 0
    for batch in filter(len, batches):
        part_rows = part_rows or 1 << (_PART_BYTES * len(batch) // (batch.nbytes + 1)).bit_length()
        held, n_held = [*held, batch], n_held + len(batch)
        while n_held >= part_rows:
            rows = pa.concat_tables(held, promote_options="permissive")
            yield rows[:part_rows].combine_chunks()
            held, n_held = [rows[part_rows:]], n_held - part_rows
    if n_held:
        yield pa.concat_tables(held, promote_options="permissive").combine_chunks()


def _write(tables: Iterable[pa.Table], name: str, folder: Location) -> None:
    with ExitStack() as stack:
        writer = None
        for table in tables:
            if writer is None:
                stream = stack.enter_context(create(f"{folder.url}/{name}", folder.storage_options))
                sink = stack.enter_context(for_arrow(stream))
                writer = stack.enter_context(_writer(sink, table.schema, name))
            writer.write_table(table)


def _writer(sink: Any, schema: pa.Schema, name: str) -> pq.ParquetWriter:
    """Open a Parquet writer with no statistics, and dictionary encoding only for categories.

    Statistics and dictionaries would double the time, but categories need their dictionary.
    """
    categories = [field.name for field in schema if pa.types.is_dictionary(field.type)]
    try:
        return pq.ParquetWriter(sink, schema, use_dictionary=categories, write_statistics=False)
    except pa.ArrowException as error:
        raise InputError(f"{name} cannot be stored as Parquet: {error}") from None


def _have_same_rows(
    new: Mapping[str, Partition], old: Mapping[str, Partition], is_one_table: bool
) -> bool:
    """Whether two copies have the same parts, row counts, schemas and rows, ignoring row order.

    If `is_one_table`, parts may have swapped rows, provided each keeps its row count.
    """
    if new.keys() != old.keys():
        return False
    with suppress(InputError, pa.ArrowException):  # A damaged copy is replaced.
        if _each(_shape, new.values()) != _each(_shape, old.values()):
            return False
        changed = [name for name in new if new[name].checksum() != old[name].checksum()]
        after, before = (_each(_sum_of_rows, (it[name] for name in changed)) for it in (new, old))
        return (sum(after) - sum(before)) % 2**64 == 0 if is_one_table else after == before
    return False


def _each(measure: Callable[[Any], Any], partitions: Iterable[Partition]) -> Sequence[Any]:
    return run_each(measure, [it.stored_file() for it in partitions])


def _shape(file: Any) -> tuple[int, bytes]:
    with file.open() as stream:
        stored = pq.ParquetFile(stream)
        return stored.metadata.num_rows, stored.schema_arrow.serialize().to_pybytes()


def _sum_of_rows(file: Any) -> int:
    """Hash a Parquet file's rows, ignoring their order.

    Unlike the ledger's hashes, this one tells 1 from "1.0".
    """
    total = 0
    with file.open() as stream:
        for batch in pq.ParquetFile(stream).iter_batches():
            words = [word for cells in batch.columns for word in _exact_words(cells)]
            rows = pd.DataFrame(dict(enumerate(words)), copy=False)
            total += int(pd.util.hash_pandas_object(rows, index=False).to_numpy().sum())
    return total % 2**64


def _exact_words(cells: pa.Array) -> tuple[NDArray[np.uint64], NDArray[np.bool_]]:
    is_null = cells.is_null().to_numpy(zero_copy_only=False)
    cells = cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells
    if pa.types.is_boolean(cells.type):
        cells = cells.cast(pa.int8())
    if pa.types.is_primitive(cells.type) or pa.types.is_decimal(cells.type):
        cells = cells.view(pa.binary(cells.type.byte_width)) if not is_null.all() else cells
    try:
        content = cells.cast(pa.large_binary())
    except pa.ArrowNotImplementedError:  # Nested cells.
        content = pa.array(map(repr, cells.to_pylist()), pa.large_binary())
    return hash_keys(pa.chunked_array([content.fill_null(b"")]))[:, 0], is_null
