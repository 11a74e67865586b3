"""The run that CURRENT names, opened for reading."""

import json
import logging
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate, pairwise
from operator import call
from typing import Any

import pandas as pd

from evensplit.errors import EvensplitError, InputError, some_of, suggestion
from evensplit.history.ledger.entries import Ledger
from evensplit.history.ledger.parts import Present
from evensplit.history.store.ledger_check import unlike_ledger
from evensplit.history.store.ledger_files import ledgers_among, read_ledger
from evensplit.history.store.manifest import FORMAT_VERSION, Fingerprint, Manifest
from evensplit.history.store.names import CURRENT, GROUP_LEDGER, MANIFEST, ROW_LEDGER
from evensplit.history.store.output_folder import OutputFolder
from evensplit.history.store.run_folder import RunFolder, readable, runs_in
from evensplit.history.store.seals import broken_seals, seal
from evensplit.inputs.fixed_partition import FixedPartition
from evensplit.inputs.images.copy_index import index_name
from evensplit.inputs.images.folder import Folder
from evensplit.inputs.images.image_set import IMAGE_SET, ImageSet, WrittenImages
from evensplit.inputs.listing import find_written
from evensplit.inputs.partition import Partition
from evensplit.inputs.tables.formats import format_of
from evensplit.inputs.tables.table_file import TableFile, joint_frame
from evensplit.model.fixed_subsets import fixed_subsets, partitions_in
from evensplit.options.reading import ReadOptions
from evensplit.options.workers import WorkerOptions
from evensplit.workers import run_each

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class PublishedRun:
    folder: RunFolder
    manifest: Manifest

    def publish(self) -> None:
        """Seal the run's subsets and ledgers, and make it the one that CURRENT names."""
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
        sealed = self._finish_images() if self._images else _inside(subsets, files)
        # One waits for the disk, and the other for the processor.
        steps: list[Any] = [self.folder.flush, partial(seal, self.folder, [*sealed, *ledgers])]
        self.folder.publish(run_each(call, steps, WorkerOptions(threads=2))[1])

    def ledger(self, present: Present | None = None) -> Ledger:
        self._require_intact_ledgers(trust_stamps=False)
        return read_ledger(self.folder, self.manifest, present)

    def is_as_published(self) -> bool:
        """Whether the subsets are known to be unchanged. A damaged ledger is an error."""
        if self._seals is None:
            return False
        self._require_intact_ledgers(trust_stamps=True)
        if changed := self._changed(self.manifest.subset_rows, trust_stamps=True):
            logger.warning("Changed since publication, so written again: %s", some_of(changed))
        return not changed

    def require_intact(self, subsets: Collection[str]) -> None:
        """Read these subsets' bytes, to be sure that they hold the published rows."""
        if self._seals is None:
            entries = self.ledger().rows
            changed = [
                name
                for subset in subsets
                for name in unlike_ledger(subset, self._tables_of(subset), entries, self.manifest)
            ]
        else:
            changed = self._changed(subsets, trust_stamps=False)
        self._refuse(changed)

    @property
    def drawn(self) -> list[str]:
        """The subsets that the input was divided into, as against the fixed ones."""
        fixed = fixed_subsets(self.manifest.partition_rows)
        return [subset for subset in self.manifest.subset_rows if subset not in fixed]

    def subsets(self) -> dict[str, list[Partition]]:
        return {
            subset: [
                it if subset in self.drawn else FixedPartition(subset, it)
                for it in self.files_of(subset)
            ]
            for subset in self.manifest.subset_rows
        }

    def files_of(self, subset: str) -> list[TableFile | ImageSet]:
        if subset not in self.manifest.subset_rows:
            hint = suggestion(subset, self.manifest.subset_rows)
            raise InputError(
                f"The run published in {self.folder.output.url} has no {subset!r}. {hint}"
            )
        written = self._written(subset)
        self._refuse(self._lacking(subset, written))
        return [written[name] for name in self._names_in(subset)]

    def frames(self) -> dict[str, pd.DataFrame]:
        """Every subset, with the same columns and types. A fixed one has its own."""
        fixed = fixed_subsets(self.manifest.partition_rows)
        return self._frames(self.drawn) | {name: self._frames([name])[name] for name in fixed}

    def frame_of(self, subset: str) -> pd.DataFrame:
        # Only Parquet says what its columns hold. In other files the other subsets have a say.
        tables = self._tables_of(subset)
        is_typed = all(format_of(it.name, it.options) == "parquet" for it in tables)
        return self._frames([subset] if is_typed or subset not in self.drawn else self.drawn)[
            subset
        ]

    def _frames(self, subsets: list[str]) -> dict[str, pd.DataFrame]:
        self.require_intact(subsets)
        if self._images:
            return {name: self._images[name].frame() for name in subsets}
        files = [file for name in subsets for file in self._tables_of(name)]
        whole = joint_frame(files, self.manifest.roles)
        bounds = [0, *accumulate(self.manifest.subset_rows[name] for name in subsets)]
        parts = (whole.iloc[start:stop] for start, stop in pairwise(bounds))
        return {
            name: part if any(part.index.names) else part.reset_index(drop=True)
            for name, part in zip(subsets, parts, strict=True)
        }

    @cached_property
    def _seals(self) -> dict[str, Fingerprint] | None:
        state = self.folder.state()
        return {it.name: it for it in state.seals} if state and state.seals else None

    @cached_property
    def _images(self) -> dict[str, WrittenImages]:
        """By subset. Empty for a run of tables."""
        subsets = self.manifest.subset_rows if IMAGE_SET in self.manifest.partition_rows else ()
        written = {subset: self._written(subset).get(IMAGE_SET) for subset in subsets}
        return {subset: it for subset, it in written.items() if isinstance(it, WrittenImages)}

    def _finish_images(self) -> list[str]:
        """Write what lies beside the subsets, such as data.yaml. Returns the files to seal."""
        run = Folder(self.folder.url(), self.folder.output.storage_options, is_output=True)
        samples = {subset: images.samples for subset, images in self._images.items()}
        beside = next(iter(self._images.values())).layout.files_beside(run, samples)
        for name, text in beside.items():
            run.write(name, text.encode())
        return [*beside, *map(index_name, self._images)]

    def _changed(self, subsets: Collection[str], trust_stamps: bool) -> list[str]:
        """These subsets' files, and any beside the subsets, that are no longer as published."""
        seals = self._seals or {}
        beside = [it for it in seals if "/" not in it and it not in (ROW_LEDGER, GROUP_LEDGER)]
        images = (self._images[subset] for subset in subsets if subset in self._images)
        changed = self._broken([*_inside(subsets, seals), *beside], trust_stamps)
        return changed + [name for one in images for name in one.changed_files()]

    def _tables_of(self, subset: str) -> list[TableFile]:
        return [file for file in self.files_of(subset) if isinstance(file, TableFile)]

    def _written(self, subset: str) -> dict[str, TableFile | ImageSet]:
        options = ReadOptions.of(**self.manifest.sources.reading["load_args"])
        return find_written(self.folder.url(subset), self.folder.output.storage_options, options)

    def _lacking(self, subset: str, written: Collection[str]) -> list[str]:
        return [f"{subset}/{name}" for name in self._names_in(subset) if name not in written]

    def _names_in(self, subset: str) -> Iterable[str]:
        return partitions_in(subset, self.manifest.partition_rows).values()

    def _refuse(self, changed: list[str]) -> None:
        if changed:
            raise InputError(
                f"{self.folder.url()} lacks files, or they have changed since they were "
                f"published: {some_of(changed)}. Run the split again, which writes them anew."
            )

    def _broken(self, names: list[str], trust_stamps: bool) -> list[str]:
        seals = self._seals or {}
        return broken_seals(self.folder, [seals[it] for it in names if it in seals], trust_stamps)

    def _require_intact_ledgers(self, trust_stamps: bool) -> None:
        for name in self._broken(ledgers_among(self._seals or ()), trust_stamps):
            with readable(self.folder, name):
                raise ValueError("it is missing, or has changed since it was published")


def open_published(output: OutputFolder) -> PublishedRun | None:
    """None only if nothing was ever published here: damage is an error, never a fresh start."""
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


def _inside(subsets: Collection[str], paths: Collection[str]) -> list[str]:
    return [path for path in paths if path.partition("/")[0] in subsets]
