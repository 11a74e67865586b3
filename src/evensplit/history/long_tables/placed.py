"""What is kept of a placed partition, so that a rerun need not read its rows again."""

import json
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.history.long_tables.work import Piece, Work
from evensplit.model.counts import Counts

_NOTES = b"evensplit.placed"


@dataclass(frozen=True)
class Placed:
    """A summary of one partition's split, stored so that a rerun need not read its rows."""

    labels: list[str]
    counts: Counts
    """The partition's rows in each subset, and the counts of each of `labels` there."""
    n_alone: list[int]
    """For each subset, the number of rows that have no group id and no link to copies."""
    n_without_id: dict[str, int]
    """For each group column, the rows that have no id in it."""
    held_out_once_in_train: int
    checksum: str
    """A hash of the subsets of the partition's rows."""
    can_stand: bool
    """Whether the next run may reuse this result without placing the partition again.

    False if any row is set aside or tangled (tied to another unit or to several subsets).
    """
    spans: list[list[float]]
    """In a split by time: the first and last time in each subset, if it has rows."""

    @property
    def label_rows(self) -> dict[str, int]:
        return dict(zip(self.labels, self.counts.holders.sum(axis=1).tolist(), strict=True))

    @staticmethod
    def ids_of(piece: Piece, suffix: str) -> str:
        return piece.kept(f"{suffix}.ids")

    @staticmethod
    def subsets_of(piece: Piece, suffix: str) -> str:
        return piece.kept(f"{suffix}.subsets")

    def store(self, work: Work, piece: Piece, suffix: str, subsets: NDArray[np.int16]) -> None:
        counts = {name: it.tolist() for name, it in vars(self.counts).items()}
        notes = {_NOTES: json.dumps(vars(self) | {"counts": counts})}
        table = pa.table({"subset": subsets}, metadata=notes)
        work.shelf.write(self.subsets_of(piece, suffix), table, codec="zstd")

    @classmethod
    def read(cls, work: Work, piece: Piece, suffix: str) -> "Placed":
        notes = json.loads(work.shelf.schema(cls.subsets_of(piece, suffix)).metadata[_NOTES])
        sizes, *labels = (np.array(it, np.int64) for it in notes["counts"].values())
        return cls(
            **notes | {"counts": Counts(sizes, *(it.reshape(-1, len(sizes)) for it in labels))}
        )

    @classmethod
    def inherit(cls, work: Work, has_links: bool, item: tuple[Piece, str]) -> "Placed | None":
        """Link or copy the last run's cached split of a partition into this run, and summarise it.

        `item` is the partition and its files' suffix. Returns None if there is no such split, or if
        the partition's rows must be assigned again.
        """
        names = [cls.subsets_of(*item), *([cls.ids_of(*item)] if has_links else [])]
        if not all(map(work.shelf.inherit, names)):
            return None
        return placed if (placed := cls.read(work, *item)).can_stand else None
