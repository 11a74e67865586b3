"""Reads and writes files on any fsspec file system. Paths are literal, never glob patterns."""

import errno
import hashlib
import io
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from stat import S_IFDIR, S_IFMT, S_IFREG
from tempfile import TemporaryFile
from typing import IO, Any, Self
from zipfile import BadZipFile

import fsspec
import pyarrow as pa
from fsspec.implementations.local import LocalFileSystem

from evensplit.errors import EvensplitError, InputError, without_queries
from evensplit.inputs.compression import COMPRESSIONS, check_archive, through_compression
from evensplit.inputs.urls import file_name
from evensplit.options.reading import ReadOptions

StorageOptions = Mapping[str, Any] | None

# Not HTTP's Last-Modified, which counts whole seconds, and which a server may never change.
_VERSION_FIELDS = ("ETag", "etag", "CRC", "mtime", "LastModified", "last_modified", "created")
_LOCAL = LocalFileSystem()
BYTES_WORTH_A_CALL = 1 << 17
"""The buffer size for file I/O, to save system calls. More would copy bytes to little gain."""
_BYTES_WORTH_STARTING = 1 << 19
"""Files over this size are flushed early. Lower speeds publishing, at a system call per file."""
_REMEDIES: dict[int | None, str] = {
    errno.ENOSPC: "Free some space",
    errno.EDQUOT: "Free some of your quota",
    errno.EFBIG: "Raise the limit on a file's size (ulimit -f)",
    errno.EACCES: "Get the right to write there",
    errno.EROFS: "Mount the disk for writing",
}


@dataclass(frozen=True)
class StoredFile:
    """A local or remote file: its URL, size, marker of change, and the options to read it with."""

    name: str
    """The path relative to the input."""
    url: str = field(repr=False)
    size: int
    stamp: str
    options: ReadOptions
    storage_options: StorageOptions = field(default=None, repr=False, compare=False)

    def current_stamp(self) -> str:
        try:
            return self.stamped(describe(*locate(self.url, self.storage_options))).stamp
        except FileNotFoundError:
            return ""

    def stamped(self, details: Mapping[str, Any]) -> Self:
        """Return a copy with `stamp`, its marker of change, set from fsspec's file `details`.

        If those give no version or time, the file's checksum is used.
        """
        return replace(self, stamp=stamp_of(details) or self.checksum())

    def checksum(self) -> str:
        """The SHA-256 of the stored bytes."""
        with self.refusing(OSError), self._stored() as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Open the file for binary reading, decompressing it if its suffix says so."""
        with self._stored() as stored, through_compression(stored, self.name, "rb") as stream:
            yield stream

    @contextmanager
    def _stored(self) -> Iterator[Any]:
        """Open the file without decompressing it.

        A reference to the file system is kept meanwhile, since an archive closes without one.
        """
        with self.refusing(OSError):
            filesystem, path = locate(self.url, self.storage_options)
            is_on_web = "http" in filesystem.protocol
            stored = TemporaryFile() if is_on_web else _open(filesystem, path, "rb")  # noqa: SIM115
        with stored:
            if is_on_web:  # Readers seek, which a web server need not allow.
                self._download(filesystem, path, stored)
            yield stored

    def _download(self, filesystem: fsspec.AbstractFileSystem, path: str, copy: IO[bytes]) -> None:
        try:
            filesystem.get_file(path, copy)
        except Exception as error:
            raise self.refusal(f"the download failed ({error}). Check the address.") from None
        copy.seek(0)

    def refusal(self, cause: str, line: int | None = None, unit: str = "line") -> InputError:
        place = self.name if line is None else f"{self.name}, {unit} {line}"
        return InputError(f"{place}: {without_queries(cause)}")

    @contextmanager
    def refusing(self, *errors: type[BaseException]) -> Iterator[None]:
        """Turn any of `errors` raised in the block into an `InputError` that names the file.

        A missing file or a denied permission is always treated so.
        """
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
    """Return the fsspec file system for a path or URL, and the path within it."""
    if "://" not in url:  # fsspec would take "::" in a plain path for a chain of file systems.
        return _LOCAL, LocalFileSystem._strip_protocol(url)
    try:
        first = url.partition("::")[0]
        protocol = first.partition("://")[0] if first != url and "://" in first else "file"
        if fsspec.get_filesystem_class(protocol).async_impl:  # A store, in which "::" is literal.
            filesystem = fsspec.url_to_fs(first, **(storage_options or {}))[0]
            return filesystem, filesystem._strip_protocol(url)
        filesystem, path = fsspec.url_to_fs(url, **(storage_options or {}))
    except (ImportError, ValueError, BadZipFile) as error:
        raise InputError(without_queries(f"Cannot open {url}: {error}")) from None
    if "zip" in filesystem.protocol:
        check_archive(filesystem.zip, without_queries(url.rpartition("::")[2]))
    return filesystem, path


def describe(filesystem: fsspec.AbstractFileSystem, path: str) -> dict[str, Any]:
    """A path's fsspec details, uncached. Symlinks are followed, and times are in nanoseconds."""
    if isinstance(filesystem, LocalFileSystem):
        status = os.stat(path)
        kind = {S_IFDIR: "directory", S_IFREG: "file"}.get(S_IFMT(status.st_mode), "other")
        # A copy can keep the time of the last write, but not the time of the last change.
        written = f"{status.st_mtime_ns}-{status.st_ctime_ns}"
        return {"type": kind, "size": status.st_size, "mtime": written}
    filesystem.invalidate_cache(path)
    return filesystem.info(path)


def stamp_of(details: Mapping[str, Any]) -> str:
    """Build a marker of change from a file's size and its version or time. "" if it has neither."""
    version = next(filter(None, map(details.get, _VERSION_FIELDS)), None)
    return f"{details['size']}-{version}".replace('"', "") if version else ""


def is_same_write(stamp: str, other: str) -> bool:
    """Whether two markers of a file's state are equal apart from ctime, which hard links alter."""
    return stamp.split("-")[:2] == other.split("-")[:2]


def suffix_of(name: str) -> str:
    """The suffix that names the format, in lower case: ".csv" for "A.CSV.gz"."""
    path = PurePosixPath(name.lower())
    return PurePosixPath(path.stem).suffix if path.suffix in COMPRESSIONS else path.suffix


def for_arrow(stream: IO[bytes]) -> AbstractContextManager[Any]:
    """Reopen a local file natively in Arrow, which avoids copies and Python's GIL.

    Returns a context manager. For a remote or compressed file, it gives `stream` unchanged.
    """
    raw = getattr(stream, "raw", None)
    if isinstance(raw, io.FileIO) and isinstance(raw.name, str):
        file = pa.OSFile(raw.name, raw.mode)
        return pa.BufferedOutputStream(file, BYTES_WORTH_A_CALL) if raw.writable() else file
    return nullcontext(stream)


def _open(filesystem: fsspec.AbstractFileSystem, path: str, mode: str) -> Any:
    is_local = isinstance(filesystem, LocalFileSystem)
    return open(path, mode) if is_local else filesystem.open(path, mode)


def _start_writing_out(file: IO[bytes]) -> None:
    """Ask the OS to start writing a large file to disk now, so that a later sync waits less."""
    if hasattr(os, "posix_fadvise") and os.fstat(file.fileno()).st_size > _BYTES_WORTH_STARTING:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


@contextmanager
def create(url: str, storage_options: StorageOptions) -> Iterator[IO[bytes]]:
    """Open a file for writing, compressed as its suffix says. Missing folders are made.

    An existing file is overwritten.
    """
    filesystem, path = locate(url, storage_options)
    with writing_to(url):
        # Object stores, which are the asynchronous ones, have no folders and would make a bucket.
        if not filesystem.async_impl:
            filesystem.makedirs(filesystem._parent(path), exist_ok=True)
        with _open(filesystem, path, "wb") as stored:
            with through_compression(stored, file_name(path), "wb") as stream:
                yield stream
            if isinstance(filesystem, LocalFileSystem):
                _start_writing_out(stored)


def share_file(source: str, target: str, storage_options: StorageOptions) -> None:
    """Hard-link the file `source` to `target`, or else copy it, replacing any file there."""
    (filesystem, old), (_, new) = locate(source, storage_options), locate(target, storage_options)
    with writing_to(target):
        if not filesystem.async_impl:
            filesystem.makedirs(filesystem._parent(new), exist_ok=True)
        if not isinstance(filesystem, LocalFileSystem):
            filesystem.cp_file(old, new)
            return
        with suppress(FileNotFoundError):
            os.unlink(new)
        try:
            os.link(old, new)
        except OSError:
            shutil.copyfile(old, new)


@contextmanager
def writing_to(url: str) -> Iterator[None]:
    """Turn a full disk or a denied write into an error that names the file and the remedy."""
    try:
        yield
    except OSError as error:
        if error.errno not in _REMEDIES:
            raise
        raise EvensplitError(
            f"Cannot write {url}: {os.strerror(error.errno or 0)}. {_REMEDIES[error.errno]}, "
            "or choose another output folder."
        ) from None
