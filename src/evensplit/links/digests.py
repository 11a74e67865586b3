"""Builds and merges digests: a partition's parsed columns, plus fingerprints to find copies by."""

import json
from collections.abc import Callable, Mapping

import pyarrow as pa

from evensplit.columns.binning import WIDTH_BINS
from evensplit.columns.inference.fixed_columns import require_compared
from evensplit.columns.merging import merge_partitions
from evensplit.columns.reduction import reduce_partition, request_partition
from evensplit.columns.sketch_columns import end_to_end, sketch_name
from evensplit.columns.stacking import Stack
from evensplit.columns.whole import Whole
from evensplit.inputs.partition import NO_HINTS, Hints, Partition
from evensplit.links.kinds import link_kinds
from evensplit.links.link_kind import PartitionCells, Pieces
from evensplit.model.compact import ColumnRole, CompactTable, Schema
from evensplit.options.columns import ColumnOptions

_ACROSS_COLUMNS = ("text", "question")
"""The kinds of fingerprint that are compared between columns, and not just within one."""
_FILES = b"evensplit.named_files"


def digest_partition(
    table: pa.Table,
    name: str,
    options: ColumnOptions,
    known: Schema | None = None,
    hints: Hints = NO_HINTS,
    source: Partition | None = None,
    earlier: Callable[[], pa.Table] | None = None,
) -> pa.Table:
    """Parse one partition's columns, and append fingerprints for finding duplicate texts or images.

    `name` is the partition's, and `source` is where it was read from. `earlier` loads this
    function's result from before the partition changed, so that its fingerprints can be reused.
    """
    digest = reduce_partition(table, name, options, known, hints)
    requests = request_partition(table.column_names, name, options, known, hints)
    partition = PartitionCells(name, table, requests, digest, hints, source, earlier)
    identity_of = {request.name: identity for identity, request in requests.items()}
    # Stamped before they are read, so that the next run notices a change in between.
    files = [
        (kind.name, names, kind.stamp_files(names, source, options))
        for kind in (link_kinds() if source else ())
        for names in kind.named_files(partition, options)
    ]
    for kind in link_kinds():
        for sketch, column, values in kind.sketch(partition, options):
            digest = digest.append_column(sketch_name(sketch, identity_of[column]), values)
    return digest.replace_schema_metadata(digest.schema.metadata | {_FILES: json.dumps(files)})


def has_current_files(digest: pa.Schema, source: Partition, options: ColumnOptions) -> bool:
    """Whether the files that a table names, such as images, are unchanged since it was parsed."""
    kinds = {kind.name: kind for kind in link_kinds()}
    return all(
        kind in kinds and kinds[kind].stamp_files(names, source, options) == stamp
        for kind, names, stamp in json.loads(digest.metadata[_FILES])
    )


def merge_digests(
    digests: dict[str, pa.Table],
    options: ColumnOptions,
    known: Schema | None = None,
    width_bins: int = WIDTH_BINS,
    whole: Whole | None = None,
) -> CompactTable:
    """Concatenate parsed partitions, in order, into a table. Empties `digests` to free memory."""
    return merge_partitions(digests, options, known, width_bins, whole, _join_sketches)


def _join_sketches(
    stack: Stack, roles: Mapping[str, ColumnRole]
) -> dict[str, dict[str, pa.ChunkedArray]]:
    pieces: Pieces = {}
    for sketch, identity in list(stack.sketches):
        column = stack.names[identity]
        pieces.setdefault(sketch, {})[column] = stack.sketches.pop((sketch, identity))
    own = stack.fixed_columns.own
    for (sketch, identity), cells in stack.fixed_sketches.items():
        if sketch in _ACROSS_COLUMNS:
            pieces.setdefault(sketch, {})[own[identity]] = cells
    carried = {name: ColumnRole(name, "carried", "text") for name in own.values()}
    for kind in link_kinds():
        kind.join(pieces, carried | dict(roles))
    for other in stack.fixed_columns.others:
        require_compared(other, {name: it.role for name, it in roles.items()}, pieces)
    return {
        sketch: {column: end_to_end(own) for column, own in columns.items()}
        for sketch, columns in pieces.items()
        if columns
    }
