"""Finds a table's columns of image paths or bytes, and fingerprints their images."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from evensplit.columns.inference.requests import images_column
from evensplit.columns.sketch_columns import sketch_name
from evensplit.errors import InputError, without_queries
from evensplit.inputs.partition import Partition
from evensplit.inputs.samples.paths import extension_of
from evensplit.links.images.export_names import export_sources
from evensplit.links.images.image_files import ImageFiles
from evensplit.links.images.image_records import EXPORT, IMAGE, fields_of
from evensplit.links.images.image_sketches import ImageSource, sketch_images
from evensplit.links.link_kind import PartitionCells
from evensplit.model.buffers import TEXT, plain
from evensplit.model.file_suffixes import IMAGE_SUFFIXES
from evensplit.options.columns import ColumnOptions

_SAMPLE, _PROBES = 16, 200
"""The cells checked to tell if a column holds images, and the paths tried to find their folder.

More copes with more odd cells and missing files, and takes longer.
"""
_BYTES = (pa.binary(), pa.large_binary(), pa.binary_view())
_TEXTS = (pa.string(), pa.large_string(), pa.string_view())
_SIGNATURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8|RIFF....WEBP|BM....\0{4}|II\*\0|MM\0\*|....ftypavif", re.DOTALL
)


def sketch_image_columns(
    partition: PartitionCells, options: ColumnOptions
) -> Iterator[tuple[str, str, pa.Array | pa.ChunkedArray]]:
    """Fingerprint each image column, yielding (kind of fingerprint, column name, value per row).

    Images that cannot be found give nulls.
    """
    for identity, name, is_named in _image_columns(partition, options):
        yield from _sketch_column(partition, name, identity, is_named)


def image_paths(partition: PartitionCells, options: ColumnOptions) -> Iterator[list[str]]:
    """Yield a list of file paths per image column: a small sample, followed by all distinct paths.

    The sample serves to find the images' folder. If none of its files exists, the list has only the
    sample, so that a later run can notice if those files appear. A column with bytes in every row
    is skipped, as is the one that an image data set's reader supplies (`hints.images`).
    """
    for _, name, is_named in _image_columns(partition, options):
        contents, paths = _contents_and_paths(partition.table[name])
        if name != partition.hints.images and contents.null_count:
            probes = _spread(paths, _PROBES)
            is_at_hand = ImageFiles.beside(partition.source, is_named).holding(probes)
            yield probes + (plain(paths).unique().drop_null().to_pylist() if is_at_hand else [])


def stamp_images(paths: list[str], source: Partition | None, options: ColumnOptions) -> str:
    """Return a hash that changes if any of the image files does, without reading them.

    `paths` must begin with the sample by which their folder is found, as `image_paths` gives it.
    """
    files = ImageFiles.beside(source, bool(options.images)).holding(paths[:_PROBES])
    stamps = (files.source(path).stamp or b"" for path in paths) if files else ()
    return hashlib.sha256(b"\n".join(stamps)).hexdigest()


def _image_columns(
    partition: PartitionCells, options: ColumnOptions
) -> Iterator[tuple[str, str, bool]]:
    """Yield each image column's normalised name, its own name, and whether the user named it."""
    table = partition.table
    if options.near_copies == "apart" or options.images == "" or not len(table):
        return
    named = images_column(table.column_names, options, partition.name)
    for identity, request in partition.requests.items():
        name, is_sought = request.name, named is None and request.role != "ignored"
        if name == named or (is_sought and _looks_like_images(table[name])):
            yield identity, name, name == named


def _sketch_column(
    where: PartitionCells, name: str, identity: str, is_named: bool
) -> Iterator[tuple[str, str, pa.Array | pa.ChunkedArray]]:
    table = where.table
    contents, paths = _contents_and_paths(table[name])
    if (exported := export_sources(plain(paths).cast(TEXT))) is not None:
        yield EXPORT, name, exported
    if name == where.hints.images:
        sources = _in_image_set(table, where)
    else:
        sources = _in_cells(contents, paths, name, is_named, where)
    earlier = _earlier(where, sketch_name(IMAGE, identity)) if sources else None
    sketches = sketch_images(sources, earlier) if sources else pa.nulls(len(table))
    if is_named and not _has_any_file(sketches) and table[name].null_count < len(table):
        raise _none_found(paths, name, where)
    yield IMAGE, name, sketches


def _contents_and_paths(column: pa.ChunkedArray) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
    """A column's image bytes and paths, either all null if absent. Hugging Face has both."""
    is_struct = pa.types.is_struct(column.type)
    parts = dict(zip(column.type.names, column.flatten(), strict=True)) if is_struct else {}
    none = pa.chunked_array([pa.nulls(len(column))])
    contents, paths = (parts.get(it, none) if is_struct else column for it in ("bytes", "path"))
    return contents if _holds(contents, _BYTES) else none, paths if _holds(paths, _TEXTS) else none


def _holds(column: pa.ChunkedArray, kinds: Sequence[pa.DataType]) -> bool:
    is_coded = pa.types.is_dictionary(column.type)
    return (column.type.value_type if is_coded else column.type) in kinds


def _looks_like_images(column: pa.ChunkedArray) -> bool:
    if pa.types.is_primitive(column.type):
        return False
    contents, paths = (_spread(cells, _SAMPLE) for cells in _contents_and_paths(column))
    votes = [bool(_SIGNATURE.match(content)) for content in contents]
    votes = votes or [extension_of(path.partition("?")[0]) in IMAGE_SUFFIXES for path in paths]
    return 2 * sum(votes) > len(votes)


def _spread(cells: pa.ChunkedArray, count: int) -> list:
    """Up to `count` non-empty cells, evenly spaced through the column."""
    if cells.null_count == len(cells):
        return []
    rows = np.flatnonzero(cells.is_valid()) if cells.null_count else range(len(cells))
    return list(filter(None, (cells[row].as_py() for row in rows[:: len(rows) // count + 1])))


def _in_image_set(table: pa.Table, where: PartitionCells) -> Sequence[ImageSource | None]:
    assert where.source is not None
    cells, checksums = (table[it].to_pylist() for it in (where.hints.images, where.hints.content))
    return [
        ImageSource(cell, partial(where.source.image_bytes, cell), checksum)
        for cell, checksum in zip(cells, checksums, strict=True)
    ]


def _in_cells(
    contents: pa.ChunkedArray,
    paths: pa.ChunkedArray,
    name: str,
    is_named: bool,
    where: PartitionCells,
) -> Sequence[ImageSource | None]:
    """Return a reader for each row's image: from its bytes in `contents`, or else from its path.

    A row with neither gets None. The list is empty if there are no bytes and no sampled path
    exists. Remote files are opened only if the user named the column (`is_named`).
    """
    files = None
    if contents.null_count:
        files = ImageFiles.beside(where.source, is_named).holding(_spread(paths, _PROBES))
    if files is None and contents.null_count == len(contents):
        return []
    sources: list[ImageSource | None] = []
    by_path: dict[str, ImageSource] = {}
    for row, (content, path) in enumerate(zip(contents, paths.to_pylist(), strict=True), 1):
        if content.is_valid:
            place = f"{name!r} in row {row} of {where.name}" + (f" ({path})" if path else "")
            stamp = hashlib.sha256(content.as_py()).digest()
            sources.append(ImageSource(place, content.as_py, stamp))
        else:
            if files and path and path not in by_path:
                by_path[path] = files.source(path)
            sources.append(by_path.get(path))
    return sources


def _earlier(where: PartitionCells, stored: str) -> pa.ChunkedArray | None:
    digest = where.earlier() if where.earlier else None
    return digest[stored] if digest is not None and stored in digest.column_names else None


def _has_any_file(sketches: pa.Array | pa.ChunkedArray) -> bool:
    return sketches.type != pa.null() and fields_of(sketches)["hash"].null_count < len(sketches)


def _none_found(paths: pa.ChunkedArray, name: str, where: PartitionCells) -> InputError:
    first = next(iter(_spread(paths, 1)), None)
    fault = f"such as {without_queries(first)!r}" if first else "which holds no paths or bytes"
    return InputError(
        f"images: no image could be opened for the column {name!r} of {where.name}, {fault}. "
        "Give image bytes, URLs, or paths relative to the table's file."
    )
