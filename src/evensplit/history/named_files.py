"""Detects changes to the files that a table refers to by path, such as its images."""

from collections.abc import Sequence
from contextlib import suppress

import pyarrow as pa

from evensplit.history.store.names import DIGEST_SUFFIX, DIGESTS, REMEMBERED
from evensplit.history.store.published import PublishedRun
from evensplit.inputs.partition import Partition
from evensplit.links.digests import has_current_files
from evensplit.links.images.image_records import IMAGE
from evensplit.workers import run_each


def with_changed_files(partitions: Sequence[Partition], previous: PublishedRun) -> set[str]:
    """Name the table partitions whose referenced files, such as images, may have changed.

    They are compared with the `previous` run. A folder of images or audio is never named.
    """
    run, columns = previous.folder, previous.manifest.columns
    tables = [it for it in partitions if not it.rows_are_files]
    has_cache = run.has_usable_cache()

    def has_changed(partition: Partition) -> bool:
        path = run.path(DIGESTS, partition.name + DIGEST_SUFFIX)
        if has_cache:
            with suppress(OSError, pa.ArrowInvalid), run.output.fs.open(path) as file:
                return not has_current_files(pa.ipc.open_file(file).schema, partition, columns)
        # Only the digest lists the files, so without it any image may have changed.
        return bool(run.output.fs.exists(run.path(REMEMBERED, IMAGE)))

    return {it.name for it, so in zip(tables, run_each(has_changed, tables), strict=True) if so}
