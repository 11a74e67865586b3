"""Balances the features by swapping rows or groups that have the same labels.

The cost is a sum over columns, each seen alone. Pairing rows that are near in all columns at once
would put a close neighbour of every held-out row in train, and so flatter a model's score.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evensplit.compiled import inner_kernel, kernel_step, wide
from evensplit.engine.stream import Stream, uniform
from evensplit.engine.units import count_units
from evensplit.model.ranks import mid_ranks
from evensplit.model.variables import MISSING, BinnedColumn, Variables
from evensplit.workers.blocks import bincount, sum_of_blocks

_N_CODES = MISSING + 1
_APART = 2.0
"""The distance between bins that are not alike at all: categories, and the missing-value bin."""
_NARROW_HEIGHT = np.float32(0.5)
"""The weight of matching a column's histogram, where its cumulative distribution has 1.

Higher favours local shape over overall position. The `features` benchmark would show a change.
"""
_NARROWNESS = np.float32(48)
"""For the histogram, values are alike if their quantiles differ by less than 1 over this.

Higher matches finer detail, and leaves fewer rows that can stand in for each other.
"""
_SAMPLES = 24
"""The candidates drawn for each side of a swap. More finds better swaps, and slows each one."""
_HEAT = 0.15
"""The rise in cost, per column, that a swap may cause at first, to get out of local minima."""
_COOLING_STEPS = 10
"""The steps in which `_HEAT` falls to 0. More cools more smoothly, with fewer swaps at each."""
_MOST_CELL_MOVES = 3e6
"""The cap on swaps tried times the table cells that each moves, at an effort of 1.

More balances wide tables and large groups better, and takes longer.
"""
_AMPLE_UNITS = 1 << 17
"""How many rows or groups are sampled for swapping, when there are over twice as many.

Chance leaves only a few thousand rows out of place among millions, so a sample can fix that.
"""
_BLOCK_COLUMNS = 512
"""The columns counted at once. More means fewer passes over the rows, and more memory."""


class _Field(NamedTuple):
    """The features' current imbalance, arranged to give a move's cost in one look-up per column."""

    positions: NDArray[np.float32]
    """Shape (n_columns, n_codes): each bin's position on a line. Nearer bins are more alike."""
    weights: NDArray[np.float32]
    """The weight of each column in the cost."""
    stiffness: NDArray[np.float64]
    """1 over each subset's share of the rows, since an extra row matters more in a small subset."""
    potential: NDArray[np.float32]
    """Shape (n_subsets, n_columns, n_codes): each subset's weighted surplus in and near a bin."""


class _Pool(NamedTuple):
    """The rows or groups that may be swapped, sorted by profile and then by subset.

    A profile is a set of interchangeable rows or groups. A *run* is those of one profile in one
    subset.
    """

    units: NDArray[np.int32]
    """The row or group now at each position, identified by the position at which it began."""
    run_starts: NDArray[np.int64]
    tradable: NDArray[np.int64]
    """The runs to draw a swap from, each repeated once per row or group that it could swap."""
    row_starts: NDArray[np.int64]
    """For each row or group that may be swapped, the index of its first row in `codes`."""
    codes: NDArray[np.uint8]


class _Trade(NamedTuple):
    """A swap between two subsets that is being evaluated.

    Most are rejected, so its effect is kept here, and applied to the `_Field` only if accepted.
    """

    source: NDArray[np.float32]
    """Shape (n_columns, n_codes): the source subset's surplus per bin, from `_Field.potential`."""
    target: NDArray[np.float32]
    stiffness: np.float32
    """The sum of the two subsets' `_Field.stiffness`: how much a moved row matters to them."""
    moved: NDArray[np.float32]
    """Shape (n_columns, n_codes): the weight moved from source to target, around each bin."""


def bin_marks(
    variables: Variables,
    columns: list[int],
    n_bins: int,
    n_categories: int = 0,
    rows: NDArray[np.bool_] | None = None,
) -> csr_array:
    """One-hot encode `columns` as a sparse matrix, by quantile bin, category or missing value.

    Each column becomes `max(n_bins, n_categories)` bins and a last one for missing values.
    Categories that do not fit share a bin. Rows outside the mask `rows` are left empty.
    """
    rows = np.ones(variables.n_rows, bool) if rows is None else rows
    missing = max(n_bins, n_categories)
    bin_of_code = np.full((len(columns), _N_CODES), missing, np.int32)
    for place, number in enumerate(columns):
        column = variables.columns[number]
        if column.kind == "category":
            bins = np.minimum(np.arange(len(column.sizes)), missing - 1)
        else:
            bins = (mid_ranks(column.sizes) * n_bins).astype(np.int32)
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
    places: NDArray,
    strength: float,
    effort: float,
    stream: Stream,
) -> None:
    """Balance features and targets by swapping rows or groups between `subsets`, in place.

    Only those listed in `free` are swapped, and only if they have the same number in `profiles`, so
    that label counts stay the same. `places` has shape (n_profiles, n_subsets). `strength` is the
    share of the features' squared imbalance to remove. Numeric targets are always balanced in full.
    """
    n_subsets = places.shape[1]
    if len(free) > 2 * _AMPLE_UNITS:
        drawn = np.random.default_rng(stream).choice(len(free), _AMPLE_UNITS, replace=False)
        free, profiles = free[drawn], profiles[drawn]
    runs = profiles.astype(np.int64) * n_subsets + subsets[free]
    places = np.bincount(runs, minlength=places.size).reshape(places.shape)
    if np.count_nonzero(places, axis=1).max() < 2:
        return
    order = _sorted_by(runs, np.cumsum(places) - places.ravel())
    pool = _pool(variables, free := free[order], places)
    field = _field(variables, subsets, n_subsets, strength)
    # A random deal is off by about the square root of its size, and a trade mends about one unit.
    trades = min(len(free), 3000) + 20 * np.sqrt(len(free) * n_subsets)
    cells_per_trade = len(variables.columns) * np.sqrt(variables.n_rows / len(subsets))
    cell_moves = min(trades * cells_per_trade, _MOST_CELL_MOVES)
    n_steps, moved = math.ceil(max(effort, 1) * _COOLING_STEPS), np.zeros_like(field.positions)
    for heat in np.linspace(_HEAT * field.weights.sum(), 0, n_steps).tolist():
        _trade(pool, field, moved, int(effort * cell_moves / n_steps), heat, stream)
    subsets[free[pool.units]] = runs[order] % n_subsets


def _pool(variables: Variables, free: NDArray[np.int32], places: NDArray) -> _Pool:
    """Collect the rows or groups in `free`, and their binned values, as candidates for swapping.

    They must be sorted by set of interchangeable ones and then by subset, with `places[p, s]` of
    set p in subset s. Their values are copied together, to stay in the CPU cache.
    """
    units = np.arange(len(free), dtype=np.int32)
    rows, row_starts = free, np.arange(len(free) + 1)
    if variables.units is not None:
        numbers = np.full(count_units(variables), len(free))
        numbers[free] = units
        row_starts = np.append(0, np.cumsum(np.bincount(variables.units)[free]))
        rows = _sorted_by(numbers[variables.units], row_starts)[: row_starts[-1]]
    # A run can trade no more units than the profile has outside its fullest subset.
    starters = np.minimum(places, (places.sum(axis=1) - places.max(axis=1))[:, None]).ravel()
    tradable = np.repeat(np.arange(len(starters)), starters)
    run_starts = np.append(0, np.cumsum(places))
    return _Pool(units, run_starts, tradable, row_starts, variables.codes.take(rows, axis=0))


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
    shares = np.maximum(bincount(of_row, None, n_subsets), 1) / len(of_row)
    positions, weights = _geometry(variables.columns, shares.min() * len(of_row))
    potential = np.zeros((n_subsets, *positions.shape), np.float32)
    field = _Field(positions, weights, 1 / shares, potential)
    # The trades cannot mend what the field does not see, so that part stays as chance dealt it.
    seen = np.where([it.is_target for it in variables.columns], 1, 1 - np.sqrt(1 - strength))
    for first in range(0, len(seen), _BLOCK_COLUMNS):
        block = slice(first, first + _BLOCK_COLUMNS)
        counts = _code_counts(variables.codes[:, block], of_row, n_subsets)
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
            ranks = mid_ranks(column.sizes)
            positions[number, : len(ranks)] = _blur(ranks, smallest_subset) if is_lone else ranks
    return positions, weights


def _blur(ranks: NDArray[np.float64], n_stretches: float) -> NDArray[np.float64]:
    """Round quantile ranks to the centres of `n_stretches` equal intervals.

    Rows in one interval then look alike, and chance picks the one to hold out. Otherwise a single
    ordered column has one best split, which every seed would find.
    """
    return (np.floor(ranks * n_stretches) + 0.5) / n_stretches


def _code_counts(codes: NDArray[np.uint8], subsets: NDArray[np.int32], n_subsets: int) -> NDArray:
    """Count the rows in each subset, column and bin, as shape (n_subsets, n_columns, n_codes)."""
    shape = n_subsets, codes.shape[1], _N_CODES

    def count(rows: slice) -> NDArray:
        counts = np.zeros(shape)
        _count_codes(np.require(codes[rows], requirements=("C", "W")), subsets[rows], counts)
        return counts

    return sum_of_blocks(count, len(codes), least=8 * math.prod(shape))


@inner_kernel
def _count_codes(codes: NDArray[np.uint8], subsets: NDArray[np.int32], counts: NDArray) -> None:
    for row in range(len(codes)):
        for column in range(codes.shape[1]):
            counts[subsets[row], column, codes[row, column]] += 1


@kernel_step
def _likeness(distance: np.float32) -> np.float32:
    """How alike two values are, given the distance between their quantiles.

    It is the sum of two triangular kernels: a wide one, which balances the cumulative distribution,
    and a narrow one, which balances the histogram.
    """
    one, zero = np.float32(1), np.float32(0)
    wide, narrow = one - abs(distance), one - _NARROWNESS * abs(distance)
    return (wide if wide > zero else zero) + _NARROW_HEIGHT * (narrow if narrow > zero else zero)


@inner_kernel
def _charge(field: _Field, surplus: NDArray[np.float64], first: int) -> None:
    """Add each subset's excess of rows per feature bin to the imbalance table `field.potential`.

    The excess is weighted, and smoothed over nearby bins. `surplus` holds it by subset, column and
    bin, for the columns from `first` on.
    """
    for subset in range(len(surplus)):
        for column in range(first, first + surplus.shape[1]):
            scale = field.stiffness[subset] * field.weights[column]
            for code in range(_N_CODES):
                rows = surplus[subset, column - first, code]
                if rows != 0:
                    _spread(
                        field.potential[subset, column], field.positions[column], code, rows * scale
                    )


@kernel_step
def _spread(potential: NDArray, positions: NDArray, code: int, charge: float) -> None:
    centre, amount = positions[code], np.float32(charge)
    for other in range(_N_CODES):
        potential[other] += amount * _likeness(positions[other] - centre)


@inner_kernel
def _trade(
    pool: _Pool, field: _Field, moved: NDArray[np.float32], budget: int, heat: float, stream: Stream
) -> None:
    n_subsets, work = len(field.stiffness), 0
    while work < budget:
        run = pool.tradable[int(uniform(stream) * len(pool.tradable))]
        source = run % n_subsets
        target = _other_subset(pool, run, n_subsets, stream)
        stiffness = np.float32(field.stiffness[source] + field.stiffness[target])
        trade = _Trade(field.potential[source], field.potential[target], stiffness, moved)
        out = _most_surplus(pool, trade, run, 1.0, stream)
        leaver = pool.units[out]
        change = _move(pool, field, trade, leaver, 1.0)
        back = _most_surplus(pool, trade, run - source + target, -1.0, stream)
        comer = pool.units[back]
        change += _move(pool, field, trade, comer, -1.0)
        if change < heat * stiffness:
            pool.units[out], pool.units[back] = comer, leaver
            _add(trade.source, moved, -field.stiffness[source])
            _add(trade.target, moved, field.stiffness[target])
        for column in range(len(moved)):
            for code in range(_N_CODES):
                moved[column, code] = 0
        work += pool.codes.shape[1] * (pool.row_starts[leaver + 1] - pool.row_starts[leaver])


@kernel_step
def _other_subset(pool: _Pool, run: int, n_subsets: int, stream: Stream) -> int:
    """Draw a subset to swap with, in proportion to how many suitable rows or groups it has.

    `run` is `p * n_subsets + s`: the swap is within set p of interchangeable rows or groups, and
    subset s, its other side, is never drawn.
    """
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
def _most_surplus(pool: _Pool, trade: _Trade, run: int, sign: float, stream: Stream) -> int:
    """Sample swap candidates, and return the `pool` position of the one best for feature balance.

    `run` selects the candidates: interchangeable rows or groups in one subset. `sign` is 1 for a
    move from the trade's source subset to its target, and -1 for a move back.
    """
    start, length = pool.run_starts[run], pool.run_starts[run + 1] - pool.run_starts[run]
    best, best_gain = start, -math.inf
    for _ in range(min(_SAMPLES, 2 * length - 1)):
        slot = start + int(uniform(stream) * length)
        unit, slope = pool.units[slot], np.float32(0)
        for row in range(pool.row_starts[unit], pool.row_starts[unit + 1]):
            for column in range(pool.codes.shape[1]):
                slope += _slope(trade, column, pool.codes[row, column])
        gain = -sign * float(slope)
        if gain > best_gain:
            best, best_gain = slot, gain
    return best


@kernel_step
def _slope(trade: _Trade, column: int, code: int) -> np.float32:
    """Return half the first-order change in feature imbalance if one value changes subset.

    The value is in bin `code` of `column`, and moves from the trade's source subset to its target.
    """
    gap = trade.target[column, code] - trade.source[column, code]
    return gap + trade.stiffness * trade.moved[column, code]


@kernel_step
def _move(pool: _Pool, field: _Field, trade: _Trade, unit: int, sign: float) -> float:
    """Add the move of row or group `unit` to a trial swap, and return the change in imbalance.

    `sign` is 1 for a move from the trade's source subset to its target, and -1 for a move back.
    """
    change = 0.0
    for row in range(pool.row_starts[unit], pool.row_starts[unit + 1]):
        for column in range(pool.codes.shape[1]):
            code, weight = pool.codes[row, column], field.weights[column]
            change += 2 * sign * float(_slope(trade, column, code))
            change += trade.stiffness * (1 + _NARROW_HEIGHT) * weight
            _spread(trade.moved[column], field.positions[column], wide(code), sign * weight)
    return change


@kernel_step
def _add(potential: NDArray[np.float32], moved: NDArray[np.float32], factor: float) -> None:
    for column in range(len(moved)):
        for code in range(_N_CODES):
            potential[column, code] += np.float32(factor) * moved[column, code]
