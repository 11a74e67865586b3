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
    """The label counts of every row, as a sparse matrix with a column per flag, tag or class."""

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
    """The number of rows in each bin, without missing values. Numeric bins are in rising order."""
    lows: NDArray[np.float64]
    """The smallest value in each bin (dates in seconds since 1970). Empty for categories."""
    highs: NDArray[np.float64]
    """The largest value in each bin."""
    means: NDArray[np.float64]
    """The mean of the finite values in each bin."""
    categories: Sequence[str] = ()
    """Each bin's category, commonest first. The last pools the rest when there are too many."""


@dataclass(frozen=True)
class Variables:
    """Each row's labels, the bin codes of its features, and which rows must stay together."""

    labels: Labels
    columns: Sequence[BinnedColumn]
    codes: NDArray[np.uint8]
    """Shape (n_rows, n_columns), C-contiguous: the bin of each value, or `MISSING`."""
    units: NDArray[np.int32] | None = None
    """For each row, the number of its unit: the set of linked rows that must stay together.

    Units are numbered from 0 with no gaps. None if no rows are linked.
    """
    ranks: Sequence[NDArray[np.int32]] = ()
    """For each label column with many numeric values: each row's rank, or -1 if it is missing.

    Neighbouring values of a continuous target may share a rank.
    """
    repeats: NDArray[np.int32] | None = None
    """Each row's weight: how many equivalent rows of its group it represents. None means 1."""
    elsewhere: Counts | None = None
    """Counts of rows outside this table that already have a subset, and count towards totals."""

    @property
    def n_rows(self) -> int:
        return len(self.codes)

    def take(self, rows: NDArray) -> "Variables":
        """A copy with only these rows (positions or a mask), keeping the same labels and bins.

        Bin sizes are recounted and `units` renumbered. `repeats` and `elsewhere` are dropped.
        """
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
