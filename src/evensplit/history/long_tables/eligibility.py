"""Detects a long table that cannot be split a partition at a time, and must be held whole."""

from collections.abc import Iterable
from itertools import combinations

import pyarrow as pa

from evensplit.columns.digest_notes import DigestNotes
from evensplit.columns.inference.id_columns import stem_of
from evensplit.errors import quoted
from evensplit.history.ledger.binding_settings import is_same_column
from evensplit.history.store.published import PublishedRun
from evensplit.links.groups import paired
from evensplit.links.link_sets import LinkSet
from evensplit.model.column_names import fold
from evensplit.model.compact import CompactTable, Schema
from evensplit.options.columns import ColumnOptions
from evensplit.options.split import SplitOptions


class NeedsAllRowsError(Exception):
    """The table cannot be split by its partitions. The message says why."""


def require_plain_options(
    columns: ColumnOptions, split: SplitOptions, previous: PublishedRun | None
) -> None:
    options = {
        "gap": columns.place and columns.gap,
        "subset_column": columns.subset_column,
        "fixed": split.fixed,
        "fractions_count": split.fractions_count == "groups",
        "method": split.method == "iterative",
    }
    if given := [name for name, value in options.items() if value]:
        raise NeedsAllRowsError(f"of the option {given[0]}")
    if previous and not is_same_column(previous.manifest.settings.key, columns.key):
        raise NeedsAllRowsError("its key has changed")


def require_plain_columns(
    sample: CompactTable, digests: Iterable[pa.Table], known: Schema | None
) -> None:
    """Raise `NeedsAllRowsError` if the sample's columns, such as free text, need all rows together.

    `digests` hold the sampled rows of each partition, and `known` the last run's column roles.
    """
    if seeks_near_copies(sample):
        raise NeedsAllRowsError("near copies are sought among all of them")
    roles = sample.schema.columns
    not_compared = [it.name for it in roles if it.role == "key" or it.kind == "ignored"]
    if sample.timeline and (
        sample.group_ids
        or fold(sample.timeline.column) in sample.numbering
        or (sample.identical is not None and sample.timeline.column in not_compared)
    ):
        raise NeedsAllRowsError("its groups or copies may span a cut in time")
    if sample.input_ids and not sample.timeline:
        raise NeedsAllRowsError("its held-out ids should be in train too")
    if any("key" in DigestNotes.of(it).hinted_roles for it in digests):
        raise NeedsAllRowsError("its key comes from the file format")
    if known:
        before = {*known.kept_groups, *known.named_groups, *_group_columns(known)}
        if before - {*sample.group_ids, *_group_columns(sample.schema)}:
            raise NeedsAllRowsError("its group columns have changed")


def require_plain_links(sample: CompactTable, sets: list[LinkSet]) -> None:
    """Raise `NeedsAllRowsError` unless each of the `sets` links rows by one id that they share."""
    # Columns such as `q1` and `q2` may share an id that the sample lacks.
    are_paired = len(set(map(stem_of, sample.group_ids))) < len(sample.group_ids)
    named = [it for it in sets if it.kind == "group" and it.is_named]
    are_paired |= any(paired(*two, share=0) for two in combinations(named, 2))
    if are_paired or any(it.rows is not None for it in sets):
        raise NeedsAllRowsError("a row has several ids of one kind")
    if loose := next((it for it in sets if not it.is_binding), None):
        rows = f"rows with one {quoted(loose.column)}" if loose.column else "identical rows"
        raise NeedsAllRowsError(f"{rows} may lie in several subsets")
    if any(it.kind not in ("group", "block", "identical_rows") for it in sets):
        raise NeedsAllRowsError("another package links its rows")


def seeks_near_copies(sample: CompactTable) -> bool:
    """Whether any partition has texts or images to compare. Paths to absent images are neither."""
    # A sample keeps its partitions' types, and only a column with nothing to compare is of none.
    return any(it.type != pa.null() for kind in sample.sketches.values() for it in kind.values())


def _group_columns(schema: Schema) -> list[str]:
    return [it.name for it in schema.columns if it.role == "group"]
