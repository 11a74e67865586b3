"""Checks each ratio against the three limits: divergence, label examples and precision."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evensplit.diagnostics.results import ratio_name
from evensplit.diagnostics.sweep.hold_outs import HoldOut, HoldOuts
from evensplit.diagnostics.sweep.trials import Ratio
from evensplit.options.sweep import SweepOptions

LEAST_TRAIN_FOR_A_LABEL = 0.8
"""A label that would need a training share below this is too rare to affect the advice.

Lower measures more rare labels, at the cost of training data.
"""

_ROUNDING = 1e-9  # 0.1 x 50 is 5, whatever floating point says.


@dataclass(frozen=True)
class Supply:
    """The facts about a data set that decide how much to hold out: variables, labels and groups."""

    variables: NDArray[np.object_]
    labels: NDArray[np.object_]
    examples: NDArray[np.int64]
    """For each label, the number of rows that have it, or of groups if there are groups."""
    hold_outs: HoldOuts
    has_say: NDArray[np.bool_]
    """For each variable, whether its divergence can rule out a ratio."""
    is_regression: bool = False
    """Whether there are continuous targets, and no labels."""
    expects_drift: bool = False
    """Whether subsets are expected to differ. If so, divergence rules out no ratio."""
    after_cuts: Mapping[float, NDArray] = field(default_factory=dict)
    """For a split by time: each label's fewest rows in any hold-out, by held-out share."""

    @property
    def n_units(self) -> int:
        return self.hold_outs.groups.n_values

    @property
    def unit(self) -> str:
        return "groups" if self.hold_outs.are_groups else "rows"

    def examples_in(self, share: float) -> NDArray[np.int64]:
        if share in self.after_cuts:
            return np.minimum(self.after_cuts[share], self.examples)
        return np.floor(self.examples * share + _ROUNDING).astype(np.int64)

    def width_on(self, share: float) -> float:
        """The width of the 95% interval of a score measured on this share of the data."""
        return self.hold_outs.typical(share).interval_width


@dataclass(frozen=True)
class Limits:
    supply: Supply
    options: SweepOptions
    scores: dict[Ratio, NDArray]
    """Each variable's mean score, for the ratios that could be tried."""
    is_rare: NDArray[np.bool_]
    """For each label, whether it is too rare to affect the advice."""

    def check(self, ratio: Ratio, tested: float, real: HoldOut | None = None) -> dict[str, object]:
        """Check a split ratio for low divergence, enough examples per label and a precise score.

        Returns a row of `Sweep.limits`, for a model that is scored on the `tested` share of the
        rows. For a split that is already made, `real` is its least precise hold-out.
        """
        supply, options = self.supply, self.options
        variable, score = self._worst(ratio)
        scored_on = real or supply.hold_outs.typical(tested)
        held = scored_on if tested < 1 else supply.hold_outs.typical(min(ratio[1:]))
        examples, width = supply.examples_in(tested), scored_on.interval_width
        is_measured = examples >= options.min_label_examples
        counted = np.flatnonzero(~self.is_rare)
        rarest = counted[np.lexsort([supply.examples[counted], examples[counted]])[:1]]
        diverges = score >= options.threshold and not supply.expects_drift
        can_fill = min(ratio[1:]) in supply.after_cuts or not supply.after_cuts
        divergence_ok = len(ratio) <= supply.n_units and can_fill and not diverges
        examples_ok, width_ok = bool(is_measured[rarest].all()), width <= options.max_interval_width
        return {
            "ratio": ratio_name(ratio),
            "train_fraction": ratio[0],
            "held_out_rows": held.rows,
            "held_out_groups": held.groups,
            "effective_rows": round(scored_on.worth),
            "worst_variable": variable,
            "worst_score": score,
            "divergence_ok": divergence_ok,
            "rarest_label": "".join(supply.labels[rarest]),
            "rarest_examples": int(examples[rarest].sum()),
            "label_examples_ok": examples_ok,
            "labels_measured": int(is_measured.sum()),
            "labels_unmeasured": int((~is_measured).sum()),
            "interval_width": width,
            "interval_width_ok": width_ok,
            "ok": divergence_ok and examples_ok and width_ok,
        }

    def _worst(self, ratio: Ratio) -> tuple[str, float]:
        variables = self.supply.variables
        is_rare = pd.Index(variables, dtype=object).isin(self.supply.labels[self.is_rare])
        judged = self.supply.has_say & ~is_rare
        if ratio not in self.scores or not judged.any():
            return "", np.nan
        worst = np.flatnonzero(judged)[self.scores[ratio][judged].argmax()]
        return variables[worst], self.scores[ratio][worst]
