"""The Arrow and NumPy types that store image fingerprints ("sketches"), and their readers."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

IMAGE, EXPORT = "image", "export"
"""The names of the two kinds of image fingerprint: from its bytes, and from its exported name."""
SMALLEST_SIDE = 8
"""Smaller pictures are compared by their bytes alone."""
FILL = 0
"""The pixel value that marks padding in a thumbnail, such as the corners of a rotated picture."""
CODE_BITS = 128
FRAME_UNIT = 4096
PATCH = np.dtype([("code", "<u8", 2), ("frame", "<i2", (2, 3))])
"""The dtype of an image patch: a 128-bit descriptor (`code`) and a position (`frame`).

A frame is the affine map from the patch to its picture, which both span -1 to 1 each way.
"""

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
    """One image's fingerprint for finding copies: a hash, a thumbnail and patch descriptors.

    It is one value of the Arrow type `SKETCH`, of at most about 12 kB.
    """

    stamp: bytes | None = None
    """A marker that changes when the image does, and is known without decoding it."""
    hash: bytes | None = None
    """The SHA-256 of the image's bytes, or None if there was no file to read."""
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
    """The patch descriptors of some images, concatenated. Fields are read singly to save memory."""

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
    """Unpack a struct column of image fingerprints into a table of fields, without copying."""
    return pa.table(sketches.cast(SKETCH).flatten(), names=SKETCH.names)


def pixels_were_read(sketches: pa.Table) -> bool:
    """Whether the images were fingerprinted with the `images` extra, and not merely hashed."""
    return pc.any(pc.and_(sketches["hash"].is_valid(), sketches["width"].is_valid())).as_py()


def read_thumbnails(sketches: pa.Table, rows: NDArray) -> Thumbnails:
    cells = _cells(sketches["thumbnail"], rows)
    widths = sketches["width"].take(rows).to_numpy().astype(np.int64)
    pixels = np.frombuffer(b"".join(cells), np.uint8)
    return Thumbnails(pixels, np.cumsum([0, *map(len, cells)]), widths)


def _cells(column: pa.ChunkedArray, rows: NDArray) -> list[pa.Buffer]:
    """List the bytes in each of `rows`. Arrow's `take` would copy the column three times."""
    return [column[row].as_buffer() for row in rows.tolist()]
