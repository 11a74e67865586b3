"""Finds the rows that have the same labels, and the groups whose rows differ."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array


def number_label_sets(labels: csr_array) -> NDArray[np.intp]:
    """Give each row a number, the same for rows with exactly the same labels."""
    weights = np.random.default_rng(0).integers(2**63, size=labels.shape[1], dtype=np.uint64)
    return np.unique(labels.astype(np.uint64) @ weights, return_inverse=True)[1]


def are_divided(groups: NDArray, values: NDArray) -> NDArray[np.bool_]:
    """For each group number, whether the group's rows have more than one distinct value."""
    some_value = np.zeros(int(groups.max(initial=-1)) + 1, dtype=values.dtype)
    some_value[groups] = values
    return np.bincount(groups, some_value[groups] != values) > 0
