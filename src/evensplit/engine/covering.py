"""Which subsets should hold each label. The cost decides which of them can be afforded."""

import numpy as np
from numpy.typing import NDArray

from evensplit.engine.units import count_units
from evensplit.model.variables import Variables
from evensplit.options.split import SplitOptions

ALLOWANCE = 0.05
"""The part of their shares that other labels give up, at most, so that rare ones are held out."""
LEAST_ALLOWANCE = 3
"""The same in rows, for a small hold-out."""


def must_appear(n_holders: NDArray, options: SplitOptions) -> NDArray[np.bool_]:
    """Labels x subsets: where a label that so many units hold should appear, cost aside."""
    wanted = np.zeros((len(n_holders), len(options.shares)), bool)
    if options.cover_rare_labels:
        wanted[n_holders >= len(options.shares)] = True
        if options.train is not None:
            wanted[:, options.train] = n_holders > 0
    return wanted


def without_harmful_covering(variables: Variables, options: SplitOptions) -> SplitOptions:
    """The options, with covering off where whole numbers that were taken for classes would skew.

    They may be prices. With every price that occurs once in train, the hold-outs would have only
    the common ones, whose cumulative distribution can lie far from that of the whole.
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
