"""Describes a long table as a whole, for when only a sample of its rows is in memory."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from evensplit.model.counts import Frequencies


class Census(Protocol):
    """Counts repeated values and rows in the whole table, which a sample of it cannot show."""

    def of_column(self, identity: str) -> Frequencies:
        """How often the column's values repeat."""

    def of_rows(self, numbering: Collection[str]) -> Frequencies:
        """How often whole rows repeat, leaving out ignored columns and those named in `numbering`.

        `numbering` is for columns such as row numbers, which would make every row distinct.
        """


@dataclass(frozen=True)
class Whole:
    """Facts about the full table, for when only a sample of its rows is in memory."""

    partitions: Mapping[str, int]
    """The number of rows in each partition."""
    rows: NDArray[np.int64]
    """Each sampled row's position in the whole table."""
    census: Census
