"""Where rows must go, once the subsets' claims on them have passed along the links."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from evensplit.division.set_aside import SetAside
from evensplit.engine.units import FREE
from evensplit.links.link_sets import Links, LinkSet

BRIDGE = "links groups in different subsets"

Claims = NDArray[np.int16]
"""Subset numbers, with `FREE` for none."""


@dataclass(frozen=True)
class Pins:
    subsets: NDArray | None = None
    """Each row's subset number, or `FREE`. None when all are free."""
    set_aside: Sequence[SetAside] = ()


def pin_rows(
    links: Links,
    on_rows: Sequence[Claims],
    on_ids: Callable[[LinkSet], Claims | None],
    names: Sequence[str],
) -> Pins:
    """Pin each row to the subset that claims it. A bridge, which two claim, is set aside.

    Rows that share an unclaimed id share their claims. A claimed id passes on only its own, so a
    bridge between two known groups does not taint their other rows.
    """
    # Read as unsigned, FREE is the largest number, so it never is the lowest claim.
    lowest, highest = np.min([it.view(np.uint16) for it in on_rows], 0), np.max(on_rows, 0)
    unclaimed = []
    for one in (one for one in links.sets if one.is_binding):
        if (per_id := on_ids(one)) is None:
            unclaimed.append(one)
            continue
        claims = np.append(per_id, np.int16(FREE))[one.codes]
        rows = one.per_entry(np.arange(len(highest), dtype=np.int32))
        np.minimum.at(lowest, rows, claims.view(np.uint16))
        np.maximum.at(highest, rows, claims)
        unclaimed.append(replace(one, codes=np.where(claims == FREE, one.codes, -1)))
    if highest.max() == FREE:
        return Pins()
    if (units := Links.of(unclaimed, len(highest)).units) is not None:
        lowest, highest = _shared(np.minimum, lowest, units), _shared(np.maximum, highest, units)
    rows = np.flatnonzero(lowest.view(np.int16) != highest)
    between = [f"{names[lowest[row]]} and {names[highest[row]]}" for row in rows]
    return Pins(highest, [SetAside(BRIDGE, rows, between)] if len(rows) else [])


def _shared(extreme: np.ufunc, claims: NDArray, units: NDArray[np.int32]) -> NDArray:
    per_unit = np.full(units.max() + 1, FREE, np.int16).view(claims.dtype)
    extreme.at(per_unit, units, claims)
    return per_unit[units]
