"""Which rare labels each subset must hold, and what the other labels give up for them.

A label is rare for a subset when even a small row or group of it is more than its share there.
The engine, the gaps and the gate all take the rule from here.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import sparray

from evensplit.engine.rounding import TOLERANCE, rounded
from evensplit.options.split import SplitOptions

ALLOWANCE = 0.05
"""The part of a subset's rows that covering may take from other labels."""
LEAST_ALLOWANCE = 3


class Holders(NamedTuple):
    """The units that hold the labels. Equal units may share an entry."""

    labels: sparray
    """Entries x labels."""
    sizes: NDArray
    copies: NDArray


class Cover(NamedTuple):
    """Labels x subsets, where covering every rare label may conflict with the shares."""

    required: NDArray[np.bool_]
    low: NDArray[np.float64]
    high: NDArray[np.float64]
    contested: NDArray[np.bool_]
    """The rare labels of each subset that cannot afford them all. A lottery chose among them."""
    is_certain: bool
    """Whether the conflict is plain. Groups, or several labels on a row, make it an estimate."""


class _Prices(NamedTuple):
    """What it takes to put each rare label in one subset, in units of size."""

    rows: NDArray[np.float64]
    displaced: NDArray[np.float64]
    """The part of `rows` that is of no use to the common labels."""
    density: float
    """The common labels on a row that has any."""


def must_appear(n_holders: NDArray, options: SplitOptions) -> NDArray[np.bool_]:
    """Labels x subsets: where a label that so many units hold should appear, cost aside."""
    wanted = np.zeros((len(n_holders), len(options.shares)), bool)
    if options.cover_rare_labels:
        wanted[n_holders >= len(options.shares)] = True
        if options.train is not None:
            wanted[:, options.train] = n_holders > 0
    return wanted


def may_conflict(
    exact: NDArray[np.float64], n_holders: NDArray, wanted: NDArray[np.bool_], options: SplitOptions
) -> bool:
    """A quick test that spares most data the plan: rounding down leaves room for rare labels."""
    if options.cover_rare_labels != "auto":
        return False
    totals = exact.sum(axis=1)
    n_larger = np.maximum(n_holders - len(options.shares) + 2, 1)
    most = np.minimum(totals / n_larger, totals - n_holders + 1)[:, None]
    needed = np.maximum(np.floor(exact + TOLERANCE), most * wanted)
    is_overfull = needed.sum(axis=0) > exact.sum(axis=0) + TOLERANCE
    return bool((is_overfull | _cannot_fill(exact, needed, np.ceil(exact - TOLERANCE))).any())


def _cannot_fill(exact: NDArray, low: NDArray, high: NDArray) -> NDArray[np.bool_]:
    """The subsets that rare labels leave in such numbers that the others must pass their range."""
    most = np.minimum(high, _left_by_others(exact, low))
    return most.sum(axis=0) < np.floor(exact.sum(axis=0) + TOLERANCE)


def _left_by_others(exact: NDArray, low: NDArray) -> NDArray:
    return np.rint(exact.sum(axis=1, keepdims=True)) - low.sum(axis=1, keepdims=True) + low


def plan_cover(
    holders: Holders,
    exact: NDArray[np.float64],
    wanted: NDArray[np.bool_],
    pinned: NDArray,
    sizes: NDArray[np.float64],
    options: SplitOptions,
) -> Cover | None:
    """The cells to cover and the ranges that make room for them, or None if all fit as it is.

    `exact`, `wanted` and `pinned` are labels x subsets, and `sizes` are the unrounded sizes.
    """
    least = _least_amounts(holders, len(sizes))
    is_rare = least[:, None] > exact + TOLERANCE
    prices = [_prices(holders, rare, len(sizes)) for rare in is_rare.T]
    required = _choose(prices, least, exact, wanted, pinned > 0, sizes, options)
    contested = wanted & is_rare & (required != wanted).any(axis=0)
    strict = _ranges(least, exact, required)
    needed = _rows_needed(prices, required, strict[0] * ~is_rare)
    excess = (needed - np.floor(sizes + TOLERANCE)) * [price.density for price in prices]
    low, high = _make_way(*strict, exact, is_rare, excess)
    if not contested.any() and np.array_equal(strict, (low, high)):
        return None
    return Cover(required, low, high, contested, _is_certain(holders, least, exact, wanted, sizes))


def _is_certain(
    holders: Holders, least: NDArray, exact: NDArray, wanted: NDArray[np.bool_], sizes: NDArray
) -> bool:
    low, high = rounded(exact, wanted)
    are_classes = (holders.labels.sum(axis=1) <= holders.sizes).all()
    is_overfull = (low.sum(axis=0) > np.ceil(sizes - TOLERANCE)) | _cannot_fill(exact, low, high)
    return bool((are_classes and is_overfull.any()) or (wanted & (least[:, None] > high)).any())


def _rows_needed(prices: list[_Prices], required: NDArray[np.bool_], floors: NDArray) -> NDArray:
    """Per subset, the rows for its rare labels and for the floors of its common ones."""
    rare = [price.displaced @ chosen for price, chosen in zip(prices, required.T, strict=True)]
    return rare + floors.sum(axis=0) / [price.density for price in prices]


def _make_way(
    low: NDArray, high: NDArray, exact: NDArray, is_rare: NDArray[np.bool_], excess: NDArray
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Common labels give up a subset's `excess`, and may put it in the subsets with room."""
    lost = _in_proportion(np.maximum(excess, 0), exact, np.maximum(low - 1, 0) * ~is_rare)
    spare = np.maximum(-excess, 0) + TOLERANCE
    low, high = low - lost, high + np.ceil(np.outer(lost.sum(axis=1), spare / spare.sum()) - 1e-6)
    must_rise = ~is_rare.any(axis=1, keepdims=True) & _cannot_fill(exact, low, high)
    return low, np.where(must_rise, np.maximum(high, _left_by_others(exact, low)), high)


def _least_amounts(holders: Holders, n_subsets: int) -> NDArray[np.float64]:
    by_label = holders.labels.tocsc()
    if by_label.data.max() == 1:
        return np.minimum(np.diff(by_label.indptr), 1.0)
    entries = _cheap_entries(by_label, by_label.data, holders.copies, n_subsets)
    return np.where(np.diff(by_label.indptr) > 0, by_label.data[entries], 0.0)


def _cheap_entries(by_label: sparray, costs: NDArray, copies: NDArray, n_subsets: int) -> NDArray:
    """Per label, the dearest of the cheap units that it takes to give each hold-out one."""
    starts = by_label.indptr
    order = np.lexsort((costs, np.repeat(np.arange(len(starts) - 1), np.diff(starts))))
    passed = np.concatenate([[0], np.cumsum(copies[by_label.indices[order]])])
    places = np.searchsorted(passed, passed[starts[:-1]] + n_subsets - 1)
    return order[np.minimum(places, starts[1:]) - 1]


def _prices(holders: Holders, is_rare: NDArray[np.bool_], n_subsets: int) -> _Prices:
    labels, sizes, copies = holders
    common = labels @ (~is_rare).astype(np.float64)
    rare = labels[:, np.flatnonzero(is_rare)].tocsc()
    n_rare = np.maximum(np.bincount(rare.indices, minlength=len(sizes)), 1)
    # A group may mix common and rare labels, so its rows count by the common labels' part.
    common_rows = sizes * common / np.maximum(common + rare.sum(axis=1), 1)
    common_rows = np.where(sizes == 1, common > 0, common_rows)
    density = float(copies @ common / (copies @ common_rows)) if common.any() else 1.0
    rows, displaced = np.zeros((2, len(is_rare)))
    if rare.nnz:
        wasted = np.maximum(sizes - common / density, 0) / n_rare
        costs = (wasted + TOLERANCE * sizes / n_rare)[rare.indices]
        units = rare.indices[_cheap_entries(rare, costs, copies, n_subsets)]
        rows[is_rare], displaced[is_rare] = (sizes / n_rare)[units], wasted[units]
    return _Prices(rows, displaced, density)


def _choose(
    prices: list[_Prices],
    least: NDArray[np.float64],
    exact: NDArray[np.float64],
    wanted: NDArray[np.bool_],
    is_pinned: NDArray[np.bool_],
    sizes: NDArray[np.float64],
    options: SplitOptions,
) -> NDArray[np.bool_]:
    """Each hold-out in turn draws the rare labels that it can afford.

    Labels that are still owed a whole unit come first, or train would get more than its share.
    """
    generator, required = np.random.default_rng(options.seed), wanted.copy()
    held = np.array([subset for subset in range(len(sizes)) if subset != options.train])
    is_rare = least[:, None] > exact + TOLERANCE
    owed = (exact * is_rare)[:, held].sum(axis=1) / np.maximum(least, 1)
    owed -= (is_pinned & is_rare)[:, held].sum(axis=1)
    for subset in generator.permutation(held).tolist():
        price, rare, size = prices[subset], is_rare[:, subset], sizes[subset]
        room = _room(np.floor(exact[~rare, subset] + TOLERANCE), size, price.density, options)
        claims = owed - generator.random(len(owed)) + 2 * (owed > 1 - TOLERANCE)
        claims[is_pinned[:, subset]] = np.inf
        queue = np.flatnonzero(wanted[:, subset] & rare)
        queue = queue[np.argsort(-claims[queue], kind="stable")]
        required[rare, subset] = (wanted & is_pinned)[rare, subset]
        required[_affordable(queue, price, room, np.ceil(size - TOLERANCE)), subset] = True
        owed -= rare & required[:, subset] & ~is_pinned[:, subset]
    return required


def _affordable(queue: NDArray, price: _Prices, room: float, largest: float) -> NDArray:
    """The first labels of the queue that fit. One that is too large by itself holds up no other."""
    queue = queue[(price.displaced[queue] <= room) & (price.rows[queue] <= largest)]
    displaced, rows = np.cumsum(price.displaced[queue]), np.cumsum(price.rows[queue])
    if (displaced > room).any():
        # To make the size come right, the search may need one group more.
        displaced += np.maximum(price.displaced[queue] - 1, 0)
    return queue[(displaced <= room) & (rows <= largest + TOLERANCE)]


def _room(floors: NDArray[np.float64], size: float, density: float, options: SplitOptions) -> float:
    """What the common labels leave of a subset, and the allowance. Each of them keeps a row."""
    places = np.floor(size + TOLERANCE)
    fewest = LEAST_ALLOWANCE / (density if options.fractions_count == "groups" else 1)
    allowance = max(np.floor(ALLOWANCE * places + TOLERANCE), fewest)
    kept = max(floors.sum() / density - allowance, np.count_nonzero(floors) / density)
    return float(max(places - kept, 0) + 1e-6)


def _ranges(
    least: NDArray[np.float64], exact: NDArray[np.float64], required: NDArray[np.bool_]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The rounded shares, except that a rare label comes in whole groups or not at all."""
    low, high = rounded(exact, required)
    is_too_large = least[:, None] > high
    surplus = ((least[:, None] - exact) * is_too_large).sum(axis=1, keepdims=True)
    unplaced = (exact * (is_too_large & ~required)).sum(axis=1, keepdims=True)
    low = np.maximum(low - np.ceil(surplus - TOLERANCE), required)
    high += np.ceil(unplaced - TOLERANCE)
    return np.where(is_too_large, required, low), np.where(is_too_large, least[:, None], high)


def _in_proportion(taken: NDArray, counts: NDArray, most: NDArray) -> NDArray[np.float64]:
    """Divide what each subset takes among the labels, by largest remainders."""
    weights = np.where(most > 0, counts, 0)
    taken = np.ceil(taken - 1e-6)
    quotas = np.minimum(taken * weights / np.maximum(weights.sum(axis=0), TOLERANCE), most)
    lost = np.floor(quotas + TOLERANCE)
    remainders = np.where(lost < most, quotas - lost, -1)
    ranks = np.argsort(np.argsort(-remainders, axis=0, kind="stable"), axis=0)
    return np.minimum(lost + (ranks < taken - lost.sum(axis=0)), most)
