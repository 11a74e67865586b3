"""Reads and writes .gz, .bz2 and .xz files, and rejects decompression bombs."""

import bz2
import gzip
import io
import lzma
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any
from zipfile import ZipFile

from evensplit.errors import InputError
from evensplit.inputs.tables.file_limits import MAX_EXPANSION, UNCHECKED_BYTES

COMPRESSIONS: dict[str, Callable[[IO[bytes], str], Any]] = {
    # With no name or time in the gzip header, the same rows give the same bytes.
    ".gz": lambda stream, mode: gzip.GzipFile("", mode, 4, stream, mtime=0),
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


@contextmanager
def through_compression(stored: IO[bytes], name: str, mode: str) -> Iterator[IO[bytes]]:
    if compression := COMPRESSIONS.get(os.path.splitext(name)[1].lower()):
        with compression(stored, mode) as stream:
            yield io.BufferedReader(_Bounded(stream, stored, name)) if mode == "rb" else stream
    else:
        yield stored


def check_archive(archive: ZipFile, name: str) -> None:
    """Reject a zip bomb by the sizes that the archive states, before reading any member."""
    members = archive.infolist()
    n_stored = sum(member.compress_size for member in members)
    _require_bounded(name, n_stored, sum(member.file_size for member in members))


def _require_bounded(name: str, n_stored: int, n_expanded: int) -> None:
    if n_expanded > max(UNCHECKED_BYTES, MAX_EXPANSION * n_stored):
        raise InputError(
            f"{name}: the file expands to over {UNCHECKED_BYTES >> 20} MiB and {MAX_EXPANSION} "
            "times its size, which is the limit. If that is meant, decompress it first, or save "
            "a workbook as CSV."
        )


class _Bounded(io.RawIOBase):
    """A decompressed stream that raises `InputError` if it expands like a zip bomb.

    That is, beyond both `UNCHECKED_BYTES` and `MAX_EXPANSION` times the compressed bytes read.
    """

    def __init__(self, expanded: io.BufferedIOBase, stored: IO[bytes], name: str) -> None:
        self._expanded, self._stored, self._name = expanded, stored, name

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._expanded.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        _require_bounded(self._name, self._stored.tell(), self._expanded.tell())
        return self._expanded.readinto(buffer)
