"""Describes the user's current split for the sweep, and picks other ratios to compare it with."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from evensplit.diagnostics.sweep.hold_outs import HoldOut, HoldOuts
from evensplit.diagnostics.sweep.ratio_limits import LEAST_TRAIN_FOR_A_LABEL, Limits, Supply
from evensplit.diagnostics.sweep.trials import Ratio
from evensplit.options.sizes import named_fractions
from evensplit.options.split import TRAIN, SplitOptions, are_folds
from evensplit.options.sweep import SweepOptions

_TRAIN_SHARES = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99)
"""The training shares searched for the smallest adequate hold-out. More steps find it more exactly,
and make the advised ratio less round.
"""
_USUAL_TRAIN_SHARES = (0.7, 0.8, 0.9)
"""The training shares that are always tried. Each adds a ratio to compare, and its trials' time."""
_USUAL_FOLDS = (3, 5, 10)
"""The numbers of folds tried for a split into folds. Each adds a ratio, and its trials' time."""
_PLAINLY_SHORT = 0.9
"""A hold-out under this share of its planned size is judged by its real size."""


@dataclass(frozen=True)
class SplitInUse:
    """The user's own split. For folds, its ratio is one fold against the rest: ten are 90/10."""

    plan: SplitOptions
    assignment: NDArray | None = None
    """Each row's subset number, negative if it is in none. None if the split is only planned."""
    is_by_time: bool = False

    @property
    def are_folds(self) -> bool:
        return are_folds(self.plan.names, self.plan.shares)

    @property
    def ratio(self) -> Ratio:
        if self.are_folds:
            return _one_fold_of(len(self.plan.shares))
        return tuple(self.plan.shares[place] for place in self._train_first)

    @cached_property
    def tested(self) -> float:
        """The share of rows that a model is scored on: the smallest hold-out, or 1 for folds.

        It is the planned share, unless the split is by time or a real hold-out is well short of it.
        """
        if self.are_folds:
            return 1
        planned = min(self.ratio[1:])
        if self.assignment is None:
            return planned
        fewest = min(np.count_nonzero(self.assignment == place) for place in self._train_first[1:])
        actual = fewest / len(self.assignment)
        return actual if self.is_by_time or actual < _PLAINLY_SHORT * planned else planned

    def weakest(self, hold_outs: HoldOuts) -> HoldOut | None:
        """The hold-out with the smallest effective size. None for folds or a planned split."""
        if self.are_folds or self.assignment is None:
            return None
        real = (hold_outs.real(self.assignment, place) for place in self._train_first[1:])
        return min(real, key=lambda held: held.worth)

    def ratios(self, supply: Supply, options: SweepOptions) -> list[Ratio]:
        """The ratios to try: 70, 80 and 90% train, and two near the smallest adequate hold-out.

        A hold-out is adequate if it has enough examples of the labels and gives a precise score.
        For folds, the ratios are those of 3, 5 and 10 folds.
        """
        if self.are_folds:
            return [_one_fold_of(count) for count in _USUAL_FOLDS]
        ladder = [self._with_train(share) for share in _TRAIN_SHARES]
        ample = min(self._with_train(LEAST_TRAIN_FOR_A_LABEL)[1:])
        is_rare = supply.examples_in(ample) < options.min_label_examples
        unscored = Limits(supply, options, {}, is_rare)
        edge = sum(bool(unscored.check(ratio, min(ratio[1:]))["ok"]) for ratio in ladder[:-1])
        usual = map(self._with_train, _USUAL_TRAIN_SHARES)
        return sorted({*usual, *ladder[max(edge - 1, 0) : edge + 1]})

    def fractions(self, ratio: Ratio) -> str:
        """The value of `--fractions` that gives this ratio, under the names in use if it can."""
        if self.are_folds:
            return fold_fractions(round(1 / ratio[-1]))
        names = self.plan.names
        if len(ratio) != len(names):
            return ",".join(f"{share:.4g}" for share in ratio)
        shares = [share for _, share in sorted(zip(self._train_first, ratio, strict=True))]
        if names == tuple(named_fractions(shares)):
            return ",".join(f"{share:.4g}" for share in shares)
        return ",".join(f"{name}={share:.4g}" for name, share in zip(names, shares, strict=True))

    @property
    def _train_first(self) -> list[int]:
        plan = self.plan
        train = plan.shares.index(max(plan.shares)) if plan.train is None else plan.train
        return sorted(range(len(plan.shares)), key=lambda place: place != train)

    def _with_train(self, share: float) -> Ratio:
        held = self.ratio[1:]
        return (share, *(round((1 - share) * part / sum(held), 12) for part in held))


def fold_fractions(count: int) -> str:
    share = f"{1 / count:.4g}"
    names = list(named_fractions([1 / count] * count))
    if TRAIN in names:  # Two or three bare fractions would be read as train and hold-outs.
        return ",".join(f"fold_{number + 1}={share}" for number in range(count))
    return ",".join([share] * count)


def _one_fold_of(count: int) -> Ratio:
    return round(1 - 1 / count, 12), round(1 / count, 12)
