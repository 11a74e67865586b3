"""Works out which rows must go to a given subset, because they are linked to rows already there.

A subset "claims" a row or an id that an earlier run, or the user, put in it.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.division.by_time import Past
from evensplit.division.reasons import Reason
from evensplit.division.set_aside import SetAside
from evensplit.engine.units import FREE
from evensplit.links.link_sets import Links, LinkSet
from evensplit.model.union_find import link_rows

Claims = NDArray[np.int16]
"""The subset that each row or id was already put in, as a number, or `FREE` for none."""


@dataclass(frozen=True)
class Pins:
    """The rows whose subset is decided before balancing, and the rows that are set aside."""

    subsets: NDArray | None = None
    """Each row's subset number, or `FREE`. None when all are free."""
    set_aside: Sequence[SetAside] = ()
    past: Past | None = None
    """What earlier runs decided. A split by time uses this in place of `subsets`."""
    is_published: NDArray[np.bool_] | None = None
    """For a split by place: a mask of the published rows, which are never set aside for the gap."""


def pin_rows(
    links: Links,
    on_rows: Sequence[Claims],
    on_ids: Callable[[LinkSet], Claims | None],
    names: Sequence[str],
) -> Pins:
    """Preassign each row to the subset that it, or a row or group id linked to it, is already in.

    A row that this ties to two subsets is left out. `on_rows` holds arrays with a subset number (or
    `FREE`) per row, and `on_ids` gives one or more such arrays for a link set's ids.

    If an id is in no subset yet, its rows pass their subsets on to each other. Otherwise it gives
    them only its own subset, so a row that joins two known groups does not affect their other rows.
    Detected links, unlike those that the user named, only affect rows with no subset of their own.
    """
    own = _Span.of(on_rows)
    binding = [
        one if one.is_binding else _claimed_part(one, own, on_ids(one))
        for one in links.sets
        if (one.is_binding or one.note) and len(one.codes)
    ]
    spans = [_id_span(one, on_ids(one)) for one in binding]
    named = [(one, span) for one, span in zip(binding, spans, strict=True) if one.is_named]
    claims = _spread(own, named)
    is_bridge = claims.is_torn()
    set_aside = claims.set_aside(Reason.BRIDGE, is_bridge, names)
    is_free = (own.highest == FREE) & ~is_bridge
    if len(named) < len(binding) and is_free.any():
        settled = _Span.of([np.where(is_bridge, np.int16(FREE), own.highest)])
        anchored = [_anchor(*pair, settled, is_free) for pair in zip(binding, spans, strict=True)]
        claims = _spread(claims, anchored)
        set_aside += claims.set_aside(Reason.TIE, claims.is_torn() & is_free, names)
    return Pins() if claims.highest.max() == FREE else Pins(claims.highest, set_aside)


def pin_given(links: Links, subsets: NDArray | None, names: Sequence[str]) -> Pins:
    """Extend the caller's row assignments to linked rows, such as those of the same group.

    `subsets` holds each row's subset number, or `FREE` if it has none. If it divides a group that
    the user named, it is passed on unchanged, so that splitting then reports the error.
    """
    if subsets is None or (links.units is None and not any(one.note for one in links.sets)):
        return Pins(subsets)
    pins = pin_rows(links, [subsets.astype(np.int16)], lambda one: None, names)
    return Pins(subsets) if any(some.reason == Reason.BRIDGE for some in pins.set_aside) else pins


class _Span(NamedTuple):
    """For each row, id or group: the lowest and highest number of the subsets that it is tied to.

    Where the two differ, it is tied to more than one subset.
    """

    lowest: NDArray[np.uint16]
    """The lowest subset number. It is unsigned, so that `FREE` (-1) never wins a minimum."""
    highest: Claims

    @classmethod
    def of(cls, claims: Iterable[Claims]) -> "_Span":
        lines = np.array(claims, dtype=np.int16, ndmin=2)
        return cls(lines.view(np.uint16).min(axis=0), lines.max(axis=0))

    def at(self, places: NDArray) -> "_Span":
        return _Span(self.lowest[places], self.highest[places])

    def widen(self, places: NDArray, claims: "_Span") -> None:
        np.minimum.at(self.lowest, places, claims.lowest)
        np.maximum.at(self.highest, places, claims.highest)

    def is_torn(self) -> NDArray[np.bool_]:
        return self.lowest.view(np.int16) != self.highest

    def set_aside(self, reason: Reason, is_chosen: NDArray, names: Sequence[str]) -> list[SetAside]:
        rows = np.flatnonzero(is_chosen)
        between = [f"{names[self.lowest[row]]} and {names[self.highest[row]]}" for row in rows]
        return [SetAside(reason, rows, between)] if len(rows) else []


def _unclaimed(length: int) -> _Span:
    return _Span.of([np.full(length, FREE, dtype=np.int16)])


def _id_span(one: LinkSet, per_id: Claims | None) -> _Span:
    """Return the lowest and highest subset number that each id in `one`, such as a patient, is in.

    `per_id` has one or more subset numbers per id, or is None if no id has any. An extra last entry
    is `FREE` (no subset), for the code -1 (no id) to index.
    """
    if per_id is None:
        return _unclaimed(one.n_ids + 1)
    return _Span.of(np.pad(np.atleast_2d(per_id), [(0, 0), (0, 1)], constant_values=FREE))


def _claimed_part(one: LinkSet, own: _Span, per_id: Claims | None) -> LinkSet:
    """Return the links of `one` whose id is already in exactly one subset, marked as enforced.

    This is for links that were dropped to meet the subset sizes: such ids still decide their rows'
    subset. A group's subset comes from `per_id`, as earlier runs recorded it. Duplicates have no
    lasting id, so theirs comes from `own`, the subsets that their rows are already in.
    """
    span, has_id = _id_span(one, per_id), one.codes >= 0
    if one.ids is None:
        span.widen(one.codes[has_id], own.at(one.holders()[has_id]))
    is_claimed = (span.highest != FREE) & ~span.is_torn()
    return replace(one.only(is_claimed[one.codes]), is_binding=True)


def _anchor(one: LinkSet, span: _Span, own: _Span, is_free: NDArray) -> tuple[LinkSet, _Span]:
    """Return the links of `one` among unassigned rows (`is_free`), and the subsets each id is in.

    `span` has the lowest and highest subset number per id, and `own` per row. Each id's span is
    widened, perhaps in place, to cover those of its rows. For similar pairs, each connected cluster
    counts as one id.
    """
    if one.similarity is not None:
        # Only enough pairs to connect a cluster are listed, so treat the whole cluster as one id.
        clusters = link_rows([one.codes], len(is_free), [one.rows])
        one = replace(one, codes=clusters, rows=None, ids=None)
        span = _id_span(one, None)
    has_id = one.codes >= 0
    span.widen(one.codes[has_id], own.at(one.holders()[has_id]))
    return one.only(one.per_entry(is_free)), span


def _spread(on_rows: _Span, sets: Sequence[tuple[LinkSet, _Span]]) -> _Span:
    claims, unclaimed = _Span(on_rows.lowest.copy(), on_rows.highest.copy()), []
    for one, on_ids in sets:
        claims.widen(one.holders(), on_entries := on_ids.at(one.codes))
        unclaimed.append(one.only(on_entries.highest == FREE))
    if claims.highest.max() == FREE:
        return claims
    if (units := Links.of(unclaimed, len(claims.highest)).units) is None:
        return claims
    on_units = _unclaimed(int(units.max()) + 1)
    on_units.widen(units, claims)
    return on_units.at(units)
