"""The `InputKind` base class, which adds support for a type of input such as tables or images."""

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
    """The base class for a type of input: it finds the input's partitions and reloads its subsets.

    Override `find`. If the partitions write files other than tables, override `wrote` and `reopen`
    too.

    Another package names its subclass in the entry-point group `evensplit.inputs`.
    """

    def find(self, given: Location) -> Sequence[Partition]:
        """The input's partitions, sorted by name. Empty if the input is of another kind."""
        return ()

    def wrote(self, subset: Location) -> bool:
        """Whether the subset's folder was written from this kind of input."""
        return False

    def reopen(self, subset: Location) -> Sequence[Partition]:
        """List the partitions written to a subset's folder, so that they can be read back.

        Each is named after the input partition that it came from.
        """
        raise NotImplementedError

    def load(
        self, subsets: Mapping[str, Sequence[Partition]], roles: Schema
    ) -> dict[str, "pd.DataFrame"]:
        """Read each subset's partitions into one DataFrame, and return those by subset name.

        `roles` says how the split used each column. Subclasses may use it to choose column types.
        """
        import pandas as pd

        return {
            name: pd.concat([it.frame() for it in partitions], ignore_index=True)
            for name, partitions in subsets.items()
        }

    def loads_alone(self, partitions: Sequence[Partition]) -> bool:
        """Whether a subset's column types can be inferred without the others. By default True."""
        return True

    def seal(self, subsets: Sequence[Location], files: Collection[str]) -> list[str]:
        """Write any final files the subsets need, such as a config. Return the paths to checksum.

        `files` are the paths already written in the run's folder. By default nothing is written,
        and those of `files` that lie in a subset's folder are returned.
        """
        return files_inside([subset.name for subset in subsets], files)

    def changed_files(self, subset: Location) -> list[str]:
        """List a subset's files that changed after they were written. By default none.

        Only files that the run does not checksum itself (those `seal` left out) need checking.
        """
        return []

    def subsets_in(self, run: Location) -> list[str]:
        """Name the subsets that this type of input wrote in a run's output folder. By default none.

        Override it if listing folders could miss one: on an object store, a subset may have none.
        """
        return []

    def leftovers(self, partitions: Collection[str], files: Iterable[str]) -> list[str]:
        """Select the `files` of an interrupted run that the named `partitions` wrote, to delete.

        By default, these are the paths of the form `subset/partition name`.
        """
        return [file for file in files if file.partition("/")[2] in partitions]


def files_inside(subsets: Collection[str], paths: Iterable[str]) -> list[str]:
    return [path for path in paths if path.partition("/")[0] in subsets]
