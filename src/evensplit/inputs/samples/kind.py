"""The `InputKind` for folders of images or audio.

A run checksums each subset's index of files, and not each file.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any

from evensplit.inputs.kind import InputKind, Location
from evensplit.inputs.samples.copy_index import index_name, indexed_subsets, is_index, read_index
from evensplit.inputs.samples.folder import Folder
from evensplit.inputs.samples.loading import sample_frame
from evensplit.inputs.samples.paths import medium_of
from evensplit.inputs.samples.sample_set import PARTITION_NAMES, WrittenSamples
from evensplit.inputs.samples.yolo import DATA_YAML
from evensplit.model.compact import Schema

if TYPE_CHECKING:
    import pandas as pd


class Samples(InputKind):
    def wrote(self, subset: Location) -> bool:
        return _run_of(subset).exists(index_name(subset.name))

    def reopen(self, subset: Location) -> list[WrittenSamples]:
        if not (index := read_index(run := _run_of(subset), subset.name)):
            return []
        layout, samples, copies, measures = index
        return [WrittenSamples(run, layout, samples, copies=copies, measures=measures)]

    def load(
        self, subsets: Mapping[str, Sequence[Any]], roles: Schema
    ) -> dict[str, "pd.DataFrame"]:
        """Load each subset of images or audio as a DataFrame with a row per sample, by subset name.

        They are built as one table and then separated, so that their column types agree.
        """
        sets = [written for (written,) in subsets.values()]
        samples = [sample for written in sets for sample in written.samples]
        whole = sample_frame(sets[0].layout, sets[0].folder, samples, roles)
        bounds = pairwise(accumulate((len(written.samples) for written in sets), initial=0))
        frames = (whole.iloc[start:stop].reset_index(drop=True) for start, stop in bounds)
        return dict(zip(subsets, frames, strict=True))

    def loads_alone(self, partitions: Sequence[Any]) -> bool:
        return not any(written.layout.metadata for written in partitions)

    def seal(self, subsets: Sequence[Location], files: Collection[str]) -> list[str]:
        """Write the files that belong beside the subsets' folders, such as YOLO's data.yaml.

        Returns the paths to checksum: those files, and each subset's JSON list of its own files.
        """
        run = _run_of(subsets[0])
        written = {subset.name: self.reopen(subset)[0] for subset in subsets}
        samples = {name: own.samples for name, own in written.items()}
        beside = written[subsets[0].name].layout.files_beside(run, samples)
        for name, text in beside.items():
            run.write(name, text.encode())
        return [*beside, *map(index_name, written)]

    def changed_files(self, subset: Location) -> list[str]:
        return [name for written in self.reopen(subset) for name in written.changed_files()]

    def subsets_in(self, run: Location) -> list[str]:
        return indexed_subsets(Folder(run.url, run.storage_options))

    def leftovers(self, partitions: Collection[str], files: Iterable[str]) -> list[str]:
        """Select the `files` that an interrupted run of images or audio wrote, for deletion.

        They are everything in a subset folder that holds such media, the subsets' JSON file lists,
        and data.yaml. Empty unless the input's `partitions` include a set of images or audio.
        """
        if set(PARTITION_NAMES.values()).isdisjoint(partitions):
            return []
        files = list(files)
        subsets = {file.partition("/")[0] for file in files if "/" in file and medium_of(file)}
        return [
            it for it in files if it.partition("/")[0] in subsets or is_index(it) or it == DATA_YAML
        ]


def _run_of(subset: Location) -> Folder:
    return Folder(subset.parent, subset.storage_options, is_output=True)
