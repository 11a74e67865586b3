"""Reads and writes each subset's JSON index of its copied media files and their sources."""

import json
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from evensplit.errors import InputError
from evensplit.inputs.samples.folder import Folder
from evensplit.inputs.samples.layout import ANNOTATION, Layout, Sample
from evensplit.inputs.samples.voc import Voc
from evensplit.inputs.samples.yolo import Yolo

_SUFFIX = ".images.json"
_LAYOUTS: dict[str, type[Layout]] = {it.kind: it for it in (Layout, Yolo, Voc)}


class Copy(NamedTuple):
    """A file written to a subset, and the input file that it was copied from, if any."""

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
    measures: dict[str, Any]
    """Cached pixel counts of masks and headers of recordings, as in `Measurer.known`."""


def index_name(subset: str) -> str:
    """Return the name of the JSON file that lists a subset's images or recordings.

    It lies beside the subset's folder, not in it, so that data loaders do not read it as data.
    """
    return f".{subset}{_SUFFIX}"


def is_index(name: str) -> bool:
    return name.endswith(_SUFFIX)


def write_index(run: Folder, subset: str, index: CopyIndex) -> None:
    content = index._asdict() | {"layout": index.layout.kind} | asdict(index.layout)
    run.write(index_name(subset), json.dumps(content, separators=(",", ":")).encode())


def read_index(run: Folder, subset: str) -> CopyIndex | None:
    """Read the JSON record of a subset's images or recordings and the files copied for them.

    `run` is the run's output folder. Returns None if the record is missing or damaged.
    """
    if not run.exists(index_name(subset)):
        return None
    try:
        content = json.loads(run.read(index_name(subset)))
        kind, samples = _LAYOUTS[content.pop("layout")], content.pop("samples")
        copies, measures = list(map(Copy._make, content.pop("copies"))), content.pop("measures", {})
        if (
            "sides" not in content
        ):  # In formats 1 and 2, a sample's only side file is its third field.
            content["sides"] = [ANNOTATION] if kind.fixed_folders else []
            samples = [(*it[:2], {ANNOTATION: it[2]} if it[2] else {}, it[3]) for it in samples]
        return CopyIndex(kind(**content), [Sample(*it) for it in samples], copies, measures)
    except (InputError, ValueError, KeyError, TypeError, IndexError, AttributeError):
        return None


def indexed_subsets(run: Folder) -> list[str]:
    return [name[1:].removesuffix(_SUFFIX) for name in run.names() if is_index(name)]


def _indexes_in(run: Folder, place: str) -> list[CopyIndex]:
    folder = replace(run, url=f"{run.url}/{place}".removesuffix("/"))
    return list(filter(None, (read_index(folder, subset) for subset in indexed_subsets(folder))))


@dataclass(frozen=True)
class EarlierRun:
    """The checksums, measurements and copied files recorded by the last published run.

    A new run reuses them, so that no input file is read or copied twice.
    """

    folder: Folder | None = None
    places: tuple[str, ...] = ("",)
    """The folders of the published run that hold subsets, as path prefixes."""
    binds: bool = True
    """Whether an ambiguous input must be read as the published run read it. Not on --fresh."""

    @property
    def has_samples(self) -> bool | None:
        """Whether the last run split images or audio, not tables. None on a first or fresh run."""
        return bool(indexed_subsets(self.folder)) if self.folder and self.binds else None

    @cached_property
    def copies(self) -> list[Copy]:
        return [
            copy._replace(path=place + copy.path) if place else copy
            for place, index in self._indexes
            for copy in index.copies
        ]

    @cached_property
    def checksums(self) -> dict[tuple[str, str], str]:
        """The input files' checksums from the last run, by (file name, marker of change).

        The current run adds those that it computes.
        """
        return {(it.source, it.source_stamp): it.source_checksum for it in self.copies}

    @cached_property
    def measures(self) -> dict[str, Any]:
        """The masks' pixel counts and the audio headers that the last run read, by `measure_key`.

        That key includes the file's checksum. The current run adds what it reads.
        """
        return {key: it for _, index in self._indexes for key, it in index.measures.items()}

    @cached_property
    def _indexes(self) -> list[tuple[str, CopyIndex]]:
        run = self.folder
        return [(at, index) for at in self.places for index in _indexes_in(run, at)] if run else []
