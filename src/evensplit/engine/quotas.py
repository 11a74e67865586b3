"""The range of counts that each subset should hold, for its size and for each label."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evensplit.engine.covering import Holders, may_conflict, must_appear, plan_cover
from evensplit.engine.rounding import rounded
from evensplit.engine.units import unit_labels, unit_sizes
from evensplit.model.variables import Variables
from evensplit.options.split import SplitOptions
from evensplit.workers.blocks import bincount


class Quotas(NamedTuple):
    size_low: NDArray[np.int64]
    """Per subset, in rows, or in groups where the fractions count groups."""
    size_high: NDArray[np.int64]
    label_low: NDArray[np.int64]
    """Labels x subsets. At least 1 wherever the label is promised to appear."""
    label_high: NDArray[np.int64]
    allowed_low: NDArray[np.int64]
    """The same ranges, widened by what covering rare labels may take or add."""
    allowed_high: NDArray[np.int64]
    contested: NDArray[np.bool_]
    """The rare labels of each subset that cannot afford them all. None of them is promised."""


def find_quotas(variables: Variables, options: SplitOptions) -> Quotas:
    return quotas_of(unit_sizes(variables, options), unit_labels(variables), options)


def quotas_of(sizes: NDArray[np.int64], labels: csr_array, options: SplitOptions) -> Quotas:
    """The quotas, from each unit's size and label counts."""
    shares = np.array(options.shares)
    exact_sizes = sizes.sum() * shares
    size_low, size_high = rounded(exact_sizes[None], np.ones((1, len(shares)), bool))
    n_holders = totals = bincount(labels.indices, None, labels.shape[1])
    if labels.data.max(initial=1) > 1:
        totals = bincount(labels.indices, labels.data, labels.shape[1])
    exact: NDArray = np.outer(totals, shares)
    wanted, cover = must_appear(n_holders, options), None
    allowed_low, allowed_high = low, high = rounded(exact, wanted)
    if may_conflict(exact, n_holders, wanted, options):
        holders = Holders(labels, sizes, np.ones_like(sizes))
        cover = plan_cover(holders, exact, wanted, np.zeros(exact.shape), exact_sizes, options)
    contested = np.zeros(exact.shape, bool) if cover is None else cover.contested
    if cover is not None:
        low = np.where(contested, 0, low)
        # Equal labels lose their odd rows in no set order.
        odd = (cover.low < low).any() * (low > 1)
        allowed_low = np.minimum(low, np.maximum(cover.low - odd, low > 0))
        allowed_high = np.maximum(high, cover.high + odd)
    ranges = size_low[0], size_high[0], low, high, allowed_low, allowed_high
    return Quotas._make([*(part.astype(np.int64) for part in ranges), contested])
