"""Where the past says that each row must go, and the rows for which it says two things."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.identical import find_repeats
from evensplit.history.ledger.entries import NOWHERE, Ledger, Match, subset_numbers
from evensplit.history.ledger.respelling import UNKNOWN, find_ids
from evensplit.model.buffers import codes_of
from evensplit.model.compact import CompactTable
from evensplit.model.union_find import link_rows

_NO_CLAIM = np.iinfo(np.int16).max


@dataclass(frozen=True)
class Pins:
    lowest: NDArray[np.int16]
    """The first subset that claims each row, or NOWHERE."""
    highest: NDArray[np.int16]
    """The last subset that claims it."""

    @property
    def is_bridge(self) -> NDArray[np.bool_]:
        return self.lowest != self.highest


def pin_rows(table: CompactTable, ledger: Ledger, match: Match, names: Sequence[str]) -> Pins:
    """A row is claimed through its own entry, its subset column and its known groups.

    Rows that only new groups link share their claims. Known groups pass none on, so a row that
    bridges two of them does not taint their other rows.
    """
    claims = [subset_numbers(match.before["subset"], names)]
    if table.given_subsets is not None:
        claims.append(subset_numbers(table.given_subsets, names))
    links = []
    for column, ids in table.group_ids.items():
        claim = _group_claim(ids, ledger.groups_in(column), names)
        claims.append(claim)
        links.append(np.where(claim == NOWHERE, codes_of(ids), -1))
    links += identical_links(table)

    highest = np.max(claims, axis=0)
    lowest = np.min([np.where(claim == NOWHERE, _NO_CLAIM, claim) for claim in claims], axis=0)
    if links and highest.max() != NOWHERE:
        clusters = link_rows(links, len(highest))
        highest = _shared(np.maximum, highest, clusters, NOWHERE)
        lowest = _shared(np.minimum, lowest, clusters, _NO_CLAIM)
    return Pins(np.minimum(lowest, highest), highest)


def identical_links(table: CompactTable) -> list[NDArray[np.int32]]:
    """The numbers that identical rows share, if such rows are to stay together."""
    if not table.schema.identical_rows_together:
        return []
    numbers = find_repeats(table.contents).numbers
    return [] if numbers is None else [numbers]


def _group_claim(
    ids: pa.DictionaryArray, known: pa.Table, names: Sequence[str]
) -> NDArray[np.int16]:
    positions = find_ids(ids.dictionary.cast(pa.large_string()), known["id"])
    found = known["subset"].take(pa.array(positions, mask=positions == UNKNOWN))
    return np.append(subset_numbers(found, names), np.int16(NOWHERE))[codes_of(ids)]


def _shared(
    extreme: np.ufunc, values: NDArray[np.int16], clusters: NDArray[np.int32], start: int
) -> NDArray[np.int16]:
    per_cluster = np.full(clusters.max() + 1, start, dtype=np.int16)
    extreme.at(per_cluster, clusters, values)
    return per_cluster[clusters]
