"""The record of the images that a run wrote for a subset, and of where each came from."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from evensplit.errors import InputError
from evensplit.inputs.images.class_folders import ClassFolders
from evensplit.inputs.images.folder import Folder
from evensplit.inputs.images.samples import IMAGE_SUFFIXES, Layout, Sample, extension_of
from evensplit.inputs.images.voc import Voc
from evensplit.inputs.images.yolo import DATA_YAML, Yolo

_SUFFIX = ".images.json"
_LAYOUTS: dict[str, type[Layout]] = {it.kind: it for it in (ClassFolders, Yolo, Voc)}
_ANNOTATION_FOLDERS = (Yolo.annotations, Voc.annotations)


class Copy(NamedTuple):
    """A file in a run, and the file of the input that it was made from."""

    path: str
    stamp: str
    checksum: str
    source: str
    source_stamp: str
    source_checksum: str


class CopyIndex(NamedTuple):
    layout: Layout
    samples: list[Sample]
    copies: list[Copy]


def index_name(subset: str) -> str:
    """Beside the subset's folder, in which readers would take it for a class."""
    return f".{subset}{_SUFFIX}"


def is_written_for_images(path: str) -> bool:
    """Whether a run of images could have written this file of its folder."""
    if "/" not in path:
        return path == DATA_YAML or path.endswith(_SUFFIX)
    return extension_of(path) in IMAGE_SUFFIXES or path.split("/")[1] in _ANNOTATION_FOLDERS


def write_index(run: Folder, subset: str, index: CopyIndex) -> None:
    content = index._asdict() | {"layout": index.layout.kind, "settings": index.layout.settings}
    run.write(index_name(subset), json.dumps(content, separators=(",", ":")).encode())


def read_index(run: Folder, subset: str) -> CopyIndex | None:
    """None if the subset holds no images, or its index is damaged and must be written anew."""
    if not run.exists(index_name(subset)):
        return None
    try:
        content = json.loads(run.read(index_name(subset)))
        layout = _LAYOUTS[content["layout"]](content["settings"])
        samples, copies = map(Sample._make, content["samples"]), map(Copy._make, content["copies"])
        return CopyIndex(layout, list(samples), list(copies))
    except (InputError, ValueError, KeyError, TypeError):
        return None


def indexed_subsets(run: Folder) -> list[str]:
    return [name[1:].removesuffix(_SUFFIX) for name in run.names() if name.endswith(_SUFFIX)]


def _copies_in(run: Folder, place: str) -> list[Copy]:
    folder = replace(run, url=f"{run.url}/{place}".removesuffix("/"))
    indexes = (read_index(folder, subset) for subset in indexed_subsets(folder))
    copies = [copy for index in indexes if index for copy in index.copies]
    return [copy._replace(path=place + copy.path) for copy in copies] if place else copies


@dataclass(frozen=True)
class EarlierRun:
    """What the published run knows of the input's files, so that none is read or copied twice."""

    folder: Folder | None = None
    places: tuple[str, ...] = ("",)
    """The prefixes under which it has subsets."""

    @property
    def has_images(self) -> bool | None:
        """None if nothing is published."""
        return None if self.folder is None else bool(indexed_subsets(self.folder))

    @cached_property
    def copies(self) -> list[Copy]:
        run = self.folder
        return [copy for place in self.places for copy in _copies_in(run, place)] if run else []

    @cached_property
    def checksums(self) -> dict[tuple[str, str], str]:
        """By a file's name and stamp. A run adds those that it takes itself."""
        return {(it.source, it.source_stamp): it.source_checksum for it in self.copies}
