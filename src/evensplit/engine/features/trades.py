"""Balances each feature's distribution by trading units of one profile, so labels stay as they are.

The cost is a sum over columns, each seen alone. Pairing rows that are near in all columns at once
would put a close neighbour of every held-out row in train, and so flatter a model's score.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evensplit.compiled import inner_kernel, kernel_step
from evensplit.engine.stream import Stream, uniform
from evensplit.model.variables import MISSING, BinnedColumn, Variables

_N_CODES = MISSING + 1
_APART = 2.0
"""Codes this far apart have nothing in common: categories, and the code of a missing value."""
_NARROW_HEIGHT = np.float32(0.5)
_NARROWNESS = np.float32(48)
_SAMPLES = 24
_HEAT = 0.15
"""At first a trade may raise the cost by this much per column, to get out of local minima."""
_COOLING_STEPS = 10
_MOST_CELL_MOVES = 3e6
_BLOCK_COLUMNS = 512


class _Field(NamedTuple):
    """The cost of an imbalance, in the form that prices a row with one look-up per column."""

    positions: NDArray[np.float32]
    """Columns x codes. The nearer two codes are, the better one stands in for the other."""
    weights: NDArray[np.float32]
    """Per column."""
    stiffness: NDArray[np.float64]
    """Per subset: a row too many matters more in a small one."""
    potential: NDArray[np.float32]
    """Subsets x columns x codes: how much the subset holds too many of rows like this."""


class _Pool(NamedTuple):
    """The free units, sorted by profile and then by subset. A run has one of each."""

    units: NDArray[np.int32]
    run_starts: NDArray[np.int64]
    tradable: NDArray[np.int64]
    """The runs that can start a trade, each as many times as it has units to trade."""
    row_starts: NDArray[np.int32]
    """Per unit, where its rows start in `codes`."""
    codes: NDArray[np.uint8]


def mid_ranks(column: BinnedColumn) -> NDArray[np.float64]:
    """Per code, the share of the column's values below its middle."""
    return (np.cumsum(column.sizes) - column.sizes / 2) / max(column.sizes.sum(), 1)


def bin_marks(
    variables: Variables,
    columns: list[int],
    n_bins: int,
    n_categories: int = 0,
    rows: NDArray[np.bool_] | None = None,
) -> csr_array:
    """Marks the chosen rows with one bin per column: a quantile or a category, or missing."""
    rows = np.ones(variables.n_rows, bool) if rows is None else rows
    missing = max(n_bins, n_categories)
    bin_of_code = np.full((len(columns), _N_CODES), missing, np.int32)
    for place, number in enumerate(columns):
        column = variables.columns[number]
        if column.kind == "category":
            bins = np.minimum(np.arange(len(column.sizes)), missing - 1)
        else:
            bins = (mid_ranks(column) * n_bins).astype(np.int32)
        bin_of_code[place, : len(bins)] = bins
        bin_of_code[place] += place * (missing + 1)
    marks = bin_of_code[np.arange(len(columns)), variables.codes[:, columns][rows]].ravel()
    starts = np.zeros(len(rows) + 1, np.int32)
    np.cumsum(rows * np.int32(len(columns)), out=starts[1:])
    shape = len(rows), len(columns) * (missing + 1)
    return csr_array((np.ones_like(marks), marks, starts), shape)


def balance_features(
    variables: Variables,
    subsets: NDArray[np.int32],
    free: NDArray[np.int32],
    profiles: NDArray[np.int32],
    places: NDArray[np.int32],
    strength: float,
    effort: float,
    stream: Stream,
) -> None:
    """Trade the `free` units, of the given `profiles`, between subsets. Changes `subsets`.

    `strength` is the part of the features' squared imbalance to remove. Targets lose all of theirs.
    """
    n_subsets = places.shape[1]
    if np.count_nonzero(places, axis=1).max() < 2:
        return
    pool = _pool(variables, free, profiles.astype(np.int64) * n_subsets + subsets[free], places)
    field = _field(variables, subsets, n_subsets, strength)
    # A random deal is off by about the square root of its size, and a trade mends about one unit.
    trades = 3000 + 20 * np.sqrt(len(free) * n_subsets)
    cells_per_trade = len(variables.columns) * np.sqrt(variables.n_rows / len(subsets))
    cell_moves = min(trades * cells_per_trade, _MOST_CELL_MOVES)
    n_steps = math.ceil(max(effort, 1) * _COOLING_STEPS)
    for heat in np.linspace(_HEAT * field.weights.sum(), 0, n_steps).tolist():
        _trade(pool, field, subsets, int(effort * cell_moves / n_steps), heat, stream)


def _pool(variables: Variables, free: NDArray[np.int32], runs: NDArray, places: NDArray) -> _Pool:
    run_starts = np.concatenate([[0], np.cumsum(places.ravel())])
    codes, units = np.require(variables.codes, requirements=("C", "W")), variables.units
    if units is None:
        row_starts = np.arange(len(codes) + 1, dtype=np.int32)
    else:
        row_starts = np.concatenate([[0], np.cumsum(np.bincount(units))], dtype=np.int32)
        codes = codes[_sorted_by(units.astype(np.int64), row_starts.astype(np.int64))]
    # A run can trade no more units than the profile has outside its fullest subset.
    starters = np.minimum(places, (places.sum(axis=1) - places.max(axis=1))[:, None]).ravel()
    tradable = np.repeat(np.arange(len(starters)), starters)
    return _Pool(free[_sorted_by(runs, run_starts)], run_starts, tradable, row_starts, codes)


def _sorted_by(keys: NDArray[np.int64], starts: NDArray[np.int64]) -> NDArray[np.int32]:
    order = np.empty(len(keys), np.int32)
    _counting_sort(keys, starts.copy(), order)
    return order


@inner_kernel
def _counting_sort(keys: NDArray[np.int64], next_slot: NDArray[np.int64], order: NDArray) -> None:
    for item in range(len(keys)):
        order[next_slot[keys[item]]] = item
        next_slot[keys[item]] += 1


def _field(
    variables: Variables, subsets: NDArray[np.int32], n_subsets: int, strength: float
) -> _Field:
    of_row = subsets if variables.units is None else subsets[variables.units]
    shares = np.maximum(np.bincount(of_row, minlength=n_subsets), 1) / len(of_row)
    positions, weights = _geometry(variables.columns, shares.min() * len(of_row))
    potential = np.zeros((n_subsets, *positions.shape), np.float32)
    field = _Field(positions, weights, 1 / shares, potential)
    # The trades cannot mend what the field does not see, so that part stays as chance dealt it.
    seen = np.where([it.is_target for it in variables.columns], 1, 1 - np.sqrt(1 - strength))
    for first in range(0, len(seen), _BLOCK_COLUMNS):
        block = slice(first, first + _BLOCK_COLUMNS)
        counts = np.zeros(potential[:, block].shape)
        _count_codes(np.require(variables.codes[:, block], requirements=("C", "W")), of_row, counts)
        surplus = counts - shares[:, None, None] * counts.sum(axis=0)
        _charge(field, surplus * seen[block, None], first)
    return field


def _geometry(columns: Sequence[BinnedColumn], smallest_subset: float) -> tuple[NDArray, NDArray]:
    positions = np.tile(np.arange(1, _N_CODES + 1, dtype=np.float32) * _APART, (len(columns), 1))
    weights = np.ones(len(columns), np.float32)
    is_lone = sum(column.kind != "category" for column in columns) == 1
    for number, column in enumerate(columns):
        if column.kind == "category":
            weights[number] = 1 / max(len(column.sizes), 1)
        else:
            ranks = mid_ranks(column)
            positions[number, : len(ranks)] = _blur(ranks, smallest_subset) if is_lone else ranks
    return positions, weights


def _blur(ranks: NDArray[np.float64], n_stretches: float) -> NDArray[np.float64]:
    """Make the rows of each stretch look alike, so that chance picks the one to hold out.

    One ordered column has a single best split, which every seed would otherwise find.
    """
    return (np.floor(ranks * n_stretches) + 0.5) / n_stretches


@inner_kernel
def _count_codes(codes: NDArray[np.uint8], subsets: NDArray[np.int32], counts: NDArray) -> None:
    for row in range(len(codes)):
        for column in range(codes.shape[1]):
            counts[subsets[row], column, codes[row, column]] += 1


@kernel_step
def _likeness(distance: np.float32) -> np.float32:
    """A wide triangle balances the cumulative distribution, and a narrow one the histogram."""
    one, zero = np.float32(1), np.float32(0)
    wide, narrow = one - abs(distance), one - _NARROWNESS * abs(distance)
    return (wide if wide > zero else zero) + _NARROW_HEIGHT * (narrow if narrow > zero else zero)


@inner_kernel
def _charge(field: _Field, surplus: NDArray[np.float64], first: int) -> None:
    """`surplus` is of the columns from `first` on."""
    for subset in range(len(surplus)):
        for column in range(surplus.shape[1]):
            for code in range(_N_CODES):
                if surplus[subset, column, code] != 0:
                    _spread(field, subset, first + column, code, surplus[subset, column, code])


@kernel_step
def _spread(field: _Field, subset: int, column: int, code: int, rows: float) -> None:
    positions, potential = field.positions[column], field.potential[subset, column]
    centre = positions[code]
    charge = np.float32(rows * field.stiffness[subset] * field.weights[column])
    for other in range(_N_CODES):
        potential[other] += charge * _likeness(positions[other] - centre)


@inner_kernel
def _trade(
    pool: _Pool, field: _Field, subsets: NDArray[np.int32], budget: int, heat: float, stream: Stream
) -> None:
    n_subsets, work = len(field.stiffness), 0
    while work < budget:
        run = pool.tradable[int(uniform(stream) * len(pool.tradable))]
        source = run % n_subsets
        target = _other_subset(pool, run, n_subsets, stream)
        out = _most_surplus(pool, field, run, source, target, stream)
        change = _move(pool, field, pool.units[out], source, target)
        back = _most_surplus(pool, field, run - source + target, target, source, stream)
        change += _move(pool, field, pool.units[back], target, source)
        leaver, comer = pool.units[out], pool.units[back]
        if change < heat * (field.stiffness[source] + field.stiffness[target]):
            pool.units[out], pool.units[back] = comer, leaver
            subsets[leaver], subsets[comer] = target, source
        else:
            _move(pool, field, comer, source, target)
            _move(pool, field, leaver, target, source)
        work += pool.codes.shape[1] * (pool.row_starts[leaver + 1] - pool.row_starts[leaver])


@kernel_step
def _other_subset(pool: _Pool, run: int, n_subsets: int, stream: Stream) -> int:
    """The subset of a random unit of the same profile, outside this run."""
    first = run - run % n_subsets
    starts = pool.run_starts
    length = starts[run + 1] - starts[run]
    slot = starts[first] + int(
        uniform(stream) * (starts[first + n_subsets] - starts[first] - length)
    )
    if slot >= starts[run]:
        slot += length
    subset = 0
    while slot >= starts[first + subset + 1]:
        subset += 1
    return subset


@kernel_step
def _most_surplus(
    pool: _Pool, field: _Field, run: int, source: int, target: int, stream: Stream
) -> int:
    """The slot, among a sample of the run's, whose unit the target needs most."""
    start, length = pool.run_starts[run], pool.run_starts[run + 1] - pool.run_starts[run]
    best, best_gain = start, -np.inf
    for _ in range(min(_SAMPLES, 2 * length - 1)):
        slot = start + int(uniform(stream) * length)
        unit, gain = pool.units[slot], 0.0
        for row in range(pool.row_starts[unit], pool.row_starts[unit + 1]):
            for column in range(pool.codes.shape[1]):
                code = pool.codes[row, column]
                gain += (
                    field.potential[source, column, code] - field.potential[target, column, code]
                )
        if gain > best_gain:
            best, best_gain = slot, gain
    return best


@kernel_step
def _move(pool: _Pool, field: _Field, unit: int, source: int, target: int) -> float:
    """Update the field for a unit's move. Returns the change in cost."""
    own = (field.stiffness[source] + field.stiffness[target]) * (1 + _NARROW_HEIGHT)
    change = 0.0
    for row in range(pool.row_starts[unit], pool.row_starts[unit + 1]):
        for column in range(pool.codes.shape[1]):
            code = pool.codes[row, column]
            slope = field.potential[target, column, code] - field.potential[source, column, code]
            change += 2 * slope + own * field.weights[column]
            _spread(field, source, column, code, -1.0)
            _spread(field, target, column, code, 1.0)
    return change
