"""The links stage: which rows belong on one side."""

from evensplit.links.groups import link_groups
from evensplit.links.link_sets import Links
from evensplit.links.repeated_rows import link_repeated_rows
from evensplit.model.compact import CompactTable
from evensplit.options.columns import ColumnOptions

FINDERS = (link_groups, link_repeated_rows)
"""One for each kind of link. It takes the table and the options, and yields link sets."""


def find_links(table: CompactTable, options: ColumnOptions) -> Links:
    """Find the rows that must stay together: groups, and identical rows."""
    return Links.of([one for find in FINDERS for one in find(table, options)], table.n_rows)
