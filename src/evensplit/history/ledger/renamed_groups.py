"""Recognises a renamed group column, by comparing its ids' subsets with the ledger's."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.engine.units import FREE
from evensplit.errors import InputError, some_of
from evensplit.history.ledger.binding_settings import CHOICES
from evensplit.history.ledger.entries import GROUPS, as_names
from evensplit.history.ledger.known_groups import group_claims
from evensplit.links.link_sets import Links, LinkSet
from evensplit.model.column_names import fold
from evensplit.model.compact import Schema

LEAST_AGREEMENT = 0.8
"""The agreement needed to take a new group column for an old one that was renamed.

In each subset, this share of the published rows must have ids that the old column had in that
subset. Unrelated ids reach about the subset's fraction. The rest leaves room for corrected ids.
"""


def former_names(
    groups: pa.Table,
    links: Links,
    published: NDArray[np.int16],
    before: Schema,
    names: Sequence[str],
) -> dict[str, list[str]]:
    """Map each group column that is new in this run to its names in earlier runs, or to `[]`.

    An old column matches if its normalised name is the same, or if it had the same ids in mostly
    the same subsets. `published` has each row's subset in the ledger, or `FREE`.
    """
    sets = {one.column: one for one in links.sets if one.kind == "group"}
    unseen = sorted(sets.keys() - {*before.kept_groups, *before.named_groups})
    if not (unseen and len(groups)):
        return {}
    recorded = groups["column"].unique().to_pylist()

    def is_former_name(old: str, one: LinkSet) -> bool:
        claims = group_claims(_renamed(groups, old, one.column), names, one)
        shares = _agreement(claims, one, published)
        # With no published row left to compare, it is safer to take the ids for the same.
        return shares.min() >= LEAST_AGREEMENT if len(shares) else old not in sets

    return {
        new: [
            old
            for old in recorded
            if old != new and (fold(old) == fold(new) or is_former_name(old, sets[new]))
        ]
        for new in unseen
    }


def with_former_entries(groups: pa.Table, former: dict[str, list[str]]) -> pa.Table:
    """Return `groups`, with the rows of each renamed group column repeated under its new name.

    `groups` records each group's column, id and subset. `former` maps new names to old ones.
    """
    more = [_renamed(groups, old, new) for new, olds in former.items() for old in olds]
    if not more:
        return groups
    whole = pa.concat_tables([groups, *more]).unify_dictionaries()
    return whole.group_by(GROUPS.names, use_threads=False).aggregate([])


def require_kept_groups(
    before: Schema, now: Schema, links: Links, former: dict[str, list[str]]
) -> None:
    """Raise if an auto-detected group column is gone from the input, and was not just renamed."""
    known = {one.column for one in links.sets}.union(*former.values())
    columns = {fold(it.name) for it in now.columns}
    gone = [it.name for it in before.columns if it.role == "group" and fold(it.name) not in columns]
    if gone and set(before.kept_groups) - known:
        raise InputError(
            f"The published run kept the groups of {some_of(gone)} whole, and no column has those "
            "ids now, so new rows of a group in train could be held out. If the column was "
            f"renamed, give --groups NEW_NAME --keep-rows. Otherwise choose:\n{CHOICES}"
        )


def _renamed(groups: pa.Table, old: str, new: str) -> pa.Table:
    own = groups.filter(pc.equal(groups["column"], old))
    return own.set_column(0, GROUPS.field("column"), as_names(np.zeros(len(own), np.int32), [new]))


def _agreement(claims: NDArray | None, one: LinkSet, published: NDArray[np.int16]) -> NDArray:
    """For each subset, the share of its rows whose group earlier runs also recorded in that subset.

    `one` has the rows' group ids, `published` their subsets from earlier runs, and `claims` each
    id's lowest and highest recorded subset. Subsets with no such rows to judge are omitted.
    """
    assert claims is not None
    subsets = one.per_entry(published)
    is_judged = (subsets != FREE) & (one.codes >= 0)
    subsets, (lowest, highest) = subsets[is_judged], claims[:, one.codes[is_judged]]
    totals = np.bincount(subsets)
    agreeing = np.bincount(subsets, weights=(lowest <= subsets) & (subsets <= highest))
    return agreeing[totals > 0] / totals[totals > 0]
