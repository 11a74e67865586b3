"""The user's files, as partitioned datasets."""

import logging
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from kedro.io import AbstractDataset, DatasetError, MemoryDataset
from kedro_datasets._typing import TablePreview
from kedro_datasets.partitions import PartitionedDataset

from evensplit.datasets.base import preview_of
from evensplit.errors import InputError, counted, some_of, without_queries
from evensplit.history.store.names import CURRENT, LINK, RUNS, SET_ASIDE
from evensplit.history.store.output_folder import OutputFolder
from evensplit.history.store.published import PublishedRun, open_published
from evensplit.inputs.listing import Listed, Listing, find_partitions
from evensplit.inputs.partition import Partition
from evensplit.inputs.samples.copy_index import EarlierRun
from evensplit.inputs.samples.folder import Folder
from evensplit.inputs.storage import locate
from evensplit.inputs.tables.table_file import TableFile
from evensplit.options.reading import ReadOptions

logger = logging.getLogger(__name__)


class ReadOnly:
    def save(self, data: Any) -> None:
        raise DatasetError(f"{type(self).__name__} is only for reading.")


class TableFilesDataset(PartitionedDataset):
    """A partitioned dataset of table files in any mix of formats.

    Each value that it loads is a `Partition`: call it for a DataFrame.
    """

    def __init__(
        self,
        *,
        path: str,
        load_args: dict[str, Any] | None = None,
        credentials: dict[str, Any] | None = None,
        metadata: dict[str, Any] | None = None,
    ) -> None:
        # Kedro cannot parse a chain such as zip://data::a.zip, and lists nothing for this class.
        super().__init__(
            path="", dataset={"type": MemoryDataset}, credentials=credentials, metadata=metadata
        )
        self._path = path
        self._options = ReadOptions.of(**load_args or {})

    def preview(self) -> TablePreview:
        """The first rows of the first partition that has any."""
        frames = (load() for load in self.load().values())
        return preview_of(next((frame for frame in frames if len(frame)), pd.DataFrame()))

    def _describe(self) -> dict[str, Any]:
        return {"filepath": without_queries(self._path)}

    def __repr__(self) -> str:
        return self._pretty_repr(self._describe())


class InputDataset(ReadOnly, TableFilesDataset):
    """Loads the input, a file or a folder, as partitions. It never reads the `output` folder."""

    def __init__(self, *, output: dict[str, Any] | None = None, **rest: Any) -> None:
        super().__init__(**rest)
        folder = output["path"] if output else None
        self._exclude = (
            [folder, *(f"{folder}/{it}" for it in (RUNS, LINK, CURRENT))] if folder else []
        )
        self._runs = f"{folder}/{RUNS}" if folder else None
        self._output = output and OutputFolder(output["path"], output.get("credentials") or {})
        self._earlier = EarlierRun(binds=not (output and output.get("fresh")))
        self._has_warned = False

    def load(self) -> dict[str, Any]:
        if self._runs and Path(self._path).resolve().is_relative_to(Path(self._runs).resolve()):
            raise InputError(
                f"The input {self._path} is part of the output. Choose another output folder."
            )
        listing = find_partitions(
            self._path, self._credentials, self._options, self._exclude, self._earlier_run
        )
        if not self._has_warned:
            self._has_warned = True
            _log_skipped(listing)
        files = (
            replace(it, name=self._options.prefix + it.name) if isinstance(it, TableFile) else it
            for it in listing.files
        )
        listed = Listed({file.name: file for file in files})
        listed.skipped = listing.skipped
        return listed

    def save(self, data: Any) -> None:
        """Accept a listing and store nothing, as when a host project's source is read in place.

        Anything but a listing of partitions (`Listed`) raises `DatasetError`.
        """
        if not isinstance(data, Listed):
            super().save(data)

    def published(self) -> PublishedRun | None:
        """The published run, if the path is an output folder."""
        folder = OutputFolder(self._path, self._credentials)
        return open_published(folder) if folder.fs.isfile(folder.path(CURRENT)) else None

    def _earlier_run(self) -> EarlierRun:
        """Return where the published run's files are, so that its image checksums can be reused.

        The same object is returned until another run is published, as each load adds checksums to
        it.
        """
        if self._output and (run_id := self._output.current_id()):
            url = self._output.url_of(RUNS, run_id)
            folder = Folder(url, self._output.storage_options, is_output=True)
            if folder != self._earlier.folder:
                self._earlier = replace(self._earlier, folder=folder, places=("", f"{SET_ASIDE}/"))
        return self._earlier

    def _exists(self) -> bool:
        filesystem, path = locate(self._path, self._credentials)
        return bool(filesystem.exists(path))


class SubsetFilesDataset(ReadOnly, AbstractDataset):
    """Loads an existing split to audit: for each subset, the partitions in its file or folder.

    If there is only one path, whatever its name, it is either an output folder, which loads as its
    published run, or a folder of images that is already divided into subsets.
    """

    def __init__(
        self, *, paths: dict[str, str], metadata: dict[str, Any] | None = None, **rest: Any
    ) -> None:
        self._subsets = {
            name: InputDataset(path=os.path.expanduser(path), **rest)
            for name, path in paths.items()
        }
        self.metadata = metadata

    def load(self) -> dict[str, list[Partition]] | PublishedRun:
        if len(self._subsets) == 1 and (run := next(iter(self._subsets.values())).published()):
            return run
        subsets = {name: list(dataset.load().values()) for name, dataset in self._subsets.items()}
        if len(subsets) == 1:
            return _own_division(*subsets.values())
        return {name: [it.named_apart(name) for it in own] for name, own in subsets.items()}

    def _describe(self) -> dict[str, Any]:
        return {"subsets": list(self._subsets)}


def _log_skipped(listing: Listing) -> None:
    if listing.skipped:
        logger.info("Skipped: %s", some_of(listing.skipped, limit=100))
    if listing.skipped and not any(file.rows_are_files for file in listing.files):
        files = counted(len(listing.skipped), "file that is no table", "files that are not tables")
        logger.warning("Skipped %s, such as %r.", files, listing.skipped[0])
    for warning in listing.warnings:
        logger.warning("%s", warning)


def _own_division(partitions: list[Partition]) -> dict[str, list[Partition]]:
    subsets = partitions[0].given_subsets()
    if not (subsets or partitions[0].rows_are_files):
        raise InputError(
            "Name two or more different subsets, as in train=a.csv val=b.csv, "
            "or give one INPUT and --subset-column."
        )
    if len(subsets) < 2:
        raise InputError(
            "The images have no split to audit: no two folders or lists are named train, val, "
            "valid, validation, dev or test. Name each subset's folder, as in train=a val=b."
        )
    return {name: [subset] for name, subset in subsets.items()}
