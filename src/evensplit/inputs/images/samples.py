"""What the three layouts have in common: images, each with a class or an annotation file."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import pyarrow as pa

from evensplit.inputs.images.folder import Folder
from evensplit.model.file_suffixes import IMAGE_SUFFIXES as IMAGE_SUFFIXES
from evensplit.workers import run_each

IMAGE_FOLDER = re.compile(r"(jpe?g|png)?_?(images?|imgs?)", re.IGNORECASE)


class Sample(NamedTuple):
    name: str
    """The image's path in the input, which is its key."""
    path: str
    """Where it is read from: the same path, or that of its copy in a run."""
    annotation: str | None = None
    label: str | None = None


@dataclass(frozen=True)
class Layout(ABC):
    settings: str = ""
    """What the set says of itself as a whole, such as the text of its data.yaml."""

    kind: ClassVar[str]
    label_column: ClassVar[str]

    @abstractmethod
    def labels(self, folder: Folder, samples: Sequence[Sample]) -> pa.Array | None: ...

    @abstractmethod
    def loaded_columns(self, folder: Folder, samples: Sequence[Sample]) -> dict[str, list]:
        """What `load` gives of each image, beside its path."""

    @abstractmethod
    def image_folder(self, sample: Sample) -> str:
        """Where the image goes within its subset."""

    def folders(self, samples: Sequence[Sample]) -> set[str]:
        """Those that every subset has, even if they stay empty."""
        return set(map(self.image_folder, samples))

    def rival_name(self, file_name: str) -> str:
        """Two images of one folder may not share this. Some disks ignore letter case."""
        return file_name.casefold()

    def annotation_copy(
        self, content: bytes, file_name: str, is_renamed: bool
    ) -> tuple[str, bytes]:
        """The path and content of an image's annotation within its subset."""
        raise NotImplementedError(f"The layout {self.kind} has no annotation files.")

    def files_beside(
        self, folder: Folder, subsets: Mapping[str, Sequence[Sample]]
    ) -> dict[str, str]:
        """The text of each file that trainers expect beside the subsets."""
        return {}


class AnnotatedLayout(Layout):
    """An image's objects are listed in a file of the same stem."""

    label_column = "objects"
    images: ClassVar[str]
    annotations: ClassVar[str]

    @abstractmethod
    def classes_in(self, name: str, content: bytes) -> list[str]:
        """The class of each object in an annotation file."""

    def labels(self, folder: Folder, samples: Sequence[Sample]) -> pa.Array:
        def count(sample: Sample) -> list[tuple[str, int]]:
            name = sample.annotation
            return sorted(Counter(self.classes_in(name, folder.read(name)) if name else ()).items())

        counts = run_each(count, samples, title="Reading annotations")
        return pa.array(counts, pa.map_(pa.string(), pa.int32()))

    def loaded_columns(self, folder: Folder, samples: Sequence[Sample]) -> dict[str, list]:
        return {
            self.label_column: list(map(dict, self.labels(folder, samples).to_pylist())),
            "annotation": [it.annotation and folder.address(it.annotation) for it in samples],
        }

    def image_folder(self, sample: Sample) -> str:
        return self.images

    def folders(self, samples: Sequence[Sample]) -> set[str]:
        return {self.images, self.annotations}

    def rival_name(self, file_name: str) -> str:
        return stem_of(file_name).casefold()


class Recognised(NamedTuple):
    layout: Layout
    samples: list[Sample]
    used: Collection[str] = ()
    """Other files that belong to the layout."""
    orphans: Sequence[str] = ()
    """Annotation files with no image."""


def parent_of(path: str) -> str:
    return path.rpartition("/")[0]


def base_of(path: str) -> str:
    return path.rpartition("/")[2]


def stem_of(path: str) -> str:
    return base_of(path).rpartition(".")[0]


def extension_of(path: str) -> str:
    return path.rpartition(".")[2].lower() if "." in path else ""
