"""The labels and binned features that are balanced and compared, as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evensplit.model.counts import Counts
from evensplit.model.union_find import link_rows

MISSING = 255
"""The bin code of a missing value."""


@dataclass(frozen=True)
class Labels:
    """Flags, tags, classes and counts, one column per label."""

    counts: csr_array
    """Shape (n_rows, n_labels), in canonical CSR form, with positive int32 values and indices."""
    names: Sequence[str]
    unknown: csr_array | None = None
    """Marks the yes/no labels whose value is missing, in the same layout as `counts`."""


@dataclass(frozen=True)
class BinnedColumn:
    """Describes the bins of one feature or continuous target. A code is a bin's number."""

    name: str
    kind: Literal["number", "date", "category"]
    is_target: bool
    sizes: NDArray[np.int64]
    """Rows per code, missing values aside. Codes of numbers and dates rise with the value."""
    lows: NDArray[np.float64]
    """The smallest value under each code (dates in seconds since 1970). Empty for categories."""
    highs: NDArray[np.float64]
    """The largest value under each code."""
    means: NDArray[np.float64]
    """The mean of the finite values under each code."""
    categories: Sequence[str] = ()
    """Each code's category, commonest first. The last pools the rest when there are too many."""


@dataclass(frozen=True)
class Variables:
    """Each row's labels, the bin codes of its features, and which rows must stay together."""

    labels: Labels
    columns: Sequence[BinnedColumn]
    codes: NDArray[np.uint8]
    """Shape (n_rows, n_columns), C-contiguous: the bin of each value, or `MISSING`."""
    units: NDArray[np.int32] | None = None
    """Each row's unit, from 0 with no gaps.

    A unit's rows stay together. None if no rows are linked.
    """
    ranks: Sequence[NDArray[np.int32]] = ()
    """For each label column with many numeric values: each row's rank, or -1 if it is missing.

    Neighbouring values of a continuous target may share a rank.
    """
    repeats: NDArray[np.int32] | None = None
    """For the engine: how many like rows of its unit each row stands for. None means one."""
    elsewhere: Counts | None = None
    """For the engine: further rows that are already placed, which the totals must include."""

    @property
    def n_rows(self) -> int:
        return len(self.codes)

    def take(self, rows: NDArray) -> "Variables":
        """The given rows (positions or a mask), on the same labels and bins."""
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        counts, unknown = self.labels.counts, self.labels.unknown
        labels = Labels(counts[rows], self.labels.names, None if unknown is None else unknown[rows])
        codes = self.codes.take(rows, axis=0)
        columns = [
            replace(column, sizes=np.bincount(own, minlength=MISSING)[: len(column.sizes)])
            for column, own in zip(self.columns, codes.T, strict=True)
        ]
        units = None if self.units is None else link_rows([self.units[rows]], len(rows))
        return Variables(labels, columns, codes, units, [own[rows] for own in self.ranks])
