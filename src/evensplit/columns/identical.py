"""Finds identical rows, and judges whether they are copies or coincidence.

The columns are divided into two halves. If rows repeat by chance, far more pairs agree in one half
than in both. Copies agree in both, and hardly any other pair agrees in either. A few correlated
columns with few values can fool that test. In such a table, rows that differ in just one column
must be rare too, since chance makes more of those than of identical rows.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evensplit.columns.binning import for_quantiles
from evensplit.model.agreement import number_label_sets
from evensplit.model.counts import Frequencies
from evensplit.model.sorted_hashes import sort_hashes
from evensplit.model.union_find import link_rows

SAMPLE = 2**14
"""The rows sampled to estimate chance agreement. More detects rarer chances, and is slower."""
BEYOND_CHANCE = 20
"""Identical pairs are copies if there are this many times more than chance would give.

Lower links more rows that only coincide, and higher misses copies in tables with few distinct
values.
"""
MANY_VALUES = 20
"""A numeric column with this many values is detailed enough to tell copies from chance.

The test of rows that differ in just one column is then skipped. Lower takes more coincidences for
copies.
"""
MANY_COLUMNS = 12
"""The number of varying columns from which a table counts as detailed.

So does one with a measurement of `MANY_VALUES` values. A detailed table skips the test of rows that
differ in just one column. Lower takes more coincidences for copies.
"""
MAX_COPIES, MAX_COPIES_OF_TEXT = 25, 4
"""If rows repeat more often than this, the table is taken to have too few distinct values to tell
copies by. The second limit is for a table with ids or text.
"""


class Repeats(NamedTuple):
    numbers: NDArray[np.int32] | None
    """A number per row, shared by identical rows. None when all rows differ."""
    sample: NDArray[np.int64]
    """The rows on which to judge copies, chosen by hash so that row order does not matter."""
    wider_sample: NDArray[np.int64] | None
    """A larger sample of rows, to estimate quantiles. None if the table is short enough to sort."""
    frequencies: Frequencies


class Witness(NamedTuple):
    """One column's values in the sampled rows, used to judge whether identical rows are copies."""

    values: NDArray | None
    """The values, as numbers or codes. None for a column of ids or free text."""
    is_measured: bool = False
    is_prose: bool = False
    """Whether the column holds many different sentences, which are not repeated by chance."""


def find_repeats(contents: NDArray[np.uint64], in_whole: Frequencies | None = None) -> Repeats:
    """Find the identical rows from their hashes, `contents`, and count how often rows repeat.

    The result also holds a sample of rows for judging whether these are copies or coincidence, and
    one for estimating quantiles. If `contents` cover only a sample of the table, `in_whole` gives
    the whole table's counts.
    """
    order, repeats = sort_hashes(contents)
    sample = order[:: -(-len(order) // SAMPLE)].copy()
    if not (repeats.any() or (in_whole and in_whole.n_pairs)):
        return Repeats(None, sample, for_quantiles(order), Frequencies.of_distinct(len(order)))
    codes = np.empty(len(order), dtype=np.int32)
    codes[order] = np.cumsum(~repeats, dtype=np.int32)
    numbers = link_rows([codes], len(order))
    counted = in_whole or Frequencies.of(np.bincount(numbers))
    return Repeats(numbers, sample, for_quantiles(order), counted)


def beyond_coincidence(repeats: Repeats, witnesses: Sequence[Witness], labels: csr_array) -> bool:
    """Whether the table's identical rows are true copies, too many to be equal by chance.

    The chance is estimated from the `labels` and `witnesses`, each column's values in a sample of
    rows. With a column of prose, identical rows always count as copies.
    """
    if repeats.numbers is None:
        return False
    if any(witness.is_prose for witness in witnesses):
        return True
    counted = repeats.frequencies
    n_rows, n_distinct = counted.n_rows, counted.n_values
    has_text = any(witness.values is None for witness in witnesses)
    if has_text and counted.median_size <= MAX_COPIES_OF_TEXT:
        return True
    columns = [(_ranks(it.values), it.is_measured) for it in witnesses if it.values is not None]
    varying = [ranks for ranks, _ in columns if ranks.any()]
    n_fine = sum(measured and ranks.max() >= _many(n_distinct) for ranks, measured in columns)
    has_many_copies = n_rows > MAX_COPIES * n_distinct
    is_coarse = n_fine < (2 if has_many_copies else 1) and len(varying) < MANY_COLUMNS
    if is_coarse and has_many_copies:
        return False

    varying = [number_label_sets(labels[repeats.sample]), *varying]
    one, other = _halves(varying)
    chance = max(_agreement(one) * _agreement(other), _near_misses(varying) if is_coarse else 0)
    return counted.n_pairs >= BEYOND_CHANCE * chance * n_rows * (n_rows - 1) / 2


def _near_misses(columns: Sequence[NDArray]) -> float:
    """The probability that two rows differ in exactly one column.

    At least one such pair is assumed, since the rows are a sample.
    """
    weights = np.random.default_rng(0).integers(2**63, size=(len(columns), 1), dtype=np.uint64)
    terms = np.array(columns, dtype=np.uint64) * weights
    rows = terms.sum(axis=0)
    n_pairs = sum(_pairs(_ranks(rows - term)) for term in terms) - len(terms) * _pairs(_ranks(rows))
    return max(n_pairs, 1) / max(len(rows) * (len(rows) - 1) // 2, 1)


def _many(n_distinct: int) -> int:
    return min(MANY_VALUES, n_distinct * 3 // 4)


def _halves(columns: Sequence[NDArray]) -> list[NDArray]:
    """Divide the columns into two sets that tell rows apart about equally well.

    Returns, for each set, a number per row that is shared by rows which agree in all its columns.
    Of a very wide table, only the columns that best tell rows apart are used.
    """
    halves = [np.zeros_like(columns[0]), np.zeros_like(columns[0])]
    for ranks in sorted(columns, key=_agreement)[: 8 * MANY_COLUMNS]:
        coarser = int(_agreement(halves[1]) > _agreement(halves[0]))
        halves[coarser] = _ranks(halves[coarser] * len(ranks) + ranks)
    return halves


def _ranks(values: NDArray) -> NDArray[np.intp]:
    return np.unique(values, return_inverse=True)[1]


def _pairs(numbers: NDArray) -> int:
    sizes = np.bincount(numbers)
    return int(np.dot(sizes, sizes - 1)) // 2


def _agreement(ranks: NDArray) -> float:
    """The probability that two random rows have the same value.

    At least one pair is counted, since the rows are a sample.
    """
    return max(_pairs(ranks), 1) / max(len(ranks) * (len(ranks) - 1) // 2, 1)
