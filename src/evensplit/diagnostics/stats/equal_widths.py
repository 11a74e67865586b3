"""Equal-width bins for a matrix of numbers. They need no sorting, only two passes."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evensplit.compiled import inner_kernel
from evensplit.model.variables import MISSING, BinnedColumn, Labels, Variables


def equal_width_variables(matrix: NDArray[np.float64], n_bins: int) -> Variables:
    """Cut each column of `matrix` into `n_bins` equal-width bins. Infinities join the end bins.

    The bins are those of `np.histogram` on the column scaled to [0, 1].
    """
    matrix = np.require(matrix, np.float64, ["C", "W"])
    n_rows, n_columns = matrix.shape
    lows, highs = np.full(n_columns, np.inf), np.full(n_columns, -np.inf)
    _find_finite_ends(matrix, lows, highs)
    lows, spans = np.where(highs >= lows, lows, 0), np.where(highs > lows, highs - lows, 1)

    edges = np.linspace(0, 1, n_bins + 1)
    codes = np.empty(matrix.shape, dtype=np.uint8)
    _find_bins(matrix, lows, spans, edges[1], n_bins - 1, codes)
    # The bins are final, so they are described by their edges alone, and never merged.
    no_sizes = np.zeros(n_bins, dtype=np.int64)
    bounds = lows[:, None] + spans[:, None] * edges
    columns = [
        BinnedColumn(f"Variable_{place}", "number", False, no_sizes, at[:-1], at[1:], at[:-1])
        for place, at in enumerate(bounds)
    ]
    return Variables(Labels(csr_array((n_rows, 0), dtype=np.int32), ()), columns, codes)


@inner_kernel
def _find_finite_ends(matrix: NDArray, lows: NDArray, highs: NDArray) -> None:
    for row in range(matrix.shape[0]):
        for column in range(matrix.shape[1]):
            value, low, high = matrix[row, column], lows[column], highs[column]
            lows[column] = value if (value < low) & (value > -np.inf) else low
            highs[column] = value if (value > high) & (value < np.inf) else high


@inner_kernel
def _find_bins(
    matrix: NDArray, lows: NDArray, spans: NDArray, width: float, last: int, codes: NDArray
) -> None:
    for row in range(matrix.shape[0]):
        for column in range(matrix.shape[1]):
            scaled = (matrix[row, column] - lows[column]) / spans[column]
            # A value on an edge, give or take rounding, goes where the edge itself says.
            nearest_edge = np.floor(scaled * (last + 1) + 0.5)
            place = min(max(nearest_edge - (scaled < nearest_edge * width), 0.0), float(last))
            codes[row, column] = np.int32(place if scaled == scaled else MISSING)
