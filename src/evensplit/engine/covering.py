"""Decides which subsets should get at least one example of each label.

The cost function then decides which of those aims are worth their price.
"""

import numpy as np
from numpy.typing import NDArray

from evensplit.engine.units import count_units
from evensplit.model.variables import Variables
from evensplit.options.split import SplitOptions

ALLOWANCE = 0.05
"""How far other labels may be pushed off target, as a share, to get rare ones into hold-outs."""
LEAST_ALLOWANCE = 3
"""The least allowance in rows, for a hold-out so small that `ALLOWANCE` would be fewer."""


def must_appear(n_holders: NDArray, options: SplitOptions) -> NDArray[np.bool_]:
    """Mark the subsets in which each label should appear, as shape (n_labels, n_subsets).

    `n_holders` counts the rows or groups that have each label. With at least one per subset, every
    subset is marked, and with fewer, train alone. Nothing is marked if `cover_rare_labels` is off.
    """
    wanted = np.zeros((len(n_holders), len(options.shares)), bool)
    if options.cover_rare_labels:
        wanted[n_holders >= len(options.shares)] = True
        if options.train is not None:
            wanted[:, options.train] = n_holders > 0
    return wanted


def without_harmful_covering(variables: Variables, options: SplitOptions) -> SplitOptions:
    """Return `options`, with `cover_rare_labels="auto"` turned off if it would skew a label.

    That option puts classes that occur once in train. If the classes are really integers, such as
    prices, the hold-outs then have only the common ones, whose cumulative distribution can lie far
    from that of the whole.
    """
    n_targets = sum(column.is_target for column in variables.columns)
    if options.cover_rare_labels != "auto" or len(variables.ranks) <= n_targets:
        return options
    by_chance = 0.5 / np.sqrt(count_units(variables) * min(options.shares))
    for ranks in variables.ranks:
        sizes = np.bincount(ranks + 1)[1:]
        repeated = sizes * (sizes > 1)
        skew = np.abs(np.cumsum(repeated / max(repeated.sum(), 1) - sizes / sizes.sum()))
        if skew.max(initial=0) > max(by_chance, ALLOWANCE):
            return options.model_copy(update={"cover_rare_labels": False})
    return options
