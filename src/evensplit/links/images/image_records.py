"""How sketches of images are stored, and read back as arrays."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

IMAGE, EXPORT = "image", "export"
"""Kinds of sketch: of an image's bytes, and of the name that an exporter gave it."""
SMALLEST_SIDE = 8
"""Smaller pictures are compared by their bytes alone."""
FILL = 0
"""In a thumbnail, a pixel that is no part of the picture."""
CODE_BITS = 128
FRAME_UNIT = 4096
PATCH = np.dtype([("code", "<u8", 2), ("frame", "<i2", (2, 3))])
"""A frame is the affine map from a patch to its picture, which both span -1 to 1 each way."""

SKETCH = pa.struct(
    {
        "stamp": pa.large_binary(),
        "hash": pa.large_binary(),
        "fault": pa.large_string(),
        "width": pa.int16(),
        "thumbnail": pa.large_binary(),
        "views": pa.large_binary(),
        "spots": pa.large_binary(),
        "preview": pa.large_binary(),
    }
)


class Sketch(NamedTuple):
    """One value of `SKETCH`, of at most about 12 kB."""

    stamp: bytes | None = None
    """Stays the same while the image does, and is known without reading it."""
    hash: bytes | None = None
    """None if there was no file to read."""
    fault: str | None = None
    """Why the pixels could not be read, in a sentence that names the file."""
    width: int | None = None
    """The thumbnail's width. 0 if it has no usable pixels, and None without the `images` extra."""
    thumbnail: bytes | None = None
    views: bytes | None = None
    spots: bytes | None = None
    preview: bytes | None = None
    """A small JPEG, for the report."""


class Patches:
    """The patches of some images, concatenated. Fields are read one at a time to save memory."""

    def __init__(self, column: pa.ChunkedArray, rows: NDArray) -> None:
        self._per_image = [np.frombuffer(cell, PATCH) for cell in _cells(column, rows)]
        counts = list(map(len, self._per_image))
        self.images = np.repeat(np.arange(len(rows), dtype=np.int32), counts)

    def read(self, field: str) -> NDArray:
        return np.concatenate([patches[field] for patches in self._per_image])


class Thumbnails(NamedTuple):
    pixels: NDArray[np.uint8]
    starts: NDArray[np.int64]
    widths: NDArray[np.int64]


def fields_of(sketches: pa.ChunkedArray) -> pa.Table:
    """A column for each field of `SKETCH`. Nothing is copied."""
    return pa.table(sketches.cast(SKETCH).flatten(), names=SKETCH.names)


def pixels_were_read(sketches: pa.Table) -> bool:
    """False if the images were sketched without the extra, and so link by equal bytes alone."""
    return pc.any(pc.and_(sketches["hash"].is_valid(), sketches["width"].is_valid())).as_py()


def read_thumbnails(sketches: pa.Table, rows: NDArray) -> Thumbnails:
    cells = _cells(sketches["thumbnail"], rows)
    widths = sketches["width"].take(rows).to_numpy().astype(np.int64)
    pixels = np.frombuffer(b"".join(cells), np.uint8)
    return Thumbnails(pixels, np.cumsum([0, *map(len, cells)]), widths)


def _cells(column: pa.ChunkedArray, rows: NDArray) -> list[pa.Buffer]:
    """These rows' bytes, one by one. Arrow's `take` would copy a chunked column three times."""
    return [column[row].as_buffer() for row in rows.tolist()]
