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
    """What a file's format says about its table, such as which column holds row ids or labels.

    The user's options take precedence.
    """

    key: str | None = None
    labels: str | None = None
    separator: str | None = None
    """The delimiter of a CSV file. A semicolon suggests decimal commas."""
    omits_gaps: bool = False
    """Whether the format may leave out a column that is empty in the whole file."""
    images: str | None = None
    """The column that identifies each row's image. `Partition.image_bytes` takes its values."""
    content: str | None = None
    """A column that identifies a row's content, such as a checksum. No other column is hashed."""
    key_is_local: bool = False
    """Whether keys are unique only within one file, as COCO's image ids are."""
    class_numbers: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Maps each class number, as text, to its name, for a format that stores classes as numbers."""
    row_unit: str = "row"
    """The report's word for a row, such as "image" or "recording"."""
    fixed: FixedFile | None = None
    """A copy of `Partition.fixed`, so that it is stored with the partition's parsed columns."""


NO_HINTS = Hints()


class HintedTable(NamedTuple):
    """A partition's rows, with what its format says about them, such as the key and the labels."""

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
    """Its subset and file name if the user gave that subset whole, and otherwise None."""

    @abstractmethod
    def current_stamp(self) -> str:
        """Recompute `stamp`, the cheap marker of change. Returns "" if the partition is gone."""

    @abstractmethod
    def checksum(self) -> str:
        """Return a hash of the partition's whole content."""

    @abstractmethod
    def read(self) -> HintedTable: ...

    @abstractmethod
    def write(
        self, folder: str, subsets: Mapping[str, ArrayLike], storage_options: StorageOptions = None
    ) -> list[str]:
        """Write each subset's rows under `folder`/subset, in one pass over the partition.

        `subsets` maps each subset's name to its row positions, in ascending order.

        Returns the files that were written, however many, by their paths in `folder`.
        """

    def image_bytes(self, cell: str) -> bytes:
        """Return the bytes of the image that `cell`, a value of the image column, refers to."""
        raise NotImplementedError(f"{self.name} has no images at hand.")

    def verify(self, are_expected: Callable[[pa.Table], bool], key: str | None = None) -> bool:
        """Read this written partition back, and return the verdict of `are_expected` on its table.

        `key` is the only column that `are_expected` needs, so a subclass may skip reading the rest.
        """
        return are_expected(self.read().table)

    def frame(self) -> "pd.DataFrame":
        """Read the partition's rows as a pandas DataFrame."""
        return self.read().table.to_pandas()

    def __call__(self) -> "pd.DataFrame":
        """Load the partition, as the values of a Kedro `PartitionedDataset` do."""
        return self.frame()

    def stored_file(self) -> StoredFile | None:
        """Return the file that stores this partition, or None if it is not a single file."""
        return None

    def matching(self, patterns: Sequence[str]) -> "Partition":
        """Return the partition with only the rows whose files match one of the glob patterns.

        By default it is returned unchanged. Override this if `rows_are_files`.
        """
        return self

    def given_subsets(self) -> Mapping[str, "Partition"]:
        """The subsets that the data came with, such as train/, by name. By default none."""
        return {}

    def named_apart(self, subset: str) -> "Partition":
        """Return the partition with `subset` prefixed to each row's key, if the keys are paths.

        Equal paths in different subsets then do not clash. By default nothing changes.
        """
        return self
