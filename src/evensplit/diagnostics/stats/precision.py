"""Confidence intervals for a score that is measured on a given number of held-out examples."""

import numpy as np
from numpy.typing import NDArray

from evensplit.errors import counted

TYPICAL_SCORE = 0.8
"""The accuracy or recall at which intervals are quoted. They are wider for a score nearer 0.5."""

_NORMAL_95 = 1.959964


def score_interval(examples: NDArray) -> tuple[NDArray, NDArray]:
    """Wilson's 95% interval for an accuracy of `TYPICAL_SCORE`, measured on this many examples."""
    padding = _NORMAL_95**2
    middle = (examples * TYPICAL_SCORE + padding / 2) / (examples + padding)
    variance = examples * TYPICAL_SCORE * (1 - TYPICAL_SCORE) + padding / 4
    reach = _NORMAL_95 * np.sqrt(variance) / (examples + padding)
    return middle - reach, middle + reach


def interval_width(examples: float) -> float:
    low, high = score_interval(np.array(examples))
    return float(high - low)


def recall_readings(examples: NDArray, unit: str) -> NDArray[np.object_]:
    distinct, places = np.unique(examples, return_inverse=True)
    readings = [
        f"{counted(count, unit)} held out: a recall of {TYPICAL_SCORE} would lie "
        f"between {low:.2f} and {high:.2f}"
        if count
        else f"0 {unit}s held out: recall cannot be measured"
        for count, low, high in zip(distinct, *score_interval(distinct), strict=True)
    ]
    return np.array(readings, dtype=object)[places]


def points(width: float) -> str:
    """Format half of an interval's `width` as ± percentage points.

    It is rounded up, so that a width just over a limit never reads as the limit itself.

    >>> points(0.101)
    '± 5.1 points'
    """
    step = 1 if width >= 0.2 else 0.1
    return f"± {np.ceil(50 * width / step) * step:.3g} points"
