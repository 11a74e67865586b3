"""The `LinkKind` interface, for built-in and plugin rules that keep rows in the same subset."""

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
"""Per-row fingerprints before merging, as {name: {column: [an array per partition]}}.

A partition that has none gives nulls.
"""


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
    """One partition's raw table and parsed columns, as `LinkKind.sketch` receives them."""

    name: str
    table: pa.Table
    requests: Mapping[str, Request]
    """The role and kind that the options ask for each column, by its normalised name."""
    digest: pa.Table
    hints: Hints
    source: Partition | None = None
    earlier: Callable[[], pa.Table] | None = None
    """Loads the partition's parsed columns and fingerprints from before it changed."""

    def reduced_columns(self) -> dict[str, pa.ChunkedArray]:
        """Return the parsed columns (numbers, dates or encoded text), by normalised name."""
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
        """The `LinkSet.kind` of the links that this rule finds, as links.parquet shows it."""
        return self.name

    def sketch(
        self, partition: PartitionCells, options: ColumnOptions
    ) -> Iterable[tuple[str, str, pa.Array | pa.ChunkedArray]]:
        """Yield (name, column, array): per-row data from one partition, for `link` to compare.

        This runs on a thread or a Dask worker, and only for a partition that is new or changed.
        """
        return ()

    def named_files(self, partition: PartitionCells, options: ColumnOptions) -> list[list[str]]:
        """List the files that `sketch` reads, such as images: one list per column of paths."""
        return []

    def stamp_files(
        self, names: list[str], source: Partition | None, options: ColumnOptions
    ) -> str:
        """Return a text that changes if any of these files does, so that `sketch` runs again."""
        return ""

    def join(self, pieces: Pieces, roles: Mapping[str, ColumnRole]) -> None:
        """Check or edit, in place, the arrays that `sketch` gave, before they are concatenated."""
        return

    @abstractmethod
    def link(self, table: CompactTable, options: ColumnOptions) -> Iterable[LinkSet]:
        """Find the rows that must share a subset, across all partitions.

        `table.sketches[name][column]` is what `sketch` gave.
        """

    def unchecked(self, table: CompactTable) -> Mapping[str, str]:
        """Describe, by column, what could not be compared, in words that follow "Not checked:"."""
        return {}

    def keep(self, table: CompactTable) -> Mapping[str, pa.Array | pa.ChunkedArray]:
        """Return per-row values to store, by column, so later runs find copies of deleted rows.

        A value may be null.

        Later releases must still link these values, so prefer a plain form to a tuned one.
        """
        return {}

    def link_kept(
        self, table: CompactTable, kept: pa.ChunkedArray, options: ColumnOptions
    ) -> Pairs:
        """Find similar pairs among the table's rows and the values that `keep` stored earlier.

        The stored values are numbered after the rows, and may come from any column. Only enough
        pairs to connect each cluster are needed.
        """
        return Pairs.none()
