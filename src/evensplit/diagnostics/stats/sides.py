"""The units that a random split assigns (groups or rows), and which of them a test compares."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evensplit.model.variables import Variables
from evensplit.workers.blocks import gather, scatter


@dataclass(frozen=True)
class SamplingUnits:
    """The units that a random split assigns whole: groups, or single rows if there are none.

    They are numbered in the order of the row indices in `row_order`, if given, so that shuffling
    the input changes no random draw.
    """

    n_rows: int
    count: int
    row_order: NDArray | None
    of_groups: NDArray[np.int32] | None = None
    """Each row's unit. None without groups, where a row's unit is its index in `row_order`."""

    @classmethod
    def of(cls, variables: Variables, row_order: NDArray | None) -> "SamplingUnits":
        if variables.units is None:
            return cls(variables.n_rows, variables.n_rows, row_order)
        return cls._numbered(variables.units, row_order)

    @classmethod
    def _numbered(cls, ids: NDArray, row_order: NDArray | None) -> "SamplingUnits":
        numbers, distinct = pd.factorize(ids if row_order is None else ids[row_order])
        return cls(len(ids), len(distinct), row_order, _by_row(numbers.astype(np.int32), row_order))

    @cached_property
    def of_row(self) -> NDArray[np.int32]:
        if self.of_groups is None:
            return _by_row(np.arange(self.n_rows, dtype=np.int32), self.row_order)
        return self.of_groups

    @property
    def are_groups(self) -> bool:
        return self.count < self.n_rows

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        if self.are_groups:
            return np.bincount(self.of_row)
        return np.broadcast_to(np.int64(1), self.count)

    @cached_property
    def members(self) -> csr_array:
        """A sparse (n_units, n_rows) matrix of which rows belong to each unit."""
        n_rows = len(self.of_row)
        cells = (self.of_row, np.arange(n_rows, dtype=np.int32))
        return csr_array((np.ones(n_rows, dtype=np.int8), cells), shape=(self.count, n_rows))

    def per_unit(self, values: NDArray) -> NDArray:
        """For each unit, the value of one of its rows."""
        if not self.are_groups:
            return values if self.row_order is None else gather(values, self.row_order)
        result = np.empty(self.count, dtype=values.dtype)
        result[self.of_row] = values
        return result

    def per_row(self, values: NDArray) -> NDArray:
        """For each row, the value of its unit."""
        return gather(values, self.of_row) if self.are_groups else _by_row(values, self.row_order)

    def within(self, assignment: NDArray) -> "SamplingUnits":
        """These units, with any that lie in several subsets cut into a piece per subset."""
        if not self.are_groups or (self.per_unit(assignment)[self.of_row] == assignment).all():
            return self
        pieces = self.of_row.astype(np.int64) * (int(assignment.max()) + 1) + assignment
        return self._numbered(pieces, self.row_order)

    def in_order(self, chosen: NDArray[np.bool_]) -> NDArray[np.int64]:
        """The indices of the rows in the `chosen` units, in the order of `row_order`."""
        order = self.row_order
        if self.are_groups:
            chosen = self.per_row(chosen) if order is None else self.per_row(chosen)[order]
        return np.flatnonzero(chosen) if order is None else order[chosen]


def _by_row(in_order: NDArray, row_order: NDArray | None) -> NDArray:
    return in_order if row_order is None else scatter(np.empty_like(in_order), row_order, in_order)


@dataclass(frozen=True)
class Sides:
    """Masks of the groups or rows in a hold-out, and in the reference that it is compared with."""

    units: SamplingUnits
    held: NDArray[np.bool_]
    """For each of `units`, whether it is in the hold-out."""
    reference: NDArray[np.bool_]

    @cached_property
    def both(self) -> NDArray[np.bool_]:
        return self.held | self.reference

    @cached_property
    def n_held(self) -> int:
        return int(np.count_nonzero(self.held))

    @cached_property
    def n_units(self) -> int:
        return int(np.count_nonzero(self.both))
