"""The cost function that the search minimises. It is 0 for an exact split.

It sums over every stratum (a count to balance, such as a label's) in every subset. Its core is the
chi-square distance: the squared miss of the rounded target count, divided by the target. Penalties
rank the other goals. From the largest down, they are for: an empty subset, each row by which a size
is off, each row by which a count is further off than in a random split, a label that train lacks,
and a rare label that a hold-out lacks.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.compiled import kernel_step
from evensplit.engine.covering import ALLOWANCE, LEAST_ALLOWANCE
from evensplit.engine.rounding import MEASURED_FROM, TOLERANCE
from evensplit.options.split import SplitOptions

SIZE = 0
"""The index of the subset size among the counts to balance (the strata)."""

_UNTRAINED = 4.0
"""The penalty for a label that train lacks, which is scaled by the mean rows per group.

Each more important goal costs twice the last. If this were 2, the chi-square term of a label that
is far off could outweigh the penalty.
"""
_OVERRIDING = 1e4
"""The factor on the penalty for a goal that must never be traded for the others."""
_CHANCE = 2.0
"""How many standard deviations a count may be off before it is worse than a random split's."""
_INEXACT = 0.1
"""The flat penalty for missing a count at all, relative to that for a missing rare label.

More makes more labels exact, and leaves the others further off: see the dense sets of the `labels`
benchmark.
"""
_MEASURED_WEIGHT = 30
"""The weight of a large-count label's total (such as pixels), where a quantile bin has 1.

The `samples` benchmark would show a change.
"""
_STARVED_FROM, _STARVED_BELOW = 10, 5 / 8
"""A label with a total of 10 or more counts as missing from train below 5/8 of its target.

With 80% for train, that is below half of the label's total.
"""

TERMS = np.dtype(
    [
        ("low", "f8"),
        ("high", "f8"),
        ("curve", "f8"),  # The cost of the squared miss.
        ("inexact", "f8"),  # The fee for any miss.
        ("chance", "f8"),  # The miss from which `slope` is charged.
        ("slope", "f8"),
        ("least", "f8"),  # The count below which `lacking` is charged.
        ("lacking", "f8"),
    ]
)


class Aims(NamedTuple):
    exact: NDArray[np.float64]
    """Shape (n_strata, n_subsets): the unrounded target of each count in each subset.

    The next three fields have the same shape.
    """
    low: NDArray[np.float64]
    high: NDArray[np.float64]
    required: NDArray[np.bool_]
    """Marks the counts, in each subset, that should be at least 1."""
    squares: NDArray[np.float64]
    """For each count to balance: the sum of squares of what each row or group adds to it."""
    by_size: NDArray[np.float64]
    """For each count to balance: the sum of what each row or group adds to it times its size."""


@kernel_step
def cell_cost(terms: np.void, count: float) -> float:
    # Conditions, unlike `max`, compile to instructions that need no branch.
    under, over = terms["low"] - count, count - terms["high"]
    miss = under if under > over else over
    miss = miss if miss > 0 else 0.0
    far = miss - terms["chance"]
    cost = terms["curve"] * miss * miss + terms["slope"] * (far if far > 0 else 0.0)
    return cost + terms["inexact"] * (miss > 0) + terms["lacking"] * (count < terms["least"])


def set_terms(aims: Aims, weights: NDArray, n_units: int, options: SplitOptions) -> NDArray:
    """Compute the coefficients of the penalty for missing each target count in each subset.

    A count is the size, a label's total or a numeric target's bin. Returns `TERMS` records of shape
    (n_counts, n_subsets). `weights` scale a typical row's objects or pixels to one yes/no label,
    and `n_units` is the number of rows, or of groups if there are any.
    """
    exact = aims.exact
    totals, sizes = exact.sum(axis=1), np.maximum(exact[SIZE], 1)
    # A row that moves shifts each of its labels, so every fee grows with the labels on a row.
    density = max(totals[1:] @ weights[1:] / totals[SIZE], 1)
    untrained = _UNTRAINED * density * totals[SIZE] / n_units
    # At this fee, the distance outbids covering once the other labels have lost the allowance.
    uncovered = 2 * density * np.maximum(ALLOWANCE, LEAST_ALLOWANCE / sizes).clip(max=0.5)

    terms = np.zeros(exact.shape, TERMS)
    terms["low"], terms["high"] = np.minimum(aims.low, np.floor(exact + TOLERANCE)), aims.high
    is_measured = weights * MEASURED_FROM <= 1
    curves = weights * np.where(is_measured, _MEASURED_WEIGHT, 1)
    terms["curve"] = curves[:, None] / np.maximum(exact, 1)
    terms["inexact"] = 0 if is_measured.any() else _INEXACT * 2 * density * ALLOWANCE
    terms["chance"] = _misses_by_chance(aims, np.array(options.shares))
    terms["slope"] = 2 * _UNTRAINED * density * weights[:, None]
    terms["least"], terms["lacking"] = aims.required, uncovered
    if (train := options.train) is not None:
        terms["lacking"][:, train] = untrained
    firmness = _OVERRIDING if totals[SIZE] == n_units else 1
    if options.cover_rare_labels is True:
        terms["lacking"], firmness = _OVERRIDING * untrained, firmness * _OVERRIDING
    elif train is not None:
        starved = np.minimum(_STARVED_BELOW * exact[:, train], aims.low[:, train])
        terms["least"][:, train] *= np.where(totals >= _STARVED_FROM, np.maximum(starved, 1), 1)

    # A row too many matters more in a small subset.
    size = terms[SIZE]
    size["chance"], size["slope"] = 0, 4 * _UNTRAINED * density * firmness * sizes.min() / sizes
    size["least"], size["lacking"] = aims.required[SIZE], 4 * size["slope"].max() * totals[SIZE]
    return terms


def _misses_by_chance(aims: Aims, shares: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return how far a random split may commonly be from each target count in `aims`, per subset.

    That is `_CHANCE` standard deviations, given subsets of exactly their `shares`, plus about what
    one row or group adds to the count.
    """
    variances = np.maximum(aims.squares - aims.by_size**2 / aims.squares[SIZE], 0)
    per_unit = aims.by_size / aims.exact[SIZE].sum()
    return _CHANCE * np.sqrt(np.outer(variances, shares * (1 - shares))) + per_unit[:, None]
