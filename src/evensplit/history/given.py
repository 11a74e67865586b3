"""Reads a split that already exists, in one step."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import call

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.binning import WIDTH_BINS
from evensplit.history.ledger.entries import subset_numbers
from evensplit.history.sources import Source
from evensplit.history.tasks import Reduction
from evensplit.inputs.partition import Partition
from evensplit.links.digests import merge_digests
from evensplit.links.images.named_files import with_files_told_apart
from evensplit.model.compact import CompactTable, Schema
from evensplit.model.fixed_subsets import FixedFile, FixedFiles
from evensplit.options.columns import ColumnOptions
from evensplit.options.split import TRAIN, train_first
from evensplit.options.workers import WorkerOptions
from evensplit.workers import run_each


def compact_partitions(
    partitions: Mapping[str, Partition],
    columns: ColumnOptions,
    known: Schema | None = None,
    width_bins: int = WIDTH_BINS,
    workers: WorkerOptions | None = None,
    fixed: FixedFiles | None = None,
) -> CompactTable:
    tasks = [
        Reduction(Source(part, part.stamp), columns, known, fixed=(fixed or {}).get(name))
        for name, part in partitions.items()
    ]
    digests = dict(zip(partitions, run_each(call, tasks, workers, "Reading"), strict=True))
    return merge_digests(digests, columns, known, width_bins)


def compact_subsets(
    subsets: Mapping[str, Sequence[Partition]],
    columns: ColumnOptions,
    known: Schema | None = None,
    width_bins: int = WIDTH_BINS,
    workers: WorkerOptions | None = None,
) -> CompactTable:
    """The subsets as one table, whose `given_subsets` says where each row came from.

    In a split made elsewhere, a subset that lacks some of train's columns counts as fixed.
    """
    first = TRAIN if TRAIN in subsets else next(iter(subsets))
    others = {
        _name_in(subset, file): FixedFile(subset, file.name)
        for subset, files in subsets.items()
        for file in files
        if subset != first and not known
    }
    table = compact_partitions(files_by_name(subsets), columns, known, width_bins, workers, others)
    if others:
        unlike = {it.subset for it in table.schema.other_columns if it.lacking}
        table = replace(
            table, fixed={name: it for name, it in others.items() if it.subset in unlike}
        )
    table = with_files_told_apart(table)
    number_of = {
        _name_in(subset, file): number
        for number, (subset, files) in enumerate(subsets.items())
        for file in files
    }
    numbers = np.array([number_of[name] for name in table.partitions], dtype=np.int32)
    codes = np.repeat(numbers, list(table.partitions.values()))
    return replace(table, given_subsets=pa.DictionaryArray.from_arrays(codes, list(subsets)))


def files_by_name(subsets: Mapping[str, Sequence[Partition]]) -> dict[str, Partition]:
    """Under the names that they have as partitions of one table."""
    return {_name_in(subset, file): file for subset, files in subsets.items() for file in files}


def _name_in(subset: str, file: Partition) -> str:
    return file.name if file.fixed else f"{subset}/{file.name}"


def given_files(table: CompactTable, subset_files: Mapping[str, str]) -> dict[str, int]:
    """Rows per file. A subset's files go under the path that was given for it."""
    files = {}
    for partition, rows in table.partitions.items():
        subset, _, name = partition.partition("/")
        if path := str(subset_files.get(subset, "")).partition("?")[0]:  # A query may be a secret.
            partition = f"{subset}: {path}" + ("" if path.endswith(name) else f" ({name})")
        files[partition] = rows
    return files


def given_assignment(table: CompactTable) -> tuple[NDArray[np.int16], list[str]]:
    """Each row's subset number, and the subsets' names with train first."""
    assert table.given_subsets is not None
    names = train_first(table.given_subsets.dictionary.to_pylist())
    return subset_numbers(table.given_subsets, names), names
