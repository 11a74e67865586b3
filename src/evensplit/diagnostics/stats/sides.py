"""The things that chance moves: groups, or single rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evensplit.model.variables import Variables


@dataclass(frozen=True)
class SamplingUnits:
    """Numbered along the row order, if there is one, so that no draw depends on positions."""

    of_row: NDArray[np.int32]
    count: int
    row_order: NDArray | None

    @classmethod
    def of(cls, variables: Variables, row_order: NDArray | None) -> "SamplingUnits":
        return cls._numbered(variables.units, variables.n_rows, row_order)

    @classmethod
    def _numbered(
        cls, ids: NDArray | None, n_rows: int, row_order: NDArray | None
    ) -> "SamplingUnits":
        order = slice(None) if row_order is None else row_order
        numbers = np.arange(n_rows, dtype=np.int32) if ids is None else pd.factorize(ids[order])[0]
        of_row = np.empty(n_rows, dtype=np.int32)
        of_row[order] = numbers
        return cls(of_row, int(of_row.max(initial=-1)) + 1, row_order)

    @property
    def are_groups(self) -> bool:
        return self.count < len(self.of_row)

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        if self.are_groups:
            return np.bincount(self.of_row)
        return np.broadcast_to(np.int64(1), self.count)

    @cached_property
    def members(self) -> csr_array:
        """Units x rows."""
        n_rows = len(self.of_row)
        cells = (self.of_row, np.arange(n_rows, dtype=np.int32))
        return csr_array((np.ones(n_rows, dtype=np.int8), cells), shape=(self.count, n_rows))

    def per_unit(self, values: NDArray) -> NDArray:
        """For each unit, the value of one of its rows."""
        result = np.empty(self.count, dtype=values.dtype)
        result[self.of_row] = values
        return result

    def within(self, assignment: NDArray) -> "SamplingUnits":
        """These units, with any that lie in several subsets cut into a piece per subset."""
        if not self.are_groups or (self.per_unit(assignment)[self.of_row] == assignment).all():
            return self
        pieces = self.of_row.astype(np.int64) * (int(assignment.max()) + 1) + assignment
        return self._numbered(pieces, len(pieces), self.row_order)

    def in_order(self, chosen: NDArray[np.bool_]) -> NDArray[np.int64]:
        """The rows of the chosen units, in the row order."""
        is_chosen = chosen[self.of_row]
        if self.row_order is None:
            return np.flatnonzero(is_chosen)
        return self.row_order[is_chosen[self.row_order]]


@dataclass(frozen=True)
class Sides:
    """The units of a hold-out and of the reference: what one comparison is about."""

    units: SamplingUnits
    held: NDArray[np.bool_]
    """Per unit."""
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
