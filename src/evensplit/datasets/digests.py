"""Digests: the parsed columns of each partition, cached so that a rerun parses only changes."""

from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from evensplit.columns.sketch_columns import SKETCH_PREFIX
from evensplit.datasets.base import StoredDataset
from evensplit.datasets.records import write_arrow
from evensplit.errors import InputError
from evensplit.history.slim_digests import slimmed
from evensplit.history.store.names import DIGEST_SUFFIX
from evensplit.history.tasks import Reduction
from evensplit.inputs.storage import for_arrow, share_file
from evensplit.options.workers import WorkerOptions
from evensplit.workers import run_each

_BYTES_WORTH_MAPPING, _LONG_SKETCH_BYTES = 1 << 20, 500
"""A digest of long texts is not compressed, and is mapped rather than read. That takes about half
as much disk again, and the texts need not fit in memory."""


@dataclass(frozen=True)
class StoredDigest:
    """Call it to load the digest."""

    fs: Any
    path: str
    url: str = field(repr=False)

    def __call__(self) -> pa.Table:
        with self.fs.open(self.path, "rb") as file, for_arrow(file) as native:
            try:
                if isinstance(native, pa.OSFile) and native.size() >= _BYTES_WORTH_MAPPING:
                    with pa.memory_map(self.path) as mapped:
                        return pa.ipc.open_stream(mapped).read_all()
                return pa.ipc.open_stream(native).read_all()
            except (OSError, pa.ArrowInvalid) as error:
                raise InputError(
                    f"The digest {self.path.rpartition('/')[2]} is damaged ({error}). Delete the "
                    "published run's intermediate folder, which is only a cache, and run again."
                ) from None


class DigestsDataset(StoredDataset):
    """Computes and saves each new digest, and reuses an earlier run's unchanged ones."""

    def __init__(self, *, workers: dict[str, Any] | None = None, **rest: Any) -> None:
        super().__init__(**rest)
        self._workers = WorkerOptions.of(**workers or {})

    def load(self) -> dict[str, StoredDigest]:
        fs, root = self._locate()
        fs.invalidate_cache()
        names = {path: path[len(root) + 1 :] for path in fs.find(root)}
        return {
            name.removesuffix(DIGEST_SUFFIX): StoredDigest(fs, path, f"{self._url}/{name}")
            for path, name in names.items()
        }

    def save(self, data: dict[str, Reduction | StoredDigest]) -> None:
        reductions = [task for task in data.values() if isinstance(task, Reduction)]
        run_each(self._write, reductions, self._workers, "Reading partitions")
        for name, stored in data.items():
            if isinstance(stored, StoredDigest):
                share_file(stored.url, f"{self._url}/{name}{DIGEST_SUFFIX}", self._credentials)

    def _write(self, reduction: Reduction) -> None:
        digest = slimmed(reduction(), reduction.source.partition)
        with self._create(reduction.source.name + DIGEST_SUFFIX) as file:
            write_arrow(digest, file, None if _has_long_sketches(digest) else "lz4")


def _has_long_sketches(digest: pa.Table) -> bool:
    sketches = [name for name in digest.column_names if name.startswith(SKETCH_PREFIX)]
    n_bytes = digest.select(sketches).nbytes
    return bool(n_bytes >= max(_BYTES_WORTH_MAPPING, _LONG_SKETCH_BYTES * len(digest)))
