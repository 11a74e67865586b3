"""The `Partition` interface, through which evensplit reads and writes any kind of input."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa
from numpy.typing import ArrayLike

from evensplit.inputs.storage import StorageOptions, StoredFile
from evensplit.model.fixed_subsets import FixedFile

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Hints:
    """What a partition's format says about its columns. The user's options come first."""

    key: str | None = None
    labels: str | None = None
    separator: str | None = None
    """The delimiter of a CSV file. A semicolon suggests decimal commas."""
    omits_gaps: bool = False
    """Whether the format may leave out a column that is empty in the whole file."""
    images: str | None = None
    """The column whose cells `Partition.image_bytes` takes."""
    content: str | None = None
    """A column that tells rows apart by itself, such as a checksum. Only it is hashed."""
    key_is_local: bool = False
    """Whether keys are unique only within one file, as COCO's image ids are."""
    class_numbers: Mapping[str, str] = field(default_factory=dict, hash=False)
    """The name of each class, for a format that stores classes as numbers."""
    row_unit: str = "row"
    """What a row is, for the report."""
    fixed: FixedFile | None = None
    """A copy of `Partition.fixed`, passed along here so that the digest records it."""


NO_HINTS = Hints()


class HintedTable(NamedTuple):
    table: pa.Table
    hints: Hints = NO_HINTS


class Partition(ABC):
    """One part of the input, usually a file, read whole. Written subsets are partitions too."""

    name: str
    stamp: str
    """A cheap marker of change, such as size and modification time, from when it was listed."""
    writes_one_file = False
    """Whether each subset gets one file of the same name, which a rerun can reuse."""
    rows_are_files = False
    """Whether each row is a file, such as an image. The option `partitions` then picks rows."""
    patterns: tuple[str, ...] | None = None
    """The glob patterns that selected its rows, or None if it has all of them."""
    fixed: FixedFile | None = None
    """The fixed subset and file that it belongs to, or None for a part of the input."""

    @abstractmethod
    def current_stamp(self) -> str:
        """The partition's `stamp` read afresh, or "" if the partition is gone."""

    @abstractmethod
    def checksum(self) -> str:
        """A hash of all its bytes."""

    @abstractmethod
    def read(self) -> HintedTable: ...

    @abstractmethod
    def write(
        self, folder: str, subsets: Mapping[str, ArrayLike], storage_options: StorageOptions = None
    ) -> list[str]:
        """Put the rows at each subset's ascending positions under `folder`/subset, in one pass.

        Returns the files that were written, however many, by their paths in `folder`.
        """

    def image_bytes(self, cell: str) -> bytes:
        """The image file that a cell of the column of images stands for."""
        raise NotImplementedError(f"{self.name} has no images at hand.")

    def verify(self, are_expected: Callable[[pa.Table], bool], key: str | None = None) -> bool:
        """Whether a written partition is whole. `are_expected` needs only the column `key`."""
        return are_expected(self.read().table)

    def frame(self) -> "pd.DataFrame":
        """The rows, as `load` gives them."""
        return self.read().table.to_pandas()

    def __call__(self) -> "pd.DataFrame":
        """Load the partition, as the values of a Kedro `PartitionedDataset` do."""
        return self.frame()

    def stored_file(self) -> StoredFile | None:
        """The one file that holds it, if there is one."""
        return None

    def matching(self, patterns: Sequence[str]) -> "Partition":
        """The partition with only the rows whose files match one of the glob patterns."""
        return self

    def given_subsets(self) -> Mapping[str, "Partition"]:
        """The subsets that the data came with, such as train/ and val/ folders, if any."""
        return {}

    def named_apart(self, subset: str) -> "Partition":
        """The partition with `subset` before each key, if the keys are paths that could clash."""
        return self
