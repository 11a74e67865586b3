"""A folder of images as one partition, with a row per image."""

import fnmatch
import hashlib
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from evensplit.errors import InputError, some_of
from evensplit.inputs.images.copy_index import Copy, EarlierRun, index_name, read_index, write_index
from evensplit.inputs.images.copying import Copier
from evensplit.inputs.images.divisions import given_subsets
from evensplit.inputs.images.folder import Folder
from evensplit.inputs.images.samples import Layout, Sample
from evensplit.inputs.partition import HintedTable, Hints, Partition
from evensplit.inputs.storage import StorageOptions
from evensplit.workers import run_each

if TYPE_CHECKING:
    import pandas as pd

IMAGE_SET = "images"
"""The partition's name."""
IMAGE_COLUMN = "image"
CHECKSUM_COLUMN = "sha256"

_UNDECODED = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True, repr=False)
class ImageSet(Partition):
    folder: Folder
    layout: Layout
    samples: Sequence[Sample]
    earlier: EarlierRun = field(default_factory=EarlierRun)
    lists: Sequence[str] = ()
    """Files such as train.txt, which may hold the division that the set came with."""
    patterns: tuple[str, ...] | None = None
    name: str = IMAGE_SET
    rows_are_files = True

    @cached_property
    def stamp(self) -> str:  # type: ignore[override]
        return self.current_stamp()

    def current_stamp(self) -> str:
        stamps = self._stamps()
        return self._hash_with(stamps) if all(stamps.values()) else ""

    def checksum(self) -> str:
        return self._hash_with(self._checksums(self._stamps()))

    def read(self) -> HintedTable:
        """Each image's path in the input, labels and SHA-256. Known images are not opened."""
        self._require_unicode_names()
        checksums = self._checksums(self._stamps())
        digests = [bytes.fromhex(checksums[sample.path]) for sample in self.samples]
        columns = {IMAGE_COLUMN: pa.array([sample.name for sample in self.samples], pa.string())}
        if (labels := self.layout.labels(self.folder, self.samples)) is not None:
            columns[self.layout.label_column] = labels
        table = pa.table(columns | {CHECKSUM_COLUMN: pa.array(digests, pa.large_binary())})
        hints = Hints(
            key=IMAGE_COLUMN,
            labels=self.layout.label_column,
            omits_gaps=True,
            images=IMAGE_COLUMN,
            row_unit="image",
            # So the ledger still knows an image in another class folder, under another key.
            content=CHECKSUM_COLUMN,
        )
        return HintedTable(table, hints)

    def image_bytes(self, cell: str) -> bytes:
        return self.folder.read(self._paths[cell])

    def write(
        self, folder: str, subsets: Mapping[str, ArrayLike], storage_options: StorageOptions = None
    ) -> list[str]:
        run, stamps, paths = Folder(folder, storage_options, is_output=True), self._stamps(), []
        checksums = self._checksums(stamps)
        copier = Copier(self.layout, self.folder, stamps, checksums, self.earlier, run)
        for subset, rows in subsets.items():
            run.make_folders(f"{subset}/{name}" for name in self.layout.folders(self.samples))
            index = copier.copy(subset, [self.samples[row] for row in np.asarray(rows, np.int64)])
            write_index(run, subset, index)
            paths += [index_name(subset), *(copy.path for copy in index.copies)]
        return paths

    def given_subsets(self) -> dict[str, "ImageSet"]:
        found = given_subsets(self.folder, self.samples, self.lists)
        return {name: replace(self, samples=samples) for name, samples in found.items()}

    def matching(self, patterns: Sequence[str]) -> "ImageSet":
        """The images whose paths, or folders, match one of the glob patterns."""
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
        """A row per image: a path that opens it, its labels, and its path in the input."""
        columns = {IMAGE_COLUMN: [self.folder.address(sample.path) for sample in self.samples]}
        frame = pa.table(columns, pa.schema({IMAGE_COLUMN: pa.string()})).to_pandas()
        return frame.assign(
            **self.layout.loaded_columns(self.folder, self.samples),
            source=[sample.name for sample in self.samples],
        )

    def named_apart(self, subset: str) -> "ImageSet":
        samples = [sample._replace(name=f"{subset}/{sample.name}") for sample in self.samples]
        return replace(self, samples=samples)

    @cached_property
    def _paths(self) -> dict[str, str]:
        return {sample.name: sample.path for sample in self.samples}

    @property
    def _known_checksums(self) -> dict[tuple[str, str], str]:
        return self.earlier.checksums

    def _require_unicode_names(self) -> None:
        if odd := [it.name for it in self.samples if _UNDECODED.search(it.name)]:
            raise InputError(f"These names are not UTF-8: {some_of(odd)}. Rename the files.")

    def _stamps(self) -> dict[str, str]:
        names = (name for it in self.samples for name in (it.path, it.annotation) if name)
        return self.folder.stamps(names)

    def _checksums(self, stamps: dict[str, str]) -> dict[str, str]:
        known = self._known_checksums
        unseen = [file for file in stamps.items() if file not in known]
        names = [name for name, _ in unseen]
        checksums = run_each(self.folder.checksum, names, title="Fingerprinting images")
        known.update(zip(unseen, checksums, strict=True))
        return {name: known[name, stamp] for name, stamp in stamps.items()}

    def _hash_with(self, per_file: dict[str, str]) -> str:
        described = [self.layout.kind, self.layout.settings, self.samples, per_file]
        return hashlib.sha256(json.dumps(described).encode()).hexdigest()


@dataclass(frozen=True, repr=False)
class WrittenImages(ImageSet):
    """One subset of a run. Its index stands in for a seal on each of its files."""

    copies: Sequence[Copy] = ()

    def verify(self, are_expected: Callable[[pa.Table], bool], key: str | None = None) -> bool:
        return not self.changed_files() and super().verify(are_expected)

    def changed_files(self) -> list[str]:
        """Those that are gone, or no longer as they were written."""
        stamps = {name: stamp for name, stamp in self._stamps().items() if stamp}
        # A copy of the folder has new stamps, so the bytes have the last word.
        checksums = self._checksums(stamps)
        return [it.path for it in self.copies if checksums.get(it.path) != it.checksum]

    @cached_property
    def _known_checksums(self) -> dict[tuple[str, str], str]:
        return {(copy.path, copy.stamp): copy.checksum for copy in self.copies}


def written_images(run: Folder, subset: str) -> WrittenImages | None:
    index = read_index(run, subset)
    return index and WrittenImages(run, index.layout, index.samples, copies=index.copies)
