"""Bytes in and out, on any fsspec file system. Every path is literal, never a pattern."""

import bz2
import gzip
import hashlib
import lzma
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import IO, Any

import fsspec
from fsspec.implementations.local import LocalFileSystem

from evensplit.errors import InputError
from evensplit.options.reading import ReadOptions

StorageOptions = Mapping[str, Any] | None

COMPRESSIONS: dict[str, Callable[[IO[bytes], str], Any]] = {
    # With no name or time in the gzip header, the same rows give the same bytes.
    ".gz": lambda stream, mode: gzip.GzipFile("", mode, 4, stream, mtime=0),
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_VERSION_FIELDS = ("ETag", "etag", "mtime", "LastModified", "last_modified", "created")


@dataclass(frozen=True)
class StoredFile:
    """A file as it was listed, with all that a worker needs to open it."""

    name: str
    """The path relative to the input."""
    url: str
    size: int
    stamp: str
    """Changes whenever the file does, and costs no read."""
    options: ReadOptions
    storage_options: StorageOptions = field(default=None, repr=False, compare=False)

    def current_stamp(self) -> str:
        """The stamp as of now, or an empty one if the file is gone."""
        try:
            return stamp_of(describe(*locate(self.url, self.storage_options)))
        except FileNotFoundError:
            return ""

    def digest(self) -> str:
        """The SHA-256 of the stored bytes."""
        filesystem, path = locate(self.url, self.storage_options)
        with self.refusing(OSError), filesystem.open(path, "rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The file's content, decompressed."""
        with self.refusing(OSError):
            filesystem, path = locate(self.url, self.storage_options)
            stored = filesystem.open(path, "rb")
        with stored, _through_compression(stored, path, "rb") as stream:
            yield stream

    def refusal(self, cause: str, line: int | None = None, unit: str = "line") -> InputError:
        place = self.name if line is None else f"{self.name}, {unit} {line}"
        return InputError(f"{place}: {cause}")

    @contextmanager
    def refusing(self, *errors: type[BaseException]) -> Iterator[None]:
        """Turn a library's complaints about this file into a refusal that names it."""
        try:
            yield
        except InputError:
            raise
        except (FileNotFoundError, PermissionError) as error:
            raise self.refusal(f"the file cannot be opened ({error}).") from None
        except errors as error:
            detail = str(error).partition("\n")[0][:200]
            raise self.refusal(
                f"the file is truncated, damaged or not what its suffix says ({detail}). "
                "Save or copy it again."
            ) from None


def locate(url: str, storage_options: StorageOptions) -> tuple[fsspec.AbstractFileSystem, str]:
    if "://" not in url:  # fsspec would take "::" in a plain path for a chain of file systems.
        return LocalFileSystem(), LocalFileSystem._strip_protocol(url)
    try:
        return fsspec.url_to_fs(url, **(storage_options or {}))
    except (ImportError, ValueError) as error:
        raise InputError(f"Cannot open {url}: {error}") from None


def describe(filesystem: fsspec.AbstractFileSystem, path: str) -> dict[str, Any]:
    """fsspec's details of a path: never from a cache, through links, and to the nanosecond."""
    if isinstance(filesystem, LocalFileSystem):
        status = os.stat(path)
        kind = "directory" if os.path.isdir(path) else "file" if os.path.isfile(path) else "other"
        # A copy can keep the time of the last write, but not the time of the last change.
        written = f"{status.st_mtime_ns}-{status.st_ctime_ns}"
        return {"type": kind, "size": status.st_size, "mtime": written}
    filesystem.invalidate_cache(path)
    return filesystem.info(path)


def stamp_of(details: Mapping[str, Any]) -> str:
    version = next((details[name] for name in _VERSION_FIELDS if name in details), "")
    return f"{details['size']}-{version}".replace('"', "")


def suffix_of(name: str) -> str:
    """The suffix that names the format, in lower case: ".csv" for "A.CSV.gz"."""
    path = PurePosixPath(name.lower())
    return PurePosixPath(path.stem).suffix if path.suffix in COMPRESSIONS else path.suffix


@contextmanager
def create(url: str, storage_options: StorageOptions) -> Iterator[IO[bytes]]:
    """A new file, compressed as its suffix says."""
    filesystem, path = locate(url, storage_options)
    # Object stores, which are the asynchronous ones, have no folders and would make a bucket.
    if not filesystem.async_impl:
        filesystem.makedirs(filesystem._parent(path), exist_ok=True)
    with filesystem.open(path, "wb") as stored, _through_compression(stored, path, "wb") as stream:
        yield stream


@contextmanager
def _through_compression(stored: IO[bytes], path: str, mode: str) -> Iterator[IO[bytes]]:
    if compression := COMPRESSIONS.get(os.path.splitext(path)[1].lower()):
        with compression(stored, mode) as stream:
            yield stream
    else:
        yield stored
