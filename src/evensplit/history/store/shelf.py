"""The shelf: Arrow files in a run's intermediate folder, which its tasks hand to each other."""

import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any
from uuid import uuid4

import pyarrow as pa
from fsspec.implementations.local import LocalFileSystem

from evensplit.errors import InputError
from evensplit.history.store.names import KEPT
from evensplit.inputs.storage import (
    BYTES_WORTH_A_CALL,
    StorageOptions,
    locate,
    share_file,
    writing_to,
)

_BYTES_WORTH_MAPPING = 1 << 20
"""The size from which a cache file is stored uncompressed and memory-mapped.

A task then pays only for the columns that it uses. A smaller file is compressed and read, since a
process can map only so many.
"""

_ON_THIS_THREAD = pa.ipc.IpcReadOptions(use_threads=False)
_CRC_BYTES = 4
"""A file that later runs may inherit ends with the CRC-32 of its other bytes."""


@dataclass(frozen=True)
class Shelf:
    """A run's cache folder, in which tasks store and read files, mostly Arrow tables, by name."""

    url: str
    storage_options: StorageOptions = field(default=None, repr=False)
    earlier: str | None = None
    """The URL of the published run's cache folder, if its files may be reused."""

    def write(
        self, name: str, table: pa.Table, starts: Sequence[int] = (0,), codec: str | None = None
    ) -> None:
        """Store a table, in batches that can be read alone. `starts` has their first rows."""
        if len(starts) == 1 and table.get_total_buffer_size() < _BYTES_WORTH_MAPPING:
            codec = codec or "lz4"
        cells = [it.chunk(0) if it.num_chunks == 1 else it.combine_chunks() for it in table.columns]
        whole = pa.RecordBatch.from_arrays(cells, schema=table.schema)
        options = pa.ipc.IpcWriteOptions(compression=codec, use_threads=False)
        with self.create(name) as file:
            sink = pa.BufferOutputStream() if _is_kept(name) else file
            with pa.ipc.new_file(sink, table.schema, options=options) as to:
                for start, end in pairwise([*starts, len(table)]):
                    to.write_batch(whole.slice(start, end - start))
            if sink is not file:
                file.write(content := memoryview(sink.getvalue()))
                file.write(_crc(content))

    @contextmanager
    def create(self, name: str) -> Iterator[Any]:
        """Open a new file for writing, as a context manager.

        It appears only when complete, so a task that is killed can be run again.
        """
        fs, path = self._locate(name)
        with writing_to(self.url_of(name)):
            if not isinstance(fs, LocalFileSystem):
                with fs.open(path, "wb") as file:
                    yield file
                return
            os.makedirs(folder := os.path.dirname(path), exist_ok=True)
            draft = f"{folder}/{uuid4().hex}.new"
            with pa.output_stream(draft, buffer_size=BYTES_WORTH_A_CALL) as file:
                yield file
            os.replace(draft, path)

    @contextmanager
    def open(self, name: str, in_part: bool = False) -> Iterator[pa.ipc.RecordBatchFileReader]:
        fs, path = self._locate(name)
        if not isinstance(fs, LocalFileSystem):
            file = fs.open(path, "rb", cache_type="none")
        elif os.path.getsize(path) < (BYTES_WORTH_A_CALL if in_part else _BYTES_WORTH_MAPPING):
            file = pa.BufferReader(Path(path).read_bytes())
        else:
            file = pa.OSFile(path) if in_part else pa.memory_map(path)
        with file:
            try:
                end = file.seek(0, os.SEEK_END) - _CRC_BYTES if _is_kept(name) else None
                yield pa.ipc.open_file(file, end, options=_ON_THIS_THREAD)
            except pa.ArrowInvalid as error:
                raise InputError(
                    f"The cached file {name.rpartition('/')[2]} is damaged ({error}). Delete the "
                    "published run's intermediate folder, which is only a cache, and run again."
                ) from None

    def read(self, name: str) -> pa.Table:
        with self.open(name) as file:
            return file.read_all()

    def read_batch(self, name: str, number: int) -> pa.RecordBatch:
        with self.open(name, in_part=True) as file:
            return file.get_batch(number)

    def schema(self, name: str) -> pa.Schema:
        with self.open(name, in_part=True) as file:
            return file.schema

    def has(self, name: str) -> bool:
        fs, path = self._locate(name)
        fs.invalidate_cache(path)
        return bool(fs.exists(path))

    def inherit(self, name: str) -> bool:
        """Link or copy in the published run's cache file of this name.

        False if it has none, or if the file is damaged.
        """
        if not (self.earlier and Shelf(self.earlier, self.storage_options)._is_intact(name)):
            return False
        share_file(f"{self.earlier}/{name}", self.url_of(name), self.storage_options)
        return True

    def clear(self, folder: str) -> None:
        if self.has(folder):
            fs, path = self._locate(folder)
            fs.rm(path, recursive=True)

    def url_of(self, name: str) -> str:
        return f"{self.url}/{name}"

    def _is_intact(self, name: str) -> bool:
        fs, path = self._locate(name)
        content = memoryview(fs.cat_file(path) if self.has(name) else b"")
        return content[-_CRC_BYTES:] == _crc(content[:-_CRC_BYTES])

    def _locate(self, name: str) -> tuple[Any, str]:
        fs, root = self._root
        return fs, f"{root}/{name}"

    @cached_property
    def _root(self) -> tuple[Any, str]:
        return locate(self.url, self.storage_options)


def _is_kept(name: str) -> bool:
    return name.startswith(f"{KEPT}/")


def _crc(content: memoryview) -> bytes:
    return zlib.crc32(content).to_bytes(_CRC_BYTES)
