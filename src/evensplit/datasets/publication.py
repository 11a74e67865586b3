"""Datasets that load the published run, and that publish a new one when saved."""

from typing import Any

import pandas as pd
from kedro_datasets._typing import JSONPreview, TablePreview

from evensplit.datasets.base import StoredDataset, preview_of
from evensplit.datasets.partitions import ReadOnly
from evensplit.history.store.manifest import Manifest
from evensplit.history.store.names import MANIFEST, RUNS
from evensplit.history.store.output_folder import OutputFolder
from evensplit.history.store.published import PublishedRun, open_published, require_published
from evensplit.history.store.run_folder import RunFolder


class PublicationDataset(StoredDataset):
    """Loads the run published in the output folder `path`, or None. Saving a manifest publishes it.

    `run_id` fixes which run is previewed, whatever is published later.
    """

    def __init__(self, *, run_id: str | None = None, **rest: Any) -> None:
        super().__init__(**rest)
        self._run_id = run_id

    @property
    def output(self) -> OutputFolder:
        return OutputFolder(self._url, self._credentials)

    def load(self) -> PublishedRun | None:
        return open_published(self.output)

    def save(self, data: Manifest) -> None:
        PublishedRun(RunFolder(self.output, data.run_id), data).publish()

    def preview(self) -> JSONPreview:
        shown = {"run_id", "previous_run_id", "created", "subset_rows", "changes"}
        run_id = self._run_id or require_published(self.output).folder.id
        with self._open(RUNS, run_id, MANIFEST) as file:
            manifest = Manifest.model_validate_json(file.read())
        return JSONPreview(manifest.model_dump_json(include=shown))

    def _exists(self) -> bool:
        """Always False, so that `--only-missing-outputs` cannot skip publishing a new run."""
        return False


class RunIdDataset(StoredDataset):
    """The id of the run that is published in `path`."""

    def load(self) -> str:
        return require_published(OutputFolder(self._url, self._credentials)).folder.id

    def save(self, data: str) -> None:
        """Do nothing. The id is a node's output only so that its readers run after publishing."""


class PublishedSubsetDataset(ReadOnly, StoredDataset):
    """For downstream projects: one subset of the run published in `path`, as a DataFrame."""

    def __init__(self, *, subset: str, **rest: Any) -> None:
        super().__init__(**rest)
        self._subset = subset

    def load(self) -> pd.DataFrame:
        return require_published(OutputFolder(self._url, self._credentials)).frame_of(self._subset)

    def preview(self) -> TablePreview:
        return preview_of(self.load())
