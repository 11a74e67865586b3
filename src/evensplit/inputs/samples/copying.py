"""Copies images or audio into a subset. Inputs are not hard-linked, as trainers rewrite JPEGs."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

from evensplit.inputs.samples.copy_index import Copy, EarlierRun
from evensplit.inputs.samples.folder import Folder
from evensplit.inputs.samples.layout import ANNOTATION, Layout, Sample
from evensplit.inputs.samples.metadata import metadata_file
from evensplit.inputs.samples.paths import base_of
from evensplit.workers import run_each


class _Task(NamedTuple):
    source: str
    path: str
    spare: Copy | None
    """A file of the published run that has the same bytes."""
    new_image: str | None
    """For an annotation whose image had to be renamed, that image's new name."""


@dataclass(frozen=True)
class Copier:
    layout: Layout
    source: Folder
    stamps: Mapping[str, str] = field(repr=False)
    checksums: Mapping[str, str] = field(repr=False)
    earlier: EarlierRun
    run: Folder

    def copy(
        self, subset: str, samples: Sequence[Sample], places: Sequence[Sequence[str]]
    ) -> tuple[list[Sample], list[Copy]]:
        """Copy the samples' files into a subset's folder, at the relative paths in `places`.

        Returns the samples with their new paths, and a record of each file written.
        """
        moved = list(map(partial(_moved, self.layout), samples, places))
        tasks = [
            task
            for one, own in zip(samples, places, strict=True)
            for task in self._tasks(subset, one, own)
        ]
        checksums = run_each(self._copy_one, tasks, title=f"Copying to {subset}")
        files = [(it.path, own, it.source) for it, own in zip(tasks, checksums, strict=True)]
        made = metadata_file(self.layout, moved) | self.layout.files_within(subset, moved)
        for name, text in made.items():
            files.append((path := f"{subset}/{name}", self._write(path, text.encode()), ""))
        stamps = self.run.stamps(path for path, _, _ in files)
        copies = [
            Copy(path, stamps[path], own, at, self.stamps.get(at, ""), self.checksums.get(at, ""))
            for path, own, at in files
        ]
        return [_within(subset, sample) for sample in moved], copies

    def _tasks(self, subset: str, sample: Sample, places: Sequence[str]) -> list[_Task]:
        image, tasks = base_of(places[0]), []
        for source, place in zip(sample.files, places, strict=True):
            is_edited = source == sample.sides.get(ANNOTATION) and image != base_of(sample.path)
            spares = [] if is_edited else self._spares[self.checksums[source]]
            spare = spares.pop() if spares else None
            tasks.append(_Task(source, f"{subset}/{place}", spare, image if is_edited else None))
        return tasks

    @cached_property
    def _spares(self) -> dict[str, list[Copy]]:
        """Group by checksum the last published run's output files that have not changed since.

        They can be reused instead of copying the input again.
        """
        intact, run = defaultdict(list), self.earlier.folder
        stamps = run.stamps(copy.path for copy in self.earlier.copies) if run else {}
        for copy in self.earlier.copies:
            if stamps[copy.path] == copy.stamp:
                intact[copy.checksum].append(copy)
        return intact

    def _copy_one(self, task: _Task) -> str:
        """Write one file into the subset, and return its checksum."""
        if task.new_image:
            content = self.layout.renamed_annotation(self.source.read(task.source), task.new_image)
            return self._write(task.path, content)
        if task.spare and self.earlier.folder:
            self.run.share(task.path, self.earlier.folder, task.spare.path)
        else:
            self.run.write(task.path, self.source.read(task.source))
        return self.checksums[task.source]

    def _write(self, path: str, content: bytes) -> str:
        self.run.write(path, content)
        return hashlib.sha256(content).hexdigest()


def _moved(layout: Layout, sample: Sample, places: Sequence[str]) -> Sample:
    new = dict(zip(sample.files, places, strict=True))
    cells = {
        name: new.get(cell, cell) if name in layout.file_columns and isinstance(cell, str) else cell
        for name, cell in sample.cells.items()
    }
    sides = dict(zip(sample.sides, places[1:], strict=True))
    return sample._replace(path=places[0], sides=sides, cells=cells)


def _within(subset: str, sample: Sample) -> Sample:
    sides = {column: f"{subset}/{path}" for column, path in sample.sides.items()}
    return sample._replace(path=f"{subset}/{sample.path}", sides=sides)
