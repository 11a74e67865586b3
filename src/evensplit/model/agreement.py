"""Finds the rows that have the same labels, and the groups whose rows differ."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array


def number_label_sets(labels: csr_array, targets: Iterable[NDArray] = ()) -> NDArray[np.intp]:
    """Number the rows so that those with equal labels and target codes share a number.

    Each array in `targets` holds an unsigned integer code per row.
    """
    draw = partial(np.random.default_rng(0).integers, 2**63, dtype=np.uint64)
    hashes = labels.astype(np.uint64) @ draw(size=labels.shape[1])
    for codes in targets:
        hashes += codes * draw(size=1)
    return pd.factorize(hashes)[0]


def are_divided(groups: NDArray, values: NDArray) -> NDArray[np.bool_]:
    """For each group number, whether the group's rows have more than one distinct value."""
    some_value = np.zeros(int(groups.max(initial=-1)) + 1, dtype=values.dtype)
    some_value[groups] = values
    return np.bincount(groups, some_value[groups] != values) > 0
