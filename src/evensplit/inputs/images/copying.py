"""Writes a subset's images. The user's files are copied, never linked: trainers rewrite JPEGs."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from evensplit.inputs.images.copy_index import Copy, CopyIndex, EarlierRun
from evensplit.inputs.images.folder import Folder
from evensplit.inputs.images.samples import Layout, Sample, base_of, extension_of, stem_of
from evensplit.workers import run_each


@dataclass(frozen=True)
class Copier:
    layout: Layout
    source: Folder
    stamps: Mapping[str, str]
    checksums: Mapping[str, str]
    earlier: EarlierRun
    run: Folder

    def copy(self, subset: str, samples: Sequence[Sample]) -> CopyIndex:
        tasks = list(
            zip(samples, _places(self.layout, samples), self._spares(samples), strict=True)
        )
        done = run_each(partial(self._copy_one, subset), tasks, title=f"Copying to {subset}")
        files = [file for _, its_files in done for file in its_files]
        stamps = self.run.stamps(path for path, _, _ in files)
        copies = [
            Copy(path, stamps[path], checksum, source, self.stamps[source], self.checksums[source])
            for path, checksum, source in files
        ]
        return CopyIndex(self.layout, [sample for sample, _ in done], copies)

    def _spares(self, samples: Sequence[Sample]) -> list[Copy | None]:
        """For each image, a copy in the published run that is as it was written."""
        if self.earlier.folder is None:
            return [None] * len(samples)
        wanted = {self.checksums[sample.path] for sample in samples}
        copies = [copy for copy in self.earlier.copies if copy.checksum in wanted]
        stamps, intact = self.earlier.folder.stamps(it.path for it in copies), defaultdict(list)
        for copy in copies:
            if stamps[copy.path] == copy.stamp:
                intact[copy.checksum].append(copy)
        alike = (intact[self.checksums[sample.path]] for sample in samples)
        return [its.pop() if its else None for its in alike]

    def _copy_one(
        self, subset: str, task: tuple[Sample, str, Copy | None]
    ) -> tuple[Sample, list[tuple[str, str, str]]]:
        """The sample as written, and each new file's path, checksum and source."""
        sample, place, spare = task
        path, annotation = f"{subset}/{place}", None
        if spare and self.earlier.folder:
            self.run.share(path, self.earlier.folder, spare.path)
        else:
            self.run.write(path, self.source.read(sample.path))
        files = [(path, self.checksums[sample.path], sample.path)]
        if sample.annotation:
            is_renamed = base_of(place) != base_of(sample.path)
            original = self.source.read(sample.annotation)
            name, content = self.layout.annotation_copy(original, base_of(place), is_renamed)
            self.run.write(annotation := f"{subset}/{name}", content)
            files.append((annotation, hashlib.sha256(content).hexdigest(), sample.annotation))
        return Sample(sample.name, path, annotation, sample.label), files


def _places(layout: Layout, samples: Sequence[Sample]) -> list[str]:
    """Each image's path in its subset. It keeps its file name, unless another has that too."""
    wanted = [(layout.image_folder(sample), base_of(sample.name)) for sample in samples]
    rivals = [(folder.casefold(), layout.rival_name(name)) for folder, name in wanted]
    uses = Counter(rivals)
    return [
        f"{folder}/{name if uses[rival] == 1 else _own_name(sample.name)}".lstrip("/")
        for sample, (folder, name), rival in zip(samples, wanted, rivals, strict=True)
    ]


def _own_name(path: str) -> str:
    """Marked with a hash, since readers would take a word such as `test` for the subset."""
    mark = hashlib.sha256(path.encode()).hexdigest()[:8]
    return f"{stem_of(path)}-{mark}{path[-len(extension_of(path)) - 1 :]}"
