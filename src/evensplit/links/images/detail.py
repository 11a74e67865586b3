"""Extracts a thumbnail's fine detail by a band-pass filter, and normalises its local contrast.

Each part of a picture then counts by its area, so a bold watermark or outline cannot outweigh the
rest, and a change of brightness or colour matters little.
"""

import numpy as np
from numpy.typing import NDArray

from evensplit.compiled import inner_kernel, kernel, kernel_step
from evensplit.links.images.image_records import FILL

NOISE = 1.0
"""Detail below this many grey levels is not amplified, so that noise stays faint."""


@kernel
def detail(thumbnail: NDArray, height: int, width: int) -> NDArray:
    """Shrink a thumbnail to this size, band-pass filter it, and normalise its local contrast.

    The result is NaN on and near padding, which the thumbnail marks as `FILL`.
    """
    smooth, wide = blank(height, width), blank(height, width)
    energy, spare = blank(height, width), blank(height, width)
    _shrink(thumbnail, smooth)
    _blur(smooth, np.int64(1), spare, smooth)
    _blur(smooth, np.int64(2), spare, wide)
    for y in range(height):
        for x in range(width):
            smooth[y, x] -= wide[y, x]
            energy[y, x] = 0 if np.isnan(smooth[y, x]) else smooth[y, x] * smooth[y, x]
    _blur(energy, np.int64(4), spare, energy)
    for y in range(height):
        for x in range(width):
            smooth[y, x] /= np.sqrt(energy[y, x] + np.float32(NOISE**2))
    return smooth


@kernel
def blank(height: int, width: int) -> NDArray:
    return np.empty((height, width), np.float32)


@inner_kernel
def _shrink(picture: NDArray, shrunk: NDArray) -> None:
    """Fill `shrunk` with `picture` scaled down, averaging by area."""
    down, across = picture.shape[0] / shrunk.shape[0], picture.shape[1] / shrunk.shape[1]
    for y in range(shrunk.shape[0]):
        for x in range(shrunk.shape[1]):
            total = 0.0
            for row in range(int(y * down), int((y + 1) * down + 0.999)):
                for column in range(int(x * across), int((x + 1) * across + 0.999)):
                    grey = np.nan if picture[row, column] == FILL else picture[row, column]
                    total += _share(row, y, down) * _share(column, x, across) * grey
            shrunk[y, x] = total / (down * across)


@kernel_step
def _share(source: int, target: int, step: float) -> float:
    """How much of a source pixel lies in a target pixel that is `step` times as long."""
    return min(source + 1.0, (target + 1) * step) - max(source * 1.0, target * step)


@inner_kernel
def _blur(picture: NDArray, passes: np.int64, half: NDArray, blurred: NDArray) -> None:
    """Blur `picture` into `blurred` by a 1-2-1 filter, `passes` times. `half` is scratch."""
    height, width = picture.shape
    for _ in range(passes):
        for y in range(height):
            above, row, below = picture[y - (y > 0)], picture[y], picture[y + (y < height - 1)]
            for x in range(width):
                half[y, x] = _mix(above[x], row[x], below[x])
        for y in range(height):
            row, out = half[y], blurred[y]
            for x in range(width - 2):
                out[x + 1] = _mix(row[x], row[x + 1], row[x + 2])
            out[0], out[-1] = _mix(row[0], row[0], row[1]), _mix(row[-2], row[-1], row[-1])
        picture = blurred


@kernel_step
def _mix(before: np.float32, middle: np.float32, after: np.float32) -> np.float32:
    return (before + middle + middle + after) * np.float32(0.25)
