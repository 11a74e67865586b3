import logging
from collections import defaultdict
from typing import Any

from evensplit.errors import some_of
from evensplit.history.joining import join_digests, was_long
from evensplit.history.long_tables.survey import Survey
from evensplit.history.named_files import with_changed_files
from evensplit.history.sources import (
    as_fingerprinted,
    choose_partitions,
    fingerprint,
    in_table_order,
)
from evensplit.history.store.manifest import Sources
from evensplit.history.store.published import PublishedRun
from evensplit.history.store.shelf import Shelf
from evensplit.history.stored_digests import StoredDigest
from evensplit.history.tasks import Reduction
from evensplit.inputs.frames import Input, as_partitions
from evensplit.inputs.listing import Listed
from evensplit.model.compact import CompactTable, Schema
from evensplit.options.columns import ColumnOptions
from evensplit.options.parameters import RerunOptions
from evensplit.options.split import SplitOptions
from evensplit.options.workers import WorkerOptions

logger = logging.getLogger(__name__)


def list_partitions(
    partitions: Input,
    previous: PublishedRun | None,
    patterns: tuple[str, ...] | None,
    reading: dict[str, Any],
    workers: WorkerOptions,
) -> Sources:
    """List the input's partitions, with a checksum that tells whether each has changed."""
    chosen = choose_partitions(as_partitions(partitions), patterns)
    skipped = partitions.skipped if isinstance(partitions, Listed) else ()
    return fingerprint(chosen, previous, reading, workers).model_copy(update={"skipped": skipped})


def read_partitions(
    partitions: Input,
    sources: Sources,
    previous: PublishedRun | None,
    stored: dict[str, StoredDigest],
    columns: ColumnOptions,
    rerun: RerunOptions,
) -> dict[str, Reduction | StoredDigest]:
    """Read each new or changed partition, and keep only the columns that the split needs."""
    known = _known_schema(previous, rerun)
    same = sources.unchanged_since(previous.manifest.sources) if previous and known else set()
    files = as_fingerprinted(as_partitions(partitions), sources)
    if not was_long(previous):
        same &= stored.keys()
    if previous:
        same -= with_changed_files([it.partition for it in files if it.name in same], previous)
    changed = [source for source in files if source.name not in same]
    logger.info("Partitions: %d to read, %d unchanged", len(changed), len(same))
    return {name: stored[name] for name in same & stored.keys()} | {
        source.name: Reduction(source, columns, known, stored.get(source.name))
        for source in changed
    }


def join_partitions(
    stored: dict[str, StoredDigest],
    shelf: Shelf,
    partitions: Input,
    sources: Sources,
    previous: PublishedRun | None,
    columns: ColumnOptions,
    split: SplitOptions,
    rerun: RerunOptions,
    workers: WorkerOptions,
    width_bins: int,
) -> tuple[CompactTable, Survey]:
    """Join the partitions, or samples of a long table's, and decide what each column is for."""
    files = {it.name: it for it in as_fingerprinted(as_partitions(partitions), sources)}
    known = _known_schema(previous, rerun)
    digests = {
        name: stored.get(name) or StoredDigest(shelf, name, Reduction(files[name], columns, known))
        for name in in_table_order(list(files.values()), None if rerun.fresh else previous)
    }
    options = columns, split, rerun, workers
    table, survey = join_digests(digests, shelf, sources, previous, options, width_bins)
    log_roles(table.schema)
    return table, survey


def log_roles(schema: Schema) -> None:
    names = defaultdict(list)
    for column in schema.columns:
        names[f"{column.role} ({column.kind})"].append(column.name)
    for use, columns in names.items():
        logger.info("Columns used as %s: %s", use, some_of(columns, limit=100))


def _known_schema(previous: PublishedRun | None, rerun: RerunOptions) -> Schema | None:
    return previous.manifest.roles if previous and not rerun.fresh else None
