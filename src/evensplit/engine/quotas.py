"""The range of counts that each subset should hold, for its size and for each label."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evensplit.engine.covering import must_appear, without_harmful_covering
from evensplit.engine.rounding import MEASURED_FROM, TOLERANCE, rounded
from evensplit.engine.units import placed_elsewhere, unit_labels, unit_sizes
from evensplit.model.variables import Variables
from evensplit.options.split import SplitOptions
from evensplit.workers.blocks import bincount

_UNLIKELY = 0.001
"""A label is rare for a subset if a random split would leave it out more often than this.

With `cover_rare_labels="auto"`, only a rare label can lose its promised place there. Lower drops
more costly promises, and higher keeps them at the expense of other labels' shares.
"""


class Quotas(NamedTuple):
    """The allowed range of each subset's size, and of each label's count in each subset."""

    size_low: NDArray[np.int64]
    """Each subset's smallest allowed size: in rows, or in groups if the fractions count groups."""
    size_high: NDArray[np.int64]
    label_low: NDArray[np.int64]
    """Shape (n_labels, n_subsets), like the fields below: each label's lowest allowed count."""
    label_high: NDArray[np.int64]
    promised: NDArray[np.bool_]
    """Marks the subsets in which each label is promised to appear.

    With `cover_rare_labels="auto"`, a rare label is not promised where that may cost the others
    much.
    """


def find_quotas(variables: Variables, options: SplitOptions) -> Quotas:
    options = without_harmful_covering(variables, options)
    return quotas_of(variables, unit_sizes(variables, options), unit_labels(variables), options)


def quotas_of(
    variables: Variables, sizes: NDArray[np.int64], labels: csr_array, options: SplitOptions
) -> Quotas:
    """Compute each subset's allowed range of size and label counts, and the labels it must have.

    `sizes` and `labels` have an entry per row or group.
    """
    shares, elsewhere = np.array(options.shares), placed_elsewhere(variables, options)
    total = sizes.sum() + elsewhere.sizes.sum()
    size_low, size_high = rounded(total * shares[None], np.ones((1, len(shares)), bool))
    n_holders = totals = bincount(labels.indices, None, labels.shape[1])
    if labels.data.max(initial=1) > 1:
        totals = bincount(labels.indices, labels.data, labels.shape[1])
    totals = totals + elsewhere.amounts.sum(axis=1)
    n_holders = n_holders + elsewhere.holders.sum(axis=1)
    exact: NDArray = np.outer(totals, shares)
    promised = must_appear(n_holders, options)
    low, high = rounded(exact, promised)
    if (of_rows := variables.labels.counts).data.max(initial=1) >= MEASURED_FROM:
        n_rows = bincount(of_rows.indices, None, len(totals)) + elsewhere.holders.sum(axis=1)
        per_row = totals[:, None] // n_rows.clip(1)[:, None]
        leeway = per_row * (per_row >= MEASURED_FROM)  # As near as rounding brings a flag.
        low, high = np.maximum(low - leeway, promised), high + leeway
    is_rare = promised & ((1 - shares) ** n_holders[:, None] > _UNLIKELY)
    if options.cover_rare_labels == "auto" and is_rare.any():
        costly = _may_cost_much(sizes, labels, exact, promised, n_holders, options)
        promised &= ~(is_rare & costly)
        low = np.where(promised, low, np.minimum(low, np.floor(exact + TOLERANCE)))
    ranges = size_low[0], size_high[0], low, high
    return Quotas._make([*(part.astype(np.int64) for part in ranges), promised])


def _may_cost_much(
    sizes: NDArray,
    labels: csr_array,
    exact: NDArray[np.float64],
    wanted: NDArray[np.bool_],
    n_holders: NDArray,
    options: SplitOptions,
) -> NDArray[np.bool_]:
    """For each label and subset, whether requiring the label there may push others off target.

    It may if the subset has too little room for all its required labels (`wanted`), or if too few
    of the label's groups come without other rows or labels. `exact` has the unrounded target
    counts, and `n_holders` the number of rows or groups with each label.
    """
    unlabelled = sizes[np.diff(labels.indptr) == 0].sum() * np.array(options.shares)
    excess = (np.maximum(np.floor(exact + TOLERANCE), wanted) - exact).sum(axis=0) - unlabelled
    is_scarce = n_holders * min(options.shares) < 1
    is_simple = (labels @ is_scarce.astype(np.int64) == 1) & (np.diff(labels.indptr) <= 2)
    plain = labels[(sizes == 1) | is_simple]
    n_plain = bincount(plain.indices[plain.data == 1], None, len(exact))
    # A larger group costs nothing either if it is all of one label, and fits that label's share.
    pure = labels[(np.diff(labels.indptr) == 1) & (labels.sum(axis=1) == sizes) & (sizes > 1)]
    n_plain += bincount(
        pure.indices[pure.data <= exact.min(axis=1)[pure.indices]], None, len(exact)
    )
    is_costly = (excess > TOLERANCE) | (n_plain < len(excess))[:, None]
    if (train := options.train) is not None:  # It gives way only beyond what chance would do.
        is_costly[:, train] = excess[train] > np.sqrt(np.delete(exact, train, axis=1).sum())
    return is_costly
