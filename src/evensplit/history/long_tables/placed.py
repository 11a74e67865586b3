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
    labels: list[str]
    counts: Counts
    """Of those labels."""
    n_alone: list[int]
    """For each subset, the rows that have no id and no link to copies."""
    held_out_once_in_train: int
    checksum: str
    """A hash of where its rows went."""
    can_stand: bool
    """Whether the next run may take it as it is. Tangled and set-aside rows are judged again."""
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
    def inherit(cls, work: Work, item: tuple[Piece, str]) -> "Placed | None":
        """The published run's record of the partition, if it still holds."""
        if not work.shelf.inherit(cls.subsets_of(*item)):
            return None
        work.shelf.inherit(cls.ids_of(*item))
        return placed if (placed := cls.read(work, *item)).can_stand else None
