"""Sizes, labels, order and pinned subsets of units: single rows, or groups that stay together."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evensplit.compiled import inner_kernel, wide
from evensplit.engine.posing.profiles import as_int32
from evensplit.engine.rounding import attainable_shares
from evensplit.errors import InputError
from evensplit.model.counts import Counts
from evensplit.model.variables import Variables
from evensplit.options.split import SplitOptions
from evensplit.workers.blocks import sum_of_blocks

FREE = -1


def count_units(variables: Variables) -> int:
    """Count the groups of rows that must stay together. A row on its own counts as a group."""
    return variables.n_rows if variables.units is None else int(variables.units.max(initial=-1)) + 1


def unit_sizes(variables: Variables, options: SplitOptions) -> NDArray[np.int64]:
    if variables.units is None:
        return np.ones(variables.n_rows, np.int64)
    rows = np.bincount(variables.units, variables.repeats).astype(np.int64, copy=False)
    return rows if options.fractions_count == "rows" else np.ones_like(rows)


def plan_for(variables: Variables, options: SplitOptions) -> SplitOptions:
    """The options, with subset sizes that are numbers of rows or groups converted to shares."""
    counts_groups = options.fractions_count == "groups"
    return options.for_total(count_units(variables) if counts_groups else variables.n_rows)


def unit_labels(variables: Variables) -> csr_array:
    """Return a sparse matrix of label counts per group, or per row if the rows have no groups."""
    counts, units = variables.labels.counts, variables.units
    if units is None:
        return counts
    if variables.repeats is not None:
        counts = _repeated(counts, variables.repeats)
    if (n_units := count_units(variables)) * counts.shape[1] <= len(units):
        return csr_array(label_counts(counts, units, n_units).T)
    rows = np.arange(len(units), dtype=np.int32)
    return csr_array((np.ones(len(units), np.int64), (units, rows))) @ counts


def _repeated(labels: csr_array, repeats: NDArray) -> csr_array:
    amounts = labels.data * repeats.astype(np.int64).repeat(np.diff(labels.indptr))
    return csr_array((amounts, labels.indices, labels.indptr), labels.shape)


def count_rows(
    labels: csr_array, subsets: NDArray, n_subsets: int, repeats: NDArray | None = None
) -> Counts:
    """Count each subset's rows, label totals, and rows that have each label.

    Rows whose subset is negative are left out. Row `i` counts `repeats[i]` times, if that is given.
    """
    starts, numbers, values = map(as_int32, (labels.indptr, labels.indices, labels.data))
    weights, counts = (
        np.empty(0) if repeats is None else repeats,
        Counts.none(labels.shape[1], n_subsets),
    )
    totals = counts.sizes, counts.amounts, counts.holders
    _count(starts, numbers, values, as_int32(subsets), as_int32(weights), *totals)
    return counts


@inner_kernel
def _count(
    starts: NDArray,
    labels: NDArray,
    values: NDArray,
    subsets: NDArray,
    repeats: NDArray,
    sizes: NDArray,
    amounts: NDArray,
    holders: NDArray,
) -> None:
    for row in range(len(subsets)):
        subset, n_rows = subsets[row], wide(repeats[row] if len(repeats) else 1)
        if subset >= 0:
            sizes[subset] += n_rows
            for entry in range(starts[row], starts[row + 1]):
                amounts[labels[entry], subset] += n_rows * values[entry]
                holders[labels[entry], subset] += n_rows


def placed_elsewhere(variables: Variables, options: SplitOptions) -> Counts:
    return variables.elsewhere or Counts.none(len(variables.labels.names), len(options.shares))


def label_counts(labels: csr_array, subsets: NDArray, n_subsets: int) -> NDArray[np.int64]:
    """Sum the rows' label counts by subset, as shape (n_labels, n_subsets)."""
    n_cells = labels.shape[1] * n_subsets

    def count(rows: slice) -> NDArray[np.int64]:
        starts = labels.indptr[rows.start : rows.stop + 1]
        entries = slice(starts[0], starts[-1])
        cells = labels.indices[entries] * np.intp(n_subsets) + subsets[rows][_entry_rows(starts)]
        return np.bincount(cells, labels.data[entries], n_cells).astype(np.int64)

    return sum_of_blocks(count, len(subsets), n_cells).reshape(-1, n_subsets)


def _entry_rows(starts: NDArray) -> NDArray[np.intp]:
    """The row of each entry of a CSR matrix, from its row pointers `starts`.

    It equals what `np.repeat` would give, without a branch for each row.
    """
    return np.bincount(starts[1:] - starts[0], minlength=1)[:-1].cumsum()


def unit_order(variables: Variables, row_order: NDArray | None) -> NDArray[np.int32]:
    """The group numbers (or rows, if ungrouped), in order of first appearance in `row_order`."""
    if row_order is None:
        return np.arange(count_units(variables), dtype=np.int32)
    if variables.units is None:
        return row_order.astype(np.int32, copy=False)
    in_order = variables.units[row_order]
    first_met = np.full(count_units(variables), len(in_order))
    np.minimum.at(first_met, in_order, np.arange(len(in_order)))
    return in_order[np.sort(first_met)].astype(np.int32)


def unit_pins(
    variables: Variables, pinned: NDArray | None, options: SplitOptions
) -> NDArray[np.int32] | None:
    """Convert each row's preassigned subset (`pinned`, -1 for none) to one for each group.

    One preassigned row decides for its group, and a conflict within a group raises `InputError`.
    Returns None if no row is preassigned.
    """
    if pinned is None:
        return None
    pinned = _checked(np.asarray(pinned), variables.n_rows, len(options.shares))
    if pinned.max() == FREE:
        return None
    if variables.units is None:
        return pinned
    rows = np.flatnonzero(pinned != FREE)
    pins = np.full(count_units(variables), FREE, np.int32)
    pins[variables.units[rows]] = pinned[rows]
    if len(clashes := rows[pins[variables.units[rows]] != pinned[rows]]):
        row = clashes[0]
        one, other = options.names[pinned[row]], options.names[pins[variables.units[row]]]
        raise InputError(
            f"Row {row} is pinned to {one!r}, and another row of its group to {other!r}. "
            "A group cannot be divided: pin all of it to one subset."
        )
    return pins


def _checked(pinned: NDArray, n_rows: int, n_subsets: int) -> NDArray[np.int32]:
    if pinned.shape != (n_rows,):
        raise InputError(
            f"pinned needs one number for each of {n_rows:,} rows, not {pinned.shape}."
        )
    whole = pinned.dtype.kind in "iu" or (
        pinned.dtype.kind == "f" and (pinned == pinned.round()).all()
    )
    if not whole or pinned.min() < FREE or pinned.max() >= n_subsets:
        raise InputError(
            f"pinned must hold subset numbers from 0 to {n_subsets - 1}, and -1 for a free row."
        )
    return pinned.astype(np.int32)


def pin_giants(
    variables: Variables,
    pins: NDArray[np.int32] | None,
    order: NDArray[np.int32],
    options: SplitOptions,
    generator: np.random.Generator,
) -> NDArray[np.int32] | None:
    """Preassign each group that is too large for every subset to the subset with the most room.

    Returns an updated copy of `pins`, each group's preassigned subset or -1, or None if no group
    has one. Of equally large groups, the first in `order` goes first. The other groups can then be
    divided in proportion.
    """
    if variables.units is None:
        return pins
    sizes, shares = unit_sizes(variables, options), np.array(options.shares)
    pins = np.full(len(sizes), FREE, np.int32) if pins is None else pins.copy()
    placed, shuffled = (
        placed_elsewhere(variables, options).sizes,
        generator.permutation(len(shares)),
    )
    total = np.array([sizes.sum() + placed.sum()], float)
    for _ in shares:
        held = np.bincount(pins + 1, sizes, len(shares) + 1)[None, 1:] + placed
        room = (attainable_shares(total, shares, held, np.zeros(len(shares), bool)) - held)[0]
        giant = order[np.argmax(np.where(pins == FREE, sizes, 0)[order])]
        if pins[giant] != FREE or sizes[giant] <= np.ceil(room.max()):
            break
        if np.count_nonzero(pins == FREE) <= np.count_nonzero(held == 0):
            room[held[0] > 0] = -np.inf  # The last groups must go to the subsets that have none.
        pins[giant] = shuffled[np.argmax(room[shuffled])]
    return pins if pins.max() > FREE else None


def without_variables(variables: Variables) -> Variables:
    """A copy with no labels or features, so that only the subset sizes are balanced."""
    labels = replace(
        variables.labels, counts=variables.labels.counts[:, :0], names=(), unknown=None
    )
    elsewhere = variables.elsewhere and variables.elsewhere.of_labels(slice(0))
    codes = variables.codes[:, :0]
    return replace(variables, labels=labels, columns=(), codes=codes, ranks=(), elsewhere=elsewhere)
