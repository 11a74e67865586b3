"""Matches edited rows to the ledger by a column of unique ids, when no key is named."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.history.ledger.respelling import UNKNOWN, find_cells

MOST_RELABELLED = 0.1
"""If a larger share of rows with a known id changed labels, the ids are taken to be reused.

Higher tolerates more relabelling, and risks matching unrelated rows.
"""


def other_cells(entries: pa.Table) -> pa.ChunkedArray:
    """Each row's content hash without its id column, whose part of the hash is subtracted."""
    return pc.subtract(entries["content_hash"], entries["id_hash"].fill_null(0))


def find_by_id(
    now: pa.Table, entries: pa.Table, new: NDArray[np.intp], absent: NDArray[np.intp]
) -> tuple[NDArray[np.int64], bool]:
    """Match the `new` rows to the `absent` ledger entries, by their contents or their id column.

    Returns an index into `entries`, or `UNKNOWN`, for each of `new`, and whether the ids proved
    stable. The ids may be renumbered in each export. So a row is matched by its other cells first,
    and by its id only if no row was renumbered and few were relabelled.
    """
    by_cells = find_cells(other_cells(now), other_cells(entries), new, absent)
    by_id = find_cells(now["id_hash"], entries["id_hash"], new, absent)
    is_edited = (by_id != UNKNOWN) & (by_cells == UNKNOWN)
    labels = now["labels_hash"].take(new[is_edited]), entries["labels_hash"].take(by_id[is_edited])
    n_relabelled = np.count_nonzero(pc.not_equal(*labels))
    n_known = len(now) - np.count_nonzero(by_id == UNKNOWN)
    is_renumbered = (by_id != by_cells) & (by_id != UNKNOWN) & (by_cells != UNKNOWN)
    if is_renumbered.any() or n_relabelled > MOST_RELABELLED * n_known:
        return by_cells, False
    return np.where(is_edited & ~np.isin(by_id, by_cells), by_id, by_cells), True
