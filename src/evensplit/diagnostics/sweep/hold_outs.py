"""The effective size of a hold-out: its rows, discounted for correlation within groups."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.diagnostics.stats.precision import interval_width
from evensplit.diagnostics.stats.sides import SamplingUnits

_MOST_DRAWS, _DRAWN_GROUPS = 200, 100_000
"""More draws steady the estimate for a hold-out of few, unequal groups, and take longer."""


class HoldOut(NamedTuple):
    rows: int
    groups: int
    worth: float
    """The number of independent rows that would measure a score as precisely."""

    @property
    def interval_width(self) -> float:
        return interval_width(self.worth)


@dataclass(frozen=True)
class HoldOuts:
    """Computes effective sizes for one data set's hold-outs, real or planned."""

    units: SamplingUnits
    likeness: float
    """The correlation, from 0 to 1, between a model being right on two rows of one group."""

    def real(self, is_held: NDArray[np.bool_]) -> HoldOut:
        rows = int(np.count_nonzero(is_held))
        if not self.units.are_groups or not rows:
            return HoldOut(rows, rows, rows)
        sizes = np.bincount(self.units.of_row[is_held])
        return self._discounted(rows, int(np.count_nonzero(sizes)), float(sizes @ sizes) / rows)

    def typical(self, share: float) -> HoldOut:
        """The expected hold-out at this share, leaving out groups that are too large for it."""
        rows = self.units.n_rows * share
        if not self.units.are_groups:
            return HoldOut(round(rows), round(rows), rows)
        sizes = self.units.sizes[self.units.sizes <= max(rows, self.units.sizes.min())]
        groups = int(np.clip(round(rows / sizes.mean()), 1, len(sizes)))
        n_draws = min(_DRAWN_GROUPS // groups, _MOST_DRAWS)
        drawn = sizes[None]
        if n_draws and groups < len(sizes):
            drawn = np.random.default_rng(0).choice(sizes, (n_draws, groups))
        return self._discounted(rows, groups, ((drawn**2).sum(axis=1) / drawn.sum(axis=1)).mean())

    def _discounted(self, rows: float, groups: int, group_size: float) -> HoldOut:
        """Apply Kish's design effect. `group_size` is the size of the average row's group."""
        return HoldOut(round(rows), groups, rows / (1 + (group_size - 1) * self.likeness))
