"""Measures the evidence that a column identifies an entity, without using the column's name.

Two rows with the same value are *mates*. Each other column is a *witness*: it shows whether mates
are alike. Rows of the same age are alike, but so are rows of adjacent ages. Rows of the same
patient are alike, while rows of adjacent patient ids are not, and that difference is the evidence.
`python -m benchmarks entities` shows the effect of changing a constant.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.model.column_names import fold
from evensplit.model.ranks import mid_ranks

SURE = 4.0
"""The z-score that evidence needs. Lower finds entities in smaller tables, and more false ones."""
PAIRS = 1000
"""Roughly how many pairs of rows with the same value are compared, per column.

More detects fainter likeness, but is slower.
"""
_ABRUPT = 20
"""Another column jumps between adjacent ones of n ids if it changes by over `_ABRUPT`/n.

A smooth function changes by about 3/n. Lower takes years for ids, since prices and rates are the
same in all of a year's rows.
"""
_NEARLY_CONSTANT = 0.85
"""A column is no evidence if two random rows agree in it more often than this."""
_FEW_CLASSES = 10
"""A column with fewer values may complete a key. With more, any column would seem to form one."""
_MOST_AXES = 5
"""How many columns are tried, in pairs, for forming a three-column key. More is slower."""


@dataclass(frozen=True, eq=False)
class Sampled:
    """One column's values in the rows sampled for detecting ids, as integer codes."""

    name: str
    codes: NDArray[np.intp]
    """Each row's index among the sorted distinct values, or -1 if its value is missing."""
    kind: Literal["text", "whole", "counter", "number", "time"]
    """The type of its values. A counter holds integers from 0 or 1 up, and skips few."""
    sources: tuple[str, ...] = ()
    """The columns that this one was derived from, if it combines two or is a part of one."""
    pattern: str | None = None
    """If the values are a part of another column's text, the regex that captures that part."""

    @cached_property
    def sizes(self) -> NDArray[np.intp]:
        return np.bincount(self.codes + 1)[1:]

    @cached_property
    def n_values(self) -> int:
        return int(np.count_nonzero(self.sizes))

    @cached_property
    def n_pairs(self) -> int:
        return int(self.sizes @ (self.sizes - 1)) // 2

    @cached_property
    def agreement(self) -> float:
        """The probability that two random rows have the same value."""
        n_rows = int(self.sizes.sum())
        return 2 * self.n_pairs / max(n_rows * (n_rows - 1), 1)

    @cached_property
    def is_even(self) -> bool:
        """Whether the values repeat, with counts more nearly equal than chance would make them."""
        sizes = self.sizes[self.sizes > 0]
        return bool(sizes.var() < 0.4 * (sizes.mean() - 1) and sizes.mean() > 1.5)

    def pairs_shared_with(self, other: "Sampled") -> int:
        """The number of pairs of rows that have the same value in both columns."""
        both = self.codes * len(other.sizes) + other.codes
        both = np.sort(both[(self.codes >= 0) & (other.codes >= 0)])
        sizes = np.diff(np.flatnonzero(np.diff(both, prepend=-1, append=-1)))
        return int(sizes @ (sizes - 1)) // 2

    def joined(self, other: "Sampled") -> "Sampled":
        """Combine two columns into one that has a value for each distinct pair of their values."""
        both = np.unique(self.codes * len(other.sizes) + other.codes, return_inverse=True)[1]
        has_both = (self.codes >= 0) & (other.codes >= 0)
        sources = tuple(sorted([self.name, other.name], key=fold))
        return Sampled("&".join(sources), np.where(has_both, both, -1), "whole", sources)

    def lies_within(self, other: "Sampled") -> bool:
        """Whether this column is nested in `other`, as pupils are in schools.

        Nearly all pairs of rows that share a value here must share one in `other`. That is always
        true if no value repeats.
        """
        return self.pairs_shared_with(other) >= 0.97 * self.n_pairs


class Signs(NamedTuple):
    """The evidence that a column identifies an entity. The lists name columns, strongest first."""

    constant: list[str]
    """Columns that are constant within each value, and change from one value to the next."""
    alike: list[str]
    """Columns in which rows of the same value are more alike than rows of adjacent values."""
    has_trend: bool
    """Whether some measurement changes smoothly with the value, as it would with time."""
    partner: Sampled | None
    """A column that forms a unique key with this one, as a visit number does with a patient."""
    runs: float
    """The share of a column's repeated values that directly follow a row with the same value."""
    likeness: NDArray
    """For each of `Sample.columns`, how alike in it the rows are that share the tested value.

    0 means no more than random rows, and 1 means equal.
    """


class Sample:
    """Sampled rows, prepared for measuring distances between them in every column."""

    def __init__(self, columns: Sequence[Sampled], positions: NDArray, contents: NDArray) -> None:
        """Store the sampled columns, with their values as numbers for measuring distances.

        `positions` are the rows' numbers in the table, and `contents` their hashes.
        """
        self.columns, self.positions, self.contents = columns, positions, contents
        self._table_order = np.argsort(positions)
        self._is_text = np.array([it.kind == "text" for it in columns], bool)
        self._are_codes = np.array([it.kind not in ("number", "time") for it in columns], bool)
        self._n_values = np.array([it.n_values for it in columns])
        self._agreement = np.array([it.agreement for it in columns])
        self._spread = 1 - self._agreement  # The mean distance between two random rows.
        self._places = np.empty((len(positions), len(columns)), np.float32)
        for number, column in enumerate(columns):
            places = np.arange(len(column.sizes), dtype=float)
            if column.kind != "text":  # Distances between numbers are shares of the rows.
                shares = column.sizes / max(column.sizes.sum(), 1)
                places = mid_ranks(column.sizes)
                self._spread[number] = 2 * shares @ (places * (2 * places - 1))
            self._places[:, number] = np.append(places, np.nan)[column.codes]

    def signs(self, column: Sampled, *silent: str) -> Signs:
        """Measure the evidence that `column` is an id, such as a patient's.

        The evidence includes whether rows that share a value are alike in other columns, whether
        they are consecutive, and whether it forms a unique key with another column. The columns
        that it was derived from, and those named in `silent`, are ignored.
        """
        silent = (*silent, column.name, *column.sources)
        mates, neighbours, z, n_agreeing, n_pairs = self._distances(column)
        is_other = np.array([it.name not in silent for it in self.columns], bool)
        is_alias = self._are_codes & (self._n_values == column.n_values)
        is_heard = is_other & (self._agreement < _NEARLY_CONSTANT) & ~(is_alias & (mates == 0))
        jump, likeness = neighbours - mates, 1 - mates
        # Among a few values, even a smooth function takes large steps from one to the next.
        smooth = 3 / (column.n_values - 1) if 4 < column.n_values < 10 else 0
        is_alike = is_heard & (z > SURE) & (jump > np.maximum(likeness * max(smooth, 1 / 2), 0.1))
        in_order = column.codes[self._table_order]
        in_order = in_order[in_order >= 0]
        n_repeats = max(len(in_order) - column.n_values, 1)
        runs = int(np.count_nonzero(np.diff(in_order) == 0)) / n_repeats
        # Ids that were counted down a sorted table have like neighbours, yet less so than ages do.
        is_abrupt = is_heard & (z > SURE) & (jump > max(_ABRUPT / column.n_values, 0.25))
        is_abrupt &= runs > 0.95 and column.kind != "text"
        is_constant = (is_alike | is_abrupt) & (mates < 0.03)
        is_fine = ~self._is_text & (self._n_values >= 10)
        is_trend = (likeness * np.sqrt(n_pairs) > SURE) & (mates > 0.03)
        is_trend &= jump < likeness * max(smooth, 1 / 4)
        may_pair = is_other & (n_agreeing <= n_pairs * self._agreement / 3)
        ranked = np.argsort(-jump, kind="stable")
        return Signs(
            [self.columns[it].name for it in ranked[is_constant[ranked]]],
            [self.columns[it].name for it in ranked[(is_alike & ~is_constant)[ranked]]],
            bool((is_other & is_fine & is_trend).any()),
            _partner(column, [self.columns[it] for it in np.flatnonzero(may_pair).tolist()]),
            runs,
            likeness,
        )

    def grid_partner(self, column: Sampled) -> Sampled | None:
        """Find two columns that form a unique key with `column`, combined as one, or None.

        A site and a voltage may do so with a wafer.
        """
        even = [it for it in self.columns if it.is_even and it is not column]
        axes = sorted(even, key=lambda it: (it.n_values, it.name))[:_MOST_AXES]
        return _partner(column, [one.joined(other) for one, other in combinations(axes, 2)])

    def partner_within_class(self, column: Sampled, alike: Sequence[str]) -> Sampled | None:
        """Find a time column that forms a unique key with `column` and a category column, or None.

        For example, sales may have a row per shop, currency and day, where most shops use one
        currency. `column` (the shop) must be text. The category is one of `alike`, the columns that
        it predicts.
        """
        classes = [it for it in self.columns if it.name in alike and it.n_values < _FEW_CLASSES]
        if column.kind != "text" or not classes:
            return None
        times = [it for it in self.columns if it.kind == "time"]
        return _partner(column.joined(max(classes, key=lambda it: it.n_values)), times)

    def _distances(self, column: Sampled) -> tuple[NDArray, ...]:
        """Measure, in each column, how alike the rows are that share a value of `column`.

        Returns five arrays with an entry per column: the mean distance to a row with the same
        value, that to a row with an adjacent value (for both, 1 is chance), their difference in
        standard errors, the number of same-value pairs that agree, and the number of pairs
        compared.
        """
        rows, mates, neighbours = _triples(column)
        # Skip identical rows, which are alike whatever the column, unless it is a part of a name.
        differs = (self.contents[rows] != self.contents[mates]) | bool(column.pattern)
        own = self._places[rows[differs]]
        to_mate, to_neighbour = (
            np.minimum(np.abs(own - self._places[it[differs]]), 1) for it in (mates, neighbours)
        )
        is_gap = np.isnan(to_mate + to_neighbour)
        n_pairs, n_agreeing = len(own) - is_gap.sum(axis=0), ((to_mate == 0) & ~is_gap).sum(axis=0)
        to_mate[is_gap] = to_neighbour[is_gap] = 0
        near, far = to_mate.sum(axis=0), to_neighbour.sum(axis=0)
        z = (far - near) / np.sqrt(np.square(to_neighbour - to_mate).sum(axis=0) + 1e-9)
        by_chance = np.maximum(n_pairs * self._spread, 1e-9)
        return near / by_chance, far / by_chance, z, n_agreeing, n_pairs


def _triples(column: Sampled) -> tuple[NDArray, NDArray, NDArray]:
    """Sample triples of rows: a row, one with the same value, and one with an adjacent value.

    Returns three aligned arrays of row indices. The triples per value are capped, so that a common
    value does not dominate.
    """
    sizes = column.sizes[column.sizes > 0]
    codes = column.codes.astype(np.int16) if len(column.sizes) < 2**15 else column.codes
    order = np.argsort(codes, kind="stable")[len(codes) - sizes.sum() :]
    starts, repeated = np.cumsum(sizes) - sizes, np.flatnonzero(sizes > 1)
    repeated = repeated[:: len(repeated) // PAIRS + 1]
    counts = np.minimum(sizes[repeated] - 1, 2 * PAIRS // max(len(repeated), 1))
    values = np.repeat(repeated, counts)
    nth = np.arange(len(values)) - np.repeat(np.cumsum(counts) - counts, counts)
    adjacent = np.abs(values + 1 - nth % 2 * 2)
    adjacent[adjacent == len(sizes)] -= 2
    at = starts[values] + nth
    return order[at + 1], order[at], order[starts[adjacent] + nth % sizes[adjacent]]


def _partner(column: Sampled, others: Sequence[Sampled]) -> Sampled | None:
    for other in sorted(others, key=lambda it: -it.agreement):
        if column.n_pairs * other.agreement < SURE**2:
            break
        filled = np.bincount(column.codes[other.codes >= 0] + 1, minlength=1)[1:]
        expected = filled @ (filled - 1) / 2 * other.agreement
        if expected >= SURE**2 and column.pairs_shared_with(other) < expected / 5:
            return other
    return None
