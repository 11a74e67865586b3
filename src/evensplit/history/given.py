"""Reads an existing split into a `CompactTable` for auditing, without the pipeline's cache."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from operator import call
from typing import cast

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.binning import WIDTH_BINS
from evensplit.errors import InputError
from evensplit.history.ledger.entries import subset_numbers
from evensplit.history.sources import Source, subset_or_input
from evensplit.history.store.manifest import Sources
from evensplit.history.store.published import PublishedRun
from evensplit.history.tasks import Reduction
from evensplit.inputs.partition import Partition
from evensplit.links.digests import merge_digests
from evensplit.links.images.named_files import with_files_told_apart
from evensplit.model.compact import CompactTable, Schema
from evensplit.model.fixed_subsets import FixedFile
from evensplit.options.columns import ColumnOptions
from evensplit.options.split import TRAIN, train_first
from evensplit.options.workers import WorkerOptions
from evensplit.workers import run_each

Subsets = Mapping[str, Sequence[Partition]]


def compact_partitions(
    partitions: Mapping[str, Partition],
    columns: ColumnOptions,
    width_bins: int,
    workers: WorkerOptions,
) -> CompactTable:
    tasks = {name: _reduction(file, columns, None) for name, file in partitions.items()}
    return _compact(tasks, width_bins, workers)


def compact_subsets(
    subsets: Subsets,
    columns: ColumnOptions,
    known: Schema | None = None,
    width_bins: int = WIDTH_BINS,
    workers: WorkerOptions | None = None,
) -> CompactTable:
    """Read the files of an existing split into one table that records each row's subset.

    `known` has the columns' roles, if they are already decided. Without it, a subset that lacks
    some of train's columns is marked as external (`fixed`), like a benchmark.
    """
    first = TRAIN if TRAIN in subsets else next(iter(subsets))
    tasks = {
        _name_in(subset, file): replace(
            _reduction(file, columns, known),
            fixed=None if known or subset == first else FixedFile(subset, file.name),
        )
        for subset, files in subsets.items()
        for file in files
    }
    table = _compact(tasks, width_bins, workers)
    unlike = {it.subset for it in table.schema.other_columns if it.lacking}
    fixed = {name: file for name, file in table.fixed.items() if file.subset in unlike}
    return _with_subsets(replace(table, fixed=fixed), subsets)


def compact_run(run: PublishedRun, width_bins: int, workers: WorkerOptions) -> CompactTable:
    """Read a published run's subsets into one table, with the column options that the run used.

    Relative image paths are resolved from the folder of the run's original input. If the images
    cannot be read from there, the table is read without them.
    """
    subsets, manifest = run.subsets(), run.manifest

    def read(columns: ColumnOptions) -> CompactTable:
        tasks = {
            _name_in(subset, file): replace(
                _reduction(file, columns, manifest.roles), origin=_origin(file, manifest.sources)
            )
            for subset, files in subsets.items()
            for file in files
        }
        return _with_subsets(_compact(tasks, width_bins, workers), subsets)

    if not (columns := manifest.columns).images:
        return read(columns)
    if manifest.sources.folders:
        with suppress(InputError):
            return read(columns)
    # Naming a column insists on its images. Unnamed, the verdict says that they are not at hand.
    return read(columns.model_copy(update={"images": None}))


def _origin(written: Partition, sources: Sources) -> Partition | None:
    """Return a `Partition` that points at the input file from which `written` was made.

    It serves to resolve relative image paths. Returns None if the input's folder is unknown.
    """
    file, folder = written.stored_file(), sources.folders.get(subset_or_input(written))
    name = file.name.removeprefix(sources.load_args.prefix) if file else ""
    return cast(Partition, replace(file, url=folder + name)) if file and folder else None


def _reduction(file: Partition, columns: ColumnOptions, known: Schema | None) -> Reduction:
    return Reduction(Source(file, file.stamp), columns, known)


def _compact(
    tasks: dict[str, Reduction], width_bins: int, workers: WorkerOptions | None
) -> CompactTable:
    digests = dict(
        zip(tasks, run_each(call, list(tasks.values()), workers, "Reading"), strict=True)
    )
    first = next(iter(tasks.values()))
    return merge_digests(digests, first.options, first.known, width_bins)


def _with_subsets(table: CompactTable, subsets: Subsets) -> CompactTable:
    """The table, with `given_subsets` set to the subset that each row was read from."""
    table = with_files_told_apart(table)
    number_of = {
        _name_in(subset, file): number
        for number, (subset, files) in enumerate(subsets.items())
        for file in files
    }
    numbers = np.array([number_of[name] for name in table.partitions], dtype=np.int32)
    codes = np.repeat(numbers, list(table.partitions.values()))
    return replace(table, given_subsets=pa.DictionaryArray.from_arrays(codes, list(subsets)))


def files_by_name(subsets: Subsets) -> dict[str, Partition]:
    """The subsets' files, keyed by their partition names in the joined table."""
    return {_name_in(subset, file): file for subset, files in subsets.items() for file in files}


def _name_in(subset: str, file: Partition) -> str:
    return file.name if file.fixed else f"{subset}/{file.name}"


def given_files(table: CompactTable, subset_files: Mapping[str, str]) -> dict[str, int]:
    """Return the number of rows in each file of an existing split, keyed by a name to display.

    The name includes the path that the user gave for the file's subset, if `subset_files` has one.
    """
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
