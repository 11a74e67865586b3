"""Joins the parsed partitions into one table, which for a very large input holds only a sample."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from operator import call, methodcaller

from evensplit.history.long_tables import survey
from evensplit.history.long_tables.eligibility import NeedsAllRowsError
from evensplit.history.long_tables.sampling import Input
from evensplit.history.long_tables.survey import Survey, Surveyor
from evensplit.history.long_tables.work import Work, short_hash
from evensplit.history.store.manifest import Sources
from evensplit.history.store.names import CACHE, KEPT, SCRATCH
from evensplit.history.store.published import PublishedRun
from evensplit.history.store.shelf import Shelf
from evensplit.history.stored_digests import StoredDigest
from evensplit.links.digests import merge_digests
from evensplit.model.compact import CompactTable
from evensplit.model.limits import MAX_ROWS, require_within
from evensplit.options.columns import ColumnOptions
from evensplit.options.parameters import RerunOptions
from evensplit.options.split import SplitOptions
from evensplit.options.workers import WorkerOptions
from evensplit.workers import run_each

logger = logging.getLogger(__name__)


def was_long(previous: PublishedRun | None) -> bool:
    """Whether the last published run treated its input as too large to hold in one process.

    Such a run keeps counts of its partitions in place of their parsed columns (digests). False if
    other code wrote that run's cache, which is then unusable.
    """
    folder = previous and previous.folder
    return bool(
        folder and folder.has_usable_cache() and folder.output.fs.exists(folder.path(CACHE, KEPT))
    )


def join_digests(
    digests: Mapping[str, StoredDigest],
    shelf: Shelf,
    sources: Sources,
    previous: PublishedRun | None,
    options: tuple[ColumnOptions, SplitOptions, RerunOptions, WorkerOptions],
    width_bins: int,
) -> tuple[CompactTable, Survey]:
    """Merge the partitions' parsed columns (`digests`, in table order) into one table.

    If the input is very large and its options allow, the table is only a sample, and the `Survey`
    describes the whole for splitting by partition. Otherwise the `Survey` is empty. `shelf` is the
    run's cache folder.
    """
    columns, split, rerun, workers = options
    bound_by = None if rerun.fresh else previous
    before = bound_by.manifest.partition_rows if bound_by else {}
    stored = [it for it in digests.values() if not it.reduction]
    counted = dict(
        zip((it.name for it in stored), run_each(methodcaller("count_rows"), stored), strict=True)
    )
    partitions = {name: counted[name] if name in counted else before[name] for name in digests}
    for folder in (KEPT, SCRATCH):  # A stage that runs again finds those of its first try.
        shelf.clear(folder)
    if (n_rows := sum(partitions.values())) > survey.LONG_FROM:
        require_within(n_rows, MAX_ROWS, "rows")
        if bound_by and was_long(bound_by):
            shelf = replace(shelf, earlier=bound_by.folder.url(CACHE))
        signatures = {
            name: short_hash(name, checksum, sources.reading)
            for name, checksum in sources.checksums.items()
        }
        work, source = Work(shelf, workers, n_rows), Input(digests, columns)
        try:
            return Surveyor(
                work, source, partitions, signatures, previous, rerun, split, width_bins
            ).run()
        except NeedsAllRowsError as reason:
            logger.info("All %s rows are held in one process, because %s.", f"{n_rows:,}", reason)
            shelf.clear(KEPT)
    loaded = dict(zip(digests, run_each(call, list(digests.values())), strict=True))
    known = bound_by.manifest.roles if bound_by else None
    return merge_digests(loaded, columns, known, width_bins), Survey()
