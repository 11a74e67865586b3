"""Measures how much of each fixed subset (benchmark) has a copy elsewhere, with example texts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product, zip_longest

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.parsing.messages import message_text
from evensplit.diagnostics.audit.exposure import as_groups
from evensplit.diagnostics.audit.link_words import name_rows
from evensplit.diagnostics.shared_words import excerpt, shared_spans
from evensplit.division.set_aside import SET_ASIDE
from evensplit.links.kinds import link_words
from evensplit.links.link_sets import Links
from evensplit.model.column_names import fold
from evensplit.model.compact import CompactTable

_MOST_PAIRS, _MOST_PARTITIONS = 12, 6
"""The most example pairs of texts, and the most partitions that are read to get them.

Showing a text means reading its whole partition again.
"""


@dataclass(frozen=True)
class Found:
    subset: str
    rows: int
    found_rows: int
    """The number of rows with a copy, near copy or quote in the input (in an audit, in train)."""
    share: float


@dataclass(frozen=True)
class Excerpt:
    subset: str
    row: str
    column: str
    parts: Sequence[str]
    """The text in pieces, alternately not shared and shared with the other row."""


@dataclass(frozen=True)
class Overlap:
    """Counts and examples of rows that have a copy in another subset."""

    found: Sequence[Found] = ()
    """The rows with a copy: for each fixed subset, and in an audit, each hold-out that has any."""
    pairs: Sequence[Sequence[Excerpt]] = ()
    """Example pairs of copies that are in different subsets."""


def find_overlap(
    table: CompactTable,
    links: Links,
    assignment: NDArray,
    names: Sequence[str],
    read: Callable[[str], pa.Table],
) -> Overlap:
    """Count the rows of ready-made subsets (such as a benchmark) with a copy in the data to split.

    Also returns excerpts of a few near-duplicate texts that lie in different subsets. `table`
    includes the rows left out of every subset, and `read` loads a partition by name.
    """
    subset_of, read = dict(enumerate(names)) | {SET_ASIDE: "set aside"}, cache(read)
    pairs, opened = list[list[Excerpt]](), set[str]()
    for rows in _divided_pairs(table, links, assignment):
        partitions, numbers = table.locate(rows)
        if len(opened | set(partitions)) > _MOST_PARTITIONS:
            continue
        opened.update(partitions)
        texts = [_texts(read(it), n - 1, table) for it, n in zip(partitions, numbers, strict=True)]
        sides = zip(assignment[rows].tolist(), name_rows(table, rows), _best(*texts), strict=False)
        if pair := [Excerpt(subset_of[subset], row, *shown) for subset, row, shown in sides]:
            pairs.append(pair)
        if len(pairs) == _MOST_PAIRS:
            break
    return Overlap(count_found_in_input(table, links), pairs)


def count_found(
    table: CompactTable, links: Links, homes: NDArray, names: Sequence[str]
) -> list[Found]:
    """For each subset in `names`, count its rows that have a copy outside all those subsets.

    A copy of a copy counts. `homes` holds each row's index in `names`, or -1 if it is outside.
    """
    is_found = np.zeros(table.n_rows, dtype=bool)
    copies = [one for one in links.sets if link_words()[one.kind].are_copies and len(one.codes)]
    for source in {(one.kind, one.column) for one in copies}:
        groups = as_groups([it for it in copies if (it.kind, it.column) == source], table.n_rows)
        is_found |= np.isin(groups.codes, groups.codes[homes < 0]) & (groups.codes >= 0)
    rows, found = (np.bincount(it + 1, minlength=len(names) + 1) for it in (homes, homes[is_found]))
    counts = zip(names, rows[1:].tolist(), found[1:].tolist(), strict=True)
    return [
        Found(name, n_rows, n_found, n_found / max(n_rows, 1)) for name, n_rows, n_found in counts
    ]


def count_found_in_input(table: CompactTable, links: Links) -> list[Found]:
    """For each subset supplied ready-made, count its rows with a copy in the data to split."""
    return (
        count_found(table, links, table.fixed_places(), table.fixed_subsets) if table.fixed else []
    )


def _divided_pairs(table: CompactTable, links: Links, assignment: NDArray) -> Iterator[NDArray]:
    """Yield a capped selection of near-copy pairs in different subsets, as examples to show.

    Each is two row indices, the row with the higher subset number first, and those subsets take
    turns. A row that is set aside is paired only with one of a ready-made subset. Yields nothing if
    no text was compared.
    """
    found = [np.empty((0, 2), dtype=np.int32)]
    for one in links.sets:
        if one.kind == "near_copy" and len(one.codes) and table.sketches.get("text"):
            codes, rows = one.codes[one.codes >= 0], one.holders()[one.codes >= 0]
            order = np.lexsort([assignment[rows], codes])
            ends = np.flatnonzero(np.diff(codes[order], append=-1))
            found.append(rows[order][np.column_stack([ends, np.append(0, ends + 1)[:-1]])])
    pairs = np.concatenate(found)
    later, earlier = assignment[pairs].T
    # A row that is set aside leaks nothing, but it shows where a benchmark's text was found.
    pairs = pairs[(later != earlier) & ((earlier != SET_ASIDE) | (pairs[:, 0] >= table.n_input))]
    pairs = pairs[np.unique(pairs[:, 0], return_index=True)[1]]
    turns = [pairs[assignment[pairs[:, 0]] == it] for it in np.unique(assignment[pairs[:, 0]])]
    for turn in zip_longest(*(own[: 10 * _MOST_PAIRS] for own in turns)):
        yield from (pair for pair in turn if pair is not None)


def _texts(cells: pa.Table, row: int, table: CompactTable) -> dict[str, str]:
    compared = set(map(fold, table.sketches["text"]))
    own = {
        it: message_text(cells[it][row : row + 1])
        for it in cells.column_names
        if fold(it) in compared
    }
    return {
        name: (texts[0].as_py() or "").strip() for name, texts in own.items() if texts is not None
    }


def _best(first: dict[str, str], second: dict[str, str]) -> list[tuple[str, list[str]]]:
    """Find the column of each of two rows in which they share most text, and excerpt both.

    `first` and `second` map column names to texts. Returns a (column, excerpt) for each row, or an
    empty list if they share no run of words.
    """
    spans = {pair: shared_spans(first[pair[0]], second[pair[1]]) for pair in product(first, second)}
    best = max(spans, key=lambda pair: sum(end - start for start, end in spans[pair]), default=None)
    if best is None or not spans[best]:
        return []
    one, other = first[best[0]], second[best[1]]
    return [
        (best[0], excerpt(one, spans[best])),
        (best[1], excerpt(other, shared_spans(other, one))),
    ]
