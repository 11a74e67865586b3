"""What an audit is about: a split made elsewhere, or a published run."""

from collections.abc import Mapping
from dataclasses import dataclass

from evensplit.history.given import compact_subsets, given_files
from evensplit.history.store.manifest import Manifest
from evensplit.history.store.published import PublishedRun
from evensplit.model.compact import CompactTable
from evensplit.options.workers import WorkerOptions


@dataclass(frozen=True)
class GivenSplit:
    table: CompactTable
    """Its `given_subsets` has each row's subset."""
    files: dict[str, int]
    """Rows per file."""
    manifest: Manifest | None = None
    """Of the run that published it. None for a split made elsewhere."""

    @classmethod
    def of(cls, table: CompactTable, paths: Mapping[str, str]) -> "GivenSplit":
        return cls(table, given_files(table, paths))

    @classmethod
    def of_run(cls, run: PublishedRun, width_bins: int, workers: WorkerOptions) -> "GivenSplit":
        roles, used = run.manifest.roles, run.manifest.columns
        # Paths were relative to the input, so here only the images at hand can be asked for.
        used = used.model_copy(update={"images": None}) if used.images else used
        table = compact_subsets(run.subsets(), used, roles, width_bins, workers)
        return cls(table, given_files(table, {}), run.manifest)
