"""The one cost that says which of two splits is better. It is 0 for an exact split.

It is a sum over cells, and a cell is one stratum in one subset. Its core is the chi-square
distance: the squared miss of the rounded share, divided by that share. Fees and slopes put the
other promises in their order. From the dearest down: a subset with no rows, a row of size, a row
further off than chance, a label that train lacks, and a rare label that a hold-out lacks.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.compiled import kernel_step
from evensplit.engine.covering import ALLOWANCE, LEAST_ALLOWANCE
from evensplit.engine.rounding import MEASURED_FROM, TOLERANCE
from evensplit.options.split import SplitOptions

SIZE = 0
"""The stratum that counts rows."""

_UNTRAINED = 4.0
"""The fee for a label that train lacks, per row of an average unit. Each promise above it costs
twice the last. At 2, the distance of a label that is far off could outbid it."""
_OVERRIDING = 1e4
"""The factor by which a promise outweighs the rest where nothing may be traded for it."""
_CHANCE = 2.0
"""In standard deviations, how far random splits commonly leave a count."""
_INEXACT = 0.1
"""The fee for any miss, as a part of the fee for a rare label. More makes more labels exact, and
leaves the others further off: see the dense sets of the `labels` benchmark."""
_MEASURED_WEIGHT = 30
"""How much a measured label's total outweighs one of its quantiles: see the `samples` benchmark."""
_STARVED_FROM, _STARVED_BELOW = 10, 5 / 8
"""A label on ten rows is starved if train has under this part of its share: at 80%, half."""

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
    """Strata x subsets, like the next three fields."""
    low: NDArray[np.float64]
    high: NDArray[np.float64]
    required: NDArray[np.bool_]
    """Marks each stratum and subset that should get at least one row."""
    squares: NDArray[np.float64]
    """Per stratum, the sum of the units' squared amounts."""
    by_size: NDArray[np.float64]
    """Per stratum, the sum of each unit's amount times its size."""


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
    """Strata x subsets: the terms of each cell's cost.

    The `weights` make a row's worth of objects or pixels count as one flag does.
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
    """What random splits miss by at the right sizes, and by missing those by about one unit."""
    variances = np.maximum(aims.squares - aims.by_size**2 / aims.squares[SIZE], 0)
    per_unit = aims.by_size / aims.exact[SIZE].sum()
    return _CHANCE * np.sqrt(np.outer(variances, shares * (1 - shares))) + per_unit[:, None]
