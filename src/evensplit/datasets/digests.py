"""Digests: the parsed columns of each partition, cached so that a rerun parses only changes."""

from functools import partial
from typing import Any

from evensplit.datasets.base import StoredDataset
from evensplit.history.store.names import DIGEST_SUFFIX, digest_name
from evensplit.history.store.shelf import Shelf
from evensplit.history.stored_digests import StoredDigest
from evensplit.history.tasks import Reduction
from evensplit.inputs.storage import share_file
from evensplit.options.workers import WorkerOptions
from evensplit.workers import run_each


class ShelfDataset(StoredDataset):
    """A dataset that loads as a `Shelf`, the cache folder that tasks read and write directly.

    It cannot be saved.
    """

    def load(self) -> Shelf:
        return Shelf(self._url, self._credentials)

    def save(self, data: None) -> None:
        raise NotImplementedError("Only tasks write to the shelf.")


class DigestsDataset(StoredDataset):
    """Caches each partition's parsed columns (its digest), reusing the last run's if unchanged."""

    def __init__(self, *, workers: dict[str, Any] | None = None, **rest: Any) -> None:
        super().__init__(**rest)
        self._workers = WorkerOptions.of(**workers or {})
        self._shelf = Shelf(self._url.rpartition("/")[0], self._credentials)

    def load(self) -> dict[str, StoredDigest]:
        fs, root = self._locate()
        fs.invalidate_cache()
        files = (path[len(root) + 1 :] for path in fs.find(root) if path.endswith(DIGEST_SUFFIX))
        names = (file.removesuffix(DIGEST_SUFFIX) for file in files)
        return {name: StoredDigest(self._shelf, name) for name in names}

    def save(self, data: dict[str, Reduction | StoredDigest]) -> None:
        reductions = [task for task in data.values() if isinstance(task, Reduction)]
        run_each(partial(_store, self._shelf), reductions, self._workers, "Reading partitions")
        for name, stored in data.items():
            if isinstance(stored, StoredDigest):
                file = digest_name(name)
                share_file(stored.shelf.url_of(file), self._shelf.url_of(file), self._credentials)


def _store(shelf: Shelf, reduction: Reduction) -> None:
    StoredDigest(shelf, reduction.source.name).store(reduction)
