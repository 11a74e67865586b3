"""The effective size of a hold-out: its rows, discounted for correlation within groups."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.diagnostics.stats.precision import interval_width
from evensplit.diagnostics.stats.sides import SamplingUnits
from evensplit.model.counts import Frequencies, Totals

_MOST_DRAWS, _DRAWN_GROUPS = 200, 100_000
"""Limits on the simulated hold-outs, and on their groups in all, when estimating a group size.

More steadies the estimate for a hold-out of few, unequal groups, and takes longer.
"""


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
    """Computes a hold-out's effective sample size, allowing for correlation within groups."""

    units: SamplingUnits
    likeness: float
    """The correlation, from 0 to 1, between a model being right on two rows of one group."""
    whole: Totals | None = None
    """The counts of all rows, if `units` are those of a sample."""

    @cached_property
    def groups(self) -> Frequencies:
        if self.whole:
            return self.whole.all_groups
        units = self.units
        return (
            Frequencies.of(units.sizes)
            if units.are_groups
            else Frequencies.of_distinct(units.count)
        )

    @property
    def are_groups(self) -> bool:
        return self.groups.n_pairs > 0

    def real(self, assignment: NDArray, subset: int) -> HoldOut:
        if self.whole:
            held = self.whole.groups[subset]
        elif self.are_groups:
            sizes = np.bincount(self.units.of_row[assignment == subset])
            held = Frequencies.of(sizes[sizes > 0])
        else:
            held = Frequencies.of_distinct(int(np.count_nonzero(assignment == subset)))
        return self._discounted(
            held.n_rows, held.n_values, 1 + 2 * held.n_pairs / max(held.n_rows, 1)
        )

    def typical(self, share: float) -> HoldOut:
        """Estimate the rows, groups and effective size of a hold-out with this share of the rows.

        Groups that are too large for it are left out.
        """
        rows = self.groups.n_rows * share
        if not self.are_groups:
            return HoldOut(round(rows), round(rows), rows)
        fits = self.groups.sizes <= max(rows, self.groups.sizes.min())
        own = Frequencies(self.groups.sizes[fits], self.groups.counts[fits])
        groups = int(np.clip(round(rows * own.n_values / own.n_rows), 1, own.n_values))
        n_draws, group_size = (
            min(_DRAWN_GROUPS // groups, _MOST_DRAWS),
            1 + 2 * own.n_pairs / own.n_rows,
        )
        if n_draws and groups < own.n_values:
            drawn = np.random.default_rng(0).choice(
                own.sizes, (n_draws, groups), p=own.counts / own.n_values
            )
            group_size = ((drawn**2).sum(axis=1) / drawn.sum(axis=1)).mean()
        return self._discounted(rows, groups, group_size)

    def _discounted(self, rows: float, groups: int, group_size: float) -> HoldOut:
        """Apply Kish's design effect. `group_size` is the size of the average row's group."""
        return HoldOut(round(rows), groups, rows / (1 + (group_size - 1) * self.likeness))
