"""What an audit is about: a split made elsewhere, or a published run."""

from collections.abc import Mapping
from dataclasses import dataclass

from evensplit.diagnostics.overlap import Overlap, find_overlap
from evensplit.history.given import given_assignment
from evensplit.history.second_audit import find_published_links
from evensplit.history.store.manifest import Manifest
from evensplit.inputs.partition import Partition
from evensplit.links.finding import find_given_links
from evensplit.links.link_sets import Links
from evensplit.model.compact import CompactTable
from evensplit.options.columns import ColumnOptions


@dataclass(frozen=True)
class GivenSplit:
    table: CompactTable
    """Its `given_subsets` has each row's subset."""
    files: dict[str, int]
    """Rows per file."""
    manifest: Manifest | None = None
    """Of the run that published it. None for a split made elsewhere."""

    def find_links(self, columns: ColumnOptions) -> Links:
        if self.manifest:
            return find_published_links(self.table, self.manifest)
        return find_given_links(self.table, columns, given_assignment(self.table)[0])

    def find_overlap(self, links: Links, files: Mapping[str, Partition]) -> Overlap:
        assignment, names = given_assignment(self.table)
        return find_overlap(self.table, links, assignment, names, lambda it: files[it].read().table)
