"""Avoids rehashing unchanged files by comparing stamps: cheap markers such as size and time.

A new stamp does not prove that the content changed: a copy, a hard link or a chmod gives one too.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

Known = dict[tuple[str, str], str]
"""Cached checksums, by file name and stamp (a marker of change, such as size and time)."""


class Stamped(Protocol):
    def current_stamp(self) -> str: ...

    def checksum(self) -> str: ...


def checksums_of(
    stamps: Mapping[str, str], known: Known, hash_files: Callable[[list[str]], Sequence[str]]
) -> dict[str, str]:
    """Return each file's checksum by name, calling `hash_files` only for those not cached.

    `stamps` maps each file's name to its marker of change, such as size and time. The cache `known`
    is keyed by (name, marker), and is updated in place.
    """
    unseen = [file for file in stamps.items() if file not in known]
    if unseen:
        known.update(zip(unseen, hash_files([name for name, _ in unseen]), strict=True))
    return {name: known[name, stamp] for name, stamp in stamps.items()}


def is_unchanged(file: Stamped, stamp: str, checksum: str | None) -> bool:
    """Whether a file still exists, with the same `stamp` (such as size and time) or `checksum`."""
    now = file.current_stamp()
    return bool(now) and (now == stamp or file.checksum() == checksum)
