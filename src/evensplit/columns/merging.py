"""Merges the reduced input files into one table, deciding how to read each column on all rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.binning import (
    COARSE_QUANTILES,
    MANY_COLUMNS,
    QUANTILES,
    WIDTH_BINS,
    Binned,
    for_quantiles,
)
from evensplit.columns.entities.keeping import keep_entities
from evensplit.columns.grouping import found_groups, group_witnesses, named_groups, read_id_columns
from evensplit.columns.identical import Witness, beyond_coincidence, find_repeats
from evensplit.columns.inference.decisions import Decision, Request
from evensplit.columns.inference.label_columns import settle
from evensplit.columns.inference.label_guess import guess_labels
from evensplit.columns.inference.requests import place_columns, request_columns, time_column
from evensplit.columns.inference.roles import Reading, read_column, read_left_out
from evensplit.columns.label_blocks import assemble, join_labels, name_order
from evensplit.columns.parsing.coordinates import place_rule, read_places
from evensplit.columns.parsing.keys import order_keys
from evensplit.columns.parsing.stacked import StackedColumn, unify
from evensplit.columns.parsing.times import read_timeline
from evensplit.columns.reduction import COORDINATES, TIMES
from evensplit.columns.stacking import Stack, stack_digests
from evensplit.columns.whole import Whole
from evensplit.errors import InputError
from evensplit.model.buffers import plain, release_memory
from evensplit.model.compact import ColumnRole, CompactTable, Schema, locate_rows
from evensplit.model.places import Places
from evensplit.model.timeline import Timeline
from evensplit.model.variables import Variables
from evensplit.options.columns import ColumnOptions
from evensplit.workers import run_each
from evensplit.workers.blocks import side_by_side

ROWS_WORTH_THREADS = 50_000
"""With fewer rows, starting threads costs more time than it saves."""
_NAMING_KINDS = {"key": "id", "group": "id", "subset": "category"}


class _Samples(NamedTuple):
    of_witnesses: NDArray[np.int64] | None
    of_quantiles: NDArray[np.int64] | None


def merge_partitions(
    digests: dict[str, pa.Table],
    options: ColumnOptions,
    known: Schema | None = None,
    width_bins: int = WIDTH_BINS,
    whole: Whole | None = None,
    join_sketches: Callable[[Stack, dict[str, ColumnRole]], dict] = lambda stack, roles: {},
) -> CompactTable:
    """Merge the input files' reduced tables, `digests`, into one table that is ready to split.

    This decides each column's role, encodes labels and features, and finds groups and identical
    rows. `known` is the previous run's schema, and `whole` describes the full table if this is only
    a sample. Empties `digests` as it goes. To find near copies in the result, call
    `links.digests.merge_digests`, which supplies their signatures through `join_sketches`.
    """
    stack = stack_digests(digests, whole)
    requested = request_columns(list(stack.names.values()), options, known, stack.hints, "the data")
    if is_wide := len(requested) > MANY_COLUMNS:
        release_memory(thoroughly=True)
    quantiles = COARSE_QUANTILES if is_wide else QUANTILES
    requested = [
        replace(request, width_bins=width_bins, feature_quantiles=quantiles)
        for request in requested
    ]
    requests = dict(sorted(zip(stack.names, requested, strict=True), key=lambda item: item[0]))
    key = next(iter(_take(stack, requests, "key").values()), None)
    groups = named_groups(stack, requests)
    subsets = [unify(names).to_arrow() for names in _take(stack, requests, "subset").values()]
    timeline, axes, places = read_axes(stack, options)

    requests = guess_labels(stack, requests, is_rerun=known is not None)
    finds_groups = options.groups is None
    ids = read_id_columns(stack, requests, known, finds_groups)
    keys = None if key is None else _join_keys(key, stack)
    repeats, (key_order, equal_keys) = side_by_side(
        len(stack.contents),
        partial(find_repeats, ids.contents, whole.census.of_rows(ids.numbering) if whole else None),
        lambda: (None, None) if keys is None else order_keys(keys),
    )
    if finds_groups:
        keep_entities(stack, requests, ids, keys, key_order, timeline, known)
    samples = _Samples(
        None if repeats.numbers is None else repeats.sample,
        repeats.wider_sample if key_order is None else for_quantiles(key_order),
    )
    variables, roles, witnesses = _read_columns(
        stack, requests | ids.requests, samples, ids.numbering
    )
    labels = variables.labels.counts
    named_ids = {stack.names[it]: own for it, own in ids.ids.items()}
    found, aliases = found_groups(named_ids, ids.derived, labels)
    roles |= {name: ColumnRole(name, "carried", "id") for name in aliases}
    numbering = {stack.names[identity] for identity in ids.numbering}
    witnesses += group_witnesses(groups | found, numbering, repeats.sample)
    are_copies = beyond_coincidence(repeats, witnesses, labels)
    together = _keeps_together(options, known, are_copies)
    by_chance = repeats.numbers is not None and not (are_copies or together)

    rule = place_rule(axes, places, key_order, options, known) if places else None
    return CompactTable(
        variables,
        Schema(
            [roles[name] for name in stack.names.values()],
            together,
            timeline.column if timeline else None,
            named_groups=sorted(groups),
            kept_groups=_kept_groups(known),
            place=rule,
            other_columns=stack.fixed_columns.others,
            entities=[it for it in ids.entities if it.name not in aliases],
        ),
        stack.partitions,
        keys,
        key_order,
        groups | found,
        stack.contents,
        None if by_chance else repeats.numbers,
        subsets[0] if subsets else None,
        equal_keys,
        sketches=join_sketches(stack, roles),
        id_hashes=ids.id_hashes if keys is None else None,
        id_column=ids.id_column if keys is None else None,
        numbering=sorted(ids.numbering),
        timeline=timeline,
        places=places,
        class_numbers=stack.class_numbers,
        row_unit=stack.row_unit,
        fixed=stack.fixed,
        repeats_by_chance=by_chance,
        input_ids={name: own.to_arrow() for name, own in ids.inputs.items()},
    )


def _join_keys(pieces: Sequence[pa.Array], stack: Stack) -> pa.ChunkedArray:
    """Concatenate the files' key columns, making up keys for a user-supplied subset that has none.

    A made-up key holds the subset, the file name and the row number.
    """
    joined, start = [], 0
    for piece in pieces:
        if piece.type == pa.null():
            (partition,), _ = locate_rows(stack.partitions, np.array([start]))
            file = stack.fixed[partition]
            piece = pa.array([f"{file.subset}/{file.name}, row {n + 1}" for n in range(len(piece))])
        joined.append(plain(piece))
        start += len(piece)
    return pa.chunked_array(joined)


def read_axes(
    stack: Stack, options: ColumnOptions
) -> tuple[Timeline | None, list[str], Places | None]:
    """Read the columns for a split by time or place, and remove their arrays from `stack`.

    Returns the rows' times, the coordinate columns' names and the rows' coordinates, each None or
    empty if the options do not ask for it.
    """
    _require_axis(options)
    axes = place_columns(list(stack.names.values()), options, "the data")
    return _read_times(stack, options), axes, _read_places(stack, axes, options.block)


def _read_times(stack: Stack, options: ColumnOptions) -> Timeline | None:
    if name := time_column(list(stack.names.values()), options, "the data"):
        cells = StackedColumn(stack.pieces.pop(TIMES), stack.has_semicolons)
        return read_timeline(name, cells, stack.partitions, options)
    return None


def _read_places(stack: Stack, names: Sequence[str], block: str | None) -> Places | None:
    if not names:
        return None
    cells = [StackedColumn(stack.pieces.pop(it), stack.has_semicolons) for it in COORDINATES]
    return read_places(names, cells, stack.partitions, block)


def _require_axis(options: ColumnOptions) -> None:
    time, place = "time (--time COL)", "place (--place LAT,LON)"
    if options.time and options.place:
        raise InputError(f"Give either {time} or {place}, not both.")
    if options.cuts and not options.time:
        raise InputError(f"cuts needs a column of times. Name one with {time}.")
    if options.block and not options.place:
        raise InputError(f"block needs coordinates. Name them with {place}.")
    if options.gap and not (options.time or options.place):
        raise InputError(f"gap needs a column of times, or coordinates. Give {time} or {place}.")


def _take(stack: Stack, requests: dict[str, Request], role: str) -> dict[str, list[pa.Array]]:
    return {
        request.name: stack.pieces.pop(identity)
        for identity, request in requests.items()
        if request.role == role
    }


def _kept_groups(known: Schema | None) -> Sequence[str]:
    """The names of the detected id columns whose rows the previous run (`known`) kept together.

    Version 0.1.0 did not store this list, so for its schemas they are read from the columns' roles.
    """
    if known is None or known.kept_groups or known.named_groups:
        return known.kept_groups if known else ()
    return [column.name for column in known.columns if column.role == "group"]


def _keeps_together(options: ColumnOptions, known: Schema | None, are_copies: bool) -> bool:
    """Whether to keep identical rows in the same subset, as the `identical_rows` option says.

    With `auto`, they stay together if this run judged them copies and not coincidence
    (`are_copies`), or if the previous run (`known`) kept them together.
    """
    if options.identical_rows != "auto":
        return options.identical_rows == "together"
    return are_copies or bool(known and known.identical_rows_together)


def _read_columns(
    stack: Stack, requests: dict[str, Request], samples: _Samples, silent: set[str]
) -> tuple[Variables, dict[str, ColumnRole], list[Witness]]:
    """Read every column as a label, a feature or neither.

    Returns the encoded labels and features, each column's role, and sampled values for judging
    whether identical rows are copies. The `silent` columns are not in the row hashes, so they are
    left out of those values.
    """
    read = partial(_read_column, stack, samples)
    # Labels need the most memory, so they are read after the other columns are freed.
    items = sorted(requests.items(), key=lambda item: item[1].role == "label")
    is_long = len(stack.contents) >= ROWS_WORTH_THREADS
    readings = run_each(read, items) if is_long else [read(item) for item in items]
    release_memory()
    decisions = settle([reading.decision for reading in readings])
    witnesses = [
        witness
        for (it, _), (_, witness), (role, content) in zip(items, readings, decisions, strict=True)
        if witness and it not in silent and (role.role != "label" or isinstance(content, Binned))
    ]
    roles = {decision.role.name: decision.role for decision in decisions}
    return _assemble(decisions, len(stack.contents)), roles, witnesses


def _read_column(stack: Stack, samples: _Samples, item: tuple[str, Request]) -> Reading:
    identity, request = item
    if request.role in _NAMING_KINDS:
        stack.pieces.pop(identity, None)
        return Reading(request.decide(request.role, _NAMING_KINDS[request.role]), None)
    cells = StackedColumn(
        stack.pieces.pop(identity, []), stack.has_semicolons, samples.of_quantiles
    )
    if identity in stack.left_out:
        return read_left_out(request, cells, stack.left_out[identity])
    return read_column(request, cells, samples.of_witnesses)


def _assemble(decisions: Sequence[Decision], n_rows: int) -> Variables:
    by_name = sorted(decisions, key=lambda decision: name_order(decision.role.name))
    contents = [decision.content for decision in by_name if decision.content is not None]
    return assemble(contents, join_labels(contents, n_rows, by_name=True))
