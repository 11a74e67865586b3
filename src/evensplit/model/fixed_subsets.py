"""Fixed subsets: those that the user supplies ready-made, such as an official test set."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

_PREFIX = ".fixed/"  # Cannot collide: no input partition's name starts with a dot.


@dataclass(frozen=True)
class FixedFile:
    """A file of a fixed subset: one that the user supplies ready-made, such as a test set."""

    subset: str
    name: str
    """The file's name within the subset. An input file may have the same name."""

    @property
    def partition(self) -> str:
        """The file's unique partition name. Manifests store it, so its form must not change."""
        return f"{_PREFIX}{self.subset}/{self.name}"


@dataclass(frozen=True)
class OtherColumns:
    """The columns that a user-supplied subset lacks, and those it has that the input does not."""

    subset: str
    lacking: Sequence[str]
    own: Sequence[str]
    compares_rows: bool
    """Whether the subset shares enough columns with the input to look for identical rows."""


FixedFiles = Mapping[str, FixedFile]
"""The files of all fixed subsets, by partition name."""


def fixed_among(partitions: Iterable[str]) -> dict[str, FixedFile]:
    """Pick out the partition names that belong to user-supplied subsets, such as a test set.

    Such a name has the form `.fixed/<subset>/<file>`. Each is mapped to its subset and file name.
    """
    return {it: FixedFile(*it.split("/", 2)[1:]) for it in partitions if it.startswith(_PREFIX)}


def partitions_in(subset: str, partitions: Iterable[str], fixed: FixedFiles) -> dict[str, str]:
    """Map each partition that supplies rows to `subset` to its file name in that subset.

    `fixed` holds the files of subsets that the user supplied ready-made. Such a subset has only its
    own files, and any other subset draws on all the remaining partitions.
    """
    own = {partition: file.name for partition, file in fixed.items() if file.subset == subset}
    return own or {name: name for name in partitions if name not in fixed}
