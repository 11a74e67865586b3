"""Subsets of images. The index of each is sealed in place of its many files."""

from collections.abc import Collection, Iterable, Sequence

from evensplit.inputs.images.copy_index import index_name, indexed_subsets, is_written_for_images
from evensplit.inputs.images.folder import Folder
from evensplit.inputs.images.image_set import IMAGE_SET, WrittenImages, written_images
from evensplit.inputs.kind import InputKind, Location


class Images(InputKind):
    def wrote(self, subset: Location) -> bool:
        return _run_of(subset).exists(index_name(subset.name))

    def reopen(self, subset: Location) -> list[WrittenImages]:
        images = written_images(_run_of(subset), subset.name)
        return [images] if images else []

    def seal(self, subsets: Sequence[Location], files: Collection[str]) -> list[str]:
        """Also writes what lies beside the subsets, such as data.yaml."""
        run = _run_of(subsets[0])
        written = {subset.name: self.reopen(subset)[0] for subset in subsets}
        samples = {name: images.samples for name, images in written.items()}
        beside = written[subsets[0].name].layout.files_beside(run, samples)
        for name, text in beside.items():
            run.write(name, text.encode())
        return [*beside, *map(index_name, written)]

    def changed_files(self, subset: Location) -> list[str]:
        return [name for images in self.reopen(subset) for name in images.changed_files()]

    def subsets_in(self, run: Location) -> list[str]:
        return indexed_subsets(Folder(run.url, run.storage_options))

    def leftovers(self, partitions: Collection[str], files: Iterable[str]) -> list[str]:
        return list(filter(is_written_for_images, files)) if IMAGE_SET in partitions else []


def _run_of(subset: Location) -> Folder:
    return Folder(subset.parent, subset.storage_options, is_output=True)
