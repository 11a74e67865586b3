"""Opens the published run, to read its subsets and ledger and check that they are unchanged."""

import json
import logging
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from operator import call
from typing import Any

import pandas as pd

from evensplit.errors import EvensplitError, InputError, some_of, suggestion
from evensplit.history.ledger.entries import Ledger
from evensplit.history.ledger.parts import Present
from evensplit.history.ledger.remembered import Remembered
from evensplit.history.store.ledger_check import unlike_ledger
from evensplit.history.store.ledger_files import LedgerFiles, ledgers_among, read_remembered
from evensplit.history.store.manifest import FORMAT_VERSION, Fingerprint, Manifest
from evensplit.history.store.names import (
    CURRENT,
    GROUP_LEDGER,
    MANIFEST,
    REMEMBERED,
    ROW_LEDGER,
    SET_ASIDE,
)
from evensplit.history.store.output_folder import OutputFolder
from evensplit.history.store.run_folder import RunFolder, readable, runs_in
from evensplit.history.store.seals import broken_seals, seal
from evensplit.inputs.fixed_partition import FixedPartition
from evensplit.inputs.kind import InputKind, Location, files_inside
from evensplit.inputs.kinds import find_written, writer_of
from evensplit.inputs.partition import Partition
from evensplit.model.fixed_subsets import partitions_in
from evensplit.options.workers import WorkerOptions
from evensplit.workers import run_each

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class PublishedRun:
    """A run's folder and manifest, with methods to publish it and to read back what it stored."""

    folder: RunFolder
    manifest: Manifest

    def publish(self) -> None:
        """Make this the output folder's current run, after recording checksums of its files.

        Large intermediate files are deleted first. Raises if a subset's file, or the record of
        rows' and groups' subsets, is missing.
        """
        self.folder.drop_bulky_files()
        files, subsets = self.folder.files(), self.manifest.subset_rows
        missing = [
            name for subset in subsets for name in self._lacking(subset, self._written(subset))
        ]
        ledgers = ledgers_among(files)
        missing += sorted({ROW_LEDGER, GROUP_LEDGER} - {it.partition("/")[0] for it in ledgers})
        if missing:
            raise EvensplitError(
                f"{self.folder.url()} lacks files ({some_of(missing)}), so it was not published. "
                "Run the whole pipeline again."
            )
        sealed = [
            name
            for kind, own in self._by_kind(subsets).items()
            for name in kind.seal(list(map(self._location, own)), files)
        ]
        sealed += files_inside([SET_ASIDE, REMEMBERED], files)
        # One waits for the disk, and the other for the processor.
        steps: list[Any] = [self.folder.flush, partial(seal, self.folder, [*sealed, *ledgers])]
        self.folder.publish(run_each(call, steps, WorkerOptions(threads=2))[1])

    def ledger(self, present: Present | None = None) -> Ledger:
        self._require_unbroken(ledgers_among(self._seals or ()), trust_stamps=False)
        return self.ledger_files().read(present)

    def ledger_files(self) -> LedgerFiles:
        """Open the ledger (the record of each row's subset) for reading a partition at a time.

        Only the files whose metadata has changed are checked against their checksums.
        """
        return self._ledger_files

    @cached_property
    def _ledger_files(self) -> LedgerFiles:
        self._require_unbroken(ledgers_among(self._seals or ()), trust_stamps=True)
        return LedgerFiles.of(self.folder, self.manifest)

    def remembered(self) -> dict[str, Remembered]:
        """Read the texts, images and embeddings that were stored for finding copies, by kind.

        They are large, so only files whose metadata has changed are checked against their
        checksums.
        """
        names = files_inside([REMEMBERED], self._seals or ())
        self._require_unbroken(names, trust_stamps=True)
        return read_remembered(self.folder, names)

    def is_as_published(self) -> bool:
        """Whether the run's files are unchanged and in the current format.

        A damaged ledger raises an error.
        """
        if self._seals is None or self.manifest.format_version < FORMAT_VERSION:
            return False
        ledgers = [*ledgers_among(self._seals), *files_inside([REMEMBERED], self._seals)]
        self._require_unbroken(ledgers, trust_stamps=True)
        changed = self._changed(self.manifest.subset_rows, trust_stamps=True)
        changed += self._broken(files_inside([SET_ASIDE], self._seals), trust_stamps=True)
        if changed:
            logger.warning("Changed since publication, so written again: %s", some_of(changed))
        return not changed

    def require_intact(self, subsets: Collection[str]) -> None:
        """Raise if these subsets' files have changed since publication. It reads them in full."""
        if self._seals is None:
            entries = self.ledger().rows
            changed = [
                name
                for subset in subsets
                for name in unlike_ledger(subset, self.files_of(subset), entries, self.manifest)
            ]
        else:
            changed = self._changed(subsets, trust_stamps=False)
        self._refuse(changed)

    @property
    def drawn(self) -> list[str]:
        """The names of the subsets that the input was divided into, without the fixed ones."""
        return list(self.manifest.drawn_rows)

    def subsets(self) -> dict[str, list[Partition]]:
        return {
            subset: [
                it if subset in self.drawn else FixedPartition(subset, it)
                for it in self.files_of(subset)
            ]
            for subset in self.manifest.subset_rows
        }

    def files_of(self, subset: str) -> list[Partition]:
        if subset not in self.manifest.subset_rows:
            hint = suggestion(subset, self.manifest.subset_rows)
            raise InputError(
                f"The run published in {self.folder.output.url} has no {subset!r}. {hint}"
            )
        written = self._written(subset)
        self._refuse(self._lacking(subset, written))
        return [written[name] for name in self._names_in(subset)]

    def frames(self) -> dict[str, pd.DataFrame]:
        """Load every subset as a DataFrame. All but fixed ones share their columns and types."""
        fixed = [name for name in self.manifest.subset_rows if name not in self.drawn]
        return self._frames(self.drawn) | {name: self._frames([name])[name] for name in fixed}

    def frame_of(self, subset: str) -> pd.DataFrame:
        files = self.files_of(subset)
        is_alone = subset not in self.drawn or writer_of(self._location(subset)).loads_alone(files)
        return self._frames([subset] if is_alone else self.drawn)[subset]

    def _frames(self, subsets: list[str]) -> dict[str, pd.DataFrame]:
        self.require_intact(subsets)
        partitions = {name: self.files_of(name) for name in subsets}
        return writer_of(self._location(subsets[0])).load(partitions, self.manifest.roles)

    @cached_property
    def _seals(self) -> dict[str, Fingerprint] | None:
        state = self.folder.state()
        return {it.name: it for it in state.seals} if state and state.seals else None

    def _changed(self, subsets: Collection[str], trust_stamps: bool) -> list[str]:
        """List the files changed since publication, in these subsets or the run's top folder.

        With `trust_stamps`, a file whose metadata is unchanged is not read.
        """
        seals = self._seals or {}
        beside = [it for it in seals if "/" not in it and it not in (ROW_LEDGER, GROUP_LEDGER)]
        changed = self._broken([*files_inside(subsets, seals), *beside], trust_stamps)
        folders = map(self._location, subsets)
        return changed + [name for it in folders for name in writer_of(it).changed_files(it)]

    def _location(self, subset: str) -> Location:
        options = self.manifest.sources.load_args
        return Location(self.folder.url(subset), self.folder.output.storage_options, options)

    def _by_kind(self, subsets: Iterable[str]) -> dict[InputKind, list[str]]:
        """Group subsets by kind of input, such as tables or images. A fixed one may differ."""
        grouped: dict[InputKind, list[str]] = {}
        for subset in subsets:
            grouped.setdefault(writer_of(self._location(subset)), []).append(subset)
        return grouped

    def _written(self, subset: str) -> dict[str, Partition]:
        return find_written(self._location(subset))

    def _lacking(self, subset: str, written: Collection[str]) -> list[str]:
        return [f"{subset}/{name}" for name in self._names_in(subset) if name not in written]

    def _names_in(self, subset: str) -> Iterable[str]:
        return partitions_in(subset, self.manifest.partition_rows, self.manifest.fixed).values()

    def _refuse(self, changed: list[str]) -> None:
        if changed:
            raise InputError(
                f"{self.folder.url()} lacks files, or they have changed since they were "
                f"published: {some_of(changed)}. Run the split again, which writes them anew."
            )

    def _broken(self, names: list[str], trust_stamps: bool) -> list[str]:
        seals = self._seals or {}
        return broken_seals(self.folder, [seals[it] for it in names if it in seals], trust_stamps)

    def _require_unbroken(self, ledgers: list[str], trust_stamps: bool) -> None:
        for name in self._broken(ledgers, trust_stamps):
            with readable(self.folder, name):
                raise ValueError("it is missing, or has changed since it was published")


def open_published(output: OutputFolder) -> PublishedRun | None:
    """Open the published run, or return None if nothing was ever published in `output`.

    A damaged folder raises an error, so that it is never taken for an empty one.
    """
    run_id = output.current_id()
    if run_id is None:
        published = next((run for run, state in runs_in(output) if state.published), None)
        # Looking again tells a lost file from a first run that has just been published.
        if (run_id := output.current_id()) is None:
            if published is None:
                return None
            raise InputError(
                f"{output.url_of(CURRENT)} is missing, though a run was published there. Write "
                f"{published.id} into it, or choose another output folder."
            )
    folder = RunFolder(output, run_id)
    with readable(folder, MANIFEST):
        content = json.loads(output.fs.cat_file(folder.path(MANIFEST)))
        if content["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{folder.url(MANIFEST)} has format version {content['format_version']}, newer "
                f"than this evensplit reads ({FORMAT_VERSION}). Upgrade evensplit."
            )
        return PublishedRun(folder, Manifest.model_validate(content))


def require_published(output: OutputFolder) -> PublishedRun:
    if published := open_published(output):
        return published
    raise InputError(
        f"No run is published in {output.url}: it has no {CURRENT} file. "
        "Give the output folder of a run that has finished."
    )
