"""What the rest of evensplit knows of its input, whatever that is stored as."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Protocol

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
    """Between the cells of a delimited file. Semicolons go with decimal commas."""
    omits_gaps: bool = False
    """A column that is empty throughout may be absent."""
    images: str | None = None
    """The column whose cells `Partition.image_bytes` takes."""
    content: str | None = None
    """A column that tells rows apart by itself, such as a checksum. Only it is hashed."""
    key_is_local: bool = False
    """Each file numbers its rows afresh."""
    class_numbers: Mapping[str, str] = field(default_factory=dict, hash=False)
    """The name of each class, where the file goes by numbers."""
    row_unit: str = "row"
    """What a row is, for the report."""
    fixed: FixedFile | None = None
    """No format says this: it is `Partition.fixed`, on its way into the digest."""


NO_HINTS = Hints()


class HintedTable(NamedTuple):
    table: pa.Table
    hints: Hints = NO_HINTS


class Columns(Protocol):
    """Reads a partition's columns one at a time."""

    schema: pa.Schema

    def read(self, name: str) -> pa.ChunkedArray: ...

    def head(self, name: str, length: int) -> pa.Array: ...


class Partition(ABC):
    """A part of the input that is read whole. Its share of a subset is a partition too."""

    name: str
    stamp: str
    """As of the listing. It differs after any write, and is cheap where the store allows."""
    writes_one_file = False
    """Its share of a subset is one file under its name, which a rerun may keep as it is."""
    rows_are_files = False
    """As in a folder of images. The option `partitions` then chooses rows, through `matching`."""
    patterns: tuple[str, ...] | None = None
    """Those that chose its rows, if these are not all."""
    fixed: FixedFile | None = None
    """None for a part of the input."""

    @abstractmethod
    def current_stamp(self) -> str:
        """The stamp as of now, or an empty one if the partition is gone."""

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

    def column_reader(self) -> Columns | None:
        """None unless one column is as quick to read from here as from a cached copy."""
        return None

    def matching(self, patterns: Sequence[str]) -> "Partition":
        """With only the rows whose files match one of the glob patterns."""
        return self

    def given_subsets(self) -> Mapping[str, "Partition"]:
        """The division that it came with, if any."""
        return {}

    def named_apart(self, subset: str) -> "Partition":
        """With `subset` in its keys, if they are paths that another folder may use too."""
        return self
