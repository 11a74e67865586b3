"""Finds the input rows that would leak into a fixed subset, such as a benchmark's test set."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from evensplit.links.link_sets import Links, LinkSet

_MOST_FOR_COPIES = 0.9
"""The largest share of the input that may be left out as detected copies of a fixed subset.

Beyond it those links are dropped. Higher stops more leaks, and can leave less to train on.
"""
_MOST_FOR_OTHERS = 0.5
"""The largest share of the input left out for other links to a fixed subset, such as groups."""
_NOTE = "Setting aside the rows that it ties to a fixed subset would take most of the input."

NONE = -1


def ties(links: Links, n_input: int, n_rows: int) -> Iterator[tuple[LinkSet, NDArray | None]]:
    """Find the input rows that are linked to a ready-made subset, such as a benchmark's test set.

    Such subsets' rows follow the `n_input` input rows. Yields each link set with an array that has,
    per input row, one such row linked to it, or `NONE`. The array is None for a detected set that
    would match too much of the input. A set that the user chose not to enforce is skipped.
    """
    is_tied = np.zeros(n_input, dtype=bool)
    for one in sorted(links.sets, key=lambda it: (not it.is_named, not it.is_binding)):
        if one.is_named and not one.is_binding:
            continue
        partners = _partners(_as_clusters(one, links, n_rows), n_input)
        are_copies = one.is_binding and one.kind != "group"
        most = (_MOST_FOR_COPIES if are_copies else _MOST_FOR_OTHERS) * n_input
        with_these = is_tied | (partners != NONE)
        if one.is_named or with_these.sum() <= max(most, is_tied.sum()):
            is_tied = with_these
            yield one, partners
        else:
            yield one, None


def sparing_the_input(links: Links, n_input: int, n_rows: int) -> Links:
    """Return `links`, no longer enforcing detected ones that tie most rows to a ready-made subset.

    Those rows would otherwise be left out of the split. The rows of ready-made subsets, such as a
    given test set, follow the `n_input` rows to split.
    """
    if n_input == n_rows:
        return links
    too_wide = {id(one) for one, partners in ties(links, n_input, n_rows) if partners is None}
    sets = [
        replace(one, is_binding=False, note=_NOTE) if id(one) in too_wide else one
        for one in links.sets
    ]
    return Links.of(sets, n_rows) if too_wide else links


def _as_clusters(one: LinkSet, links: Links, n_rows: int) -> LinkSet:
    """Turn a link set of similar pairs into one with an id per connected cluster of rows.

    This is needed since only enough pairs to connect each cluster are listed. Enforced `links` of
    the same kind and column connect rows too. A set without similarities is returned as it is.
    """
    if one.similarity is None:
        return one
    # The weak links of a set that was tightened join the clusters of its strong ones.
    strong = [
        it for it in links.sets if it.is_binding and (it.kind, it.column) == (one.kind, one.column)
    ]
    units = Links.of([replace(one, is_binding=True), *strong], n_rows).units
    return one if units is None else replace(one, codes=units, rows=None, ids=None)


def _partners(one: LinkSet, n_input: int) -> NDArray[np.int32]:
    rows, has_id = one.holders(), one.codes >= 0
    is_fixed = has_id & (rows >= n_input)
    of_id = np.full(one.n_ids + 1, NONE, dtype=np.int32)
    np.maximum.at(of_id, one.codes[is_fixed], rows[is_fixed])
    partners, is_input = np.full(n_input, NONE, dtype=np.int32), has_id & ~is_fixed
    np.maximum.at(partners, rows[is_input], of_id[one.codes[is_input]])
    return partners
