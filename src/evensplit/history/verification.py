"""Reads the written subsets back, to show that they are disjoint and complete."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.parsing.keys import as_text
from evensplit.engine.units import count_rows
from evensplit.errors import EvensplitError
from evensplit.history.placement import Placement
from evensplit.history.routes import Routes
from evensplit.history.tasks import rows_set_aside
from evensplit.inputs.partition import Partition
from evensplit.model.buffers import plain
from evensplit.model.column_names import fold
from evensplit.model.compact import CompactTable
from evensplit.model.fixed_subsets import partitions_in
from evensplit.options.workers import WorkerOptions
from evensplit.workers import run_each


@dataclass(frozen=True)
class _Share:
    """One written file of a subset, and the rows of its partition that it must hold."""

    path: str
    written: Partition
    rows: Callable[[], NDArray[np.intp]]
    key: str | None
    keys: Callable[[], pa.ChunkedArray] | None

    def verify(self) -> None:
        if not self.written.verify(self._are_its_rows, self.key):
            raise EvensplitError(
                f"{self.path} does not hold its subset's rows, so nothing was published."
            )

    def _are_its_rows(self, found: pa.Table) -> bool:
        if len(found) != len(rows := self.rows()):
            return False
        if not len(found) or self.key is None or self.keys is None:
            return True
        # Partitions may differ in the letter case and spacing of their headers.
        alike = [name for name in found.column_names if fold(name) == fold(self.key)]
        wanted = plain(self.keys().take(rows))
        return any(as_text(plain(found[name])).equals(wanted) for name in alike)


def verify_subsets(
    written: Mapping[str, Partition],
    routes: Routes,
    workers: WorkerOptions,
    checked: Collection[str] = (),
) -> None:
    """Raise unless each written file, by `subset/partition`, has the right row count and keys.

    Files that an earlier run has `checked` need only exist.
    """
    table, names = routes.table, routes.placement.options.names
    expected = {
        f"{name}/{file}": (number, partition)
        for number, name in enumerate(names)
        for partition, file in partitions_in(name, table.partitions, table.fixed).items()
    }
    if wrong := sorted(expected.keys() ^ written.keys()):
        state = "was not written" if wrong[0] in expected else "is no part of this run"
        raise EvensplitError(f"{wrong[0]} {state}, so nothing was published. Run again.")
    shares, key = [], routes.placement.settings.key
    for path, (number, partition) in expected.items():
        if path in checked:
            continue
        # A fixed file is written whole, and may have no key.
        own = None if partition in table.fixed else key
        shares.append(
            _Share(path, written[path], routes.rows(partition, number), own, routes.keys(partition))
        )
    run_each(_Share.verify, shares, workers, "Checking the subsets")


def verify_set_aside(
    written: Mapping[str, Partition],
    routes: Routes,
    workers: WorkerOptions,
) -> None:
    """Raise unless each file of set-aside rows has the right row count and keys.

    `written` has the files, by `reason/partition`.
    """
    shares, placement = [], routes.placement
    for (folder, partition), rows in rows_set_aside(placement.set_aside).items():
        if (path := f"{folder}/{partition}") not in written:
            raise EvensplitError(f"{path} was not written, so nothing was published. Run again.")
        key, keys = placement.settings.key, routes.keys(partition)
        shares.append(_Share(path, written[path], partial(np.asarray, rows), key, keys))
    run_each(_Share.verify, shares, workers, "Checking the rows set aside")


def count_labels(table: CompactTable, placement: Placement) -> pd.DataFrame:
    """Tabulate each label's count per subset: a row per label, commonest first."""
    labels, names = table.variables.labels, placement.options.names
    totals = placement.totals
    counts = (
        totals.counts if totals else count_rows(labels.counts, placement.assignment, len(names))
    )
    frame = pd.DataFrame(counts.amounts, pd.Index(labels.names, name="(label)"), names)
    return frame.iloc[np.argsort(-frame.sum(axis=1).to_numpy(), kind="stable")].reset_index()
