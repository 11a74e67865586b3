"""The split to audit: one made elsewhere, or a published run."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from evensplit.diagnostics.overlap import Overlap, count_found, find_overlap
from evensplit.history.given import given_assignment
from evensplit.history.second_audit import find_published_links
from evensplit.history.store.manifest import Manifest
from evensplit.inputs.partition import Partition
from evensplit.links.finding import find_given_links
from evensplit.links.link_sets import Links
from evensplit.model.compact import CompactTable
from evensplit.options.columns import ColumnOptions
from evensplit.options.split import TRAIN


@dataclass(frozen=True)
class GivenSplit:
    table: CompactTable
    """The rows of all subsets. Its `given_subsets` has each row's subset."""
    files: dict[str, int]
    """Rows per file."""
    manifest: Manifest | None = None
    """The manifest of the run that published it. None for a split made elsewhere."""
    are_tables: bool = True
    """Whether the subsets are table files. False if each row is a file, such as an image."""

    def find_links(self, columns: ColumnOptions) -> Links:
        if self.manifest:
            return find_published_links(self.table, self.manifest)
        return find_given_links(self.table, columns, given_assignment(self.table)[0])

    def find_overlap(self, links: Links, files: Mapping[str, Partition]) -> Overlap:
        assignment, names = given_assignment(self.table)
        table = self.table
        overlap = find_overlap(table, links, assignment, names, lambda it: files[it].read().table)
        if self.manifest or names[:1] != [TRAIN] or assignment.min() < 0:
            return overlap
        found = count_found(table, links, assignment - 1, names[1:])
        shown = [it for it in found if it.found_rows or it.subset in table.fixed_subsets]
        return replace(overlap, found=shown)
