"""What every kind of link provides, whether it is built in or comes from another package."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from evensplit.columns.digest_notes import DigestNotes
from evensplit.columns.inference.decisions import Request
from evensplit.columns.reduction import COLUMN_PREFIX
from evensplit.inputs.partition import Hints, Partition
from evensplit.links.forest import Pairs
from evensplit.links.link_sets import LinkSet
from evensplit.model.compact import ColumnRole, CompactTable
from evensplit.options.columns import ColumnOptions

Pieces = dict[str, dict[str, list[pa.Array]]]
"""Each partition's sketches, by their name and their column's. Nulls for one that has none."""


class LinkWords(NamedTuple):
    """The phrases that the audit and the report use for a kind of link.

    Args:
        fault: What held-out rows do, as in "3 rows share a phone with another subset".
        subject: What was checked, as in "No leak in phones of {column}".
        are_copies: Linked rows are copies of each other, rather than members of a group.
        check: The audit check that reports a leak.

    Examples:
        >>> words = LinkWords("share a phone with another subset", "phones of {column}")
        >>> words.subject.format(column="'caller'")
        "phones of 'caller'"
    """

    fault: str
    subject: str
    are_copies: bool = False
    check: str = "shared_group"


NEAR_COPIES = LinkWords(
    "are linked to another subset by near copies", "copies of {column}", True, "near_copy"
)


@dataclass(frozen=True)
class PartitionCells:
    """One partition, as it was read."""

    name: str
    table: pa.Table
    requests: Mapping[str, Request]
    """What the options ask of each column, by the column's identity."""
    digest: pa.Table
    hints: Hints
    source: Partition | None = None
    earlier: Callable[[], pa.Table] | None = None
    """Loads the digest that the partition had before it changed."""

    def reduced_columns(self) -> dict[str, pa.ChunkedArray]:
        """By identity, the columns that the digest keeps: as numbers, dates or coded text."""
        left_out = DigestNotes.of(self.digest).left_out
        return {it: self.digest[COLUMN_PREFIX + it] for it in self.requests if it not in left_out}


class LinkKind(ABC):
    """The base class for a rule that finds rows which must stay in the same subset.

    A package adds one by naming a subclass under the entry point `evensplit.links`. It needs
    `name`, `words` and `link`, and `sketch` if it looks at cells. docs/architecture.md has a
    complete example.
    """

    name: str
    words: LinkWords
    rank: int = 3
    """If not all detected links can be kept, the kinds with the lowest rank are kept first."""

    @property
    def reason(self) -> str:
        """The `kind` of its link sets, which the table of links shows."""
        return self.name

    def sketch(
        self, partition: PartitionCells, options: ColumnOptions
    ) -> Iterable[tuple[str, str, pa.Array | pa.ChunkedArray]]:
        """Yield (name, column, array): per-row data from one partition, for `link` to compare.

        This runs on a thread or a Dask worker, and only for a partition that is new or changed.
        """
        return ()

    def named_files(self, partition: PartitionCells, options: ColumnOptions) -> list[list[str]]:
        """For each column whose cells name files that `sketch` reads: those names."""
        return []

    def stamp_files(
        self, names: list[str], source: Partition | None, options: ColumnOptions
    ) -> str:
        """A text that changes with any of these files. The partition is then sketched again."""
        return ""

    def join(self, pieces: Pieces, roles: Mapping[str, ColumnRole]) -> None:
        """Check, replace or remove its own `pieces`, before they are put end to end."""
        return

    @abstractmethod
    def link(self, table: CompactTable, options: ColumnOptions) -> Iterable[LinkSet]:
        """The links among all rows. `table.sketches[name][column]` is what `sketch` gave."""

    def unchecked(self, table: CompactTable) -> Mapping[str, str]:
        """By column, what could not be compared, in words that follow "Not checked:"."""
        return {}

    def keep(self, table: CompactTable) -> Mapping[str, pa.Array | pa.ChunkedArray]:
        """By column, a value per row (or null) to store, so a deleted row's copies are still found.

        Later releases must still link these values, so prefer a plain form to a tuned one.
        """
        return {}

    def link_kept(
        self, table: CompactTable, kept: pa.ChunkedArray, options: ColumnOptions
    ) -> Pairs:
        """Links among the rows and the values that `keep` once gave, which are numbered after them.

        The values may come from any column. Pairs are only enough to join each cluster.
        """
        return Pairs.none()
