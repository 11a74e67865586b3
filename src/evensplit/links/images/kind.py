"""Links rows with duplicate images. The search code is imported only if a table has images."""

from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evensplit.errors import quoted
from evensplit.inputs.partition import Partition
from evensplit.links.forest import Pairs
from evensplit.links.images.image_columns import image_paths, sketch_image_columns, stamp_images
from evensplit.links.images.image_records import (
    EXPORT,
    IMAGE,
    SKETCH,
    fields_of,
    pixels_were_read,
)
from evensplit.links.link_kind import NEAR_COPIES, LinkKind, PartitionCells
from evensplit.links.link_sets import LinkSet
from evensplit.model.buffers import TEXT
from evensplit.model.compact import CompactTable
from evensplit.options.columns import ColumnOptions

_KEPT_FIELDS = ["hash", "width", "thumbnail", "views", "spots"]


class ImageLinks(LinkKind):
    name, reason, words, rank = IMAGE, "near_copy", NEAR_COPIES, 2

    def sketch(
        self, partition: PartitionCells, options: ColumnOptions
    ) -> Iterator[tuple[str, str, pa.Array | pa.ChunkedArray]]:
        return sketch_image_columns(partition, options)

    def named_files(self, partition: PartitionCells, options: ColumnOptions) -> list[list[str]]:
        return list(image_paths(partition, options))

    def stamp_files(
        self, names: list[str], source: Partition | None, options: ColumnOptions
    ) -> str:
        return stamp_images(names, source, options)

    def link(self, table: CompactTable, options: ColumnOptions) -> Iterator[LinkSet]:
        for column, sketches, sources in _comparable(table):
            from evensplit.links.images.image_links import link_image_column

            yield link_image_column(column, sketches, sources, options)

    def unchecked(self, table: CompactTable) -> Mapping[str, str]:
        found = {}
        for column, sketches in table.sketches.get(IMAGE, {}).items():
            name = quoted(column)
            if sketches.type == pa.null():
                found[column] = f"the images in {name} (not at hand; --images also opens URLs)"
            elif not pixels_were_read(fields_of(sketches)):
                found[column] = f"edited copies of the images in {name} (install evensplit[images])"
            elif any(len(chunk) and chunk.null_count == len(chunk) for chunk in sketches.chunks):
                found[column] = f"{sketches.null_count:,} rows with no image at hand in {name}"
        return found

    def keep(self, table: CompactTable) -> Mapping[str, pa.ChunkedArray]:
        """Return, by column, the image data to store so that later runs can find copies.

        That is each image's fingerprint without its preview, and the original name if its file is
        named like NAME.rf.HASH.jpg.
        """
        kept = {}
        for column, sketches, sources in _comparable(table):
            names = pa.nulls(len(sketches), TEXT) if sources is None else sources.cast(TEXT)
            fields = fields_of(sketches).select(_KEPT_FIELDS).append_column(EXPORT, names)
            has_any = pc.or_(fields["hash"].is_valid(), fields[EXPORT].is_valid())
            kept[column] = pc.if_else(has_any, fields.to_struct_array(), None)
        return kept

    def link_kept(
        self, table: CompactTable, kept: pa.ChunkedArray, options: ColumnOptions
    ) -> Pairs:
        if not (columns := self.keep(table).values()):
            return Pairs.none()
        from evensplit.links.images.image_links import image_pairs

        chunks = [chunk.cast(kept.type) for cells in (*columns, kept) for chunk in cells.chunks]
        images = pa.chunked_array(chunks)
        pairs = image_pairs(images.cast(SKETCH), pc.struct_field(images, EXPORT))
        rows = np.tile(np.arange(table.n_rows), len(columns))
        return pairs.among(np.append(rows, table.n_rows + np.arange(len(kept))))


def _comparable(
    table: CompactTable,
) -> Iterator[tuple[str, pa.ChunkedArray, pa.ChunkedArray | None]]:
    """Yield (column, fingerprints, original names) for each image column that can be compared.

    That needs readable images, or exported file names like NAME.rf.HASH.jpg.
    """
    for column, sketches in table.sketches.get(IMAGE, {}).items():
        sources = table.sketches.get(EXPORT, {}).get(column)
        if sketches.type != pa.null() or sources is not None:
            yield column, sketches, sources
