"""Compares a run's texts, images and embeddings with all that earlier runs placed."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.binning import WIDTH_BINS
from evensplit.engine.units import FREE
from evensplit.errors import InputError
from evensplit.history.given import compact_run
from evensplit.history.ledger.entries import Match, Part, positions_among
from evensplit.history.ledger.remembered import Cells, Claimed, Remembered
from evensplit.history.store.published import PublishedRun
from evensplit.links.link_sets import Links
from evensplit.model.compact import CompactTable
from evensplit.options.columns import ColumnOptions
from evensplit.options.workers import WorkerOptions

_FIRST_FORMAT_TO_REMEMBER = 3

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Copies:
    table: CompactTable
    names: Sequence[str]
    remembered: Mapping[str, Remembered]
    """The values that earlier runs stored, by kind of link."""
    cells: Sequence[Cells]

    @classmethod
    def of(
        cls, table: CompactTable, previous: PublishedRun | None, match: Match, names: Sequence[str]
    ) -> "Copies":
        cells, remembered = list(Cells.all_in(table)), previous.remembered() if previous else {}
        is_older = previous and previous.manifest.format_version < _FIRST_FORMAT_TO_REMEMBER
        has_lost_cells = len(match.absent) or match.differs("content_hash").any()
        if previous and is_older and cells and has_lost_cells:
            remembered = _read_from_subsets(previous, names)
        return cls(table, names, remembered, cells)

    def claims(
        self, links: Links, published: NDArray[np.int16], options: ColumnOptions
    ) -> list[Claimed]:
        """Link rows to the texts, images or embeddings of earlier runs that they are copies of.

        Returns sets of links, each with the lowest and highest subset that its clusters of copies
        were in. `published` has each input row's subset number from earlier runs, or `FREE`.
        """
        return [
            claimed
            for own in self.cells
            for claimed in self._of_kind(own).claims(
                own, self.table, links, self._binding(published), self.names, options
            )
        ]

    def to_store(self, assignment: NDArray[np.int16]) -> dict[str, Sequence[Part]]:
        """Return the texts, images and embeddings to store, so the next run can find their copies.

        They are keyed by kind, and include all that earlier runs stored. `assignment` has each
        row's subset number.
        """
        return {kind: own.parts for kind, own in self.remembered.items()} | {
            own.kind.name: self._of_kind(own).grown(own, self._binding(assignment), self.names)
            for own in self.cells
        }

    def _of_kind(self, cells: Cells) -> Remembered:
        return self.remembered.get(cells.kind.name, Remembered())

    def _binding(self, subsets: NDArray[np.int16]) -> NDArray[np.int16]:
        """Return the subset that each row's future copies must join, or `FREE` if any will do.

        That is its own subset, from `subsets`, except in subsets that the user gave whole. In a
        time split only the first subset counts, since rows of the others move into it later.
        """
        whole = np.pad(subsets, (0, self.table.n_rows - len(subsets)), constant_values=FREE)
        return np.where(whole > 0, FREE, whole) if self.table.timeline else whole


def _read_from_subsets(previous: PublishedRun, names: Sequence[str]) -> dict[str, Remembered]:
    """Rebuild the data for finding copies of texts, images and embeddings from a run's subsets.

    It is for runs in an old format, which stored none. Returns `{}` if the subsets cannot be read.
    """
    try:
        table = compact_run(previous, WIDTH_BINS, WorkerOptions())
    except InputError as error:
        logger.warning("Copies of the rows that have left cannot be known. %s", error)
        return {}
    subsets = positions_among(table.given_subsets, pa.array(names)).astype(np.int16)
    stored = Copies(table, names, {}, list(Cells.all_in(table))).to_store(subsets)
    return {kind: Remembered(parts) for kind, parts in stored.items()}
