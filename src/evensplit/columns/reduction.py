"""Reduces one partition (input file) to its digest: a small table of what splitting needs.

A digest holds the row hashes, the key, and each other column as numbers, dates or
dictionary-encoded text. Text is dropped only for reasons that more data cannot reverse, so the
decision on a column does not depend on how the rows are partitioned.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.digest_notes import DigestNotes
from evensplit.columns.id_cells import IGNORED, keep_ids
from evensplit.columns.inference.categories import are_prose
from evensplit.columns.inference.decisions import Request
from evensplit.columns.inference.number_kinds import is_whole, present
from evensplit.columns.inference.requests import place_columns, request_columns, time_column
from evensplit.columns.parsing.group_cells import encode_group
from evensplit.columns.parsing.hashing import add_column, hash_cells
from evensplit.columns.parsing.keys import as_text, encode_ids, key_text
from evensplit.columns.parsing.stacked import MAX_CATEGORIES, has_long_cell, id_or_text
from evensplit.columns.parsing.tags import mark_lists
from evensplit.columns.parsing.text_dates import look_like_dates
from evensplit.columns.sketch_columns import sketch_name
from evensplit.errors import InputError
from evensplit.inputs.partition import NO_HINTS, Hints
from evensplit.inputs.text_numbers import (
    are_missing,
    are_mostly_numbers,
    dots_may_group,
    plain_numbers,
    read_numbers,
)
from evensplit.model.buffers import (
    TEXT,
    any_holds,
    codes_of,
    is_date,
    is_number,
    plain,
    to_numpy,
    try_cast,
)
from evensplit.model.column_names import identities
from evensplit.model.compact import Schema
from evensplit.options.columns import ColumnOptions

HASHES = "hashes"
COLUMN_PREFIX = "column:"
TIMES = "times "
"""The name under which a file's reduced table stores the time column, for a split by time."""
COORDINATES = ("latitudes ", "longitudes ")
"""The names under which a file's reduced table stores the coordinates, for a split by place."""
MAX_WITNESSES = 12
"""How many unused columns are kept anyway, to judge whether identical rows are coincidence.

More gives better evidence, and larger digests.
"""

_HEAD = 4 * MAX_CATEGORIES
"""How many of a text column's first cells are checked for too many distinct values.

More spares encoding more id columns whole, and slows the check of every other column.
"""


def reduce_partition(
    table: pa.Table,
    name: str,
    options: ColumnOptions,
    known: Schema | None = None,
    hints: Hints = NO_HINTS,
) -> pa.Table:
    """Reduce one input file's table to the columns that a split may use, and a hash per row.

    The result's metadata (`DigestNotes`) says which columns were left out and why. `known` is the
    previous run's schema, and `hints` is what the file's reader reported.
    """
    names, has_semicolons, omits_gaps = table.column_names, hints.separator == ";", hints.omits_gaps
    by_identity = request_partition(names, name, options, known, hints)
    requests, roles = list(by_identity.values()), _hinted_roles(hints, known)
    if options.key or all(request.role != "key" for request in requests):
        roles.pop("key", None)
    columns = dict(zip(by_identity, zip(requests, table.columns, strict=True), strict=True))
    unused = sorted(column for column, (request, _) in columns.items() if request.is_ruled_out)
    skipped = set(unused[MAX_WITNESSES:])

    hashes, ignored = (np.zeros((table.num_rows, 2), dtype=np.uint64) for _ in range(2))
    kept: dict[str, pa.Array] = {}
    left_out = {}
    for identity, (request, column) in columns.items():
        cells = plain(column)
        numbers = None
        if request.role not in ("key", "subset") and hints.content in (None, request.name):
            numbers = plain_numbers(cells) if cells.type == TEXT else None
            sums = ignored if request.role == "ignored" else hashes
            add_column(sums, identity, cells, numbers, has_semicolons)
        if request.is_unclaimed and cells.type == pa.large_binary() and not has_long_cell(cells):
            cells = as_text(cells)  # Short bytes are ids or categories, as HDF5 and SAS store text.
        if request.role in ("ignored", "embeddings", "time", "place") or identity in skipped:
            left_out[identity] = "unused"
        elif request.name == hints.content and request.role is None:
            left_out[identity] = "id"
        elif isinstance(reduced := _reduce(cells, numbers, request, name, has_semicolons), str):
            left_out[identity] = "prose" if reduced == "text" and _is_prose(cells) else reduced
        else:
            kept[COLUMN_PREFIX + identity] = reduced
        kept |= keep_ids(cells, identity, request, left_out.get(identity))

    if names and (time := time_column(names, options, name)):
        kept[TIMES] = _reduce_axis(table, time, "time", has_semicolons)
    axes = place_columns(names, options, name) if names else []
    for stored, axis in zip(COORDINATES, axes, strict=False):
        kept[stored] = _reduce_axis(table, axis, "place", has_semicolons)
    if any(request.role == "ignored" for request in requests):
        hashes += ignored
        kept |= {sketch_name(IGNORED, str(lane)): pa.array(ignored[:, lane]) for lane in range(2)}
    kept[HASHES] = hash_cells(hashes)
    notes = DigestNotes(
        names=names,
        left_out=left_out,
        ignored=[name for name, (request, _) in columns.items() if request.role == "ignored"],
        with_gaps=[name for name, (_, column) in columns.items() if column.null_count],
        hinted_roles=roles,
        omits_gaps=omits_gaps,
        key_is_local=hints.key_is_local and not known,
        class_numbers=dict(hints.class_numbers),
        row_unit=hints.row_unit,
        has_semicolons=has_semicolons,
        fixed=hints.fixed,
    )
    return pa.table(kept, metadata=notes.as_metadata())


def request_partition(
    names: list[str], partition: str, options: ColumnOptions, known: Schema | None, hints: Hints
) -> dict[str, Request]:
    """Work out how to read each of a partition's columns, by normalised column name."""
    if not names:
        return {}
    may_lack = {"ignore", "kinds"}
    may_lack |= set(ColumnOptions.model_fields) - {"key"} if hints.omits_gaps else set()
    may_lack |= set(ColumnOptions.model_fields) if hints.fixed else set()
    roles = _hinted_roles(hints, known)
    requests = request_columns(names, options, known, roles, partition, may_lack)
    return dict(zip(identities(names), requests, strict=True))


def _hinted_roles(hints: Hints, known: Schema | None) -> dict[str, str]:
    """Map `key` and `labels` to the columns that the file format implies for them, if any.

    On a rerun, the key in the previous run's schema (`known`), or its lack of one, overrides the
    format's key.
    """
    key = hints.key
    if key and known:
        key = next((column.name for column in known.columns if column.role == "key"), None)
    return {role: column for role, column in (("key", key), ("labels", hints.labels)) if column}


def _reduce(
    cells: pa.Array, numbers: NDArray | None, request: Request, partition: str, has_semicolons: bool
) -> pa.Array | str:
    if request.role == "key":
        return key_text(cells, request.name, partition)
    if request.role == "group":
        return encode_group(cells)
    if request.role == "subset":
        return encode_ids(cells)
    if request.is_named_like_label and cells.type != pa.large_binary():
        try:  # Only the merge can tell whether it is a label, so keep all that a label needs.
            return reduce_column(cells, replace(request, role="label"), numbers, has_semicolons)
        except InputError:
            return "nested"
    return reduce_column(cells, request, numbers, has_semicolons)


def _reduce_axis(table: pa.Table, name: str, option: str, has_semicolons: bool) -> pa.Array:
    cells, wanted = plain(table[name]), "dates or numbers" if option == "time" else "degrees"
    if pa.types.is_nested(cells.type) or cells.type == pa.large_binary():
        raise InputError(f"{option}: {name!r} must hold {wanted}, but it holds {cells.type}.")
    return reduce_column(cells, Request(name, "feature"), None, has_semicolons)


def reduce_column(
    cells: pa.Array, request: Request, numbers: NDArray | None = None, has_semicolons: bool = False
) -> pa.Array | str:
    """Convert a possible label or feature column to a compact array, or return why it is unusable.

    The reason is `nested`, `text` or `id`. `numbers` holds a text column's cells if already parsed
    as numbers. `has_semicolons` says that the file is semicolon-separated, so may use decimal
    commas.
    """
    kind = cells.type
    if cells.null_count == len(cells):
        return pa.nulls(len(cells))
    if is_number(kind):
        return cells.cast(pa.int8()) if pa.types.is_boolean(kind) else cells
    if is_date(kind):
        return cells
    if pa.types.is_duration(kind):
        return pa.array(to_numpy(cells) / np.timedelta64(1, "s"))
    if pa.types.is_nested(kind) and request.role == "label":
        return _encode(mark_lists(cells, request.name))
    if pa.types.is_nested(kind) and request.role == "feature":
        raise InputError(f"The feature {request.name!r} holds lists or objects. Flatten it first.")
    if pa.types.is_nested(kind):
        return "nested"
    if kind == pa.large_binary() and not request.needs_text:
        return "text"
    if kind != TEXT or numbers is None:
        cells = as_text(cells)
        numbers = plain_numbers(cells)
    return _reduce_text(cells, numbers, request, has_semicolons)


def _reduce_text(
    texts: pa.Array, numbers: NDArray[np.float64], request: Request, has_semicolons: bool
) -> pa.Array | str:
    if request.kind in ("category", "tags") and request.is_stated:
        return _encode(texts)
    is_in_doubt = has_semicolons and dots_may_group(texts)
    if not is_in_doubt and _are_just_numbers(texts, numbers, request.role == "label"):
        return _narrowed(numbers)
    if not request.needs_text and _is_surely_set_aside(texts):
        return id_or_text(texts)

    encoded = _encode(texts)
    distinct = encoded.dictionary
    if len(distinct) <= MAX_CATEGORIES:
        return encoded
    commas_divide = request.separator == "," or not has_semicolons
    may_be_tags = request.role == "label" and commas_divide and any_holds(distinct, ",")
    if not may_be_tags and (values := read_numbers(distinct, has_semicolons)) is not None:
        return pa.array(np.append(values, np.nan)[codes_of(encoded)])
    for zone in (None, "UTC"):
        if (dates := try_cast(distinct, pa.timestamp("us", zone))) is not None:
            return dates.take(encoded.indices)
    return encoded if request.needs_text or _may_be_ordered(distinct) else id_or_text(distinct)


def _are_just_numbers(texts: pa.Array, numbers: NDArray[np.float64], is_label: bool) -> bool:
    """Whether the text converts to numbers without loss. A label's NA or 1.10 may name a class."""
    is_other = np.isnan(numbers)
    if np.count_nonzero(is_other) == texts.null_count:
        return not is_label or is_whole(present(numbers))
    if is_label or is_other.all():
        return False
    others = texts.filter(is_other)
    return bool(are_missing(others[:64]).all() and are_missing(others.unique()).all())


def _narrowed(numbers: NDArray[np.float64]) -> pa.Array:
    """Convert the numbers to an Arrow array: int8 if they all fit, and float64 otherwise."""
    known = present(numbers)
    if not is_whole(known) or np.abs(known).max() > 127:
        return pa.array(numbers)
    if len(known) == len(numbers):
        return pa.array(numbers.astype(np.int8))
    return pa.array(np.nan_to_num(numbers).astype(np.int8), mask=np.isnan(numbers))


def _is_surely_set_aside(texts: pa.Array) -> bool:
    """Whether a text column surely holds long text or ids, judged without encoding all of it."""
    if has_long_cell(texts):
        return True
    if len(texts) <= _HEAD:
        return False
    head = texts[:_HEAD].unique().drop_null()
    return len(head) > MAX_CATEGORIES and not _may_be_ordered(head)


def _is_prose(cells: pa.Array) -> bool:
    head = cells[:MAX_CATEGORIES]
    is_filled = cells.type == TEXT and cells.null_count < len(cells) / 2
    return is_filled and are_prose(head.unique().drop_null())


def _may_be_ordered(distinct: pa.Array) -> bool:
    return are_mostly_numbers(distinct[:_HEAD]) or look_like_dates(distinct)


def _encode(texts: pa.Array) -> pa.DictionaryArray:
    encoded = texts.dictionary_encode()
    if len(texts) < _HEAD or len(encoded.dictionary) > 2**15:
        return encoded
    narrow = pa.int8() if len(encoded.dictionary) <= 2**7 else pa.int16()
    return pa.DictionaryArray.from_arrays(encoded.indices.cast(narrow), encoded.dictionary)
