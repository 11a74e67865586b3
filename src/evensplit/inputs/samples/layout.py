"""`Sample`, an image or recording with its files, and `Layout`, a data set's folder format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from evensplit.inputs.samples.folder import Folder
from evensplit.inputs.samples.paths import base_of, parent_of, shared_length, stem_of

ANNOTATION, MASK = "annotation", "mask"
"""The column names for the two kinds of file that hold an image's labels."""


class Sample(NamedTuple):
    """An image or a recording, and the files that must stay with it."""

    name: str
    """The path of the image or recording in the input, which is the sample's key."""
    path: str
    """Where the image or recording is read from: the input, or its copy in a subset."""
    sides: Mapping[str, str] = {}
    """The paths of its side files, such as a mask or an annotation, by column name."""
    label: str | None = None
    """The name of the class folder that it lies in."""
    cells: Mapping[str, Any] = {}
    """The sample's row of metadata.csv or metadata.jsonl, by column name."""

    @property
    def files(self) -> list[str]:
        return [self.path, *self.sides.values()]

    @property
    def has_parallel_files(self) -> bool:
        return any(parent_of(side) != parent_of(self.path) for side in self.sides.values())


@dataclass(frozen=True)
class Layout:
    """How a folder of images or audio is organised. Subclasses add formats such as YOLO."""

    settings: str = ""
    """Settings for the whole data set, such as the text of its data.yaml."""
    medium: str = "image"
    sides: Sequence[str] = ()
    """The column names of side files, such as masks. A subset may lack some of them."""
    mask_style: str = ""
    """How `masks.count_pixels` reads the masks. Empty if there are none."""
    metadata: str = ""
    """The name of the table that lists the samples, if one does."""
    file_columns: Sequence[str] = ()
    """The metadata columns that hold file names. That of the image or recording is first."""

    kind: ClassVar[str] = "class folders"
    """The layout's name, as a subset's index stores it."""
    fixed_folders: ClassVar[tuple[str, ...]] = ()
    """The folder names that the format requires for images and for annotations, if any."""

    @property
    def key(self) -> str:
        return self.file_columns[0] if self.metadata else self.medium

    @property
    def folder_column(self) -> str:
        """The name of the column that holds each sample's class folder: usually "label".

        It is "folder" if annotations, masks or a metadata table give the labels instead.
        """
        return "folder" if self.fixed_folders or self.mask_style or self.metadata else "label"

    def classes_in(self, name: str, content: bytes) -> list[str]:
        """The class of each object in an annotation file."""
        raise NotImplementedError(f"The layout {self.kind} has no annotation files.")

    def renamed_annotation(self, content: bytes, image: str) -> bytes:
        """Return an annotation file's content, updated for its image's new name `image`.

        By default it is returned unchanged.
        """
        return content

    def files_within(self, subset: str, samples: Sequence[Sample]) -> dict[str, str]:
        """Return a subset's extra files, such as image lists, as text by path. By default none."""
        return {}

    def files_beside(
        self, folder: Folder, subsets: Mapping[str, Sequence[Sample]]
    ) -> dict[str, str]:
        """Return the extra files needed beside the subsets, such as data.yaml, as text by path.

        By default there are none.
        """
        return {}


def marked_names(sample: Sample, mark: str) -> list[str]:
    """Return a sample's file names with `mark` after their common stem, so they still pair."""
    shared = stem_of(sample.path)[: shared_length(map(stem_of, sample.files))]
    if shared != stem_of(sample.path):
        shared = shared.rstrip("-_ .")
    cuts = ((base_of(path), len(shared or stem_of(path))) for path in sample.files)
    return [f"{name[:cut]}-{mark}{name[cut:]}" for name, cut in cuts]
