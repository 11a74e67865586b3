"""Turns the partitions' digests into whole columns, once their columns are seen to agree."""

import json
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.limits import MAX_ROWS, require_within
from evensplit.columns.reduction import COLUMN_PREFIX, HASH_COLUMNS, NOTES
from evensplit.columns.selection import identities
from evensplit.errors import InputError, some_of


@dataclass(frozen=True)
class Stack:
    """The columns of all partitions, each under its identity."""

    partitions: dict[str, int]
    names: dict[str, str]
    pieces: dict[str, list[pa.Array]]
    left_out: dict[str, set[str]]
    """Why some partition did not keep a column."""
    contents: NDArray[np.uint64]
    hints: dict[str, str]
    has_semicolons: bool


def stack_digests(digests: dict[str, pa.Table]) -> Stack:
    """Empties `digests`, so that each column's memory is freed as soon as it has been read."""
    partitions = {name: digest.num_rows for name, digest in digests.items()}
    n_rows = sum(partitions.values())
    if not n_rows:
        raise InputError(f"There are no rows in {some_of(list(partitions)) or 'the input'}.")
    require_within(n_rows, MAX_ROWS, "rows")
    notes = {name: json.loads(digest.schema.metadata[NOTES]) for name, digest in digests.items()}
    names = _common_names({name: note["names"] for name, note in notes.items()})

    pieces: dict[str, list[pa.Array]] = defaultdict(list)
    left_out: dict[str, set[str]] = defaultdict(set)
    contents, start = np.empty((n_rows, 2), dtype=np.uint64), 0
    for name, size in partitions.items():
        digest = digests.pop(name)
        if not size:
            continue
        for identity, reason in notes[name]["left_out"].items():
            left_out[identity].add(reason)
        for stored, column in zip(digest.column_names, digest.columns, strict=True):
            if stored in HASH_COLUMNS:
                contents[start : start + size, HASH_COLUMNS.index(stored)] = column.to_numpy()
            else:
                pieces[stored.removeprefix(COLUMN_PREFIX)] += column.chunks
        start += size
    hints = {hint: column for note in notes.values() for hint, column in note["hints"].items()}
    has_semicolons = any(note["semicolons"] for note in notes.values())
    return Stack(partitions, names, pieces, left_out, contents, hints, has_semicolons)


def _common_names(headers: dict[str, list[str]]) -> dict[str, str]:
    """Each column's name by its identity. Headers may differ in order, spaces and letter case."""
    partition_with = {tuple(header): name for name, header in reversed(headers.items()) if header}
    if not partition_with:
        raise InputError("The input has no columns.")
    (header, first), *others = sorted(partition_with.items(), key=lambda item: item[1])
    names = dict(zip(identities(header), header, strict=True))
    for header, partition in others:
        own = dict(zip(identities(header), header, strict=True))
        differences = [
            f"only {holder} has {some_of([has[column] for column in has if column not in lacks])}"
            for holder, has, lacks in ((first, names, own), (partition, own, names))
            if has.keys() - lacks.keys()
        ]
        if differences:
            raise InputError(
                f"The columns of {first} and {partition} differ: {', and '.join(differences)}. "
                "All partitions need the same columns, in any order."
            )
    return names
