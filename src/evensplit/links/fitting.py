"""Drops detected links between rows where keeping them would make the subset sizes unreachable.

A link is dropped only if it would leave a subset empty, under half its size, or over twice it.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from evensplit.links.link_sets import Links, LinkSet
from evensplit.model.union_find import link_rows

_WRECKS = "would leave a subset under half its size, or over twice it"

Units = NDArray[np.int32]


def fit_links(
    sets: Sequence[LinkSet],
    shares: Sequence[float],
    rank: Callable[[LinkSet], tuple],
    n_rows: int,
    miss: Callable[[Units], float],
) -> Links:
    """Choose which links between rows to enforce, so that the subset sizes stay reachable.

    Links that the user asked for are always kept. Detected sets are then tried in order of `rank`,
    and kept whole, in part or not at all. `miss` scores a grouping's size error, and up to 1
    passes.
    """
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
            parts = _tighten(one, units, partial(fits, units), min(shares) * n_rows)
        fitted += parts
        units = _joined(units, parts[0]) if parts[0].is_binding else units
    return Links.of(fitted, n_rows)


def _joined(units: Units, one: LinkSet) -> Units:
    return link_rows([units, one.codes], len(units), [None, one.rows])


def _fits(miss: Callable[[Units], float], allowed: float, units: Units, one: LinkSet) -> bool:
    return miss(_joined(units, one)) <= allowed


def _tighten(
    one: LinkSet, units: Units, fits: Callable[[LinkSet], bool], room: float
) -> list[LinkSet]:
    """Drop the least similar pairs, then the largest groups, from `one` until `fits` accepts it.

    Returns the kept links, if any, and then the rest marked as not enforced. Only connected
    components of over `room` rows, counting the joins already in `units`, are thinned. If that is
    not enough, no link is kept.
    """
    weakness = _weakness(one, _joined(units, one), room)
    levels = np.unique(weakness[weakness > 0])[::-1]
    first = bisect_left(levels, True, key=lambda level: fits(one.only(weakness < level)))
    loose = replace(one, is_binding=False, note=f"Keeping these rows together {_WRECKS}.")
    if first == len(levels) or not (is_kept := (weakness < levels[first]) & (one.codes >= 0)).any():
        return [loose]
    return [one.only(is_kept), loose.only(~is_kept)]


def _weakness(one: LinkSet, units: Units, room: float) -> NDArray[np.float64]:
    """Score each link in `one` for dropping: least similar pairs first, then the largest groups.

    Returns a score per entry of `one.codes`, and higher ones are dropped first. An entry scores 0,
    and is never dropped, if its connected component in `units` has at most `room` rows.
    """
    has_id = one.codes >= 0
    of_id = np.bincount(one.codes[has_id], minlength=one.n_ids).astype(np.float64)
    if one.similarity is not None:
        distance = 1 - one.similarity[: one.n_ids].astype(np.float64)
        of_id = np.where(distance > 0, len(one.codes) + distance, of_id)
    is_large = one.per_entry(np.bincount(units)[units] > room)
    return np.where(has_id & is_large, of_id[one.codes], 0)


def size_miss(units: Units, shares: Sequence[float]) -> float:
    """Estimate how far subset sizes must miss their `shares` if each group in `units` stays whole.

    The result is at most 1 if each subset can get 0.5x to 2x its size. Groups are placed greedily,
    largest first, in the subsets that are furthest from half their size.
    """
    counts, targets = np.bincount(np.bincount(units)), np.array(shares) * len(units)
    if counts.sum() < len(shares):
        return np.inf
    least, most = targets / 2, np.maximum(2 * targets, 1) + 1e-9
    filled = np.zeros(len(shares))
    for size in np.flatnonzero(counts)[::-1].tolist():
        left = counts[size]
        for goal in (least, most):
            for subset in np.argsort(filled - goal):
                wanted = max(np.ceil((goal[subset] - filled[subset]) / size - 1e-9), 0)
                taken = min(left, wanted, max((most[subset] - filled[subset]) // size, 0))
                filled[subset], left = filled[subset] + taken * size, left - taken
        filled[np.argmax(most - filled)] += left * size
    return float(np.maximum(least / (filled + 1e-9), filled / most).max())
