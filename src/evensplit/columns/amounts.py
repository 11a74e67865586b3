"""Labels that are measured rather than counted, as the pixels of a class in a mask are.

A subset can have its share of a class's pixels in a few images that the class fills, or in many
with a speck. So the amount per row is balanced too, as a feature would be.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from evensplit.columns.binning import Binned, bin_numbers

_LEAST_MEDIAN = 50
"""Counts of objects or tags are far smaller, and counts of pixels are larger."""
_MOST_LABELS = 64
"""The commonest get a column each. More would slow the search, for classes that few rows have."""


def amounts_per_row(column: str, counts: csr_array, names: Sequence[str]) -> Iterator[Binned]:
    if counts.data.max(initial=0) < _LEAST_MEDIAN or np.median(counts.data) < _LEAST_MEDIAN:
        return
    holders = np.bincount(counts.indices, minlength=counts.shape[1])
    commonest = np.sort(np.argsort(-holders, kind="stable")[:_MOST_LABELS])
    by_label = counts[:, commonest].tocsc()
    for place, label in enumerate(commonest):
        binned = bin_numbers(f"{column} of {names[label]}", by_label[:, [place]].toarray().ravel())
        yield binned._replace(column=replace(binned.column, restates_label=True))
