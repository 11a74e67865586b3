"""How `audit` knows a split that `split` made: by a receipt in the `attrs` of its assignment."""

import hashlib
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evensplit.model.compact import CompactTable
from evensplit.options.columns import ColumnOptions
from evensplit.options.split import SplitOptions

_RECEIPT = "evensplit.receipt"


class Receipt(NamedTuple):
    """Plain values, since pandas copies `attrs` and writes them to Parquet as JSON."""

    checksum: str
    """Of the rows, their subsets and the options that say what the columns are."""
    split: dict[str, Any]
    """The fields of `SplitOptions`."""
    had_pins: bool
    has_set_aside: bool
    """The missing subset names are meant."""

    def attach_to(self, assignment: pd.Series) -> None:
        assignment.attrs[_RECEIPT] = self._asdict()

    @classmethod
    def on(cls, subsets: Any) -> "Receipt | None":
        fields = subsets.attrs.get(_RECEIPT) if isinstance(subsets, pd.Series) else None
        return cls(**fields) if fields else None

    @property
    def options(self) -> SplitOptions:
        return SplitOptions.of(**self.split)

    def numbers_if_unchanged(
        self, table: CompactTable, assignment: NDArray, names: list[str], columns: ColumnOptions
    ) -> NDArray | None:
        """The assignment as `split` numbered it. None if it, the table or the columns differ."""
        if not names:
            return None
        own = pd.Index([*self.options.names, *self.options.fixed]).get_indexer(pd.Index(names))
        numbers = np.where(assignment >= 0, own[assignment.clip(0)], -1).astype(np.int16)
        is_same = own.min() >= 0 and checksum_of(table, numbers, columns) == self.checksum
        return numbers if is_same else None


def checksum_of(table: CompactTable, assignment: NDArray, columns: ColumnOptions) -> str:
    """The order of the rows plays no part. Any negative subset number stands for none."""
    weighed = table.contents[:, 0] @ (np.maximum(assignment, -1) + 2).astype(np.uint64)
    roles = columns.model_dump_json(exclude={"subset_column"})
    return hashlib.sha256(f"{weighed} {roles}".encode()).hexdigest()
