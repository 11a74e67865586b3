"""The chi-square distance of a split's label counts from their targets, for reporting misses."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import ndtr

from evensplit.engine.rounding import rounded


def distances(counts: NDArray, shares: Sequence[float]) -> NDArray[np.float64]:
    """Each label's chi-square distance from its targets, given (n_labels, n_subsets) counts.

    A count that equals its target rounded up or down adds nothing.
    """
    exact = np.outer(counts.sum(axis=1), shares)
    misses = counts - counts.clip(*rounded(exact, np.zeros(exact.shape, bool)))
    return (misses**2 / np.maximum(exact, 1)).sum(axis=1)


def random_distance(labels: csr_array, sizes: NDArray, shares: Sequence[float]) -> float:
    """Estimate the mean chi-square distance of the labels from their targets in a random split.

    `labels` and `sizes` have an entry per row or group, and the subsets are taken to have the right
    sizes. Each count is taken to be normal, with the variance that its subset's size does not
    explain.
    """
    amounts, odds, sizes = labels.astype(np.float64), np.array(shares), sizes.astype(np.float64)
    squares = amounts.power(2).sum(axis=0) - (sizes @ amounts) ** 2 / (sizes @ sizes)
    spread = np.sqrt(np.outer(squares.clip(1e-9), odds * (1 - odds)))
    exact = np.outer(amounts.sum(axis=0), odds)
    free = np.abs(np.stack(rounded(exact, np.zeros(exact.shape, bool))) - exact) / spread
    beyond = (1 + free**2) * ndtr(-free) - free * np.exp(-(free**2) / 2) / np.sqrt(2 * np.pi)
    return float((spread**2 * beyond / np.maximum(exact, 1)).sum())
