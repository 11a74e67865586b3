"""Checks a subset against the ledger, for a run that was published without checksums."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evensplit.columns.parsing.hashing import hash_words
from evensplit.columns.reduction import COLUMN_PREFIX, HASHES, reduce_partition
from evensplit.errors import InputError
from evensplit.history.store.manifest import Manifest
from evensplit.inputs.partition import Partition
from evensplit.model.column_names import fold
from evensplit.options.columns import ColumnOptions
from evensplit.workers import run_each


def unlike_ledger(
    subset: str, files: Sequence[Partition], entries: pa.Table, manifest: Manifest
) -> list[str]:
    """List the subset's files whose rows differ from what the run recorded in `entries`.

    Rows are compared in order, by content hash and key. An unreadable file is listed too.
    """
    held = entries.filter(pc.and_(entries["present"], pc.equal(entries["subset"], subset)))
    options = ColumnOptions.of(
        key=manifest.settings.key,
        subset_column=manifest.columns.subset_column,
        labels=(),
        features=(),
        near_copies="apart",
    )
    are_alike = run_each(partial(_is_alike, held, options), files)
    return [f"{subset}/{it.name}" for it, ok in zip(files, are_alike, strict=True) if not ok]


def _is_alike(held: pa.Table, options: ColumnOptions, file: Partition) -> bool:
    wanted = held.filter(pc.equal(held["partition"], file.name))
    try:
        table, hints = file.read()
        if not (len(table) and len(wanted)):
            return len(table) == len(wanted)
        digest = reduce_partition(table, file.name, options, hints=replace(hints, key=None))
    except InputError:
        return False
    if not np.array_equal(hash_words(digest[HASHES])[:, 0], wanted["content_hash"]):
        return False
    return options.key is None or digest[COLUMN_PREFIX + fold(options.key)].equals(wanted["key"])
