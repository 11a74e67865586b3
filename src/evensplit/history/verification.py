"""Reads the written subsets back, to show that they are disjoint and complete."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.parsing.keys import as_text
from evensplit.engine.gaps import label_counts
from evensplit.errors import EvensplitError
from evensplit.history.ledger.bridges import placed_part
from evensplit.history.placement import Placement
from evensplit.inputs.tables.table_file import TableFile
from evensplit.model.buffers import plain
from evensplit.model.column_names import fold
from evensplit.model.compact import CompactTable, partition_slices
from evensplit.options.workers import WorkerOptions
from evensplit.workers import run_each


@dataclass(frozen=True)
class _Expectation:
    """What one partition's files must hold."""

    files: list[TableFile]
    assignment: NDArray[np.int16]
    key: str | None
    keys: pa.Array | None


def verify_subsets(
    written: Mapping[str, TableFile],
    table: CompactTable,
    placement: Placement,
    workers: WorkerOptions,
) -> None:
    """Each file must hold exactly its subset's rows, key for key."""
    names = placement.options.names
    expected = {f"{name}/{partition}" for name in names for partition in table.partitions}
    if wrong := sorted(expected ^ written.keys()):
        state = "was not written" if wrong[0] in expected else "is no part of this run"
        raise EvensplitError(f"{wrong[0]} {state}, so nothing was published. Run again.")
    expectations = []
    for partition, rows in partition_slices(table.partitions).items():
        files = [written[f"{name}/{partition}"] for name in names]
        keys = None if table.keys is None else table.keys[rows]
        expectations.append(
            _Expectation(files, placement.assignment[rows], placement.settings.key, keys)
        )
    run_each(_verify, expectations, workers, "Checking the subsets")


def count_labels(table: CompactTable, placement: Placement) -> pd.DataFrame:
    """A row per label, commonest first, and a column per subset."""
    labels, names = (
        placed_part(table, placement.is_placed).variables.labels,
        placement.options.names,
    )
    counts = label_counts(labels.counts, placement.assignment[placement.is_placed], len(names))
    frame = pd.DataFrame(counts, pd.Index(labels.names, name="(label)"), names)
    return frame.iloc[np.argsort(-frame.sum(axis=1).to_numpy(), kind="stable")].reset_index()


def _verify(expectation: _Expectation) -> None:
    for number, file in enumerate(expectation.files):
        chosen, found = expectation.assignment == number, file.read()
        matches = len(found) == chosen.sum()
        if matches and len(found) and expectation.key and expectation.keys is not None:
            column = _spelling(expectation.key, found.column_names)
            wanted = plain(expectation.keys.filter(chosen))
            matches = column is not None and as_text(plain(found[column])).equals(wanted)
        if not matches:
            raise EvensplitError(
                f"{file.url} does not hold its subset's rows, so nothing was published."
            )


def _spelling(column: str, names: list[str]) -> str | None:
    """Partitions may differ in the letter case and spacing of their headers."""
    alike = (name for name in names if fold(name) == fold(column))
    return column if column in names else next(alike, None)
