"""Resolves the image paths and URLs in a table's cells."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import fsspec

from evensplit.errors import InputError, without_queries
from evensplit.inputs.fixed_partition import FixedPartition
from evensplit.inputs.partition import Partition
from evensplit.inputs.samples.paths import subset_named
from evensplit.inputs.storage import StorageOptions, StoredFile, describe, locate, stamp_of
from evensplit.links.images.image_sketches import ImageSource

_USUAL_FOLDERS = ("images", "Images", "imgs", "img", "JPEGImages")
_URL = re.compile(r"(https?|s3|gs|gcs|az|abfss?)://", re.IGNORECASE)


@dataclass(frozen=True)
class ImageFiles:
    """The folders in which the paths of one table's column are looked up, likeliest first."""

    folders: Sequence[str]
    may_be_remote: bool
    storage_options: StorageOptions = None

    @classmethod
    def beside(cls, partition: Partition | None, is_named: bool) -> "ImageFiles":
        """Choose the folders in which to look for a table's images, near the file of `partition`.

        A table with no file uses the working folder. Remote images are opened only if the user
        named the image column (`is_named`).
        """
        partition = partition.given if isinstance(partition, FixedPartition) else partition
        if not isinstance(partition, StoredFile):
            return cls([os.getcwd(), *map(os.path.abspath, _USUAL_FOLDERS)], is_named)
        url = partition.url.removeprefix("file://")
        if "://" in url and not is_named:
            return cls([], is_named)
        if url.lower().startswith("http"):
            return cls([posixpath.dirname(url.partition("?")[0])], is_named)
        folders = dict.fromkeys(_folders_near(url, partition.name))
        return cls(list(folders), is_named, partition.storage_options)

    def holding(self, cells: Sequence[str]) -> "ImageFiles | None":
        """Return a copy that keeps only the folders containing a relative image path in `cells`.

        `cells` may also have absolute paths and URLs. Returns None if none of the images is found.
        """
        relative = [cell for cell in cells if not (_URL.match(cell) or os.path.isabs(cell))]
        by_inner = defaultdict(list)
        for cell in relative:
            by_inner[posixpath.dirname(cell)].append(cell)
        folders = [it for it in self.folders if self._holds_any(it, by_inner)]
        others = set(cells).difference(relative)
        return replace(self, folders=folders) if folders or any(map(self._find, others)) else None

    def source(self, cell: str) -> ImageSource:
        is_whole = _URL.match(cell) or os.path.isabs(cell)
        places = [cell] if is_whole else [f"{folder}/{cell}" for folder in self.folders]
        name = without_queries(cell) if _URL.match(cell) else cell
        for place in places:
            if stamp := self._find(place):
                read = partial(self._read, place, name)
                return ImageSource(name, read, stamp.encode(), "://" in place)
        return ImageSource(name, partial(_missing, name))

    def _holds_any(self, folder: str, by_inner: dict[str, list[str]]) -> bool:
        """Whether `folder` has any of the relative paths that `by_inner` lists by subfolder.

        The paths of a local subfolder that does not exist are skipped together.
        """
        return any(
            self._find(f"{folder}/{cell}")
            for inner, cells in by_inner.items()
            if _URL.match(folder) or os.path.isdir(f"{folder}/{inner}")
            for cell in cells
            if _URL.match(folder) or os.path.exists(f"{folder}/{cell}")
        )

    def _find(self, place: str) -> str:
        """Return a text that changes when the file does, or "" if the file is missing.

        An HTTP URL is assumed to exist.
        """
        is_remote = bool(_URL.match(place))
        if is_remote and not self.may_be_remote:
            return ""
        if is_remote and place.lower().startswith("http"):
            return place
        try:
            details = describe(*self._locate(place))
        except (OSError, ValueError):
            return ""
        return f"{place} {stamp_of(details)}" if details["type"] == "file" else ""

    def _read(self, place: str, name: str) -> bytes:
        try:
            filesystem, path = self._locate(place)
            return filesystem.cat_file(path)
        except Exception as error:  # Each file system has errors of its own.
            cause = "not found" if isinstance(error, FileNotFoundError) else str(error)
            raise InputError(f"{name} cannot be opened ({without_queries(cause)}).") from None

    def _locate(self, place: str) -> tuple[fsspec.AbstractFileSystem, str]:
        """Return the fsspec file system and the path for `place`, a local path or a URL.

        The table's credentials are used only if the URL has the same scheme as one of `folders`.
        """
        if not (found := _URL.match(place)):
            return locate("", None)[0], place
        is_same_store = any(folder.startswith(found[0]) for folder in self.folders)
        options = self.storage_options if is_same_store else None
        return fsspec.filesystem(found[1].lower(), **options or {}), place


def _missing(name: str) -> bytes:
    raise InputError(f"{name} was not found.")


def _folders_near(url: str, name: str) -> Iterator[str]:
    """Yield the folders that may hold the images of the table file at `url`, likeliest first.

    `name` is its partition's name. For annotations/instances_train2017.json, the folders include
    train2017 and images/train2017.
    """
    folder, file = posixpath.split(url)
    stem = file.partition(".")[0]
    own = [stem, f"{stem}_images", *filter(subset_named, re.split("[_-]", stem))]
    bases = [folder, url.removesuffix(name).rstrip("/") if url.endswith(f"/{name}") else folder]
    if posixpath.basename(folder).lower() in ("annotations", "labels", "metadata"):
        bases.append(posixpath.dirname(folder))
    for base in bases:
        for parent in (base, *(f"{base}/{usual}" for usual in _USUAL_FOLDERS)):
            yield parent
            yield from (f"{parent}/{child}" for child in own)
