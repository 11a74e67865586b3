"""Links identical rows."""

from collections.abc import Iterator

from evensplit.links.link_sets import LinkSet
from evensplit.model.compact import CompactTable
from evensplit.options.columns import ColumnOptions


def link_repeated_rows(table: CompactTable, options: ColumnOptions) -> Iterator[LinkSet]:
    if table.identical is not None:
        is_named, together = options.identical_rows != "auto", table.schema.identical_rows_together
        yield LinkSet("identical_rows", "", table.identical, is_named=is_named, is_binding=together)
