"""Lets `audit` recognise a split that `split` made, by a record in the assignment's `attrs`."""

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
    """A record of how `split` made an assignment, by which `audit` recognises it later.

    The fields are plain values, since pandas copies `attrs` and writes them to Parquet as JSON.
    """

    checksum: str
    """A hash of the rows, their subsets and the column options."""
    split: dict[str, Any]
    """The fields of `SplitOptions`."""
    had_pins: bool
    has_set_aside: bool
    """Some rows were set aside, so a missing subset name is deliberate."""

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
        """Return each row's subset number as `split` gave it.

        Returns None if the rows, their subsets or the column options have changed since.
        """
        if not names:
            return None
        own = pd.Index([*self.options.names, *self.options.fixed]).get_indexer(pd.Index(names))
        numbers = np.where(assignment >= 0, own[assignment.clip(0)], -1).astype(np.int16)
        is_same = own.min() >= 0 and checksum_of(table, numbers, columns) == self.checksum
        return numbers if is_same else None


def checksum_of(table: CompactTable, assignment: NDArray, columns: ColumnOptions) -> str:
    """Hash the rows, their subsets and the column options, ignoring the order of the rows."""
    weighed = table.contents[:, 0] @ (np.maximum(assignment, -1) + 2).astype(np.uint64)
    roles = columns.model_dump_json(exclude={"subset_column"})
    return hashlib.sha256(f"{weighed} {roles}".encode()).hexdigest()
