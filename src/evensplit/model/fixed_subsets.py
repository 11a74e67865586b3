"""Subsets that are given whole, beside an input that is to be divided."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

_PREFIX = ".fixed/"  # No partition of an input starts with a dot.


@dataclass(frozen=True)
class FixedFile:
    """What a partition is, if it belongs to a fixed subset."""

    subset: str
    name: str
    """Its name in the subset's folder, which a file of the input may have too."""

    @property
    def partition(self) -> str:
        """Its name among all partitions. Manifests hold this, so it must not change."""
        return f"{_PREFIX}{self.subset}/{self.name}"


@dataclass(frozen=True)
class OtherColumns:
    """How the columns of a fixed subset differ from the input's."""

    subset: str
    lacking: Sequence[str]
    own: Sequence[str]
    compares_rows: bool
    """Its rows are alike enough to the input's for identical ones to be looked for."""


FixedFiles = Mapping[str, FixedFile]
"""By the name of the partition."""


def fixed_among(partitions: Iterable[str]) -> dict[str, FixedFile]:
    """For the records of a run, which have only the partitions' names."""
    return {it: FixedFile(*it.split("/", 2)[1:]) for it in partitions if it.startswith(_PREFIX)}


def partitions_in(subset: str, partitions: Iterable[str], fixed: FixedFiles) -> dict[str, str]:
    """The partitions that a subset has rows of, each with its name in the subset's folder."""
    own = {partition: file.name for partition, file in fixed.items() if file.subset == subset}
    return own or {name: name for name in partitions if name not in fixed}
