"""Checks that the partitions have the same columns, and gathers each column's arrays."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.digest_notes import DigestNotes
from evensplit.columns.format_keys import agree_on_key
from evensplit.columns.id_cells import IDS
from evensplit.columns.inference.fixed_columns import FixedColumns
from evensplit.columns.parsing.hashing import hash_words
from evensplit.columns.reduction import COLUMN_PREFIX, HASHES
from evensplit.columns.sketch_columns import SKETCH_PREFIX, kind_and_identity
from evensplit.columns.whole import Whole
from evensplit.errors import InputError, some_of
from evensplit.model.buffers import plain
from evensplit.model.column_names import identities
from evensplit.model.fixed_subsets import FixedFiles
from evensplit.model.limits import MAX_ROWS, require_within


@dataclass(frozen=True)
class Stack:
    """The columns of all partitions, as lists of Arrow arrays keyed by normalised column name."""

    partitions: dict[str, int]
    names: dict[str, str]
    pieces: dict[str, list[pa.Array]]
    left_out: dict[str, set[str]]
    """For each column that some partition dropped, the reasons."""
    contents: NDArray[np.uint64]
    hints: dict[str, str]
    has_semicolons: bool
    sketches: dict[tuple[str, str], list[pa.Array]]
    """The per-row data for finding groups and copies, by its kind and normalised column name.

    Each is a list of arrays, with nulls where a partition has none.
    """
    lacking: dict[str, str]
    """The columns that a fixed subset lacks, which are left out when looking for identical rows."""
    class_numbers: dict[str, dict[str, str]]
    row_unit: str
    fixed: FixedFiles
    fixed_columns: FixedColumns
    fixed_sketches: dict[tuple[str, str], list[pa.Array]]
    """The per-row data for finding copies, for the columns that only fixed subsets have."""
    whole: Whole | None = None
    """The table that these rows are a sample of. None if they are all of it."""

    @property
    def full_sizes(self) -> list[int]:
        """The number of rows in each non-empty partition, before any sampling."""
        sizes = self.whole.partitions if self.whole else self.partitions
        return [sizes[name] for name, n_rows in self.partitions.items() if n_rows]

    @property
    def full_size(self) -> int:
        return sum((self.whole.partitions if self.whole else self.partitions).values())

    def cells(self, identity: str) -> list[pa.Array]:
        """The arrays of the column with the normalised name `identity`, or nulls if it has none.

        They are its raw cells if those were kept as possible ids, or else its compacted values.
        """
        pieces = self.sketches.get((IDS, identity)) or self.pieces.get(identity)
        return list(map(plain, pieces)) if pieces else [pa.nulls(len(self.contents))]


def stack_digests(digests: dict[str, pa.Table], whole: Whole | None = None) -> Stack:
    """Gather each column's arrays from the reduced tables (digests) of all input files.

    Empties `digests`, so that memory is freed as they are read.
    """
    partitions = {name: digest.num_rows for name, digest in digests.items()}
    n_rows = sum(partitions.values())
    if not n_rows:
        raise InputError(f"There are no rows in {some_of(list(partitions)) or 'the input'}.")
    require_within(n_rows, MAX_ROWS, "rows")
    notes = {name: DigestNotes.of(digest) for name, digest in digests.items()}
    agree_on_key(digests, notes)
    files = {name: note.fixed for name, note in notes.items() if note.fixed}
    names = _common_names({name: note for name, note in notes.items() if name not in files})
    fixed = FixedColumns.of(digests, notes, names)
    names |= fixed.ignored
    sketches = _stack_sketches(list(digests.values()))
    own_sketches = {it: sketches.pop(it) for it in list(sketches) if it[1] in fixed.own}

    pieces: dict[str, list[pa.Array]] = defaultdict(list)
    left_out: dict[str, set[str]] = defaultdict(set)
    hashes: list[pa.Array] = []
    for name, size in partitions.items():
        digest = digests.pop(name)
        if not size:
            continue
        for identity, reason in notes[name].left_out.items():
            left_out[identity].add(reason)
        for stored, column in zip(digest.column_names, digest.columns, strict=True):
            if stored == HASHES:
                hashes += column.chunks
            elif not stored.startswith(SKETCH_PREFIX):
                pieces[stored.removeprefix(COLUMN_PREFIX)] += column.chunks
        for identity in names.keys() - set(identities(notes[name].names)):
            pieces[identity].append(pa.nulls(size))
    hints = {hint: column for note in notes.values() for hint, column in note.hinted_roles.items()}
    has_semicolons = any(note.has_semicolons for note in notes.values())
    return Stack(
        partitions,
        names,
        pieces,
        left_out,
        hash_words(pa.chunked_array(hashes)),
        hints,
        has_semicolons,
        sketches,
        fixed.lacking,
        {name: own for name, note in notes.items() if (own := note.class_numbers)},
        next(iter(notes.values())).row_unit,
        files,
        fixed,
        own_sketches,
        whole,
    )


def _stack_sketches(digests: list[pa.Table]) -> dict[tuple[str, str], list[pa.Array]]:
    stored = {name for digest in digests for name in digest.column_names}
    return {
        kind_and_identity(name): [
            piece for digest in filter(len, digests) for piece in _sketch_of(digest, name)
        ]
        for name in sorted(stored)
        if name.startswith(SKETCH_PREFIX)
    }


def _sketch_of(digest: pa.Table, name: str) -> list[pa.Array]:
    """The chunks of the column `name` in `digest`, one file's reduced table, or nulls if absent.

    If `name` asks for an input column's raw ids and they were not stored, that column's compacted
    values are returned instead, if there are any.
    """
    kind, identity = kind_and_identity(name)
    if name in digest.schema.names:
        return digest[name].chunks
    if kind == IDS and COLUMN_PREFIX + identity in digest.schema.names:
        return [plain(digest[COLUMN_PREFIX + identity])]
    return [pa.nulls(len(digest))]


def _common_names(notes: dict[str, DigestNotes]) -> dict[str, str]:
    """Map each column's normalised name to its original, and raise if the partitions disagree.

    Headers may differ in order, spaces and letter case. Any partition may lack an ignored column.
    JSON Lines may lack one that has missing values elsewhere.
    """
    layouts = {
        (tuple(note.names), note.omits_gaps): partition
        for partition, note in sorted(notes.items(), reverse=True)
        if note.names
    }
    if not layouts:
        raise InputError("The input has no columns.")
    headers = {partition: notes[partition].names for partition in sorted(layouts.values())}
    columns = {
        partition: dict(zip(identities(header), header, strict=True))
        for partition, header in headers.items()
    }
    names: dict[str, str] = {}
    for own in columns.values():
        names |= {identity: name for identity, name in own.items() if identity not in names}
    needed = names.keys() - {column for note in notes.values() for column in note.ignored}
    filled = needed - {column for note in notes.values() for column in note.with_gaps}
    for partition, own in columns.items():
        if lacking := (filled if notes[partition].omits_gaps else needed) - own.keys():
            other = next(other for other in columns if lacking & columns[other].keys())
            raise _disagreement({name: columns[name] for name in sorted((partition, other))})
    return names


def _disagreement(pair: dict[str, dict[str, str]]) -> InputError:
    shared = set.intersection(*map(set, pair.values()))
    differences = [
        f"only {partition} has {some_of([own[column] for column in own if column not in shared])}"
        for partition, own in pair.items()
        if own.keys() - shared
    ]
    return InputError(
        f"The columns of {' and '.join(pair)} differ: {', and '.join(differences)}. "
        "All partitions need the same columns, in any order, but for those under ignore (--ignore)."
    )
