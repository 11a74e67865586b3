"""Links rows whose images are copies, judged by pixels or by names like NAME.rf.HASH.jpg."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from evensplit.links.forest import Pairs, collapse, union
from evensplit.links.images.image_records import fields_of, pixels_were_read
from evensplit.links.images.linking import link_images
from evensplit.links.link_sets import LinkSet
from evensplit.links.pair_sets import pair_links
from evensplit.model.buffers import codes_of, plain
from evensplit.options.columns import ColumnOptions


def link_image_column(
    column: str, sketches: pa.ChunkedArray, sources: pa.ChunkedArray | None, options: ColumnOptions
) -> LinkSet:
    links = pair_links(column, image_pairs(sketches, sources), options)
    if pixels_were_read(fields_of(sketches)):
        return links
    compared = "exported names" if sketches.type == pa.null() else "equal files"
    return replace(links, subject=f"{compared} in {column!r}")


def image_pairs(sketches: pa.ChunkedArray, sources: pa.ChunkedArray | pa.Array | None) -> Pairs:
    """Find pairs of duplicate or near-duplicate images from their fingerprints, `sketches`.

    Images with equal `sources`, the original names in exported files, pair at similarity 1. Only
    enough pairs to connect each group of copies are sure to be listed.
    """
    pairs = link_images(fields_of(sketches))
    if sources is None:
        return pairs
    _, by_name = collapse((codes_of(plain(sources).dictionary_encode()) + 1).astype(np.uint64))
    return union(by_name, pairs)
