"""Which ratios are tried, and what a ratio must offer to be recommended."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, NonNegativeInt

from evensplit.options.audit import ScoringOptions
from evensplit.options.sizes import TRAIN, named_fractions


def _train_first(ratio: Any) -> tuple[float, ...]:
    if isinstance(ratio, Real) and 0 < float(ratio) < 1:
        ratio = (ratio, round(1 - float(str(ratio)), 12))
    fractions = named_fractions(ratio)
    return tuple(fractions[name] for name in sorted(fractions, key=lambda name: name != TRAIN))


def _as_ratios(given: Any) -> Any:
    """Convert to a list of ratios: `70/30 80/20` is two, and numbers that sum to 1 are one."""
    if isinstance(given, str):
        return given.replace(",", " ").split() if "/" in given else [given]
    if isinstance(given, Mapping | Real):
        return [given]
    ratios = list(given) if isinstance(given, Iterable) else []
    is_flat = all(isinstance(ratio, Real) for ratio in ratios)
    return [ratios] if is_flat and round(sum(ratios), 6) in (1, 100) else ratios


Ratio = Annotated[tuple[float, ...], BeforeValidator(_train_first)]
"""Shares with train first: (0.8, 0.1, 0.1), `80/10/10`, or 0.8 for 80/20."""


Ratios = Annotated[tuple[Ratio, ...], Field(min_length=1), BeforeValidator(_as_ratios)]

TWO_WAY_RATIOS = ((0.5, 0.5), (0.7, 0.3), (0.8, 0.2), (0.9, 0.1))
"""The ratios tried when none are given and no split is in use. Each adds its trials' time."""
USUAL_TRIALS = 30
"""Random splits per ratio by default. More gives steadier percentages, and takes longer."""


class SweepOptions(ScoringOptions):
    """The options for trying splits at several ratios, such as 80/20, in order to recommend one."""

    ratios: Ratios | None = None
    """The ratios to try. None takes some with as many subsets as in use, or `TWO_WAY_RATIOS`."""
    trials: int = Field(USUAL_TRIALS, ge=1, le=100_000)
    """Random splits per ratio."""
    balanced_trials: int = Field(3, ge=0, le=1000)
    """Balanced splits per ratio. With none, the advice rests on the random ones."""
    measure: Literal["js_distance", "kl_divergence"] = "js_distance"
    min_label_examples: NonNegativeInt = 5
    """The held-out examples that a label needs for a ratio to count as measuring it."""
    max_interval_width: float = Field(0.1, gt=0, le=1)
    """How precisely the smallest hold-out must measure an accuracy near 80%: 0.1 is ± 5 points."""
