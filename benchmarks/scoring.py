"""Scores a split from its assignment alone, with none of the package's code."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse


class Score(NamedTuple):
    """All four are 0 for a perfect split."""

    size_error: int
    """The most rows by which a subset misses its share, rounded either way."""
    labels_off: int
    """Labels that miss their rounded share somewhere, beyond what covering every subset takes."""
    empty_cells: int
    """Subsets that lack a label, counted over the labels that have a row for each subset."""
    pair_excess: int
    """Rows beyond the rounded shares, summed over all pairs of labels and all subsets."""

    def __str__(self) -> str:
        return "/".join(map(str, self))


def score(labels: Any, assignment: NDArray, fractions: Sequence[float]) -> Score:
    matrix = sparse.csr_array(labels, dtype=np.int64)
    counts = count_labels(matrix, assignment, len(fractions))
    sizes, holders = np.bincount(assignment, minlength=len(fractions)), matrix.sign().sum(axis=0)
    excess = _pair_excess(matrix.sign(), assignment, fractions)
    return Score(*score_counts(sizes, counts, fractions, holders), excess)


def score_counts(
    sizes: NDArray, counts: NDArray, fractions: Sequence[float], holders: NDArray | None = None
) -> tuple[int, int, int]:
    """A score's first three parts. `holders` are the rows with each label, if counts exceed 1."""
    has_enough_rows = (counts.sum(axis=0) if holders is None else holders) >= len(fractions)
    low, high = allowed_counts(counts.sum(axis=0), fractions, has_enough_rows)
    return (
        int(_beyond_shares(sizes[:, None], fractions).max()),
        int(np.any((counts < low) | (counts > high), axis=0).sum()),
        int(np.count_nonzero(counts[:, has_enough_rows] == 0)),
    )


class Distance(NamedTuple):
    """How far off a split is, where none is exact."""

    chi_square: float
    """Over labels and subsets: the squared rows beyond the rounded share, over that share or 1."""
    untrained: int
    """Labels that the first subset lacks."""
    starved: int
    """Labels on ten rows or more, of which the first subset has under half."""

    def __str__(self) -> str:
        digits = 0 if self.chi_square >= 10 else 1
        return f"{self.chi_square:,.{digits}f}/{self.untrained:.0f}/{self.starved:.0f}"


def distance(labels: Any, assignment: NDArray, fractions: Sequence[float]) -> Distance:
    counts = count_labels(sparse.csr_array(labels, dtype=np.int64), assignment, len(fractions))
    counts = counts[:, counts.any(axis=0)]
    totals = counts.sum(axis=0)
    squares = _beyond_shares(counts, fractions) ** 2 / np.outer(fractions, totals).clip(min=1)
    is_starved = (totals >= 10) & (counts[0] < totals / 2)
    return Distance(float(squares.sum()), int((counts[0] == 0).sum()), int(is_starved.sum()))


def count_labels(labels: Any, assignment: NDArray, n_subsets: int) -> NDArray[np.int64]:
    """Subsets x labels."""
    return np.array([(assignment == k).astype(np.int64) @ labels for k in range(n_subsets)])


def allowed_counts(
    totals: NDArray, fractions: Sequence[float], must_cover: NDArray | bool = False
) -> tuple[NDArray, NDArray]:
    """Subsets x labels: the least and the most that count as a label's share."""
    exact = np.round(np.outer(fractions, totals), 8)
    low = np.floor(exact)
    borrowed = (low == 0).sum(axis=0) * must_cover - (totals - low.sum(axis=0))
    return low - borrowed.clip(min=0), np.ceil(exact)


def relative_label_distance(labels: Any, folds: NDArray) -> float:
    """rLD: the mean relative error of a label's rate in a fold."""
    counts = count_labels(labels, folds, folds.max() + 1)
    counts = counts[:, counts.any(axis=0)]
    overall = counts.sum(axis=0) / len(folds)
    return float(np.mean(np.abs(counts / np.bincount(folds)[:, None] / overall - 1)))


def _beyond_shares(counts: NDArray, fractions: Sequence[float]) -> NDArray:
    return np.abs(counts - counts.clip(*allowed_counts(counts.sum(axis=0), fractions)))


def _pair_excess(flags: sparse.csr_array, assignment: NDArray, fractions: Sequence[float]) -> int:
    pairs = sparse.triu(flags.T @ flags, k=1).nonzero()
    if not len(pairs[0]):
        return 0
    subsets = (flags[assignment == k] for k in range(len(fractions)))
    counts = np.array([(rows.T @ rows).tocsr()[pairs] for rows in subsets])
    return int(_beyond_shares(counts, fractions).sum())
