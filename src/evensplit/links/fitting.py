"""Keeps found links from wrecking a split: those that would are tightened or dropped."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from evensplit.links.link_sets import Links, LinkSet
from evensplit.model.union_find import link_rows

TOLERANCE = 0.1
"""How far found links may put a subset's size off, as a share of it. One row is always allowed."""
_PACKINGS = 20
_LEVELS = 10
_WRECKS = "would put a subset's size off by more than a tenth"

Units = NDArray[np.int32]


def fit_links(
    sets: Sequence[LinkSet],
    shares: Sequence[float],
    rank: Callable[[LinkSet], tuple],
    order: NDArray,
    miss: Callable[[Units], float],
) -> Links:
    """Bind the named sets, and then as much of each found one, by `rank`, as the sizes allow.

    `order` has a number per row that does not depend on its position, to break ties. `miss` says
    how far off some units put the sizes, where up to 1 will do.
    """
    n_rows = len(order)
    whole = Links.of(sets, n_rows)
    if whole.units is None or miss(whole.units) <= 1:
        return whole
    fitted = [one for one in sets if one.is_named or not (one.is_binding and len(one.codes))]
    if len(fitted) == len(sets):
        return whole
    unlinked, named = link_rows([], n_rows), Links.of(fitted, n_rows).units
    units = unlinked if named is None else named
    fits = partial(_fits, miss, max(1.0, miss(units)))
    found = [one for one in sets if one.is_binding and len(one.codes) and not one.is_named]
    for one in sorted(found, key=rank):
        rivals = [it.column for it in fitted if it.kind == "group" and it.is_binding]
        if fits(units, one):
            parts = [one]
        elif one.kind == "group" and rivals and fits(unlinked, one):
            note = f"Together with {', '.join(map(repr, rivals))}, it {_WRECKS}."
            parts = [replace(one, is_binding=False, note=note)]
        else:
            parts = _tighten(one, units, partial(fits, units), min(shares) * n_rows, order)
        fitted += parts
        units = _joined(units, parts[0]) if parts[0].is_binding else units
    return Links.of(fitted, n_rows)


def _joined(units: Units, one: LinkSet) -> Units:
    return link_rows([units, one.codes], len(units), [None, one.rows])


def _fits(miss: Callable[[Units], float], allowed: float, units: Units, one: LinkSet) -> bool:
    return miss(_joined(units, one)) <= allowed


def _tighten(
    one: LinkSet, units: Units, fits: Callable[[LinkSet], bool], room: float, order: NDArray
) -> list[LinkSet]:
    """The part of a set that can bind and the rest, or else the whole set, dropped."""
    for is_freed, note in _loosenings(one, _joined(units, one), room, order):
        freed = np.append(is_freed, False)[one.codes]
        if (one.codes[~freed] >= 0).any() and fits(kept := one.only(~freed)):
            return [kept, replace(one.only(freed), is_binding=False, note=note)]
    return [replace(one, is_binding=False, note=f"Keeping these rows together {_WRECKS}.")]


def _loosenings(
    one: LinkSet, units: Units, room: float, order: NDArray
) -> Iterator[tuple[NDArray[np.bool_], str]]:
    """Ever more ids to set free: the weakest in units too large to hold out, then the largest."""
    has_id = one.codes >= 0
    codes, rows = one.codes[has_id], one.holders()[has_id]
    sizes, unit_sizes = np.bincount(codes, minlength=one.n_ids), np.zeros(one.n_ids, np.int64)
    unit_sizes[codes] = np.bincount(units)[units[rows]]
    if one.similarity is not None:
        similarity, is_large = one.similarity[: one.n_ids], unit_sizes > room
        lowest = float(similarity[is_large].min(initial=1))
        for level in np.linspace(lowest, 1, _LEVELS + 1)[1:] if lowest < 1 else ():
            note = f"Keeping long chains of them together below similarity {level:.2f} {_WRECKS}."
            yield is_large & (similarity < level), note

    ties = np.zeros(one.n_ids, dtype=order.dtype)
    np.maximum.at(ties, codes, order[rows])
    # A chain of pairs has no largest link, so there whole units go.
    by_unit = one.similarity is not None
    ranked = np.lexsort([ties, -sizes, -unit_sizes])
    count, most = 1, np.count_nonzero(sizes > 1)
    while count < most:
        is_freed = np.zeros(one.n_ids, dtype=bool)
        is_freed[ranked[:count]] = True
        if by_unit:
            unit_of = np.full(one.n_ids, -1)
            unit_of[codes] = units[rows]
            is_freed = np.isin(unit_of, unit_of[is_freed])
        yield is_freed, f"Keeping the largest of them together too {_WRECKS}."
        count = max(count + 1, int(is_freed.sum() * 1.5))


def size_miss(units: Units, shares: Sequence[float]) -> float:
    """How far off the sizes are in a good packing of the units. Up to 1 is within tolerance.

    An empty subset is never within it.
    """
    counts = np.bincount(np.bincount(units))
    sizes = np.flatnonzero(counts)[::-1]
    targets = np.sort(shares) * len(units)
    slack = np.maximum(TOLERANCE * targets, 1)
    generator, best = np.random.default_rng(0), np.inf
    for _ in range(_PACKINGS):
        filled = _pack(
            dict(zip(sizes.tolist(), counts[sizes].tolist(), strict=True)), targets, slack
        )
        misses = np.where(filled > 0, np.abs(filled - targets) / slack, 2 / TOLERANCE)
        best = min(best, float(misses.max()) - 1e-9)
        if best <= 1:
            break
        sizes = generator.permutation(sizes)
    return best


def _pack(left: dict[int, int], targets: NDArray, slack: NDArray) -> NDArray:
    """Fill the small subsets from the units `left` of each size. The largest takes the rest."""
    filled = np.zeros(len(targets))
    for subset, (target, allowed) in enumerate(zip(targets[:-1], slack, strict=False)):
        owed = float(np.clip(targets[:subset].sum() - filled.sum(), -allowed, allowed))
        held = 0
        for size, count in left.items():
            wanted = max(round((target + owed - held) / size), 0)
            if held < target - allowed:
                wanted = max(wanted, 1)
            taken = min(count, wanted, int((target + allowed - held) // size))
            left[size], held = count - taken, held + taken * size
        filled[subset] = held
    filled[-1] = sum(size * count for size, count in left.items())
    return filled
