"""Records and looks up each group's subset, so that the group's later rows go to the same one."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.engine.units import FREE
from evensplit.history.ledger.entries import GROUPS, as_names, subset_numbers
from evensplit.history.ledger.respelling import find_ids, positions_in
from evensplit.links.link_sets import Links, LinkSet
from evensplit.model.buffers import TEXT


def group_claims(groups: pa.Table, names: Sequence[str], one: LinkSet) -> NDArray[np.int16] | None:
    """Look up which subsets earlier runs put each group of one group column in.

    `one` has the column's ids, and `groups` is the stored table of column, id and subset. Returns
    shape (2, n_ids): the lowest and highest index into `names`, which differ only after a leak. A
    new id has `FREE`. Returns None if `one` or `groups` has no ids for it.
    """
    if one.ids is None or not len(known := _in_column(groups, one)):
        return None
    positions = find_ids(one.ids.cast(TEXT), known["id"])
    firsts, subsets = positions_in(known["id"], known["id"]), subset_numbers(known["subset"], names)
    return claim_range(firsts, subsets, len(known) + 1)[:, positions]


def claim_range(codes: NDArray, subsets: NDArray[np.int16], n_ids: int) -> NDArray[np.int16]:
    """Return the lowest and highest subset number of each id, in an array of shape (2, n_ids).

    Item i has the id `codes[i]` and the subset `subsets[i]`. An id with no item gets `FREE`.
    """
    claims = np.full((2, n_ids), FREE, dtype=np.int16)
    claims[:, codes] = subsets
    np.minimum.at(claims[0], codes, subsets)
    np.maximum.at(claims[1], codes, subsets)
    return claims


def with_new_groups(
    groups: pa.Table, links: Links, assignment: NDArray[np.int16], names: Sequence[str]
) -> pa.Table:
    parts = [groups]
    for one in links.sets:
        if one.ids is None or not one.is_binding:
            continue
        ids, subsets = one.ids.cast(TEXT), one.per_entry(assignment)
        counted = (one.codes >= 0) & (subsets >= 0)
        is_new = np.zeros((len(ids) + 1, len(names)), dtype=bool)  # The last takes unknown ids.
        is_new[one.codes[counted], subsets[counted]] = True
        known = _in_column(groups, one)
        known = known.filter(pc.is_in(known["subset"], pa.array(names)))
        is_new[positions_in(known["id"], ids), subset_numbers(known["subset"], names)] = False
        codes, numbers = is_new.nonzero()
        column = as_names(np.zeros(len(codes), dtype=np.int16), [one.column])
        entries = [column, ids.take(codes), as_names(numbers, names)]
        parts.append(pa.table(entries, schema=GROUPS))
    return pa.concat_tables(parts)


def _in_column(groups: pa.Table, one: LinkSet) -> pa.Table:
    return groups.filter(pc.equal(groups["column"], one.column))
