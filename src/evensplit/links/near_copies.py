"""Links the rows whose texts or embeddings are equal or nearly so.

The searches are imported only for a table that has sketches, as their kernels are slow to load.
"""

from collections.abc import Iterator

from evensplit.links.link_sets import LinkSet
from evensplit.model.compact import CompactTable
from evensplit.options.columns import ColumnOptions


def link_near_texts(table: CompactTable, options: ColumnOptions) -> Iterator[LinkSet]:
    """A set for each column of free text, and one for the texts that recur in another column."""
    if "text" in table.sketches:
        from evensplit.links.copies.text_columns import link_text_columns

        yield from link_text_columns(table, options)


def link_near_embeddings(table: CompactTable, options: ColumnOptions) -> Iterator[LinkSet]:
    for column, vectors in table.sketches.get("embedding", {}).items():
        from evensplit.links.copies.embeddings import link_embedding_column

        yield link_embedding_column(column, vectors, options)
