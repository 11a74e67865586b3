"""Tests whether a hold-out differs more than a random split of the same groups would.

Each variable gets the tests that suit it, combined into one p-value by weighted Bonferroni.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from evensplit.diagnostics.stats.bins import Bins
from evensplit.diagnostics.stats.measures import divide
from evensplit.diagnostics.stats.residuals import RankScores, Residuals, group_residuals
from evensplit.diagnostics.stats.sides import Sides
from evensplit.diagnostics.stats.tails import count_p_values, log_choose, sum_p_values

WEIGHTS = {"missingness": 3, "location": 8, "spread": 2, "frequency": 4, "shape": 3}
"""Each test's weight in a variable's Bonferroni correction.

A shift is named after the first test here that is significant.
"""

_ENOUGH_FOR_CHI_SQUARE = 8
"""The expected count that a bin needs to be in the chi-square test.

Lower tests more bins, with less accurate p-values.
"""


@dataclass(frozen=True)
class Evidence:
    by_test: NDArray[np.float64]
    """Tests x variables: p-values, each corrected for its variable's other tests."""
    of_gross_shift: NDArray[np.float64]
    """The p-value that an extreme shift would get, such as a hold-out with none of a label.

    If even this is not significant, there is too little data to test the variable.
    """

    @property
    def p_values(self) -> NDArray[np.float64]:
        return self.by_test.min(axis=0)


def weigh_evidence(bins: Bins, sides: Sides, held: NDArray, reference: NDArray) -> Evidence:
    """Test every variable for shift. `held` and `reference` are the two sides' counts per bin."""
    tests = _Tests(bins, sides, held.astype(np.float64), held.astype(np.float64) + reference)
    missingness, frequency = tests.of_single_bins()
    location, spread = tests.of_scores()
    p_values = np.stack([missingness, location, spread, frequency, tests.of_shape()])
    weights = np.array(list(WEIGHTS.values()))[:, None] * ~np.isnan(p_values)
    # No p-value can be below the probability of one particular choice of held-out units.
    p_values = np.maximum(p_values, np.exp(-log_choose(sides.n_units, sides.n_held)))
    corrected = np.minimum(divide(p_values * weights.sum(axis=0), weights, 1), 1)
    return Evidence(corrected, tests.of_gross_shift())


@dataclass
class _Tests:
    """The statistical tests for shift between a hold-out and the reference.

    Each gives a p-value per variable, or NaN where it does not apply.
    """

    bins: Bins
    sides: Sides
    held: NDArray[np.float64]
    totals: NDArray[np.float64]

    def __post_init__(self) -> None:
        # Not a cached_property, whose lock in Python 3.11 would serialise the threads.
        self._residuals = self._find_residuals()

    def of_single_bins(self) -> tuple[NDArray, NDArray]:
        """P-values for the share of missing values, and for the most extreme of the other bins."""
        ranges, tested = self.bins.ranges, self._tested_bins
        p_values = np.ones(ranges.n_bins)
        if self._residuals is None:
            counts = self.held[tested], self.totals[tested]
            p_values[tested] = count_p_values(*counts, self._held_rows, self._n_rows)
        else:
            p_values[tested] = self._of_group_sums(np.flatnonzero(tested), self._surplus[tested])

        def smallest(among: NDArray) -> NDArray:
            n_tests = ranges.sum(among)
            corrected = -ranges.max(-np.where(among, p_values, 1)) * n_tests
            return np.where(n_tests > 0, corrected, np.nan)

        return smallest(tested & self.bins.is_missing), smallest(tested & ~self.bins.is_missing)

    def of_scores(self) -> NDArray:
        """Shape (2, n_variables): p-values of rank tests for a shift in location, and in spread.

        They are NaN for a variable that is unordered, or has fewer than three occupied bins of
        values.
        """
        ranges, scored = self.bins.ranges, self._scored
        p_values = np.full((2, len(self.bins.names)), np.nan)
        sums = self._sum_scores(self._surplus)
        if self._residuals is not None:
            found = self._of_group_sums(ranges.n_bins + np.arange(len(sums)), sums)
        else:
            widths = np.diff(ranges.starts)[scored, None]
            offsets = np.arange(widths.max(initial=1))
            places = ranges.starts[scored, None] + np.minimum(offsets, widths - 1)
            values = self._scores.of_bin[places].transpose(0, 2, 1).reshape(-1, len(offsets))
            repeats = np.repeat(self.totals[places] * (offsets < widths), 2, axis=0)
            found = sum_p_values(values, repeats, sums, self._shares)
        p_values[:, scored] = found.reshape(-1, 2).T
        return p_values

    def of_shape(self) -> NDArray:
        """P-values of Pearson's chi-square on the well-filled bins, to detect many small shifts.

        It assumes that a group's rows are perfectly correlated, and so is conservative.
        """
        ranges, share = self.bins.ranges, min(self._shares, key=lambda share: abs(share - 0.5))
        fewest = min(min(self._shares), 1 - max(self._shares))
        variances, effective_units = self.totals, float(self.sides.n_units)
        if self._residuals is not None:
            squares = self.sides.units.sizes[self.sides.both].astype(np.float64) ** 2
            even = self.totals / self._n_rows * squares.sum()
            variances = np.maximum(self._residuals.clumping[: ranges.n_bins], even)
            effective_units = squares.sum() ** 2 / (squares**2).sum()
        filled = fewest * divide(self.totals**2, variances) >= _ENOUGH_FOR_CHI_SQUARE
        statistics = ranges.sum(filled * divide(self._surplus**2, share * (1 - share) * variances))
        freedom = np.minimum(ranges.sum(filled), ranges.sum(self.totals > 0) - 1)
        applies = (freedom > 1) & (self.bins.roles != "label")
        applies &= fewest * effective_units >= _ENOUGH_FOR_CHI_SQUARE
        return np.where(applies, chdtrc(np.maximum(freedom, 1), statistics), np.nan)

    def of_gross_shift(self) -> NDArray:
        ranges, n_units = self.bins.ranges, self.sides.n_units
        units = self.totals
        if self._residuals is not None:
            units = self._residuals.groups_reached[: ranges.n_bins].copy()
            nos = ranges.starts[: self.bins.n_labels]
            units[nos] = np.minimum(self.totals[nos], n_units)
        unusual = np.minimum(ranges.sum(units) - ranges.max(units), n_units // 2)
        smaller_side = min(self.sides.n_held, n_units - self.sides.n_held)
        none = log_choose(n_units - unusual, smaller_side) - log_choose(n_units, smaller_side)
        return np.minimum(2 * np.exp(np.maximum(none, -log_choose(n_units, smaller_side))), 1)

    def _of_group_sums(self, which: NDArray, sums: NDArray) -> NDArray:
        assert self._residuals is not None
        values, repeats = self._residuals.values[which], self._residuals.repeats[which]
        return sum_p_values(values, repeats, sums, self._shares)

    def _sum_scores(self, counts: NDArray) -> NDArray:
        return self.bins.ranges.sum(self._scores.of_bin.T * counts)[:, self._scored].T.ravel()

    @cached_property
    def _n_rows(self) -> int:
        return int(self.totals[: self.bins.ranges.starts[1]].sum())

    @cached_property
    def _held_rows(self) -> int:
        return int(self.held[: self.bins.ranges.starts[1]].sum())

    @cached_property
    def _shares(self) -> tuple[float, float]:
        return self._held_rows / self._n_rows, self.sides.n_held / self.sides.n_units

    @cached_property
    def _surplus(self) -> NDArray:
        return self.held - self.totals * self._shares[0]

    @cached_property
    def _tested_bins(self) -> NDArray[np.bool_]:
        """Mask the bins to test for shift: the non-empty ones, less those that would repeat a test.

        That leaves out each label's "no" bin, and the first non-empty bin of a variable with only
        one or two.
        """
        ranges, occupied = self.bins.ranges, self.totals > 0
        mirrors = (ranges.running_sum(occupied) == 1) & ranges.spread(ranges.sum(occupied) <= 2)
        mirrors[ranges.starts[: self.bins.n_labels]] = True
        return occupied & ~mirrors

    @cached_property
    def _scored(self) -> NDArray[np.int64]:
        n_values = self.bins.ranges.sum((self.totals > 0) & ~self.bins.is_missing)
        return np.flatnonzero(self.bins.is_ordered & (n_values > 2))

    @cached_property
    def _scores(self) -> RankScores:
        ranges = self.bins.ranges
        ranks = centred_ranks(self.bins, self.totals)
        known = self.totals * ~self.bins.is_missing
        distances = np.abs(ranks)
        distances -= ranges.spread(divide(ranges.sum(distances * known), ranges.sum(known)))
        scores = np.stack([ranks, distances]) * ~self.bins.is_missing
        scores -= ranges.spread(scores[:, ranges.starts[:-1]])
        scores = np.round(scores * 2**30) / 2**30  # Sums are then exact, in any order of rows.
        firsts = np.full(len(self.bins.names), -1)
        firsts[self._scored] = ranges.n_bins + 2 * np.arange(len(self._scored))
        return RankScores(np.ascontiguousarray(scores.T), ranges.spread(firsts))

    def _find_residuals(self) -> Residuals | None:
        if self.sides.n_units == self._n_rows:
            return None
        averages = np.concatenate([self.totals, self._sum_scores(self.totals)]) / self._n_rows
        return group_residuals(self.bins.of_rows, self.sides, self._scores, averages)


def centred_ranks(bins: Bins, totals: NDArray) -> NDArray:
    """Each bin's middle rank within its variable, from -0.5 to 0.5. Missing values have 0."""
    ranges, known = bins.ranges, totals * ~bins.is_missing
    ranks = divide(ranges.running_sum(known) - known / 2, ranges.spread(ranges.sum(known)))
    return np.where(bins.is_missing, 0, ranks - 0.5)
