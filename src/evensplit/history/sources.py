"""Chooses the partitions that a run reads, and detects changes to them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from operator import methodcaller
from typing import Any

from evensplit.errors import InputError, suggestion
from evensplit.history.named_files import with_changed_files
from evensplit.history.store.manifest import Fingerprint, Sources
from evensplit.history.store.published import PublishedRun
from evensplit.inputs.partition import Partition
from evensplit.inputs.stamps import checksums_of, is_unchanged
from evensplit.options.workers import WorkerOptions
from evensplit.workers import run_each


def choose_partitions(
    partitions: Mapping[str, Partition], patterns: Sequence[str] | None
) -> list[Partition]:
    """Return the partitions that match any of the names or glob `patterns`, or all if it is None.

    A file's suffix may be left out, and subsets that the user gave whole are always kept. Raises if
    a pattern matches nothing. In a folder of images, the patterns choose images instead.
    """
    if patterns is None:
        return list(partitions.values())
    if any(part.rows_are_files for part in partitions.values()):
        return list(_with_chosen_rows(partitions, patterns).values())
    chosen: set[str] = set()
    for pattern in patterns:
        for part in [pattern] if _matching(partitions, pattern) else pattern.split(","):
            if not (names := _matching(partitions, part.strip())):
                raise InputError(f"There is no partition {part!r}. {suggestion(part, partitions)}")
            chosen.update(names)
    if not chosen:
        raise InputError("partitions is an empty list. Name some, or leave it unset to take all.")
    return [
        partition for name, partition in partitions.items() if name in chosen or partition.fixed
    ]


def fingerprint(
    partitions: Sequence[Partition],
    previous: PublishedRun | None,
    reading: dict[str, Any],
    workers: WorkerOptions,
) -> Sources:
    """Return a record of the input: its partitions' checksums, folders and `reading` options.

    A partition whose file metadata is as in the `previous` run keeps its checksum, unread.
    """
    before = previous.manifest.sources.partitions if previous else []
    known = {(seen.name, seen.stamp): seen.checksum for seen in before}
    by_name = {part.name: part for part in partitions}

    def hash_partitions(names: list[str]) -> list[str]:
        unseen = [by_name[name] for name in names]
        return run_each(methodcaller("checksum"), unseen, workers, "Fingerprinting partitions")

    stamps = {part.name: part.stamp for part in partitions}
    fingerprints = [
        Fingerprint(name=name, stamp=stamps[name], checksum=checksum)
        for name, checksum in checksums_of(stamps, known, hash_partitions).items()
    ]
    patterns = next((part.patterns for part in partitions if part.rows_are_files), None)
    prefix = reading["load_args"].get("prefix", "")
    folders = {
        subset_or_input(part): path.removesuffix(file.name.removeprefix(prefix))
        for part in partitions
        if (file := part.stored_file()) and "://" not in (path := file.url.removeprefix("file://"))
    }
    return Sources(
        partitions=fingerprints, reading=reading, image_patterns=patterns, folders=folders
    )


def subset_or_input(partition: Partition) -> str:
    """The subset's name if the partition is of a subset that the user gave whole, or else ""."""
    return partition.fixed.subset if partition.fixed else ""


def is_nothing_new(
    partitions: Sequence[Partition],
    previous: PublishedRun,
    reading: dict[str, Any],
    recorded: dict[str, Any],
    workers: WorkerOptions,
) -> bool:
    """Whether the input, parameters and published files are all unchanged since `previous`.

    `reading` has this run's options for reading the input, and `recorded` its parameters in the
    form that a manifest stores.
    """
    manifest = previous.manifest
    return (
        manifest.parameters == recorded
        and manifest.sources.reading == reading
        and manifest.partition_rows.keys() == {part.name for part in partitions}
        and fingerprint(partitions, previous, reading, workers).checksums
        == manifest.sources.checksums
        and not with_changed_files(partitions, previous)
        and previous.is_as_published()
    )


def in_table_order(partitions: Sequence["Source"], previous: PublishedRun | None) -> list[str]:
    """Return the partitions' names in the order in which their rows are joined into one table.

    They are sorted by name, with subsets that the user gave whole last. If the `previous` run had
    no key column, its partitions come first, so that identical rows are numbered as before.
    """
    is_keyless = previous and previous.manifest.settings.key is None
    known = previous.manifest.partition_rows if previous and is_keyless else {}
    is_fixed = {source.name: source.partition.fixed is not None for source in partitions}
    ordered = [name for name in known if name in is_fixed] + sorted(is_fixed.keys() - known.keys())
    return sorted(ordered, key=is_fixed.__getitem__)


@dataclass(frozen=True)
class Source:
    """An input partition, with its file metadata (`stamp`) and checksum from when the run began."""

    partition: Partition
    stamp: str
    checksum: str | None = None

    @property
    def name(self) -> str:
        return self.partition.name

    @contextmanager
    def unchanged(self) -> Iterator[Partition]:
        """Yield the partition, and raise afterwards if its file has changed since the run began."""
        try:
            yield self.partition
        finally:
            if not is_unchanged(self.partition, self.stamp, self.checksum):
                raise _changed(self.name)


def as_fingerprinted(partitions: Mapping[str, Partition], sources: Sources) -> list[Source]:
    """Pair each partition in `sources` with the stamp and checksum recorded when the run began.

    Raises if one is no longer among `partitions`.
    """
    if gone := sorted(sources.checksums.keys() - partitions.keys()):
        raise _changed(gone[0])
    partitions = _with_chosen_rows(partitions, sources.image_patterns)
    return [Source(partitions[seen.name], seen.stamp, seen.checksum) for seen in sources.partitions]


def _with_chosen_rows(
    partitions: Mapping[str, Partition], patterns: Sequence[str] | None
) -> dict[str, Partition]:
    return {
        name: part if patterns is None else part.matching(patterns)
        for name, part in partitions.items()
    }


def _matching(names: Mapping[str, Partition], pattern: str) -> list[str]:
    exact = [name for name in names if name == pattern]
    by_stem = [name for name in names if name.removesuffix(".gz").rpartition(".")[0] == pattern]
    return exact or by_stem or [name for name in names if fnmatchcase(name, pattern)]


def _changed(name: str) -> InputError:
    return InputError(
        f"The partition {name} changed during the run, so nothing was published. "
        "Run again once it is complete."
    )
