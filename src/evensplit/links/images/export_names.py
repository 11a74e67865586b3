"""Recognises augmented copies of one image by their exported file names, NAME.rf.HASH.jpg."""

import pyarrow as pa
import pyarrow.compute as pc

from evensplit.inputs.samples.paths import subset_named
from evensplit.model.buffers import TEXT, any_holds

_EXPORTED = r"^(?P<folder>(?:.*/)?)(?P<source>[^/]+)\.rf\.[0-9A-Za-z]+\.\w+$"


def export_sources(paths: pa.Array) -> pa.Array | None:
    """Return the original image's name for each path like NAME.rf.HASH.jpg, and null for others.

    Returns None if no path has that form. The name includes the folders, except those named for a
    subset: cats/1 and dogs/1 differ, but train/cats/1 and valid/cats/1 are the same.
    """
    if not any_holds(paths, ".rf."):
        return None
    folders, sources = pc.extract_regex(paths, _EXPORTED).flatten()
    if sources.null_count == len(sources):
        return None
    encoded = folders.dictionary_encode()
    pooled = pa.array(map(_without_subsets, encoded.dictionary.to_pylist()), TEXT)
    return pc.binary_join_element_wise(pooled.take(encoded.indices), sources, pa.scalar("", TEXT))


def _without_subsets(folder: str) -> str:
    return "/".join(part for part in folder.split("/") if not subset_named(part))
