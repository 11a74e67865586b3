"""What a column of numbers stands for: flags, soft labels, counts, classes or measurements.

Missing values are NaN throughout.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.model.limits import MAX_COUNT
from evensplit.model.variables import MISSING

FEW_CLASSES = 20
"""An integer target with at most this many values is classes, barring strong signs otherwise.

Higher takes more counts and scores for classes, and lower more class ids for measurements.
"""
HARD_FROM = 0.5
"""A soft label (a probability) of at least this counts as yes."""
_MOST_STRETCHES = 1000
"""The most quantile bins for a continuous target. More stratifies it more finely, and is slower."""
_FEW_SINGLES = 4
"""Up to this many values that occur once may be stray codes, such as 99, among classes.

Higher tolerates more such codes, and takes more measurements for classes.
"""
_SMOOTH_FEATURE = 0.7
"""How smoothly a feature must vary with an integer target for that to count as continuous.

Lower, and the class ids of a taxonomy, whose neighbours are somewhat alike, would count too.
"""
_ROWS_TO_JUDGE = 200_000
"""The rows sampled to check whether features vary smoothly with a target. More is slower."""


class Tally(NamedTuple):
    """A column's distinct values in rising order, and the number of rows with each."""

    values: NDArray
    sizes: NDArray[np.int64]

    def rows_with(self, value: float) -> int:
        return int(self.sizes[self.values == value].sum())


def present(numbers: NDArray) -> NDArray:
    """Return the numbers that are not NaN."""
    if numbers.dtype.kind == "f" and (missing := np.isnan(numbers)).any():
        return numbers[~missing]
    return numbers


def is_whole(numbers: NDArray) -> bool:
    """Whether every number is a finite whole number."""
    if numbers.dtype.kind != "f":
        return True
    # The first few settle it for most measurements.
    parts = (numbers[:64], numbers)
    return all(((np.rint(part) == part) & np.isfinite(part)).all() for part in parts)


def tally(numbers: NDArray) -> Tally:
    """Count the rows with each distinct value, leaving out NaN."""
    known = present(numbers)
    if (span := _narrow_span(known)) is None:
        return Tally(*np.unique(known, return_counts=True))
    if len(span) == 2:  # Flags, for which a comparison is many times quicker than a bincount.
        n_lower = np.count_nonzero(known == span.start)
        return Tally(np.array(span), np.array([n_lower, len(known) - n_lower]))
    sizes = np.bincount(_offsets(known, span.start))
    used = np.flatnonzero(sizes)
    return Tally(used + span.start, sizes[used])


def rank(numbers: NDArray, distinct: NDArray) -> NDArray[np.int32]:
    """Each number's index in the sorted `distinct` values of its column, or -1 if it is NaN."""
    if numbers.dtype.kind == "f" and (missing := np.isnan(numbers)).any():
        ranks = np.full(len(numbers), -1, dtype=np.int32)
        ranks[~missing] = rank(numbers[~missing], distinct)
        return ranks
    if (span := _narrow_span(distinct, len(numbers))) is None:
        return distinct.searchsorted(numbers).astype(np.int32)
    if len(span) == len(distinct):
        return _offsets(numbers, span.start).astype(np.int32)
    rank_of = np.empty(len(span), dtype=np.int32)
    rank_of[_offsets(distinct, span.start)] = np.arange(len(distinct))
    return rank_of[_offsets(numbers, span.start)]


def rank_stretches(numbers: NDArray, column: Tally) -> NDArray[np.int32]:
    """Each value's index among fine quantile bins of a continuous target, or -1 if it is missing.

    A common value gets a bin to itself. So does any integer that repeats, since it may be a class.
    """
    values, sizes = column
    n_rows, is_whole_column = int(sizes.sum()), is_whole(values)
    n_stretches = _count_stretches(n_rows, is_whole_column)
    is_alone = sizes >= (2 if is_whole_column else max(n_rows / _MOST_STRETCHES, 4))
    is_first = np.diff((np.cumsum(sizes) - sizes) * n_stretches // max(n_rows, 1), prepend=-1) > 0
    is_first[1:] |= is_alone[1:] | is_alone[:-1]
    if is_whole_column:
        return np.append(np.cumsum(is_first) - 1, -1).astype(np.int32)[rank(numbers, values)]
    places = values[is_first].searchsorted(numbers, side="right") - 1
    return np.where(numbers == numbers, places, -1).astype(np.int32)


def _count_stretches(n_rows: int, is_whole_column: bool) -> int:
    """The number of quantile bins for a continuous target: a multiple of ten, to nest in deciles.

    `is_whole_column` means that its values are all integers. Otherwise a small table gets only ten
    bins, since stratifying finely makes scores optimistic on small data.
    """
    tens = max(n_rows // 100, 4) if is_whole_column else min(n_rows // 100, n_rows**2 // 300_000)
    return min(10 * max(tens, 1), _MOST_STRETCHES)


def _narrow_span(known: NDArray, n_rows: int = 0) -> range | None:
    """The range that spans the numbers in `known`, if it is small enough for a lookup table.

    None if it is not, or if the values are not all integers. A larger `n_rows` allows a wider
    range.
    """
    if not len(known) or not is_whole(known):
        return None
    low, high = int(known.min()), int(known.max())
    is_narrow = high - low <= 4 * max(len(known), n_rows) + 1024 and max(-low, high) < 2**53
    return range(low, high + 1) if is_narrow else None


def _offsets(whole: NDArray, low: int) -> NDArray[np.intp]:
    wide = whole.astype(np.intp, copy=False)
    return wide - low if low else wide


def number_names(numbers: NDArray) -> list[str]:
    """Numbers as text, the same for 7 and 7.0."""
    return [str(int(number)) if number % 1 == 0 else str(number) for number in numbers.tolist()]


def are_flags(values: NDArray) -> bool:
    """Whether every value is 1, 0 or -1, as in a yes/no column with unknown cells."""
    return bool(((values == 1) | (values == 0) | (values == -1)).all())


def are_shares(values: NDArray) -> bool:
    """Whether all values lie between 0 and 1, inclusive."""
    return bool(values.min(initial=0) >= 0 and values.max(initial=0) <= 1)


def are_counts(values: NDArray) -> bool:
    """Whether all values are whole numbers from 0 to `MAX_COUNT`."""
    in_range = values.min(initial=0) >= 0 and float(values.max(initial=0)) <= MAX_COUNT
    return bool(in_range) and is_whole(values)


def are_unknown(flags: NDArray, holds_zero: Any, holds_only_ones: Any) -> NDArray[np.bool_]:
    """Mark the yes/no cells whose value is unknown, given what else their column holds.

    An empty cell is unknown, unless the column holds only ones: then it means no. -1 is unknown if
    the column also holds zeros, and otherwise means no.
    """
    return (flags != flags) & ~holds_only_ones | (flags == -1) & holds_zero


def evident_flag_kind(column: Tally) -> str | None:
    """`flag` (yes/no) or `soft` (probabilities) if the values clearly are that, or else None."""
    if len(column.values) <= 2 and are_flags(column.values):
        return "flag"
    if not are_shares(column.values):
        return None
    zeros, ones, n_rows = column.rows_with(0), column.rows_with(1), column.sizes.sum()
    between = n_rows - zeros - ones
    has_few_between = between <= ones and between <= n_rows / 5
    has_one_level = len(column.values) == 2 and column.values[1] >= 0.9
    return "soft" if zeros and (has_few_between or has_one_level) else None


def target_kinds(columns: Sequence[Tally], n_targets: int) -> list[str]:
    """Classify each numeric label column as flag, soft, count, category or number.

    `n_targets` is the number of label columns in all, numeric or not.
    """
    if n_targets == 1:
        return [evident_flag_kind(column) or _class_or_number(column) for column in columns]
    countable = [are_counts(column.values) and not are_flags(column.values) for column in columns]
    with_zero = sum(
        is_countable and column.values[0] == 0
        for column, is_countable in zip(columns, countable, strict=True)
    )
    kinds = []
    for column, is_countable in zip(columns, countable, strict=True):
        if are_flags(column.values):
            kinds.append("flag")
        elif are_shares(column.values):
            kinds.append("soft")
        elif is_countable and (with_zero > 1 or column.rows_with(0) > column.sizes.sum() / 2):
            kinds.append("count")
        else:
            kinds.append(_class_or_number(column))
    return kinds


def kind_beside(kind: str, numbers: NDArray, column: Tally, features: Sequence[NDArray]) -> str:
    """Correct a label column's `kind` from `category` to `number` if it behaves like a quantity.

    It does if it has more than `FEW_CLASSES` distinct values and the mean of some feature changes
    smoothly from each value to the next. Otherwise `kind` is returned unchanged.
    """
    is_in_doubt = kind == "category" and len(column.values) > FEW_CLASSES
    return "number" if is_in_doubt and _vary_smoothly(features, numbers) else kind


def _class_or_number(column: Tally) -> str:
    return "category" if is_whole(column.values) and not _are_measurements(column) else "number"


def _are_measurements(column: Tally) -> bool:
    """Whether an integer target is a continuous measurement, and not class ids.

    It is if its values seldom repeat, its histogram is smooth, or treating them as classes would
    skew the hold-outs.
    """
    values, sizes = column
    n_rows, n_single = sizes.sum(), np.count_nonzero(sizes == 1)
    has_gaps = len(values) > 0 and int(values[-1]) - int(values[0]) >= len(values)
    # Measurements that are rare leave gaps between them, so without any the rare ones are classes.
    if has_gaps and _FEW_SINGLES < n_single < n_rows and _singles_skew(column):
        return True
    if len(values) <= FEW_CLASSES:
        has_long_tail = has_gaps and np.count_nonzero(sizes < 10) > _FEW_SINGLES
        return bool(n_single > 0.75 * n_rows or (has_long_tail and _covering_skews(column)))
    typical_size = np.dot(sizes, sizes) / n_rows
    if values[0] < -1 or (typical_size < 5 and n_single > n_rows / 10):
        return True
    if _are_numbered_by_size(column, has_gaps):
        return False
    # Related classes have near ids and somewhat like sizes, so a full range needs more evidence.
    return _smoothness(np.log(sizes)) > max(3 / np.sqrt(len(sizes)), 0.1 if has_gaps else 0.6)


def _singles_skew(column: Tally) -> bool:
    """Whether dropping the values that occur only once would noticeably shift the distribution.

    The limit is 1/sqrt(n_rows), on the mean (in standard deviations) or the cumulative
    distribution: about a third of the sampling noise in a 10% hold-out. A class with one row goes
    to train, so treating such values as classes would bias the hold-outs.
    """
    return _is_skewed(column, np.where(column.sizes > 1, column.sizes, 0))


def _covering_skews(column: Tally) -> bool:
    """Whether giving a 10% hold-out a row of every value with 3 or more rows would bias it.

    That over-represents values with 3 to 9 rows, and omits rarer ones. It counts as bias if the
    mean (in standard deviations) or the cumulative distribution shifts by over 1/sqrt(n_rows).
    """
    sizes = column.sizes
    return sizes.max() > 2 and _is_skewed(column, np.where(sizes > 2, sizes.clip(10), 0))


def _is_skewed(column: Tally, held_out: NDArray) -> bool:
    values, sizes = column.values.astype(np.float64), column.sizes
    shares = sizes / sizes.sum()
    change = held_out / held_out.sum() - shares
    spread = np.sqrt(shares @ (values - shares @ values) ** 2)
    skew = max(abs(change @ values) / spread, np.abs(change.cumsum()).max())
    return bool(skew > 1 / np.sqrt(sizes.sum()))


def _are_numbered_by_size(column: Tally, has_gaps: bool) -> bool:
    """Whether the values look like class ids numbered by frequency: sorted, or by a power law."""
    values, sizes = column
    steps = np.diff(sizes)
    if not has_gaps and (steps.max() <= 0 or steps.min() >= 0):
        return True
    falls_steeply = sizes[1:3].sum() >= 1.5 * sizes[3:5].sum()
    # Counts can fall as a power too, but their largest values lie far apart.
    has_full_tail = np.count_nonzero(values > values[-1] / 2) >= values[-1] / 6
    return bool(values[0] <= 1 and sizes.argmax() <= 1 and falls_steeply and has_full_tail)


def _vary_smoothly(features: Sequence[NDArray[np.uint8]], numbers: NDArray) -> bool:
    """Whether the mean of some feature's bin codes changes little from each value to the next."""
    step = len(numbers) // _ROWS_TO_JUDGE + 1
    ranks = rank(numbers[::step], tally(numbers[::step]).values)
    for codes in features:
        is_known = (ranks >= 0) & (codes[::step] != MISSING)
        sizes = np.bincount(ranks[is_known])
        means = np.bincount(ranks[is_known], codes[::step][is_known])[sizes > 0] / sizes[sizes > 0]
        if len(means) and _smoothness(means) > max(4 / np.sqrt(len(means)), _SMOOTH_FEATURE):
            return True
    return False


def _smoothness(series: NDArray[np.float64]) -> float:
    """The lag-1 autocorrelation. For arbitrary ids it is near 0, give or take 1/sqrt(n)."""
    spread = series - series.mean()
    return float(np.dot(spread[1:], spread[:-1]) / max(np.dot(spread, spread), 1e-9))
