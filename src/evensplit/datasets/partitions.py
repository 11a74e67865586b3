"""The user's files, as partitioned datasets."""

import logging
import os
from pathlib import Path
from typing import Any

import pandas as pd
from kedro.io import AbstractDataset, DatasetError, MemoryDataset
from kedro_datasets._typing import TablePreview
from kedro_datasets.partitions import PartitionedDataset

from evensplit.datasets.base import preview_of
from evensplit.errors import InputError, some_of, without_queries
from evensplit.history.store.output_folder import CURRENT, LINK, RUNS
from evensplit.inputs.listing import find_partitions
from evensplit.inputs.partition import Partition
from evensplit.inputs.storage import locate
from evensplit.options.reading import ReadOptions

logger = logging.getLogger(__name__)


class ReadOnly:
    def save(self, data: Any) -> None:
        raise DatasetError(f"{type(self).__name__} is only for reading.")


class TableFilesDataset(PartitionedDataset):
    """Partitions in any mix of formats. Each loader is a `Partition`: call it for a DataFrame."""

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
    """A file, or a folder of partitions. Nothing in the `output` folder is ever read as input."""

    def __init__(self, *, output: dict[str, str] | None = None, **rest: Any) -> None:
        super().__init__(**rest)
        folder = output["path"] if output else None
        self._exclude = (
            [folder, *(f"{folder}/{it}" for it in (RUNS, LINK, CURRENT))] if folder else []
        )
        self._runs = f"{folder}/{RUNS}" if folder else None
        self._named_skipped = False

    def load(self) -> dict[str, Any]:
        if self._runs and Path(self._path).resolve().is_relative_to(Path(self._runs).resolve()):
            raise InputError(
                f"The input {self._path} is part of the output. Choose another output folder."
            )
        listing = find_partitions(self._path, self._credentials, self._options, self._exclude)
        if listing.skipped and not self._named_skipped:
            self._named_skipped = True
            logger.warning("Not tables, so skipped: %s", some_of(listing.skipped, limit=100))
        return {file.name: file for file in listing.files}

    def _exists(self) -> bool:
        filesystem, path = locate(self._path, self._credentials)
        return bool(filesystem.exists(path))


class SubsetFilesDataset(ReadOnly, AbstractDataset):
    """A split made elsewhere: for each subset's name, the partitions in its file or folder."""

    def __init__(
        self, *, paths: dict[str, str], metadata: dict[str, Any] | None = None, **rest: Any
    ) -> None:
        self._subsets = {
            name: InputDataset(path=os.path.expanduser(path), **rest)
            for name, path in paths.items()
        }
        self.metadata = metadata

    def load(self) -> dict[str, list[Partition]]:
        return {name: list(dataset.load().values()) for name, dataset in self._subsets.items()}

    def _describe(self) -> dict[str, Any]:
        return {"subsets": list(self._subsets)}
