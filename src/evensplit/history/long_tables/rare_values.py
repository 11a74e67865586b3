"""Adds to the sample the few rows that show that a column is neither constant nor empty.

Without them, a yes/no column with a few dozen positives would not be taken for a label, and
copies would not be sought in a column with a few dozen texts.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.digest_notes import DigestNotes
from evensplit.columns.reduction import COLUMN_PREFIX
from evensplit.columns.sketch_columns import SKETCH_PREFIX
from evensplit.history.long_tables.sampling import POSITION, Input, rows_of
from evensplit.history.long_tables.work import Piece, Work
from evensplit.inputs.text_numbers import are_missing
from evensplit.model.buffers import TEXT, as_flags, codes_of, plain
from evensplit.model.column_names import fold
from evensplit.model.compact import Schema

_USUAL = b"evensplit.usual"

Usual = Mapping[str, list[str]]
"""For each column that is constant or empty in the sample: its one value as text, or `[]`."""


def with_rare_values(
    work: Work, source: Input, samples: Mapping[Piece, pa.Table], known: Schema | None
) -> dict[Piece, pa.Table]:
    """Add to each partition's sample the rows with rare values.

    A value is rare if its column is constant or empty in the samples, and they lack that value.
    """
    if not (usual := _usual_values(samples.values(), known)):
        return dict(samples)
    items = [(piece, it[POSITION].to_numpy()) for piece, it in samples.items()]
    wider = work.each(_widen, items, source, usual)
    return {piece: own or samples[piece] for piece, own in zip(samples, wider, strict=True)}


def _usual_values(samples: Collection[pa.Table], known: Schema | None) -> Usual:
    # A rerun skips the settled columns, since a further one would have all partitions read again.
    roles, values = known.columns if known else (), defaultdict[str, set[str]](set)
    skipped = {fold(it.name) for it in roles if it.kind not in ("constant", "empty")}
    skipped.update(*(DigestNotes.of(it).left_out for it in samples))
    n_sketched = Counter[str]()
    for sample in samples:
        for name, cells in zip(sample.column_names, sample.columns, strict=True):
            identity = name.removeprefix(COLUMN_PREFIX)
            if name.startswith(SKETCH_PREFIX):
                n_sketched[name] += len(cells) - cells.null_count
            elif identity != name and identity not in skipped and len(values[name]) < 2:
                texts = _coded(cells).dictionary.cast(TEXT)
                values[name].update(texts.filter(~are_missing(texts))[:2].to_pylist())
    usual = {name: list(own) for name, own in values.items() if len(own) < 2}
    return usual | {name: [] for name, count in n_sketched.items() if not count}


def _widen(work: Work, source: Input, usual: Usual, item: tuple[Piece, NDArray]) -> pa.Table | None:
    """Return a partition's sampled rows, plus its rows with a value that the sample missed.

    `usual` has the sampled values of the columns that looked constant or empty, and only those are
    checked. `item` is the partition and its sampled rows' positions. Returns None if no row has
    such a value.
    """
    (piece, sampled), shelf = item, work.shelf
    name, read = piece.kept("rare"), source.digests[piece.name]
    before = json.loads(shelf.schema(name).metadata[_USUAL]) if shelf.inherit(name) else {}
    if any(before.get(column) != values for column, values in usual.items()):
        rare = rows_of(digest := read(), np.flatnonzero(_are_rare(digest, usual)))
        shelf.write(name, rare.replace_schema_metadata({_USUAL: json.dumps(usual)}))
    rare = shelf.read(name)
    rows = rare[POSITION].to_numpy()[_are_rare(rare, usual)]
    return rows_of(read(), np.union1d(sampled, rows)) if len(rows) else None


def _are_rare(digest: pa.Table, usual: Usual) -> NDArray[np.bool_]:
    is_rare = np.zeros(len(digest), bool)
    for name in usual.keys() & digest.column_names:
        if name.startswith(SKETCH_PREFIX):
            is_rare |= as_flags(digest[name].is_valid())
            continue
        texts = (cells := _coded(digest[name])).dictionary.cast(TEXT)
        is_other = ~(are_missing(texts) | np.isin(texts.to_pylist(), usual[name]))
        is_rare |= np.append(is_other, False)[codes_of(cells)]
    return is_rare


def _coded(cells: pa.ChunkedArray) -> pa.DictionaryArray:
    is_empty = cells.null_count == len(cells)
    return (pa.nulls(len(cells), TEXT) if is_empty else plain(cells)).dictionary_encode()
