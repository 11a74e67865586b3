"""Caches each partition's parsed columns (its digest) on disk, so that it is parsed only once."""

from dataclasses import dataclass

import pyarrow as pa

from evensplit.history.store.names import digest_name
from evensplit.history.store.shelf import Shelf
from evensplit.history.tasks import Reduction

_ROWS = b"evensplit.rows"


@dataclass(frozen=True)
class StoredDigest:
    """A handle to a partition's cached digest (its parsed columns). Call it to get the table."""

    shelf: Shelf
    name: str
    """The partition's name."""
    reduction: Reduction | None = None
    """The task that parses the partition again if its cache file is missing.

    The published run of a very large table keeps no such files.
    """

    def __call__(self) -> pa.Table:
        if self.reduction and not self.exists():
            self.store(self.reduction)
        return self.shelf.read(digest_name(self.name))

    def exists(self) -> bool:
        return self.shelf.has(digest_name(self.name))

    def store(self, reduction: Reduction) -> None:
        digest = reduction()
        notes = digest.schema.metadata | {_ROWS: str(len(digest))}
        self.shelf.write(digest_name(self.name), digest.replace_schema_metadata(notes))

    def count_rows(self) -> int:
        return int(self.shelf.schema(digest_name(self.name)).metadata[_ROWS])
