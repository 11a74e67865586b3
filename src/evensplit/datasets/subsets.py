"""The subsets of a run: each input partition's share, in that partition's format."""

import os
from collections import defaultdict
from functools import partial
from typing import Any

from evensplit.datasets.partitions import TableFilesDataset
from evensplit.history.tasks import Selection
from evensplit.inputs.listing import find_written
from evensplit.options.workers import WorkerOptions
from evensplit.workers import run_each


class SubsetDataset(TableFilesDataset):
    """Saves selections of rows lazily, a partition at a time, on threads or Dask workers.

    With `other_than`, `path` is a run's folder and the dataset holds its remaining subsets.
    """

    def __init__(
        self,
        *,
        other_than: list[str] | None = None,
        workers: dict[str, Any] | None = None,
        **rest: Any,
    ) -> None:
        super().__init__(**rest)
        self._other_than = other_than
        self._workers = WorkerOptions.of(**workers or {})

    def load(self) -> dict[str, Any]:
        written = find_written(self._path, self._credentials, self._options)
        return {name: partition for name, partition in written.items() if self._holds(name)}

    def save(self, data: dict[str, Selection]) -> None:
        """`data` is by partition, or with `other_than` by subset/partition."""
        by_partition: dict[str, dict[str, Selection]] = defaultdict(dict)
        folder, subset = os.path.split(self._path)
        for path, selection in data.items():
            if self._other_than:
                folder, subset = self._path, path.partition("/")[0]
            by_partition[selection.source.name][subset] = selection
        title = f"Writing {'subsets' if self._other_than else subset}"
        write = partial(_write, folder or ".", self._credentials)
        run_each(write, list(by_partition.values()), self._workers, title)

    def _holds(self, name: str) -> bool:
        folder, is_nested, _ = name.partition("/")
        return self._other_than is None or (bool(is_nested) and folder not in self._other_than)

    def _exists(self) -> bool:
        return bool(self.load())


def _write(folder: str, storage_options: dict[str, Any], subsets: dict[str, Selection]) -> None:
    with next(iter(subsets.values())).source.unchanged() as partition:
        partition.write(folder, {name: it.rows for name, it in subsets.items()}, storage_options)
