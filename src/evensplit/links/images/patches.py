"""Computes a picture's thumbnail, and binary descriptors ("codes") for patches of it.

A patch is the whole picture (a view) or the surroundings of a blob (a spot). Its code holds the
signs of its lowest cosine frequencies, which brightness and contrast leave alone.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from evensplit.links.images.blobs import PATCH_SIDE, STEPS, sample_blobs
from evensplit.links.images.decoding import stretched
from evensplit.links.images.image_records import CODE_BITS, FILL, FRAME_UNIT, PATCH

Picture = NDArray[np.float32]

THUMBNAIL_SIDE = 64
"""The side of the thumbnail by which a pair is judged, as the square root of its pixels.

More tells look-alikes apart by finer detail, with larger sketches and slower alignment.
"""
LEVEL_SIDES = 160 / 1.26 ** np.arange(8)
"""The image sizes at which keypoints are sought, so a crop matches its source at some scale."""
SPOTS_PER_SIDE = 0.25
"""The keypoints kept at each image size, per pixel of its side.

More finds smaller crops, with larger fingerprints and slower matching.
"""
BLOB_SIGMA = 1.6
"""The blur, in pixels, before keypoints are sought. More ignores noise, and loses small blobs."""
FILL_TOLERANCE = 4
"""Pixels within this many grey levels of the corners' colour may be padding, and not picture.

More copes with noisy padding, and masks more plain background.
"""
LEAST_FILLED = 48**2
"""The fewest pixels in a thumbnail whose padding is masked. Smaller ones cannot spare any."""

_GRID = np.stack(np.meshgrid(STEPS, STEPS)).reshape(2, -1)
_TURNS = np.array([[[1, 0], [0, 1]], [[0, -1], [1, 0]], [[-1, 0], [0, -1]], [[0, 1], [-1, 0]]])
_SYMMETRIES = np.concatenate([_TURNS, _TURNS * [1, -1]])
_COLUMNS, _ROWS = ((_SYMMETRIES @ _GRID + 1) * PATCH_SIDE / 2).astype(int).transpose(1, 0, 2)
_WINDOW = np.exp(-1.5 * (_GRID[0] ** 2 + _GRID[1] ** 2))


def _cosines() -> NDArray[np.float32]:
    """Return windowed, zero-mean 2-D DCT basis functions for image patches, one per column.

    They are the `CODE_BITS` lowest frequencies after the first three, which carry no information.
    """
    across, down = np.divmod(np.arange(PATCH_SIDE**2), PATCH_SIDE)
    lowest = np.argsort(across**2 + down**2, kind="stable")[3 : CODE_BITS + 3]
    phases = (_GRID[:2, :, None] + 1) * np.pi / 2
    waves = np.cos(phases[0] * across[lowest]) * np.cos(phases[1] * down[lowest])
    waves *= _WINDOW[:, None]
    return (waves - np.outer(_WINDOW, waves.sum(axis=0)) / _WINDOW.sum()).astype(np.float32)


_COSINES = _cosines()


def shrunk(picture: Picture) -> Picture:
    """Shrink the picture, if need be, to the largest size at which keypoints are sought."""
    return _resized(picture, LEVEL_SIDES[0]) if picture.size > LEVEL_SIDES[0] ** 2 else picture


def thumbnail(picture: Picture) -> NDArray[np.uint8]:
    """Shrink the picture to a thumbnail with grey levels from 1 to 255, and `FILL` for padding."""
    small = np.maximum(stretched(_resized(picture, min(THUMBNAIL_SIDE, picture.size**0.5))), 1)
    return small if small.size < LEAST_FILLED else np.where(_fill(small), FILL, small)


def _fill(small: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """A mask of the flat corners around a rotated or round picture, which are not compared.

    Nothing is masked if the picture itself would cover 40% of the thumbnail or less.
    """
    corners = np.sort(small[[0, 0, -1, -1], [0, -1, 0, -1]])
    colour = corners[np.diff(corners).argmin()]
    content = cv2.findNonZero((abs(small - np.int16(colour)) > FILL_TOLERANCE).view(np.uint8))
    inside = np.zeros_like(small)
    if content is not None:
        cv2.fillConvexPoly(inside, cv2.convexHull(content), (1,))
    return (inside == 0) & (inside.mean() > 0.4)


def views(picture: Picture) -> NDArray:
    """Compute descriptors of the whole picture, one for each of its eight rotations and flips."""
    square = cv2.resize(picture, (PATCH_SIDE, PATCH_SIDE), interpolation=cv2.INTER_AREA)
    return _patches(np.pad(_SYMMETRIES, [(0, 0), (0, 0), (0, 1)]), square[_ROWS, _COLUMNS])


def spots(picture: Picture) -> NDArray:
    """Compute descriptors and positions of the picture's strongest blobs, at several scales."""
    sides = LEVEL_SIDES[1.5 * picture.size**0.5 >= LEVEL_SIDES]
    quotas = (sides * SPOTS_PER_SIDE).astype(int)
    frames = np.empty((quotas.sum(), 2, 3))
    samples = np.empty((len(frames), PATCH_SIDE, PATCH_SIDE), np.float32)
    count = 0
    for side, quota in zip(sides.tolist(), quotas.tolist(), strict=True):
        picture = _resized(picture, side)
        smooth = cv2.GaussianBlur(picture, (9, 9), BLOB_SIGMA)
        space = np.zeros(smooth.shape, np.float32), np.empty((quota, 3))
        count += sample_blobs(smooth, frames[count:], samples[count:], *space)
    return _patches(frames[:count], samples[:count])


def _resized(picture: Picture, side: float) -> Picture:
    """The picture resized to about `side` squared pixels, keeping its shape within limits."""
    aspect = min(max((picture.shape[1] / picture.shape[0]) ** 0.5, 1 / 4), 4)
    size = max(round(side * aspect), 2), max(round(side / aspect), 2)
    method = cv2.INTER_AREA if picture.size > 2 * side**2 else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(picture, size, interpolation=method), np.float32)


def _patches(frames: NDArray, samples: NDArray[np.float32]) -> NDArray:
    signs = samples.reshape(-1, PATCH_SIDE**2) @ _COSINES > 0
    patches = np.empty(len(frames), PATCH)
    patches["code"] = np.packbits(signs, axis=1, bitorder="little").view("<u8")
    patches["frame"] = np.round(frames * FRAME_UNIT)
    return patches
