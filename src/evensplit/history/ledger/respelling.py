"""Matches ids that another program has reformatted, such as `007` saved as `7.0`."""

from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.history.ledger.identities import occurrences
from evensplit.model.buffers import bytes_and_offsets, plain

UNKNOWN = -1

Ids: TypeAlias = pa.Array | pa.ChunkedArray


def find_ids(ids: Ids, known: Ids) -> NDArray[np.int64]:
    """Each id's position in `known`, matched exactly or else after normalising, or `UNKNOWN`."""
    positions = positions_in(ids, known)
    new = np.flatnonzero(positions == UNKNOWN)
    if len(new) and len(known):
        positions[new] = positions_in(bare(ids.take(new)), bare(known))
    return positions


def find_rekeyed(
    now: pa.Table, entries: pa.Table, new: NDArray[np.intp], absent: NDArray[np.intp]
) -> NDArray[np.int64]:
    """Match rows with unknown keys to earlier runs' records, by normalised key or by contents.

    `new` indexes those rows in `now`, and `absent` the unmatched records in `entries`. Returns an
    index into `entries`, or `UNKNOWN`, for each of `new`.
    """
    # Where several keys look alike and the cells cannot decide, train is the safe side.
    trained = entries["once_in_train"].take(absent).to_numpy()
    absent = absent[np.argsort(~trained, kind="stable")]
    keys, old_keys = bare(now["key"].take(new)), bare(entries["key"].take(absent))
    by_key = positions_in(keys, old_keys)
    by_cells = find_cells(now["content_hash"], entries["content_hash"], new, absent)
    is_clear = np.append(_occur_once(old_keys, old_keys), False)[by_key]
    return np.where(is_clear | (by_cells == UNKNOWN), np.append(absent, UNKNOWN)[by_key], by_cells)


def find_cells(
    now: pa.ChunkedArray, before: pa.ChunkedArray, rows: NDArray[np.intp], among: NDArray[np.intp]
) -> NDArray[np.int64]:
    """For each of `rows`, find the entry in `among` with the same hash, or else `UNKNOWN`.

    `now` and `before` hold all rows' and entries' hashes. One that repeats in either matches
    nothing.
    """
    hashes = now.take(rows)
    found = np.append(among, UNKNOWN)[positions_in(hashes, before.take(among))]
    hits = np.flatnonzero(found != UNKNOWN)
    for whole in (now, before) if len(hits) else ():
        found[hits[~_occur_once(hashes.take(hits), whole)]] = UNKNOWN
    return found


def find_copies_among(
    now: pa.ChunkedArray, before: pa.ChunkedArray, rows: NDArray[np.intp], among: NDArray[np.intp]
) -> NDArray[np.int64]:
    """Pair `rows` one to one with entries in `among` that have the same content hash.

    `now` and `before` hold all rows' and entries' hashes. Returns an index into `before` for each
    of `rows`, or `UNKNOWN` if no such entry is left.
    """
    hashes, known = now.take(rows).combine_chunks(), before.take(among).to_numpy()
    order = np.argsort(known, kind="stable")
    first, end = (np.searchsorted(known[order], hashes, side) for side in ("left", "right"))
    places = first + occurrences(hashes) - 1
    return np.append(among[order], UNKNOWN)[np.where(places < end, places, UNKNOWN)]


def positions_in(values: Ids, known: Ids) -> NDArray[np.int64]:
    return pc.index_in(values, value_set=known).fill_null(UNKNOWN).to_numpy().astype(np.int64)


def _occur_once(values: Ids, whole: Ids) -> NDArray[np.bool_]:
    firsts = pc.index_in(whole, value_set=values).drop_null().to_numpy()
    return np.bincount(firsts, minlength=len(values))[positions_in(values, values)] == 1


def bare(ids: Ids) -> pa.Array:
    """The ids normalised: no surrounding spaces, letter case or padding zeros."""
    texts = plain(ids)
    content, ends = bytes_and_offsets(texts)
    content = content[ends[0] : ends[-1]]
    if content.min(initial=255) < ord("0") or content.max(initial=0) > ord("9"):
        texts = pc.utf8_lower(pc.utf8_trim_whitespace(texts))
    if content.max(initial=0) > 127:
        texts = pc.utf8_normalize(texts, "NFKC")
    texts = pc.ascii_ltrim(texts, "'+0")
    if ((content == ord(".")) | (content == ord(",")) | (content > 127)).any():
        texts = pc.replace_substring_regex(texts, r"\.0+$|,0$|(\.\d*[1-9])0+$", r"\1")
    return texts
