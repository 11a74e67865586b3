"""Knows a row or a group again after another program has written its id another way."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.columns.buffers import plain

UNKNOWN = -1

Ids = pa.Array | pa.ChunkedArray


def find_ids(ids: Ids, known: Ids) -> NDArray[np.int64]:
    """Each id's position among the `known` ones, under the same spelling or else a like one."""
    positions = positions_in(ids, known)
    new = np.flatnonzero(positions == UNKNOWN)
    if len(new) and len(known):
        positions[new] = positions_in(_bare(ids.take(new)), _bare(known))
    return positions


def find_rekeyed(
    now: pa.Table, entries: pa.Table, new: NDArray[np.intp], absent: NDArray[np.intp]
) -> NDArray[np.int64]:
    """For each `new` row, the one of the `absent` entries that it is, by its key or its cells."""
    found = find_ids(now["key"].take(new), entries["key"].take(absent))
    by_cells = find_cells(now["content_hash"], entries["content_hash"], new, absent)
    return np.where(found == UNKNOWN, by_cells, np.append(absent, UNKNOWN)[found])


def find_cells(
    now: pa.ChunkedArray, before: pa.ChunkedArray, rows: NDArray[np.intp], among: NDArray[np.intp]
) -> NDArray[np.int64]:
    """For each of `rows`, the entry of `among` with its content hash, if no other row has that."""
    hashes = now.take(rows)
    found = np.append(among, UNKNOWN)[positions_in(hashes, before.take(among))]
    hits = np.flatnonzero(found != UNKNOWN)
    for whole in (now, before) if len(hits) else ():
        found[hits[~_occur_once(hashes.take(hits), whole)]] = UNKNOWN
    return found


def positions_in(values: Ids, known: Ids) -> NDArray[np.int64]:
    return pc.index_in(values, value_set=known).fill_null(UNKNOWN).to_numpy().astype(np.int64)


def _occur_once(values: Ids, whole: Ids) -> NDArray[np.bool_]:
    firsts = pc.index_in(whole, value_set=values).drop_null().to_numpy()
    return np.bincount(firsts, minlength=len(values))[positions_in(values, values)] == 1


def _bare(ids: Ids) -> pa.Array:
    """Without what saving a file may change: spaces round it, letter case, and padding zeros."""
    bare = pc.utf8_lower(pc.utf8_trim_whitespace(plain(ids)))
    if not pc.all(pc.string_is_ascii(bare)).as_py():
        bare = pc.utf8_normalize(bare, "NFKC")
    bare = pc.utf8_ltrim(bare, "'+0")
    if pc.any(pc.ends_with(bare, "0")).as_py():
        bare = pc.replace_substring_regex(bare, r"[.,]0+$|(\.\d*[1-9])0+$", r"\1")
    return bare
