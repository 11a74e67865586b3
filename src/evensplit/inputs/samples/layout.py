"""A sample, and what a set of samples has in common."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from evensplit.inputs.samples.folder import Folder
from evensplit.inputs.samples.paths import base_of, parent_of, shared_length, stem_of

ANNOTATION, MASK = "annotation", "mask"
"""The side files that hold labels."""


class Sample(NamedTuple):
    """An image or a recording, and the files that must stay with it."""

    name: str
    """The main file's path in the input, which is its key."""
    path: str
    """Where that file is read from: the same path, or that of its copy in a run."""
    sides: Mapping[str, str] = {}
    """The paths of its other files, by the column in which `load` gives them."""
    label: str | None = None
    """The name of the class folder that it lies in."""
    cells: Mapping[str, Any] = {}
    """Its row of the metadata."""

    @property
    def files(self) -> list[str]:
        return [self.path, *self.sides.values()]

    @property
    def has_parallel_files(self) -> bool:
        return any(parent_of(side) != parent_of(self.path) for side in self.sides.values())


@dataclass(frozen=True)
class Layout:
    """Any folder of samples. A subclass adds a format of annotations, and its folders."""

    settings: str = ""
    """Settings for the whole data set, such as the text of its data.yaml."""
    medium: str = "image"
    sides: Sequence[str] = ()
    """Every column of side files, though a subset may lack some."""
    mask_style: str = ""
    """How `masks.count_pixels` reads the masks. Empty if there are none."""
    metadata: str = ""
    """The name of the table that lists the samples, if one does."""
    file_columns: Sequence[str] = ()
    """The metadata's columns that hold file names. That of the main file is first."""

    kind: ClassVar[str] = "class folders"
    """The layout's name, as a subset's index stores it."""
    fixed_folders: ClassVar[tuple[str, ...]] = ()
    """Where trainers expect the images and the annotations, wherever those came from."""

    @property
    def key(self) -> str:
        return self.file_columns[0] if self.metadata else self.medium

    @property
    def folder_column(self) -> str:
        """The column for a sample's folder: `label`, or `folder` if it has other labels."""
        return "folder" if self.fixed_folders or self.mask_style or self.metadata else "label"

    def classes_in(self, name: str, content: bytes) -> list[str]:
        """The class of each object in an annotation file."""
        raise NotImplementedError(f"The layout {self.kind} has no annotation files.")

    def renamed_annotation(self, content: bytes, image: str) -> bytes:
        """The annotation of an image that had to take another name."""
        return content

    def files_within(self, subset: str, samples: Sequence[Sample]) -> dict[str, str]:
        """The text of each file that trainers expect in a subset's folder."""
        return {}

    def files_beside(
        self, folder: Folder, subsets: Mapping[str, Sequence[Sample]]
    ) -> dict[str, str]:
        """The text of each file that trainers expect beside the subsets, such as data.yaml."""
        return {}


def marked_names(sample: Sample, mark: str) -> list[str]:
    """A sample's file names with `mark` after their common stem, so that they still pair."""
    shared = stem_of(sample.path)[: shared_length(map(stem_of, sample.files))]
    if shared != stem_of(sample.path):
        shared = shared.rstrip("-_ .")
    cuts = ((base_of(path), len(shared or stem_of(path))) for path in sample.files)
    return [f"{name[:cut]}-{mark}{name[cut:]}" for name, cut in cuts]
