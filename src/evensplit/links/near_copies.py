"""Links the rows whose texts, images or embeddings are equal or nearly so.

The searches are imported only for a table that has sketches, as their kernels are slow to load.
"""

from collections.abc import Iterator

import pyarrow as pa

from evensplit.links.images.image_records import EXPORT, IMAGE
from evensplit.links.link_sets import LinkSet
from evensplit.model.compact import CompactTable
from evensplit.options.columns import ColumnOptions


def link_near_texts(table: CompactTable, options: ColumnOptions) -> Iterator[LinkSet]:
    """A set for each column of free text, and one for the texts that recur in another column."""
    if "text" in table.sketches:
        from evensplit.links.text.text_columns import link_text_columns

        yield from link_text_columns(table, options)


def link_near_images(table: CompactTable, options: ColumnOptions) -> Iterator[LinkSet]:
    """A set for each column whose images are at hand, or have an exporter's names."""
    for column, sketches in table.sketches.get(IMAGE, {}).items():
        sources = table.sketches.get(EXPORT, {}).get(column)
        if sketches.type != pa.null() or sources is not None:
            from evensplit.links.images.image_links import link_image_column

            yield link_image_column(column, sketches, sources, options)


def link_near_embeddings(table: CompactTable, options: ColumnOptions) -> Iterator[LinkSet]:
    for column, vectors in table.sketches.get("embedding", {}).items():
        from evensplit.links.embeddings.near_vectors import link_embedding_column

        yield link_embedding_column(column, vectors, options)
