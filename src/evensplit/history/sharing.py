"""Finds the subset files that a run can reuse from the published one, instead of writing them."""

from collections.abc import Mapping

from evensplit.history.placement import Placement
from evensplit.history.store.manifest import Sources
from evensplit.history.store.published import PublishedRun
from evensplit.history.store.seals import SealedFile, sealed_files
from evensplit.inputs.partition import Partition
from evensplit.model.fixed_subsets import partitions_in


def unchanged_files(
    previous: PublishedRun | None, sources: Sources, placement: Placement
) -> dict[str, dict[str, SealedFile]]:
    """The published files that this run would write identically, by subset and partition."""
    # Other code may write the same rows another way.
    if not (previous and previous.folder.has_usable_cache()):
        return {}
    before, sealed = previous.manifest, sealed_files(previous.folder)
    placed_alike = before.assignment_checksums.items() & placement.checksums.items()
    same = sources.unchanged_since(before.sources) & {name for name, _ in placed_alike}
    return {
        subset: {
            partition: sealed[path]
            for partition, file in partitions_in(
                subset, placement.partition_rows, before.fixed
            ).items()
            if partition in same and (path := f"{subset}/{file}") in sealed
        }
        for subset in placement.options.names
    }


def shared_among(written: Mapping[str, Partition], previous: PublishedRun | None) -> set[str]:
    """Return the paths in `written` whose files are links to, or copies of, the `previous` run's.

    That run has already verified them.
    """
    sealed = sealed_files(previous.folder) if previous else {}
    return {
        path
        for path, partition in written.items()
        if path in sealed and (file := partition.stored_file()) and sealed[path].is_shared_as(file)
    }
