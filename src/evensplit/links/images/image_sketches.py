"""Reads each image once, and reduces it to a fingerprint ("sketch") by which copies are found."""

import hashlib
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from importlib.util import find_spec
from typing import NamedTuple

import pyarrow as pa
from threadpoolctl import threadpool_limits

from evensplit.errors import InputError
from evensplit.links.images.image_records import SKETCH, SMALLEST_SIDE, Sketch, fields_of
from evensplit.model.buffers import release_memory
from evensplit.options.workers import WorkerOptions
from evensplit.workers import run_each

_IMAGES_PER_TASK = 32
"""The images read per task. More has less overhead, and shares the work less evenly."""
_CHUNKS = 16
"""The most Arrow chunks in a column of fingerprints. Fewer take more memory to build."""
_DOWNLOADS = WorkerOptions(threads=16)

_one_column_at_a_time = threading.Lock()
"""A lock that lets one image column be fingerprinted at a time, since each uses every core."""


class ImageSource(NamedTuple):
    """An image that is yet to be read."""

    name: str
    read: Callable[[], bytes]
    stamp: bytes | None = None
    is_remote: bool = False


@cache
def can_read_pixels() -> bool:
    """Whether the `images` extra is installed."""
    return all(find_spec(module) for module in ("PIL", "cv2"))


def sketch_image(content: bytes, name: str) -> Sketch:
    """Compute an image's fingerprint: a hash, a thumbnail, patch descriptors and a preview.

    Without the `images` extra, the result has only the hash. An image that cannot be decoded gets
    the hash and the error, and a tiny or blank one the hash and the preview.
    """
    sketch = Sketch(hash=hashlib.sha256(content).digest())
    if not can_read_pixels():
        return sketch
    from evensplit.links.images import decoding, patches

    try:
        picture, preview = decoding.decode(content, name)
    except InputError as error:
        return sketch._replace(fault=str(error), width=0)
    if min(picture.shape) < SMALLEST_SIDE or picture.min() == picture.max():
        return sketch._replace(width=0, preview=preview)
    picture = patches.shrunk(picture)
    thumbnail = patches.thumbnail(picture)
    return sketch._replace(
        width=thumbnail.shape[1],
        thumbnail=thumbnail.tobytes(),
        views=patches.views(picture).tobytes(),
        spots=patches.spots(picture).tobytes(),
        preview=preview,
    )


def sketch_images(
    sources: Sequence[ImageSource | None], earlier: pa.ChunkedArray | None = None
) -> pa.ChunkedArray:
    """Fingerprint the images in parallel, reusing the results in `earlier` for unchanged ones.

    If several rows have the same image, as its boxes do, only the first gets the full fingerprint.
    The others get its hash.
    """
    firsts: dict[bytes | int, int] = {}
    first_of = [
        firsts.setdefault(source.stamp or row, row) if source else row
        for row, source in enumerate(sources)
    ]
    distinct = [sources[row] if first == row else None for row, first in enumerate(first_of)]
    starts = range(0, len(distinct), _IMAGES_PER_TASK)
    batches = [distinct[start : start + _IMAGES_PER_TASK] for start in starts]
    workers = _DOWNLOADS if any(source and source.is_remote for source in distinct) else None
    # BLAS would share each image's small product among threads of its own, which fight with these.
    with _one_column_at_a_time, threadpool_limits(1, "blas"):
        sketch = partial(_sketch_batch, _by_stamp(earlier))
        pieces = run_each(sketch, batches, workers, "Reading batches of images")
    return _joined(pieces, first_of)


def _by_stamp(earlier: pa.ChunkedArray | None) -> dict[bytes, pa.StructScalar]:
    if earlier is None:
        return {}
    fields = fields_of(earlier)
    is_reusable = fields["preview"].is_valid() if can_read_pixels() else fields["hash"].is_valid()
    rows = enumerate(zip(fields["stamp"].to_pylist(), is_reusable.to_pylist(), strict=True))
    return {stamp: earlier[row] for row, (stamp, is_kept) in rows if stamp and is_kept}


def _sketch_batch(
    known: Mapping[bytes, pa.StructScalar], sources: Sequence[ImageSource | None]
) -> pa.StructArray:
    return pa.array([source and _sketch_source(known, source) for source in sources], SKETCH)


def _sketch_source(known: Mapping[bytes, pa.StructScalar], source: ImageSource) -> Sketch:
    if source.stamp and source.stamp in known:
        return Sketch(**known[source.stamp].as_py())
    try:
        return sketch_image(source.read(), source.name)._replace(stamp=source.stamp)
    except InputError as error:
        return Sketch(fault=str(error), width=0)


def _joined(pieces: list[pa.StructArray], first_of: list[int]) -> pa.ChunkedArray:
    """Concatenate batches of image fingerprints into at most `_CHUNKS` chunks, emptying `pieces`.

    Row `i` gets the hash of row `first_of[i]`, the first row with the same image.
    """
    hashes = fields_of(pa.chunked_array(pieces, SKETCH))["hash"]
    hashes = hashes.take(pa.array(first_of, pa.int64())).combine_chunks()
    size, start, chunks = len(pieces) // _CHUNKS + 1, 0, []
    while pieces:
        fields = dict(zip(SKETCH.names, pa.concat_arrays(pieces[:size]).flatten(), strict=True))
        del pieces[:size]
        fields["hash"] = hashes[start : start + len(fields["hash"])]
        chunks.append(pa.StructArray.from_arrays(fields.values(), type=SKETCH))
        start += len(chunks[-1])
        release_memory()
    return pa.chunked_array(chunks, SKETCH)
