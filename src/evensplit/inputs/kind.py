"""A kind of input: how its partitions are found, and how the subsets that they write are kept."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from evensplit.inputs.partition import Partition
from evensplit.inputs.storage import StorageOptions
from evensplit.model.compact import Schema
from evensplit.options.reading import ReadOptions

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Location:
    """The URL of an input, a run or a subset, with the options needed to read it."""

    url: str = field(repr=False)
    storage_options: StorageOptions = field(default=None, repr=False)
    options: ReadOptions = field(default_factory=ReadOptions)

    @property
    def name(self) -> str:
        return os.path.basename(self.url)

    @property
    def parent(self) -> str:
        return os.path.dirname(self.url) or "."


class InputKind:
    """Override `find`. Partitions that write files other than tables need `wrote` and `reopen` too.

    Another package names its subclass in the entry-point group `evensplit.inputs`.
    """

    def find(self, given: Location) -> Sequence[Partition]:
        """The input's partitions, sorted by name. Empty if the input is of another kind."""
        return ()

    def wrote(self, subset: Location) -> bool:
        """Whether this kind's partitions wrote the subset's folder."""
        return False

    def reopen(self, subset: Location) -> Sequence[Partition]:
        """List the partitions written to a subset's folder, so that they can be read back.

        Each is named after the input partition that it came from.
        """
        raise NotImplementedError

    def load(
        self, subsets: Mapping[str, Sequence[Partition]], roles: Schema
    ) -> dict[str, "pd.DataFrame"]:
        """A DataFrame for each of the reopened subsets."""
        import pandas as pd

        return {
            name: pd.concat([it.frame() for it in partitions], ignore_index=True)
            for name, partitions in subsets.items()
        }

    def loads_alone(self, partitions: Sequence[Partition]) -> bool:
        """Whether one subset's column types are known without a look at the other subsets."""
        return True

    def seal(self, subsets: Sequence[Location], files: Collection[str]) -> list[str]:
        """Finish the subsets, and choose those of the run's `files` whose checksums are kept."""
        return files_inside([subset.name for subset in subsets], files)

    def changed_files(self, subset: Location) -> list[str]:
        """The subset's changed files, among those for which `seal` kept no checksum."""
        return []

    def subsets_in(self, run: Location) -> list[str]:
        """The run's subsets of this kind, by name. On an object store they may lack a folder."""
        return []

    def leftovers(self, partitions: Collection[str], files: Iterable[str]) -> list[str]:
        """Which of an interrupted run's `files` these partitions wrote, so they can be deleted."""
        return [file for file in files if file.partition("/")[2] in partitions]


def files_inside(subsets: Collection[str], paths: Iterable[str]) -> list[str]:
    return [path for path in paths if path.partition("/")[0] in subsets]
