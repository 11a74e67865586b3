"""Builds the matrix of what each row or group adds to each count that is to be balanced.

Each count is a *stratum*. Rows or groups that add the same are merged into one *profile*.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import block_diag, csc_array, csr_array, hstack

from evensplit.engine.features.trades import bin_marks
from evensplit.engine.posing.pairs import label_pairs
from evensplit.engine.posing.profiles import Profiles, find_profiles
from evensplit.engine.rounding import MEASURED_FROM
from evensplit.model.variables import MISSING, Variables
from evensplit.options.split import SplitOptions

_HOLDER_WEIGHT = 2.0
"""The weight of balancing the rows that have a counted label, where a plain label has 1.

Raising this or one of the next three weights favours that aim over the others in the search.
"""
_PAIR_WEIGHT = 0.5
"""The weight of balancing each pair of labels: see the pair excess in the `labels` benchmark."""
_LENGTH_WEIGHT = 0.25
"""The weight of balancing how many labels a row has."""
_FEATURE_WEIGHT = 0.5
"""The weight of balancing each coarse feature bin."""
_TARGET_BINS = 10
"""Quantile bins per numeric target, an even number. More is finer, and harder to meet exactly."""
_RANK_BINS = 20
"""Quantile bins for ranks and pixel counts, an even number. More is finer, and slower to search."""
_HEAVY_TIE = 0.01
"""A target value on this share of the rows, such as a cap or a zero, is balanced like a class.

Lower balances more single values, and gives the search more counts to meet.
"""
_LARGE_LABEL = 0.02
"""The share of all pixels that a class needs for its per-image amounts to be balanced too.

Doing that for smaller classes would push their totals too far off target.
"""
_FEATURE_BINS = (12, 32)
"""The bounds on coarse bins per feature. More balance finer shape, and slow the search."""
_FEW_UNITS = 4
"""With fewer interchangeable rows or groups than this, swaps cannot balance their features.

Higher has the search balance features more often, which is slower. A target value also needs this
many rows to be balanced like a class (see `_HEAVY_TIE`).
"""
_MAX_FEATURE_MARKS = 2_000_000
"""Above this many rows times features, the search ignores features and leaves them to the swaps.

Higher balances larger tables of small profiles better, in more time and memory.
"""
_MAX_PAIR_CELLS = 1_000_000
"""The cap on pairs of labels times subsets. More balances rarer pairs, in more time and memory."""


class Strata(NamedTuple):
    """The counts to balance (strata), their weights, and what each row or group adds to them."""

    of_unit: NDArray[np.int32]
    """For each row or group, the number of its profile: a set of interchangeable ones."""
    copies: NDArray[np.int64]
    """The number of rows or groups in each profile."""
    amounts: csc_array
    """Shape (n_profiles, n_strata): what one row or group of a profile adds to each count."""
    weights: NDArray[np.float64]
    """For each count to balance, the cost of being off by one."""
    n_labels: int
    n_hard: int
    """The number of leading columns that enter the cost: the size, labels and numeric targets.

    The other columns are "soft": they only break ties.
    """
    has_counts: bool
    """Whether some row has a label more than once.

    The number of rows that have such a label is then balanced too.
    """


def build_strata(variables: Variables, options: SplitOptions, salt: np.uint64) -> Strata:
    """Choose and weight the counts to balance, and merge interchangeable rows or groups."""
    hard, soft = _hard_marks(variables), _soft_marks(variables)
    marks = hard[0] if len(hard + soft) == 1 else hstack(hard + soft, format="csr")
    rows, units = _profiles(marks, variables, salt)
    n_marks = marks.shape[1]
    if (coarse := _coarse_features(variables, units)) is not None:
        rows, units = _profiles(hstack([marks, coarse], format="csr"), variables, salt)

    n_labels = variables.labels.counts.shape[1]
    marked = rows.matrix.tocsc()
    mark_weights = _weights_per_typical_amount(marked, rows.copies)
    mark_weights[n_marks:] *= _FEATURE_WEIGHT
    blocks = [_one_hot(np.zeros(len(rows.copies), np.int32)), marked]
    weights = [np.ones(1), mark_weights]
    if has_counts := bool(marked.data[: marked.indptr[n_labels]].max(initial=1) > 1):
        blocks.append(_holders_of_counts(marked[:, :n_labels]))
        weights.append(np.full(blocks[-1].shape[1], _HOLDER_WEIGHT))
    if options.order == 2 and n_labels > 1:
        labels = marked if marked.shape[1] == n_labels else marked[:, :n_labels]
        pairs = label_pairs(labels, rows.copies, _MAX_PAIR_CELLS // len(options.shares))
        if pairs.shape[1]:
            lengths = _one_hot(np.bincount(labels.indices, minlength=labels.shape[0]))
            blocks += [pairs, lengths]
            weights += [np.full(pairs.shape[1], _PAIR_WEIGHT)]
            weights += [np.full(lengths.shape[1], _LENGTH_WEIGHT)]

    amounts = _side_by_side(blocks)
    if variables.units is not None:
        amounts = (units.matrix @ amounts.tocsr()).tocsc()
        if options.fractions_count == "groups":
            amounts.data[: len(units.copies)] = 1
    all_weights, n_hard = np.concatenate(weights), 1 + sum(block.shape[1] for block in hard)
    return Strata(units.of_row, units.copies, amounts, all_weights, n_labels, n_hard, has_counts)


def _holders_of_counts(labels: csc_array) -> csc_array:
    """Keep the columns of `labels` that have a count above 1, and reduce them to 0/1 presence."""
    return labels[:, np.flatnonzero((labels > 1).sum(axis=0))].sign()


def _profiles(marks: csr_array, variables: Variables, salt: np.uint64) -> tuple[Profiles, Profiles]:
    """Find the distinct rows of `marks`, and then the distinct groups.

    Two groups are equal if they have as many of each distinct row. Without groups, both results are
    the same.
    """
    rows, units, repeats = find_profiles(marks, salt), variables.units, variables.repeats
    if units is None:
        return rows, rows
    if repeats is None:
        repeats = np.ones_like(units)
    else:
        rows = rows._replace(copies=np.bincount(rows.of_row, repeats).astype(np.int64))
    return rows, find_profiles(csr_array((repeats, (units, rows.of_row))), salt)


def _hard_marks(variables: Variables) -> list[csr_array]:
    """Return sparse matrices of what each row adds to the main counts to balance across subsets.

    Those are the labels, the quantile ranges of large label counts such as pixels, and the quantile
    ranges and very common values of numeric targets.
    """
    blocks = [counts := variables.labels.counts]
    if counts.data.max(initial=1) >= MEASURED_FROM and (bins := _measured_bins(counts.tocsc())).nnz:
        blocks.append(_tails(bins, _RANK_BINS))
    for number, column in enumerate(variables.columns):
        if column.is_target:
            blocks += [
                _tails(bin_marks(variables, [number], _TARGET_BINS), _TARGET_BINS),
                _heavy_ties(variables, number),
            ]
    return blocks


def _soft_marks(variables: Variables) -> list[csr_array]:
    """Return sparse matrices of what each row adds to counts that only break ties between splits.

    Those are missing label values, and fine rank bins of integer labels or of a single target.
    """
    blocks = [] if variables.labels.unknown is None else [variables.labels.unknown]
    n_targets = sum(column.is_target for column in variables.columns)
    if variables.labels.names and len(variables.ranks) > n_targets:
        blocks += [_rank_bins(ranks) for ranks in variables.ranks]
    elif len(variables.ranks) == 1 and variables.units is None and not variables.labels.names:
        blocks += [_rank_bins(variables.ranks[0]), _one_hot(variables.ranks[0] + 1).tocsr()]
    return blocks


def _measured_bins(labels: csc_array) -> csr_array:
    """Bin each row's amount of a label by quantile, and one-hot encode the bins.

    Only major labels with large amounts, such as pixel counts, are binned, on the rows that have
    them. Otherwise a subset could have its share of a class's pixels in a few images, or in many
    with a speck.
    """
    totals = labels.sum(axis=0, dtype=np.float64)
    least = np.maximum(MEASURED_FROM * np.diff(labels.indptr), _LARGE_LABEL * totals.sum())
    labels = labels[:, np.flatnonzero(totals >= least)]
    label = np.arange(labels.shape[1]).repeat(lengths := np.diff(labels.indptr))
    keys = label << 32 | labels.data
    below = np.sort(keys).searchsorted(keys) - labels.indptr[label]
    bins = label * (_RANK_BINS + 1) + below * _RANK_BINS // lengths[label]
    shape = labels.shape[0], labels.shape[1] * (_RANK_BINS + 1)
    return csr_array((np.ones(len(bins), np.int32), (labels.indices, bins)), shape)


def _tails(bins: csr_array, n_bins: int) -> csr_array:
    """Convert one-hot quantile bins to cumulative ones: the lowest and highest 10%, 20%, ... 50%.

    The bin for missing values is kept. Separate bins would not tell a near miss from a subset that
    has only the highest values.
    """
    half = np.tri(n_bins // 2, dtype=np.int32)
    tails = block_diag([half.T, half, [[1]]] * (bins.shape[1] // (n_bins + 1)), "csr")
    return (bins @ csr_array(tails)).sorted_indices()


def _rank_bins(ranks: NDArray[np.int32]) -> csr_array:
    sizes = np.bincount(ranks + 1)
    bins = (np.cumsum(sizes) - sizes) * _RANK_BINS // len(ranks)
    return _one_hot(bins.astype(np.uint8)[ranks + 1]).tocsr()


def _heavy_ties(variables: Variables, number: int) -> csr_array:
    """One-hot encode the very common values of target column `number`, such as a cap or a zero."""
    column, is_heavy = variables.columns[number], np.zeros(MISSING + 1, bool)
    is_common = column.sizes >= max(_HEAVY_TIE * variables.n_rows, _FEW_UNITS)
    is_heavy[: len(column.sizes)] = is_common & (column.lows == column.highs)
    return csr_array(np.eye(MISSING + 1, dtype=np.int8)[:, is_heavy])[variables.codes[:, number]]


def _coarse_features(variables: Variables, units: Profiles) -> csr_array | None:
    """One-hot encode coarse feature bins for the rows or groups whose labels few others share.

    Features are normally balanced by swapping rows with equal labels. These have too few partners,
    so their bins are balanced like labels. Returns None if there are no features, if such rows are
    a minority, since swaps among the others make up for them, or if the matrix would be too large.
    """
    features = [number for number, column in enumerate(variables.columns) if not column.is_target]
    if not features:
        return None
    lonely = (units.copies < _FEW_UNITS)[units.of_row]
    lonely = lonely if variables.units is None else lonely[variables.units]
    n_lonely = np.count_nonzero(lonely)
    if 2 * n_lonely < len(lonely) or n_lonely * len(features) > _MAX_FEATURE_MARKS:
        return None
    n_bins = np.clip(np.sqrt(units.copies[units.copies < _FEW_UNITS].sum()) / 5, *_FEATURE_BINS)
    return bin_marks(variables, features, int(n_bins), rows=lonely)


def _weights_per_typical_amount(marks: csc_array, copies: NDArray[np.int64]) -> NDArray[np.float64]:
    """Each column's weight: 1 over its mean amount on the rows that have it.

    A miss by one typical row then costs the same for a count of pixels as for a yes/no label.
    """
    if not marks.nnz or marks.data.max() == 1:
        return np.ones(marks.shape[1])
    return np.maximum(copies @ marks.sign(), 1) / np.maximum(copies @ marks, 1)


def _one_hot(values: NDArray) -> csc_array:
    starts = np.concatenate([[0], np.cumsum(np.bincount(values))], dtype=np.int32)
    members = np.argsort(values, kind="stable").astype(np.int32)
    return csc_array((np.ones(len(values), np.int8), members, starts))


def _side_by_side(blocks: list[csc_array]) -> csc_array:
    """Stack CSC matrices horizontally, without the overhead that `hstack` has on small inputs."""
    lengths = np.concatenate([[0], *(np.diff(block.indptr) for block in blocks)])
    amounts = np.concatenate([block.data for block in blocks], dtype=np.float64)
    members = np.concatenate([block.indices for block in blocks], dtype=np.int32)
    starts = np.cumsum(lengths, dtype=np.int32)
    return csc_array((amounts, members, starts), (blocks[0].shape[0], len(starts) - 1))
