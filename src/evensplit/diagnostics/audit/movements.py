"""Shows the direction of each shift, as one simple statistic in the reference and in a subset."""

import numpy as np
from numpy.typing import NDArray

from evensplit.diagnostics.stats.bins import Bins, finite_values
from evensplit.diagnostics.stats.measures import divide
from evensplit.model.variables import BinnedColumn, Variables

COLUMN_TYPES = {"statistic": str, "category": str, "in_reference": float, "in_subset": float}


def movements(
    variables: Variables, fine: Bins, counts: NDArray, shifted_in: NDArray
) -> dict[str, NDArray]:
    """Compute one statistic per variable, such as its mean, in train and in a hold-out.

    `counts` has a row for each of those two, and a column per bin of `fine`. `shifted_in` says how
    each variable shifted: "missingness" selects the share missing, and "spread" the standard
    deviation. Returns the columns in `COLUMN_TYPES`.
    """
    statistics = np.full(len(fine.names), "share", dtype=object)
    categories = np.full(len(fine.names), "", dtype=object)
    totals = fine.ranges.sum(counts)
    values = np.zeros(totals.shape)
    values[:, : fine.n_labels] = divide(fine.label_rows(counts), totals[:, : fine.n_labels])
    for place in np.flatnonzero(shifted_in == "missingness").tolist():
        statistics[place] = "missing"
        values[:, place] = divide(counts[:, fine.ranges.starts[place + 1] - 1], totals[:, place])
    for place, column in enumerate(variables.columns, fine.n_labels):
        known = counts[:, fine.ranges.starts[place] : fine.ranges.starts[place + 1] - 1]
        if statistics[place] == "missing" or not known.size:
            continue
        if column.kind == "category":
            shares = divide(known, totals[:, [place]])
            most = np.abs(shares[1] - shares[0]).argmax()
            categories[place], values[:, place] = column.categories[most], shares[:, most]
        else:
            statistics[place], values[:, place] = _moment(column, known, shifted_in[place])
    return dict(zip(COLUMN_TYPES, (statistics, categories, *values), strict=True))


def _moment(column: BinnedColumn, counts: NDArray, shifted_in: str) -> tuple[str, NDArray]:
    values, weights = finite_values(column), divide(counts, counts.sum(axis=1, keepdims=True))
    means = np.where(counts.any(axis=1), weights @ values, np.nan)
    if shifted_in != "spread":
        return "mean", means
    return "deviation", np.hypot.reduce(np.sqrt(weights) * (values - means[:, None]), axis=1)
