"""Wraps the files of a fixed subset (one given whole, such as a benchmark) as partitions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import pyarrow as pa
from numpy.typing import ArrayLike

from evensplit.inputs.partition import HintedTable, Partition
from evensplit.inputs.storage import StorageOptions, StoredFile
from evensplit.model.fixed_subsets import FixedFile

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class FixedPartition(Partition):
    """One file of a subset that the user supplied ready-made, such as a benchmark's test set.

    It wraps the partition `given`, under a name that cannot clash with an input file's.
    """

    subset: str
    given: Partition

    @property
    def fixed(self) -> FixedFile:  # type: ignore[override]
        return FixedFile(self.subset, self.given.name)

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.fixed.partition

    @property
    def stamp(self) -> str:  # type: ignore[override]
        return self.given.stamp

    @property
    def writes_one_file(self) -> bool:  # type: ignore[override]
        return self.given.writes_one_file

    def current_stamp(self) -> str:
        return self.given.current_stamp()

    def checksum(self) -> str:
        return self.given.checksum()

    def read(self) -> HintedTable:
        table, hints = self.given.read()
        return HintedTable(table, replace(hints, fixed=self.fixed))

    def write(
        self, folder: str, subsets: Mapping[str, ArrayLike], storage_options: StorageOptions = None
    ) -> list[str]:
        return self.given.write(folder, subsets, storage_options)

    def image_bytes(self, cell: str) -> bytes:
        return self.given.image_bytes(cell)

    def verify(self, are_expected: Callable[[pa.Table], bool], key: str | None = None) -> bool:
        return self.given.verify(are_expected, key)

    def frame(self) -> "pd.DataFrame":
        return self.given.frame()

    def stored_file(self) -> StoredFile | None:
        return self.given.stored_file()
