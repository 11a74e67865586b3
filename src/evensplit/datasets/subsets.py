"""The subsets of a run: a file for each input partition, in that partition's format."""

from collections import defaultdict
from functools import partial
from typing import Any

from evensplit.datasets.partitions import TableFilesDataset
from evensplit.history.tasks import Selection
from evensplit.inputs.storage import locate, stamp_of
from evensplit.inputs.tables.table_file import TableFile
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
        fs, root = locate(self._path, self._credentials)
        fs.invalidate_cache()
        options = self._options.for_outputs()
        return {
            name: TableFile(
                name, f"{self._path}/{name}", it["size"], stamp_of(it), options, self._credentials
            )
            for path, it in sorted(fs.find(root, detail=True).items())
            if self._holds(name := path[len(root) + 1 :])
        }

    def save(self, data: dict[str, Selection]) -> None:
        by_partition: dict[str, dict[str, Selection]] = defaultdict(dict)
        for name, selection in data.items():
            by_partition[selection.source.name][f"{self._path}/{name}"] = selection
        title = f"Writing {'subsets' if self._other_than else self._path.rpartition('/')[2]}"
        write = partial(_write, storage_options=self._credentials)
        run_each(write, list(by_partition.values()), self._workers, title)

    def _holds(self, name: str) -> bool:
        folder, is_nested, _ = name.partition("/")
        return self._other_than is None or (bool(is_nested) and folder not in self._other_than)

    def _exists(self) -> bool:
        return bool(self.load())


def _write(targets: dict[str, Selection], storage_options: dict[str, Any]) -> None:
    with next(iter(targets.values())).source.unchanged() as partition:
        partition.write_rows({url: it.rows for url, it in targets.items()}, storage_options)
