"""Links the rows that share an id in a group column."""

from collections.abc import Iterator

from evensplit.links.link_sets import LinkSet
from evensplit.model.buffers import codes_of
from evensplit.model.compact import CompactTable
from evensplit.options.columns import ColumnOptions


def link_groups(table: CompactTable, options: ColumnOptions) -> Iterator[LinkSet]:
    for column, ids in table.group_ids.items():
        yield LinkSet("group", column, codes_of(ids), ids=ids.dictionary)
