"""Measures how well a row's neighbourhood in time or place predicts its labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from evensplit.model.outcomes import quantiles
from evensplit.model.variables import MISSING, Variables

_ROWS_PER_CELL = 10
"""The average rows per grid cell. Fewer detects more local patterns, with more noise."""
_SHUFFLES_FOR_A_MEAN = 5
"""The shuffles averaged to estimate what chance explains. More is steadier, and slower."""


@dataclass(frozen=True)
class Neighbourhoods:
    """A permutation test of whether a row's cell in a grid of times or places predicts its labels.

    Cells are shuffled only among rows of the same stratum.
    """

    outcomes: csr_array
    """Rows x outcomes: whether the row has each label, and its rank in each continuous target."""
    cells: NDArray[np.intp]
    strata: NDArray[np.integer]
    """Each row's stratum, in rising order."""
    generator: np.random.Generator

    @cached_property
    def effect(self) -> float:
        """The share of the outcomes' variance that the cells explain, beyond what chance would."""
        if not self.strata.any():
            return self._explained(self.cells)
        by_chance = np.mean([self._shuffled() for _ in range(_SHUFFLES_FOR_A_MEAN)])
        return float((self._explained(self.cells) - by_chance) / max(1 - by_chance, 1))

    def beats(self, n_shuffles: int) -> bool:
        """Whether the true cells explain more variance than each of `n_shuffles` shuffles does."""
        explained = self._explained(self.cells) - 1e-9
        return all(self._shuffled() < explained for _ in range(n_shuffles))

    def _shuffled(self) -> float:
        order = np.argsort(self.strata + self.generator.random(len(self.cells)))
        return self._explained(self.cells[order])

    @cached_property
    def _squares(self) -> tuple[float, float]:
        """The outcomes' sum of squares about zero, and about their mean."""
        squares = (self.outcomes.data**2).sum()
        return squares, squares - (self.outcomes.sum(axis=0) ** 2).sum() / len(self.cells)

    def _explained(self, cells: NDArray[np.intp]) -> float:
        """Adjusted R² of predicting each row by its cell's mean, pooled over the outcomes."""
        n_rows, sizes = len(cells), np.bincount(cells)
        if not 1 < len(sizes) < n_rows or self._squares[1] < 1e-9 * n_rows:
            return 0.0
        squares, total = self._squares
        members = csr_array((sizes[cells] ** -0.5, cells, np.arange(n_rows + 1)))
        within = squares - ((members.T @ self.outcomes).data ** 2).sum()
        return float(1 - within / (n_rows - len(sizes)) / (total / (n_rows - 1)))


def neighbourhoods(
    sample: Variables, axes: Sequence[int], generator: np.random.Generator
) -> Iterator[Neighbourhoods]:
    """Yield permutation tests of whether rows that are near in the columns `axes` share labels.

    `sample` must be in random order, and its rows that lack a value in `axes` are skipped. Rows of
    a group are alike anyway. So one test compares groups, by one row each. If groups span several
    grid cells, a second compares rows within each group, by one row per cell.
    """
    sample = sample.take((sample.codes[:, axes] != MISSING).all(axis=1))
    units = np.arange(sample.n_rows) if sample.units is None else sample.units
    outcomes, firsts = _outcomes(sample, axes), np.unique(units, return_index=True)[1]
    cells = _grid_cells(sample.take(firsts), axes)
    yield Neighbourhoods(outcomes[firsts], cells, np.zeros_like(cells), generator)
    if len(firsts) < sample.n_rows:
        cells = _grid_cells(sample, axes)
        rows = np.unique(units * np.int64(sample.n_rows) + cells, return_index=True)[1]
        if 1 < len(firsts) < len(rows):
            yield Neighbourhoods(outcomes[rows], cells[rows], units[rows], generator)


def _outcomes(sample: Variables, axes: Sequence[int]) -> csr_array:
    ranks = [
        csr_array(quantiles(sample, place)[:, None])
        for place, column in enumerate(sample.columns)
        if column.is_target and place not in axes
    ]
    return hstack([sample.labels.counts.sign().astype(np.float64), *ranks], format="csr")


def _grid_cells(sample: Variables, axes: Sequence[int]) -> NDArray[np.intp]:
    steps = max(int((sample.n_rows / _ROWS_PER_CELL) ** (1 / len(axes))), 1)
    places = [(quantiles(sample, axis) * steps).astype(np.intp) for axis in axes]
    cells = np.ravel_multi_index(places, [steps] * len(axes), mode="clip")
    return np.unique(cells, return_inverse=True)[1]
