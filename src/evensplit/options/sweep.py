"""Which ratios are tried, and what a ratio must offer to be recommended."""

import math
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeInt, PositiveInt

from evensplit.options.audit import ScoringOptions


def _as_shares(ratio: Any) -> Any:
    if isinstance(ratio, str):
        return ratio.split("/")
    return (ratio, round(1 - ratio, 12)) if isinstance(ratio, float) else ratio


def _as_fractions(ratio: tuple[float, ...]) -> tuple[float, ...]:
    if len(ratio) > 1 and min(ratio) > 0:
        for whole in (1, 100):
            if math.isclose(sum(ratio), whole, rel_tol=1e-6):
                return tuple(share / whole for share in ratio)
    raise ValueError(f"{ratio} is not a ratio. Give positive shares that add up to 1, train first.")


def _distinct(ratios: tuple[tuple[float, ...], ...]) -> tuple[tuple[float, ...], ...]:
    if not ratios:
        raise ValueError("give at least one ratio, such as (0.8, 0.2).")
    return tuple({tuple(round(share, 6) for share in ratio): ratio for ratio in ratios}.values())


Ratio = Annotated[tuple[float, ...], BeforeValidator(_as_shares), AfterValidator(_as_fractions)]
"""Shares with train first: (0.8, 0.1, 0.1), `80/10/10`, or 0.8 for 80/20."""


class SweepOptions(ScoringOptions):
    ratios: Annotated[tuple[Ratio, ...], AfterValidator(_distinct)] = (
        (0.5, 0.5),
        (0.7, 0.3),
        (0.8, 0.2),
        (0.9, 0.1),
    )
    trials: PositiveInt = 30
    """Random splits per ratio."""
    balanced_trials: NonNegativeInt = 3
    """Balanced splits per ratio. With none, the advice rests on the random ones."""
    measure: Literal["js_distance", "kl_divergence"] = "js_distance"
    min_label_examples: NonNegativeInt = 5
    """Examples of each label that every hold-out must get."""
    max_interval_width: float = Field(0.1, gt=0, le=1)
    """The widest 95% interval allowed for a score of 0.8 on the smallest hold-out."""
