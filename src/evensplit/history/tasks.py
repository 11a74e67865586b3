"""Picklable tasks for one partition, to run on a thread or a Dask worker."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.division.reasons import Reason
from evensplit.history.sources import Source
from evensplit.history.store.seals import SealedFile
from evensplit.inputs.partition import Partition
from evensplit.links.digests import digest_partition
from evensplit.model.compact import Schema
from evensplit.model.fixed_subsets import FixedFile
from evensplit.options.columns import ColumnOptions


@dataclass(frozen=True)
class Reduction:
    """A task that reads one partition and returns its digest, the parsed columns."""

    source: Source
    options: ColumnOptions
    known: Schema | None
    earlier: Callable[[], pa.Table] | None = None
    """Loads the partition's parsed columns from the last run, to avoid decoding images again."""
    fixed: FixedFile | None = None
    """Set if the partition belongs to a fixed subset, whose columns may differ from the input's."""
    origin: Partition | None = None
    """For a written subset: the input file, against which its relative paths resolve."""

    def __call__(self) -> pa.Table:
        with self.source.unchanged() as partition:
            table, hints = partition.read()
        hints = replace(hints, fixed=self.fixed or hints.fixed)
        return digest_partition(
            table,
            partition.name,
            self.options,
            self.known,
            hints,
            self.origin or partition,
            self.earlier,
        )


@dataclass(frozen=True)
class Selection:
    """The rows of one partition that go to one subset."""

    source: Source
    rows: Callable[[], NDArray[np.intp]]
    """Loads the positions of the selected rows within the partition."""
    published: SealedFile | None = None
    """The published run's file with the same rows of the same input, which can be reused."""


def rows_set_aside(listed: pd.DataFrame) -> dict[tuple[str, str], NDArray[np.intp]]:
    """Group the rows that were left out of every subset (`listed`) by reason and partition.

    Maps (the reason's folder name, the partition's name) to sorted positions in the partition.
    """
    positions = listed["row"].to_numpy(np.intp) - 1
    return {
        (Reason(reason).folder, partition): np.sort(positions[lines])
        for (reason, partition), lines in listed.groupby(["reason", "partition"]).indices.items()
    }
