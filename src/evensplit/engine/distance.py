"""How far the labels of a split are from their exact shares, as gaps report it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import ndtr

from evensplit.engine.rounding import rounded


def distances(counts: NDArray, shares: Sequence[float]) -> NDArray[np.float64]:
    """Per label, from labels x subsets: each squared miss of a rounded share, over that share."""
    exact = np.outer(counts.sum(axis=1), shares)
    misses = counts - counts.clip(*rounded(exact, np.zeros(exact.shape, bool)))
    return (misses**2 / np.maximum(exact, 1)).sum(axis=1)


def random_distance(labels: csr_array, sizes: NDArray, shares: Sequence[float]) -> float:
    """About the mean distance of random splits of these units x labels, at the right sizes.

    Each count is taken to be normal, with the variance that its subset's size does not explain.
    """
    amounts, odds, sizes = labels.astype(np.float64), np.array(shares), sizes.astype(np.float64)
    squares = amounts.power(2).sum(axis=0) - (sizes @ amounts) ** 2 / (sizes @ sizes)
    spread = np.sqrt(np.outer(squares.clip(1e-9), odds * (1 - odds)))
    exact = np.outer(amounts.sum(axis=0), odds)
    free = np.abs(np.stack(rounded(exact, np.zeros(exact.shape, bool))) - exact) / spread
    beyond = (1 + free**2) * ndtr(-free) - free * np.exp(-(free**2) / 2) / np.sqrt(2 * np.pi)
    return float((spread**2 * beyond / np.maximum(exact, 1)).sum())
