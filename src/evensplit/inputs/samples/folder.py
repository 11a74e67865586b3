"""Reads and writes small files in a local or remote folder. Local ones skip fsspec, for speed."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from fsspec import AbstractFileSystem
from fsspec.implementations.local import LocalFileSystem

from evensplit.errors import InputError, without_queries
from evensplit.inputs.storage import StorageOptions, locate, share_file, stamp_of, writing_to


@dataclass(frozen=True)
class Folder:
    """A local or remote folder whose files are accessed by relative name."""

    url: str = field(repr=False)
    storage_options: StorageOptions = field(default=None, repr=False, compare=False)
    is_output: bool = False
    """Whether it is an output folder. Change markers then omit ctime, which hard links alter."""

    def read(self, name: str) -> bytes:
        try:
            if not self.is_local:
                return self._filesystem.cat_file(self._path(name))
            with open(self._path(name), "rb") as file:
                return file.read()
        except (FileNotFoundError, PermissionError) as error:
            cause = without_queries(str(error.strerror or error))
            raise InputError(
                f"{name}: the file cannot be opened ({cause}). Restore it, or remove its link."
            ) from None

    def checksum(self, name: str) -> str:
        return hashlib.sha256(self.read(name)).hexdigest()

    def stamps(self, names: Iterable[str]) -> dict[str, str]:
        """Map each file to a cheap marker of change, such as size and time, or to "" if gone."""
        if self.is_local:
            return {name: self._local_stamp(name) for name in names}
        self._filesystem.invalidate_cache()
        found = self._filesystem.find(self._located[1], detail=True)
        details = {name: found.get(self._path(name)) for name in names}
        return {
            name: (stamp_of(it) or self.checksum(name)) if it else ""
            for name, it in details.items()
        }

    def exists(self, name: str) -> bool:
        self._filesystem.invalidate_cache()
        return bool(self._filesystem.exists(self._path(name)))

    def names(self) -> list[str]:
        """The names of the files and folders directly in this folder."""
        self._filesystem.invalidate_cache()
        try:
            paths = self._filesystem.ls(self._located[1], detail=False)
        except FileNotFoundError:
            return []
        return [path.rstrip("/").rpartition("/")[2] for path in paths]

    def address(self, name: str) -> str:
        """The absolute path or the URL of the file `name` in this folder."""
        return self._path(name) if self.is_local else f"{self.url}/{name}"

    def make_folders(self, names: Iterable[str]) -> None:
        # Object stores, which are the asynchronous ones, have no folders and would make a bucket.
        for name in () if self._filesystem.async_impl else names:
            with writing_to(self.address(name)):
                self._filesystem.makedirs(self._path(name), exist_ok=True)

    def write(self, name: str, content: bytes) -> None:
        with writing_to(self.address(name)):
            if not self.is_local:
                self._filesystem.pipe_file(self._path(name), content)
                return
            self._unlink(name)
            if not os.path.isdir(parent := os.path.dirname(self._path(name))):
                os.makedirs(parent, exist_ok=True)
            with open(self._path(name), "wb") as file:
                file.write(content)

    def share(self, name: str, other: "Folder", other_name: str) -> None:
        """Hard-link or copy the file `other_name` of the folder `other` to `name` in this one."""
        share_file(other.address(other_name), self.address(name), self.storage_options)

    @cached_property
    def is_local(self) -> bool:
        return isinstance(self._filesystem, LocalFileSystem)

    @cached_property
    def _located(self) -> tuple[AbstractFileSystem, str]:
        return locate(self.url, self.storage_options)

    @property
    def _filesystem(self) -> AbstractFileSystem:
        return self._located[0]

    def _path(self, name: str) -> str:
        root = self._located[1]
        return f"{root.rstrip('/')}/{name}" if root else name

    def _unlink(self, name: str) -> None:
        """Remove a file before it is rewritten, since it may be a link into the published run."""
        with suppress(FileNotFoundError):
            os.unlink(self._path(name))

    def _local_stamp(self, name: str) -> str:
        try:
            status = os.stat(self._path(name))
        except OSError:
            return ""
        stamp = f"{status.st_size}-{status.st_mtime_ns}"
        return stamp if self.is_output else f"{stamp}-{status.st_ctime_ns}"
