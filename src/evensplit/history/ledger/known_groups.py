"""The subset of every group ever seen, so that its later rows follow it."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.engine.units import FREE
from evensplit.history.ledger.entries import GROUPS, as_names, subset_numbers
from evensplit.history.ledger.respelling import UNKNOWN, find_ids, positions_in
from evensplit.links.link_sets import Links, LinkSet
from evensplit.model.buffers import TEXT


def group_claims(groups: pa.Table, names: Sequence[str], one: LinkSet) -> NDArray[np.int16] | None:
    """Each id's subset number, or `FREE` for a new one. None if the ledger knows none of them."""
    if one.ids is None or not len(known := _in_column(groups, one)):
        return None
    positions = find_ids(one.ids.cast(TEXT), known["id"])
    subsets = known["subset"].take(pa.array(positions, mask=positions == UNKNOWN))
    return subset_numbers(subsets, names)


def with_new_groups(
    groups: pa.Table, links: Links, assignment: NDArray[np.int16], names: Sequence[str]
) -> pa.Table:
    parts = [groups]
    for one in links.sets:
        if one.ids is None or not one.is_binding:
            continue
        ids, subsets = one.ids.cast(TEXT), one.per_entry(assignment)
        counted = (one.codes >= 0) & (subsets >= 0)
        numbers = np.full(len(ids), FREE, dtype=np.int16)
        numbers[one.codes[counted]] = subsets[counted]
        is_new = (numbers != FREE) & (positions_in(ids, _in_column(groups, one)["id"]) == UNKNOWN)
        column = as_names(np.zeros(is_new.sum(), dtype=np.int16), [one.column])
        entries = [column, ids.filter(is_new), as_names(numbers[is_new], names)]
        parts.append(pa.table(entries, schema=GROUPS))
    return pa.concat_tables(parts)


def _in_column(groups: pa.Table, one: LinkSet) -> pa.Table:
    return groups.filter(pc.equal(groups["column"], one.column))
