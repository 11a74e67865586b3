import logging
from collections import defaultdict
from operator import call
from typing import Any

from evensplit.datasets.digests import StoredDigest
from evensplit.errors import some_of
from evensplit.history.named_files import with_changed_files
from evensplit.history.slim_digests import reading_left
from evensplit.history.sources import (
    as_fingerprinted,
    choose_partitions,
    fingerprint,
    in_table_order,
)
from evensplit.history.store.manifest import Sources
from evensplit.history.store.published import PublishedRun
from evensplit.history.tasks import Reduction
from evensplit.inputs.frames import Input, as_partitions
from evensplit.inputs.listing import Listed
from evensplit.links.digests import merge_digests
from evensplit.model.compact import CompactTable, Schema
from evensplit.options.columns import ColumnOptions
from evensplit.options.parameters import RerunOptions
from evensplit.options.workers import WorkerOptions
from evensplit.workers import run_each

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
    files, same = as_fingerprinted(as_partitions(partitions), sources), same & stored.keys()
    if previous:
        same -= with_changed_files([it.partition for it in files if it.name in same], previous)
    reused = {name: stored[name] for name in same}
    changed = [source for source in files if source.name not in reused]
    logger.info("Partitions: %d to read, %d unchanged", len(changed), len(reused))
    return reused | {
        source.name: Reduction(source, columns, known, stored.get(source.name))
        for source in changed
    }


def join_partitions(
    digests: dict[str, StoredDigest],
    partitions: Input,
    sources: Sources,
    previous: PublishedRun | None,
    columns: ColumnOptions,
    rerun: RerunOptions,
    width_bins: int,
) -> CompactTable:
    """Join the partitions into one table, and decide what each column is used for."""
    files = as_fingerprinted(as_partitions(partitions), sources)
    names = in_table_order(files, None if rerun.fresh else previous)
    loaded = dict(zip(names, run_each(call, [digests[name] for name in names]), strict=True))
    known = _known_schema(previous, rerun)
    with reading_left(loaded, files) as deferred:
        table = merge_digests(loaded, columns, known, width_bins, deferred)
    log_roles(table.schema)
    return table


def log_roles(schema: Schema) -> None:
    names = defaultdict(list)
    for column in schema.columns:
        names[f"{column.role} ({column.kind})"].append(column.name)
    for use, columns in names.items():
        logger.info("Columns used as %s: %s", use, some_of(columns, limit=100))


def _known_schema(previous: PublishedRun | None, rerun: RerunOptions) -> Schema | None:
    return previous.manifest.roles if previous and not rerun.fresh else None
