"""Finds a table's group columns, named or detected, and the columns that only number its rows."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evensplit.columns.id_cells import CAPTURES, IDS, IGNORED
from evensplit.columns.identical import Witness
from evensplit.columns.inference import id_columns
from evensplit.columns.inference.categories import has_id_name
from evensplit.columns.inference.decisions import Request
from evensplit.columns.inference.number_kinds import is_whole
from evensplit.columns.parsing.group_cells import (
    found_ids,
    group_of,
    holds_lists,
    ids_of_both,
)
from evensplit.columns.parsing.hashing import add_column
from evensplit.columns.parsing.stacked import Texts, unify
from evensplit.columns.sketch_columns import end_to_end
from evensplit.columns.stacking import Stack
from evensplit.errors import InputError
from evensplit.inputs.text_numbers import plain_numbers
from evensplit.model.agreement import are_divided
from evensplit.model.buffers import TEXT, codes_of, is_number, plain, to_numpy
from evensplit.model.column_names import fold
from evensplit.model.compact import Schema
from evensplit.model.entities import Entity
from evensplit.model.sorted_hashes import sort_hashes

NEARLY_ALL = 0.9
"""An id column with this share of distinct values identifies rows, despite a few repeats."""
_FEWEST_NUMBERED = 10
"""With fewer rows, distinct consecutive integers may be an ordinary feature."""
_PIECES_SEEN = 20
"""How many partitions of a column are checked for ids. More is slower on many small files."""
_ROWS_TO_JUDGE = 200_000
"""The rows sampled to check whether a group restates the labels. More is slower."""


@dataclass
class IdColumns:
    """The groups, ids and row numbers detected among the columns that the user gave no role.

    Most fields refer to columns by normalised name.
    """

    contents: NDArray[np.uint64]
    """The row hashes, without the ignored columns and those in `numbering`."""
    numbering: set[str] = field(default_factory=set)
    """The columns left out of the row hashes, such as row numbers and undeclared keys."""
    ids: dict[str, Texts] = field(default_factory=dict)
    requests: dict[str, Request] = field(default_factory=dict)
    """Updated reading settings for the columns that turned out to be groups or categories."""
    cells: dict[str, list[pa.Array]] = field(default_factory=dict)
    """The cells of columns with too many distinct values to be stored as categories."""
    few: set[str] = field(default_factory=set)
    """Columns named like ids, but with as few distinct values as a category."""
    serial: set[str] = field(default_factory=set)
    """Columns with a name like `id` whose numbering restarts in each file or batch."""
    entities: list[Entity] = field(default_factory=list)
    derived: dict[str, Texts] = field(default_factory=dict)
    """Each row's id in the groups that were detected from values alone, by name.

    They are never merged with another column's ids.
    """
    inputs: dict[str, Texts] = field(default_factory=dict)
    """Ids that the subsets are meant to share, by name. See `CompactTable.input_ids`."""
    id_hashes: NDArray[np.uint64] | None = None
    """The hashes of the first column of unique ids. See `CompactTable.id_hashes`."""
    id_column: str | None = None


class _Candidate(NamedTuple):
    identity: str
    request: Request
    pieces: list[pa.Array]
    was_group: bool
    is_paired: bool
    """Whether another column holds the same kind of id, as with `qid1` and `qid2`."""


def named_groups(
    stack: Stack, requests: Mapping[str, Request], must_match: bool = True
) -> dict[str, pa.Array]:
    """Build each row's ids for every grouping that the user asked for, by the grouping's name.

    A name is `column`, `a+b` (rows that share either id), `a&b` (both) or `column=pattern`. The
    arrays used are removed from `stack`. With `must_match`, a pattern that matches no cell is an
    error.
    """
    columns = defaultdict(list)
    for identity, request in sorted(requests.items()):  # The ids of `a&b` depend on the order.
        if request.role == "group":
            columns[request.pool or request.name].append(unify(stack.pieces.pop(identity)))
        if request.pattern is not None:
            captured = unify(stack.sketches.pop((CAPTURES, identity), []))
            if must_match and not len(captured.distinct):
                raise InputError(
                    f"group_patterns: {request.pattern!r} matches no cell of {request.name!r}. "
                    "Correct the pattern (--group-pattern)."
                )
            columns[f"{request.name}={request.pattern}"].append(captured)
    return {
        name: ids_of_both(own).to_arrow() if len(own) > 1 and "+" not in name else group_of(own)
        for name, own in columns.items()
    }


def read_id_columns(
    stack: Stack, requests: Mapping[str, Request], known: Schema | None, finds_groups: bool
) -> IdColumns:
    found = IdColumns(_without_ignored(stack))
    earlier = {fold(it.name) for it in known.columns if it.role == "group"} if known else set()
    cells = {it: stack.sketches.pop((IDS, it)) for kind, it in list(stack.sketches) if kind == IDS}
    found.cells = {it: own for it, own in cells.items() if it in stack.left_out}
    cells = {
        it: own
        for it, own in cells.items()
        if any(id_columns.may_hold_ids(stack.names[it], piece) for piece in own[:_PIECES_SEEN])
    }
    stems = Counter(id_columns.stem_of(stack.names[it]) for it in cells)
    for identity, request in requests.items():
        pieces = cells.get(identity)
        if not request.is_unclaimed or request.role == "label":
            continue
        if pieces:
            is_paired = stems[id_columns.stem_of(request.name)] > 1
            candidate = _Candidate(
                identity, request, pieces, fold(request.name) in earlier, is_paired
            )
            _read_candidate(found, stack, candidate, finds_groups)
        elif identity not in stack.left_out and _number_rows(stack, identity):
            _leave_out(found, identity, column_hashes(identity, stack.pieces[identity], stack))
    _leave_out_lacking(found, stack)
    return found


def _leave_out_lacking(found: IdColumns, stack: Stack) -> None:
    """Remove from the row hashes in `found` the columns that a user-supplied subset lacks.

    A ready-made test set without labels, say, can then still match its copies in the input.
    """
    for identity in stack.lacking.keys() - found.numbering - stack.left_out.keys():
        if pieces := stack.pieces.get(identity):
            _leave_out(found, identity, column_hashes(identity, list(map(plain, pieces)), stack))


def compared_cells(stack: Stack, numbering: Collection[str]) -> NDArray[np.uint64]:
    """Each row's hash, without the ignored columns and those in `numbering` (row numbers, say).

    It removes the ignored columns' hashes from `stack`, so a second call would not subtract them.
    """
    contents = _without_ignored(stack)
    for identity in numbering:
        contents = contents - column_hashes(identity, stack.cells(identity), stack)
    return contents


def _without_ignored(stack: Stack) -> NDArray[np.uint64]:
    if (IGNORED, "0") not in stack.sketches:
        return stack.contents
    lanes = [end_to_end(stack.sketches.pop((IGNORED, lane))).fill_null(0) for lane in "01"]
    return stack.contents - np.column_stack([lane.to_numpy() for lane in lanes])


def group_witnesses(
    groups: Mapping[str, pa.Array], silent: set[str], sample: NDArray
) -> list[Witness]:
    return [
        Witness(codes_of(ids.take(sample)))
        for name, ids in groups.items()
        if pa.types.is_dictionary(ids.type) and name not in silent
    ]


def _read_candidate(found: IdColumns, stack: Stack, column: _Candidate, finds_groups: bool) -> None:
    identity, request, pieces, was_group, is_paired = column
    name, n_rows, values = request.name, stack.full_size, id_columns.first_values(pieces)
    if not (was_group or id_columns.are_ids(name, values)):
        return
    hashes = column_hashes(identity, pieces, stack)
    if stack.whole:
        counted = stack.whole.census.of_column(identity)
        n_values, repeats = counted.n_values, counted.n_pairs > 0
    else:
        is_repeat = sort_hashes(hashes[hashes[:, 1] != 0]).repeats
        n_values, repeats = int(np.count_nonzero(~is_repeat)), bool(is_repeat.any())
    is_serial = id_columns.names_serial(name)
    counts_rows = id_columns.names_position(name) or (is_serial and _start_afresh(pieces, stack))
    is_list = holds_lists(values)
    # A file name is never left out of the hash: it stands for content that the table lacks.
    may_be_key = not (is_list or id_columns.are_addresses(values))
    if found.id_hashes is None and not (counts_rows or is_list) and n_values > NEARLY_ALL * n_rows:
        found.id_hashes, found.id_column = hashes[:, 0].copy(), identity
    if counts_rows or (may_be_key and n_values > NEARLY_ALL * n_rows):
        _leave_out(found, identity, hashes)
    is_group = was_group or repeats or is_list or (is_paired and not is_serial)
    if not was_group and (counts_rows or not (is_group or id_columns.names_entity(name))):
        found.serial |= {identity} if is_serial and repeats else set()
        return
    if not was_group and id_columns.are_few(name, n_values, n_rows):
        found.few.add(identity)
        is_feature = request.role is None and request.may_be_feature and has_id_name(name)
        if is_feature and identity not in stack.left_out and n_values > 2:
            found.requests[identity] = replace(request, kind="category")
    elif finds_groups:
        found.ids[identity] = found_ids(pieces)
        found.requests |= {identity: replace(request, role="group")} if is_group else {}


def column_hashes(identity: str, pieces: Sequence[pa.Array], stack: Stack) -> NDArray[np.uint64]:
    """One column's contribution to the row hashes, which are sums over the columns."""
    hashes, start = np.zeros(stack.contents.shape, np.uint64), 0
    for cells in pieces:
        numbers = plain_numbers(cells) if cells.type == TEXT else None
        own = hashes[start : (start := start + len(cells))]
        add_column(own, identity, cells, numbers, stack.has_semicolons)
    return hashes


def _leave_out(found: IdColumns, identity: str, hashes: NDArray[np.uint64]) -> None:
    found.contents = np.subtract(found.contents, hashes, out=hashes)
    found.numbering.add(identity)


def _number_rows(stack: Stack, identity: str) -> bool:
    """Whether a column just holds row numbers, in any order or restarting in each partition."""
    first = stack.pieces.get(identity, [pa.nulls(0)])[0][: id_columns.HEAD]
    if not is_number(first.type) or not is_whole(head := to_numpy(first)):
        return False
    pieces = stack.pieces[identity] if len(np.unique(head)) == len(head) else []
    if not pieces or not all(is_number(piece.type) and not piece.null_count for piece in pieces):
        return False
    parts = [to_numpy(piece) for piece in pieces]
    numbers = np.concatenate(parts)
    return len(numbers) >= _FEWEST_NUMBERED and (
        _are_dense(numbers, stack.full_size) or all(map(_are_dense, parts, stack.full_sizes))
    )


def _start_afresh(pieces: Sequence[pa.Array], stack: Stack) -> bool:
    """Whether ids repeat only because their count starts again, in each file or in each batch."""
    if not all(is_number(piece.type) or piece.type == TEXT for piece in pieces):
        return False
    parts = [plain_numbers(it) if it.type == TEXT else to_numpy(it) for it in pieces if len(it)]
    numbers = np.concatenate(parts).astype(np.float64)
    if np.isnan(numbers).any() or len(numbers) < 2:
        return False
    steps = np.diff(numbers)
    rises = (steps > 0).mean() > NEARLY_ALL and (steps == 0).sum() <= (steps < 0).sum()
    if rises and (steps < 0).any():
        return True
    return len(parts) > 1 and all(map(_are_dense, parts, stack.full_sizes))


def _are_dense(numbers: NDArray, n_rows: int) -> bool:
    """Whether the numbers are distinct integers that span less than twice `n_rows`."""
    if not len(numbers):
        return True
    low, high = float(numbers.min()), float(numbers.max())
    if not (high - low < 2 * n_rows and is_whole(numbers)):
        return False
    return bool(np.diff(np.sort(numbers)).all())


def found_groups(
    ids: Mapping[str, Texts], derived: Mapping[str, Texts], labels: csr_array
) -> tuple[dict[str, pa.Array], list[str]]:
    """Build each row's group ids from detected id columns, rejecting those that restate the labels.

    Paired columns in `ids`, such as `qid1` and `qid2`, merge into one grouping. Those in `derived`
    never merge. Returns the groupings by name, and the names of the rejected columns.
    """
    aliases = [name for name, own in {**ids, **derived}.items() if _restates(own.codes, labels)]
    pools = defaultdict(list)
    for name in sorted(ids.keys() - aliases, key=fold):
        pools[id_columns.stem_of(name)].append(name)
    groups = {"+".join(own): group_of([ids[name] for name in own]) for own in pools.values()}
    groups |= {name: own.to_arrow() for name, own in derived.items() if name not in aliases}
    return groups, aliases


def _restates(codes: NDArray[np.int32], labels: csr_array) -> bool:
    """Whether the group ids in `codes` mostly just restate the labels.

    They do if most label occurrences belong to a repeated label whose rows are all in one group.
    Keeping groups whole would then leave such a label out of all subsets but one.
    """
    step = len(codes) // _ROWS_TO_JUDGE + 1
    rows, columns = labels[::step].nonzero()
    groups = codes[::step][rows]
    columns, groups = columns[groups >= 0], groups[groups >= 0]
    is_spread, is_repeated = are_divided(columns, groups), np.bincount(columns) > 1
    return bool(np.count_nonzero((is_repeated & ~is_spread)[columns]) > len(columns) / 2)
