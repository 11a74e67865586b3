"""Presents a folder of images or audio as one partition, with a row per image or recording."""

import fnmatch
import hashlib
import json
import logging
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from evensplit.errors import InputError, some_of
from evensplit.inputs.partition import HintedTable, Hints, Partition
from evensplit.inputs.samples.copy_index import Copy, CopyIndex, EarlierRun, index_name, write_index
from evensplit.inputs.samples.copying import Copier
from evensplit.inputs.samples.divisions import Division
from evensplit.inputs.samples.folder import Folder
from evensplit.inputs.samples.layout import Layout, Sample
from evensplit.inputs.samples.loading import sample_frame
from evensplit.inputs.samples.measures import OBJECTS, PIXELS, Measurer, count_objects, measure_key
from evensplit.inputs.samples.metadata import metadata_columns
from evensplit.inputs.samples.places import Places
from evensplit.inputs.stamps import checksums_of
from evensplit.inputs.storage import StorageOptions
from evensplit.model.column_names import fold
from evensplit.workers import run_each

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)

PARTITION_NAMES = {"image": "images", "audio": "audio"}
CHECKSUM_COLUMN = "sha256"

_UNDECODED = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True, repr=False)
class SampleSet(Partition):
    folder: Folder
    layout: Layout
    samples: Sequence[Sample]
    earlier: EarlierRun = field(default_factory=EarlierRun)
    others: Sequence[str] = ()
    """The files that belong to no sample. They may list the subsets that the set came with."""
    patterns: tuple[str, ...] | None = None
    rows_are_files = True

    @property
    def name(self) -> str:  # type: ignore[override]
        return PARTITION_NAMES[self.layout.medium]

    @cached_property
    def stamp(self) -> str:  # type: ignore[override]
        return self.current_stamp()

    def current_stamp(self) -> str:
        stamps = self._stamps()
        return self._hash_with(stamps) if all(stamps.values()) else ""

    def checksum(self) -> str:
        return self._hash_with(self._checksums(self._stamps()))

    def read(self) -> HintedTable:
        """Build a table with a row per sample: its input path, labels, SHA-256 and metadata.

        Masks and audio headers that were measured before are not decoded again.
        """
        self._require_unicode_names()
        layout, samples, checksums = self.layout, self.samples, self._checksums(self._stamps())
        measurer = Measurer(layout, self.folder, checksums, self._known_measures)
        labels = (
            {OBJECTS: count_objects(layout, self.folder, samples)} if layout.fixed_folders else {}
        )
        labels |= {PIXELS: measurer.pixels(samples)} if layout.mask_style else {}
        features = measurer.headers(samples) if layout.medium == "audio" else {}
        if any(classes := [sample.label for sample in samples]):
            if layout.folder_column == "label":
                # In lists of one, so that a name such as `07` or `cat, tabby` stands as it is.
                labels["label"] = pa.array([[it] for it in classes], pa.list_(pa.string()))
            else:
                features[layout.folder_column] = pa.array(classes, pa.string())
        digests = pa.array([bytes.fromhex(checksums[it.path]) for it in samples], pa.large_binary())
        ours = (
            {layout.key: pa.array(list(self._paths), pa.string())}
            | labels
            | {CHECKSUM_COLUMN: digests}
        )
        listed = metadata_columns(samples).items()
        columns = ours | {
            f"{name} (metadata)" if fold(name) in ours else name: cells
            for name, cells in listed
            if name not in layout.file_columns
        }
        taken = set(map(fold, columns))
        table = pa.table(columns | {it: features[it] for it in features if it not in taken})
        hints = Hints(
            key=layout.key,
            labels=",".join(labels) or None,
            omits_gaps=True,
            images=layout.key if layout.medium == "image" else None,
            row_unit="image" if layout.medium == "image" else "recording",
            # So the ledger still knows a file in another class folder, under another key.
            content=CHECKSUM_COLUMN,
        )
        return HintedTable(table, hints)

    def image_bytes(self, cell: str) -> bytes:
        return self.folder.read(self._paths[cell])

    def write(
        self, folder: str, subsets: Mapping[str, ArrayLike], storage_options: StorageOptions = None
    ) -> list[str]:
        run, stamps, paths = Folder(folder, storage_options, is_output=True), self._stamps(), []
        checksums, places = self._checksums(stamps), Places(self.layout, self.samples)
        copier = Copier(self.layout, self.folder, stamps, checksums, self.earlier, run)
        for subset, rows in subsets.items():
            run.make_folders(f"{subset}/{name}" for name in places.folders)
            own = [self.samples[row] for row in np.asarray(rows, np.int64)]
            written, copies = copier.copy(subset, own, places.paths(own))
            keys = (measure_key(self.layout, copy.checksum) for copy in copies)
            measures = {
                key: self._known_measures[key] for key in keys if key in self._known_measures
            }
            write_index(run, subset, CopyIndex(self.layout, written, copies, measures))
            paths += [index_name(subset), *(copy.path for copy in copies)]
        return paths

    def given_subsets(self) -> dict[str, "SampleSet"]:
        has_classes = self.layout.folder_column == "label"
        classes = {it.name: it.label if has_classes else None for it in self.samples}
        found = Division(self.folder, classes, self.others).subsets()
        if len(found) > 1 and (unplaced := sorted(set(classes).difference(*found.values()))):
            logger.warning("In no subset, and so not audited: %s", some_of(unplaced, limit=20))
        return {
            name: replace(self, samples=[sample for sample in self.samples if sample.name in own])
            for name, own in found.items()
        }

    def matching(self, patterns: Sequence[str]) -> "SampleSet":
        """Return a copy with only the samples whose paths, or folders, match a glob pattern.

        A pattern may be a comma-separated list. Raises `InputError` if one matches nothing.
        """
        chosen: set[str] = set()
        for part in (part.strip() for pattern in patterns for part in pattern.split(",")):
            within = f"{part.rstrip('/')}/*"
            if not (
                names := {*fnmatch.filter(self._paths, part), *fnmatch.filter(self._paths, within)}
            ):
                raise InputError(
                    f"partitions: no path matches {part!r}. One is {self.samples[0].name!r}."
                )
            chosen |= names
        samples = [sample for sample in self.samples if sample.name in chosen]
        return replace(self, samples=samples, patterns=tuple(patterns))

    def frame(self) -> "pd.DataFrame":
        return sample_frame(self.layout, self.folder, self.samples)

    def named_apart(self, subset: str) -> "SampleSet":
        samples = [sample._replace(name=f"{subset}/{sample.name}") for sample in self.samples]
        return replace(self, samples=samples)

    @cached_property
    def _paths(self) -> dict[str, str]:
        return {sample.name: sample.path for sample in self.samples}

    @property
    def _known_checksums(self) -> dict[tuple[str, str], str]:
        return self.earlier.checksums

    @property
    def _known_measures(self) -> dict[str, Any]:
        return self.earlier.measures

    def _require_unicode_names(self) -> None:
        if odd := [name for it in self.samples for name in it.files if _UNDECODED.search(name)]:
            raise InputError(f"These names are not UTF-8: {some_of(odd)}. Rename the files.")

    def _stamps(self) -> dict[str, str]:
        return self.folder.stamps(name for sample in self.samples for name in sample.files)

    def _checksums(self, stamps: dict[str, str]) -> dict[str, str]:
        hash_files = partial(run_each, self.folder.checksum, title="Fingerprinting files")
        return checksums_of(stamps, self._known_checksums, hash_files)

    def _hash_with(self, per_file: dict[str, str]) -> str:
        described = [self.layout.kind, asdict(self.layout), self.samples, per_file]
        return hashlib.sha256(json.dumps(described).encode()).hexdigest()


@dataclass(frozen=True, repr=False)
class WrittenSamples(SampleSet):
    """A subset of images or audio that a run wrote, with the recorded checksum of each file."""

    copies: Sequence[Copy] = ()
    measures: dict[str, Any] = field(default_factory=dict)

    def verify(self, are_expected: Callable[[pa.Table], bool], key: str | None = None) -> bool:
        keys = pa.table({self.layout.key: pa.array(list(self._paths), pa.string())})
        found = keys if key in (None, self.layout.key) else self.read().table
        return not self.changed_files() and are_expected(found)

    def changed_files(self) -> list[str]:
        """The files that are gone, or have changed since they were written."""
        stamps = self.folder.stamps(copy.path for copy in self.copies)
        checksums = self._checksums({name: stamp for name, stamp in stamps.items() if stamp})
        return [it.path for it in self.copies if checksums.get(it.path) != it.checksum]

    @cached_property
    def _known_checksums(self) -> dict[tuple[str, str], str]:
        return {(copy.path, copy.stamp): copy.checksum for copy in self.copies}

    @property
    def _known_measures(self) -> dict[str, Any]:
        return self.measures
