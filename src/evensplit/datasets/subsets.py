"""The subsets of a run, with one file per input partition, in that partition's format."""

import os
from collections import defaultdict
from functools import partial
from typing import Any

from evensplit.datasets.partitions import TableFilesDataset
from evensplit.history.tasks import Selection
from evensplit.inputs.kind import Location
from evensplit.inputs.kinds import find_written, input_kinds
from evensplit.inputs.storage import locate
from evensplit.options.workers import WorkerOptions
from evensplit.workers import run_each


class SubsetDataset(TableFilesDataset):
    """Writes and loads a subset's files, one per input partition, on threads or Dask workers.

    With `other_than`, it covers several subsets: every folder in `path` but those named.
    """

    def __init__(
        self,
        *,
        other_than: list[str] | None = None,
        overwrite: bool = False,
        workers: dict[str, Any] | None = None,
        **rest: Any,
    ) -> None:
        super().__init__(**rest)
        self._other_than, self._overwrite = other_than, overwrite
        self._workers = WorkerOptions.of(**workers or {})

    def load(self) -> dict[str, Any]:
        if self._other_than is None:
            return find_written(self._location(self._path))
        return {
            f"{subset}/{name}": partition
            for subset in sorted(self._folders() - set(self._other_than))
            for name, partition in find_written(self._location(f"{self._path}/{subset}")).items()
        }

    def save(self, data: dict[str, Selection]) -> None:
        """Write each selection of rows to its subset's folder.

        The keys of `data` are partition names, or `subset/partition` with `other_than`. With
        `overwrite`, everything in `path` is deleted first.
        """
        fs, root = locate(self._path, self._credentials)
        if self._overwrite and fs.exists(root):  # A stage that runs again may write fewer files.
            fs.rm(root, recursive=True)
        by_partition: dict[str, dict[str, Selection]] = defaultdict(dict)
        folder, subset = os.path.split(self._path)
        for path, selection in data.items():
            if self._other_than is not None:
                folder, subset = self._path, path.partition("/")[0]
            by_partition[selection.source.name][subset] = selection
        title = f"Writing {'subsets' if self._other_than else os.path.basename(self._path)}"
        write = partial(_write, folder or ".", self._credentials)
        run_each(write, list(by_partition.values()), self._workers, title)

    def _folders(self) -> set[str]:
        fs, root = locate(self._path, self._credentials)
        fs.invalidate_cache()
        folders = {name for _, folders, _ in fs.walk(root, maxdepth=1) for name in folders}
        run = self._location(self._path)
        return folders.union(*(kind.subsets_in(run) for kind in input_kinds()))

    def _location(self, url: str) -> Location:
        return Location(url, self._credentials, self._options)

    def _exists(self) -> bool:
        return bool(self.load())


def _write(folder: str, storage_options: dict[str, Any], subsets: dict[str, Selection]) -> None:
    """Write one input partition's rows into each subset's folder inside `folder`.

    `subsets` maps subsets' names to their rows. A file that the last run wrote identically is
    linked or copied instead.
    """
    unwritten, source = {}, next(iter(subsets.values())).source
    for name, selection in subsets.items():
        published = selection.published if source.partition.writes_one_file else None
        if published and published.is_intact():
            published.share_with(folder)
        else:
            unwritten[name] = selection.rows()
    if unwritten:
        with source.unchanged() as partition:
            partition.write(folder, unwritten, storage_options)
