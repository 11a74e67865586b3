"""The shelf: Arrow files in a run's intermediate folder, which its tasks hand to each other."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

import pyarrow as pa
from fsspec.implementations.local import LocalFileSystem

from evensplit.errors import InputError
from evensplit.inputs.storage import StorageOptions, locate, share_file, writing_to

_BYTES_WORTH_MAPPING = 1 << 20
"""A larger file is stored plain and mapped, so that a task pays only for the columns that it uses.
A smaller one is compressed and read, since a process can map only so many."""


@dataclass(frozen=True)
class Shelf:
    url: str
    storage_options: StorageOptions = field(default=None, repr=False)
    earlier: str | None = None
    """The shelf of the published run, if its files may be used again."""

    def write(self, name: str, batches: Sequence[pa.Table], codec: str | None = None) -> None:
        """Store tables of one schema, so that each can be read alone."""
        if len(batches) == 1 and batches[0].nbytes < _BYTES_WORTH_MAPPING:
            codec = codec or "lz4"
        options = pa.ipc.IpcWriteOptions(compression=codec, use_threads=False)
        with (
            self.create(name) as file,
            pa.ipc.new_file(file, batches[0].schema, options=options) as to,
        ):
            for table in batches:
                cells = [it.chunk(0) if it.num_chunks == 1 else it.combine_chunks() for it in table]
                to.write_batch(pa.RecordBatch.from_arrays(cells, schema=table.schema))

    @contextmanager
    def create(self, name: str) -> Iterator[Any]:
        """A new file. It appears only when whole, so a task that is killed can be run again."""
        fs, path = self._locate(name)
        with writing_to(self.url_of(name)):
            if not isinstance(fs, LocalFileSystem):
                with fs.open(path, "wb") as file:
                    yield file
                return
            os.makedirs(folder := os.path.dirname(path), exist_ok=True)
            with pa.OSFile(draft := f"{folder}/{uuid4().hex}.new", "wb") as file:
                yield file
            os.replace(draft, path)

    @contextmanager
    def open(self, name: str) -> Iterator[pa.ipc.RecordBatchFileReader]:
        fs, path = self._locate(name)
        if not isinstance(fs, LocalFileSystem):
            file = fs.open(path, "rb", cache_type="none")
        else:
            file = (pa.memory_map if os.path.getsize(path) >= _BYTES_WORTH_MAPPING else pa.OSFile)(
                path
            )
        with file:
            try:
                yield pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False))
            except pa.ArrowInvalid as error:
                raise InputError(
                    f"The cached file {name.rpartition('/')[2]} is damaged ({error}). Delete the "
                    "published run's intermediate folder, which is only a cache, and run again."
                ) from None

    def read(self, name: str, batch: int | None = None) -> pa.Table:
        with self.open(name) as file:
            return file.read_all() if batch is None else pa.table(file.get_batch(batch))

    def schema(self, name: str) -> pa.Schema:
        with self.open(name) as file:
            return file.schema

    def has(self, name: str) -> bool:
        fs, path = self._locate(name)
        fs.invalidate_cache(path)
        return bool(fs.exists(path))

    def inherit(self, name: str) -> bool:
        """Take over the published run's file of this name. False if it has none."""
        if not (self.earlier and Shelf(self.earlier, self.storage_options).has(name)):
            return False
        share_file(f"{self.earlier}/{name}", self.url_of(name), self.storage_options)
        return True

    def clear(self, folder: str) -> None:
        if self.has(folder):
            fs, path = self._locate(folder)
            fs.rm(path, recursive=True)

    def url_of(self, name: str) -> str:
        return f"{self.url}/{name}"

    def _locate(self, name: str) -> tuple[Any, str]:
        return locate(self.url_of(name), self.storage_options)
