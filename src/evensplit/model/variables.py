"""What the engine balances and the diagnostics compare: plain arrays, with no table behind them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evensplit.model.union_find import link_rows

MISSING = 255
"""The bin code of a missing value."""


@dataclass(frozen=True)
class Labels:
    """Flags, tags, classes and counts, one column per label."""

    counts: csr_array
    """Rows x labels: positive int32 values, int32 indices, sorted within a row and not repeated."""
    names: Sequence[str]
    unknown: csr_array | None = None
    """Rows x labels, in the same layout: the flag cells that are neither yes nor no."""


@dataclass(frozen=True)
class BinnedColumn:
    """What the codes of one feature, or of one continuous target, stand for."""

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
    labels: Labels
    columns: Sequence[BinnedColumn]
    codes: NDArray[np.uint8]
    """Rows x columns, C-contiguous."""
    units: NDArray[np.int32] | None = None
    """Rows with one number stay together. Numbers run from 0 with no gap. None joins no rows."""
    ranks: Sequence[NDArray[np.int32]] = ()
    """Per label column of many numbers, be they classes or measurements: each row's place in their
    order, or -1 where it is missing. Measurements that seldom repeat share places."""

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
