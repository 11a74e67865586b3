"""Counts how often keys, ids and whole rows repeat in a long table."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.grouping import column_hashes, compared_cells
from evensplit.columns.parsing.hashing import hash_words
from evensplit.columns.parsing.keys import repeated_key_error
from evensplit.columns.reduction import HASHES
from evensplit.columns.stacking import stack_digests
from evensplit.history.long_tables.sampling import Input, identity_hashes
from evensplit.history.long_tables.work import Piece, Work, joined, narrowed, short_hash
from evensplit.model.compact import Schema
from evensplit.model.counts import Frequencies
from evensplit.model.sorted_hashes import in_order, run_lengths, run_starts

EARLIER_COPIES = "earlier-copies"
"""The name of the stored counts of how many copies of a row lie in earlier partitions."""
_MOST_SHOWN = 20
"""The most repeated hashes that a bucket reports. Some may be collisions of different keys."""

_Hashing = Callable[[pa.Table], NDArray[np.uint64]]


class _Count(NamedTuple):
    files: list[str]
    frequencies: Frequencies
    repeated: NDArray[np.uint64]


@dataclass(frozen=True)
class HashCensus:
    """Counts repeated values, rows and keys over all partitions, which a sample cannot do.

    Each partition's sorted hashes are cached for later runs, and counted a hash range at a time.
    """

    work: Work
    source: Input
    pieces: Sequence[Piece]
    _counts: dict[str, _Count] = field(default_factory=dict)

    def of_column(self, identity: str) -> Frequencies:
        return self._count(f"column {identity}", partial(_hash_column, identity)).frequencies

    def of_rows(self, numbering: Collection[str]) -> Frequencies:
        if not (numbering or self.source.options.ignore):
            return self._count("rows", _hash_rows).frequencies
        what = f"rows without {sorted(numbering)}"
        return self._count(what, partial(_hash_compared, numbering)).frequencies

    def require_unique_keys(self, schema: Schema) -> None:
        counted = self._count("keys", partial(_hash_keys, self.source))
        if not len(counted.repeated):
            return
        holders = defaultdict(list)
        listed = self.work.each(_keys_with, self.pieces, self.source, counted.repeated)
        for piece, keys in zip(self.pieces, listed, strict=True):
            for key in keys:
                holders[key].append(piece.name)
        if found := [it for it in holders.items() if len(it[1]) > 1]:
            n_repeated = int(counted.frequencies.counts[counted.frequencies.sizes > 1].sum())
            raise repeated_key_error(schema, dict(found[:3]), n_repeated)

    def number_copies(self) -> list[int]:
        """Count each row's copies in earlier partitions, and cache that as `EARLIER_COPIES`.

        Returns a checksum of each partition's counts, which is 0 if it repeats no earlier row.
        """
        counted = self._count("rows", _hash_rows)
        if not counted.frequencies.n_pairs:
            return [0] * len(self.pieces)
        return list(np.sum(self.work.each_bucket(_count_earlier, counted.files), axis=0).tolist())

    def _count(self, what: str, hashing: _Hashing) -> _Count:
        if what not in self._counts:
            suffix = short_hash(what)
            files = self.work.each(_sort_hashes, self.pieces, self.source, hashing, suffix)
            frequencies, repeated = zip(*self.work.each_bucket(_count_bucket, files), strict=True)
            self._counts[what] = _Count(files, Frequencies.sum(frequencies), np.hstack(repeated))
        return self._counts[what]


def _hash_column(identity: str, digest: pa.Table) -> NDArray[np.uint64]:
    stack = stack_digests({"": digest})
    hashes = column_hashes(identity, stack.cells(identity), stack)
    return hashes[:, 0][hashes[:, 1] != 0]


def _hash_rows(digest: pa.Table) -> NDArray[np.uint64]:
    return hash_words(digest[HASHES])[:, 0]


def _hash_compared(numbering: Collection[str], digest: pa.Table) -> NDArray[np.uint64]:
    return compared_cells(stack_digests({"": digest}), numbering)[:, 0]


def _hash_keys(source: Input, digest: pa.Table) -> NDArray[np.uint64]:
    return identity_hashes(source.keys_in(digest), None, None)


def _sort_hashes(work: Work, source: Input, hashing: _Hashing, suffix: str, piece: Piece) -> str:
    if not work.shelf.inherit(name := piece.kept(suffix)):
        hashes = np.sort(hashing(source.digests[piece.name]()))
        starts = run_starts(hashes)
        rows = narrowed(run_lengths(starts, len(hashes)))
        work.scatter(name, pa.table({"hash": hashes[starts], "rows": rows}))
    return name


def _count_bucket(work: Work, files: list[str], bucket: int) -> tuple[Frequencies, NDArray]:
    tables = work.gather(files, bucket)
    hashes, rows = joined(tables, "hash"), joined(tables, "rows")
    if rows.max(initial=1) == 1:
        hashes.sort()
        if (hashes[1:] != hashes[:-1]).all():
            return Frequencies.of_distinct(len(hashes)), np.empty(0, np.uint64)
    order, hashes = in_order(hashes)
    sizes = np.add.reduceat(rows[order], starts := run_starts(hashes), dtype=np.int64)
    return Frequencies.of(sizes), hashes[starts[sizes > 1][:_MOST_SHOWN]]


def _keys_with(work: Work, source: Input, hashes: NDArray, piece: Piece) -> list[str]:
    digest = source.digests[piece.name]()
    keys = source.keys_in(digest)
    assert keys is not None
    return list(keys.filter(np.isin(_hash_keys(source, digest), hashes)).to_pylist())


def _count_earlier(work: Work, names: list[str], bucket: int) -> NDArray[np.uint64]:
    tables = work.gather(names, bucket)
    hashes, rows = joined(tables, "hash"), joined(tables, "rows")
    order, ordered = in_order(hashes)
    starts, before = run_starts(ordered), np.cumsum(rows[order], dtype=np.int64) - rows[order]
    earlier = np.empty_like(before)
    earlier[order] = before - before[starts].repeat(run_lengths(starts, len(order)))
    files = np.arange(len(tables)).repeat([len(it) for it in tables])[found := earlier > 0]
    hashes, earlier = hashes[found], earlier[found]
    answer = pa.table({"hash": hashes, "rows": earlier})
    work.answer(EARLIER_COPIES, bucket, answer, np.bincount(files, minlength=len(tables)).tolist())
    checksums = np.zeros(len(tables), np.uint64)
    np.add.at(checksums, files, hashes * earlier.astype(np.uint64))
    return checksums
