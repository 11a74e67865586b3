"""Merges the digests of all partitions into one compact table, deciding kinds on all the data."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.binning import WIDTH_BINS, Binned, stack_codes
from evensplit.columns.buffers import plain
from evensplit.columns.categories import seldom_repeat
from evensplit.columns.cells import Cells, Texts, id_or_text, unify
from evensplit.columns.compact import CompactTable, Schema
from evensplit.columns.decisions import Decision, Settings, decide
from evensplit.columns.digests import Stack, stack_digests
from evensplit.columns.features import read_feature
from evensplit.columns.identical import Repeats, Witness, beyond_coincidence, find_repeats
from evensplit.columns.keys import order_keys
from evensplit.columns.labels import Undecided, read_label, settle
from evensplit.columns.linking import link_rows
from evensplit.columns.numbers import are_shares, evident_flag_kind, present, tally
from evensplit.columns.selection import Request, request_columns
from evensplit.columns.targets import join_labels, name_order
from evensplit.columns.text_dates import look_like_dates
from evensplit.columns.variables import Variables
from evensplit.errors import InputError
from evensplit.options.columns import ColumnOptions
from evensplit.workers import run_each

ROWS_WORTH_THREADS = 50_000
_NAMING_ROLES = ("key", "group", "subset")


def merge_partitions(
    digests: dict[str, pa.Table],
    options: ColumnOptions,
    known: Schema | None = None,
    width_bins: int = WIDTH_BINS,
) -> CompactTable:
    """The rows stand in the order of `digests`, which is emptied to free memory along the way."""
    stack = stack_digests(digests)
    n_rows = len(stack.contents)
    requested = request_columns(list(stack.names.values()), options, known, stack.hints, "the data")
    requests = dict(sorted(zip(stack.names, requested, strict=True), key=lambda item: item[0]))
    repeats = find_repeats(stack.contents)
    decisions, witnesses = _read_columns(
        stack, requests, Settings(options.day_first, width_bins), repeats.sample
    )
    roles = {decision.role.name: decision.role for decision in decisions}
    contents = [decision.content for decision in decisions if decision.content is not None]
    labels = join_labels(contents, n_rows, by_name=True)
    binned = [content for content in contents if isinstance(content, Binned)]
    binned.sort(key=lambda one: name_order(one.column.name))
    columns, codes = [one.column for one in binned], stack_codes(binned, n_rows)
    del decisions, contents, binned

    keys = next(iter(_take_role(stack, requests, "key").values()), None)
    keys = None if keys is None else pa.chunked_array([plain(piece) for piece in keys])
    key_order, equal_keys = (None, None) if keys is None else order_keys(keys)
    groups = {name: unify(ids) for name, ids in _take_role(stack, requests, "group").items()}
    subsets = [unify(names).to_arrow() for names in _take_role(stack, requests, "subset").values()]

    needs_verdict = keys is None or repeats.numbers is not None
    are_copies = needs_verdict and beyond_coincidence(repeats, witnesses, labels.counts)
    together = _keeps_together(options, known, keys is not None, are_copies)
    return CompactTable(
        Variables(labels, columns, codes, _units(groups, repeats, together, n_rows)),
        Schema([roles[name] for name in stack.names.values()], together),
        stack.partitions,
        keys,
        key_order,
        {name: ids.to_arrow() for name, ids in groups.items()},
        stack.contents,
        repeats.numbers if are_copies else None,
        subsets[0] if subsets else None,
        equal_keys,
    )


def _take_role(stack: Stack, requests: dict[str, Request], role: str) -> dict[str, list[pa.Array]]:
    return {
        request.name: stack.pieces.pop(identity)
        for identity, request in requests.items()
        if request.role == role
    }


def _keeps_together(
    options: ColumnOptions, known: Schema | None, has_key: bool, are_copies: bool
) -> bool:
    if options.identical_rows != "auto":
        return options.identical_rows == "together"
    if known and has_key == any(column.role == "key" for column in known.columns):
        return known.identical_rows_together
    return are_copies and not has_key


def _units(
    groups: dict[str, Texts], repeats: Repeats, together: bool, n_rows: int
) -> NDArray[np.int32] | None:
    links = [ids.codes for ids in groups.values()]
    if together and repeats.numbers is not None:
        links.append(repeats.numbers)
    return link_rows(links, n_rows) if links else None


def _read_columns(
    stack: Stack, requests: dict[str, Request], settings: Settings, sample: NDArray[np.int64]
) -> tuple[Sequence[Decision], list[Witness]]:
    read = partial(_read_column, stack, settings, sample)
    items = list(requests.items())
    is_long = len(stack.contents) >= ROWS_WORTH_THREADS
    results = run_each(read, items) if is_long else [read(item) for item in items]
    decisions = settle([decision for decision, _ in results], settings)
    witnesses = [
        witness
        for (_, witness), (role, content) in zip(results, decisions, strict=True)
        if witness and (role.role != "label" or isinstance(content, Binned))
    ]
    return decisions, witnesses


def _read_column(
    stack: Stack, settings: Settings, sample: NDArray[np.int64], item: tuple[str, Request]
) -> tuple[Decision | Undecided, Witness | None]:
    identity, request = item
    if request.role == "group":
        ids = unify(stack.pieces[identity])
        stack.pieces[identity] = [ids.to_arrow()]
        return decide(request, "group", "id"), Witness(ids.codes[sample])
    if request.role in _NAMING_ROLES:
        return decide(request, request.role, "id" if request.role == "key" else "category"), None
    cells = Cells(stack.pieces.pop(identity, []), stack.has_semicolons)
    if identity in stack.left_out:
        return _left_out(request, cells, stack.left_out[identity])

    numbers = cells.numbers()
    decision: Decision | Undecided
    if request.role == "label" or _is_default_label(request, numbers):
        decision = read_label(request, cells, numbers, settings)
    elif request.role == "feature" or (request.role is None and request.may_be_feature):
        decision = read_feature(request, cells, numbers, settings)
    else:
        decision = decide(request, "carried", _why_unused(request, numbers))
    return decision, _witness(decision, cells, numbers, sample)


def _left_out(request: Request, cells: Cells, reasons: set[str]) -> tuple[Decision, Witness | None]:
    if request.role in ("label", "feature"):
        raise InputError(
            f"Column {request.name!r} was a {request.role}, but now holds ids, free text or lists. "
            "Name it under features or ignore."
        )
    reasons = reasons | {id_or_text(cells.spelled.distinct)} if reasons == {"id"} else reasons
    reason = next(reason for reason in ("unused", "nested", "text", "id") if reason in reasons)
    witness = Witness(None) if reason in ("text", "id") else None
    is_wanted = request.role is None and request.may_be_feature
    return decide(request, "carried", reason if is_wanted else request.role or "unused"), witness


def _is_default_label(request: Request, numbers: NDArray | None) -> bool:
    """Flag columns are the labels, unless the options name others."""
    if request.role is not None or not request.may_be_label:
        return False
    if request.kind is not None or numbers is None:
        return request.kind == "flag"
    if not are_shares(np.abs(present(numbers[:64]))) or _is_constant(numbers):
        return False
    values = tally(numbers)
    return len(values.values) > 0 and evident_flag_kind(values) is not None


def _is_constant(numbers: NDArray) -> bool:
    return bool((numbers == numbers[0]).all())


def _why_unused(request: Request, numbers: NDArray | None) -> str:
    """A column that may yet show itself to be a flag is not written off."""
    if request.role is None and numbers is not None and _is_constant(numbers):
        return "constant"
    if request.role is None and numbers is not None and not len(present(numbers)):
        return "empty"
    return "unused"


def _witness(
    decision: Decision | Undecided, cells: Cells, numbers: NDArray | None, sample: NDArray[np.int64]
) -> Witness | None:
    if isinstance(decision, Undecided):
        return Witness(decision.numbers[sample], is_measured=True)
    role = decision.role
    if role.role == "label" and not isinstance(decision.content, Binned):
        return None
    if numbers is None and not cells.has_text:
        numbers = cells.dates(None)
    if numbers is not None:
        return Witness(numbers[sample], is_measured=role.kind != "category")
    texts = cells.texts()
    is_dated = role.kind == "date" or look_like_dates(texts.distinct)
    if not is_dated and seldom_repeat(texts):
        return Witness(None)
    return Witness(texts.codes[sample], is_measured=is_dated)
