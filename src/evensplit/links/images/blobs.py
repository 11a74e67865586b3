"""Finds blob keypoints ("spots") at one scale of a picture, and samples a patch around each."""

import numpy as np
from numpy.typing import NDArray

from evensplit.compiled import inner_kernel, kernel_step
from evensplit.links.images.geometry import warp

MARGIN = 5
"""The border, in pixels, in which no keypoint is sought. It must be at least `SPACING`.

More keeps patches further inside the picture, and leaves small pictures fewer keypoints.
"""
SPACING = 3
"""The radius, in pixels, in which a keypoint must be the strongest. More finds fewer of them."""
FAINTEST = 0.03
"""The least Hessian determinant of a keypoint. Lower finds them in plain pictures, and in noise."""
REACH = 12
"""Half the side, in pixels, of the patch that is sampled around a keypoint."""
PATCH_SIDE = 16
"""The samples along each side of a patch. More follows its detail better, and is slower."""
STEPS = (2 * np.arange(PATCH_SIDE) + 1) / PATCH_SIDE - 1
_BELL = np.exp(-4.5 * STEPS**2)


@inner_kernel
def sample_blobs(
    picture: NDArray, frames: NDArray, samples: NDArray, strengths: NDArray, peaks: NDArray
) -> int:
    """Detect the picture's strongest blob keypoints, and return how many were found.

    Writes the patch around each to `samples`, and its affine map into the picture to `frames`.

    `strengths` (zeros, like the picture) and `peaks` (three for each frame) are working space.
    """
    _hessian(picture, strengths)
    count = _strongest_peaks(strengths, peaks)
    for spot in range(count):
        _frame(picture, peaks[spot, 1], peaks[spot, 2], frames[spot], samples[spot])
    return count


@kernel_step
def _hessian(picture: NDArray, strengths: NDArray) -> None:
    """Fill `strengths` with the Hessian's determinant: high at blobs, 0 on straight edges."""
    for y in range(1, picture.shape[0] - 1):
        above, row, below, out = picture[y - 1], picture[y], picture[y + 1], strengths[y]
        for x in range(picture.shape[1] - 2):
            twice = row[x + 1] + row[x + 1]
            xy = (above[x] + below[x + 2] - above[x + 2] - below[x]) * np.float32(0.25)
            xx, yy = row[x] + row[x + 2] - twice, above[x + 1] + below[x + 1] - twice
            out[x + 1] = xx * yy - xy * xy


@kernel_step
def _strongest_peaks(strengths: NDArray, peaks: NDArray) -> int:
    """Write the highest local maxima to `peaks` as (strength, x, y), and return their number."""
    count = 0
    for y in range(MARGIN, strengths.shape[0] - MARGIN):
        for x in range(MARGIN, strengths.shape[1] - MARGIN):
            weakest = peaks[count - 1, 0] if count == len(peaks) else FAINTEST
            if strengths[y, x] > weakest and _is_peak(strengths, x, y):
                count += count < len(peaks)
                place = count - 1
                while place and peaks[place - 1, 0] < strengths[y, x]:
                    for field in range(3):
                        peaks[place, field] = peaks[place - 1, field]
                    place -= 1
                peaks[place, 0], peaks[place, 1], peaks[place, 2] = strengths[y, x], x, y
    return count


@kernel_step
def _is_peak(strengths: NDArray, x: int, y: int) -> bool:
    for radius in (1, SPACING):  # Most pixels lose to one next to them.
        for row in range(y - radius, y + radius + 1):
            for column in range(x - radius, x + radius + 1):
                if strengths[row, column] > strengths[y, x]:
                    return False
    return True


@kernel_step
def _frame(picture: NDArray, x: float, y: float, frame: NDArray, square: NDArray) -> None:
    """Sample the patch around (x, y) into `square`, rotated towards its brighter side.

    The patch is also flipped if need be, so that a turned or mirrored copy of the picture gives the
    same square. The affine map that was used is written to `frame`.
    """
    height, width = picture.shape
    across, down = 2 * REACH / width, 2 * REACH / height
    frame[0, 2], frame[1, 2] = (2 * x + 1) / width - 1, (2 * y + 1) / height - 1
    frame[0, 0], frame[0, 1], frame[1, 0], frame[1, 1] = across, 0, 0, down
    warp(picture, frame, square, np.bool_(True))
    cos, sin, lean = _moments(square)
    frame[0, 0], frame[0, 1] = across * cos, -across * sin * lean
    frame[1, 0], frame[1, 1] = down * sin, down * cos * lean
    warp(picture, frame, square, np.bool_(True))


@kernel_step
def _moments(square: NDArray) -> tuple[float, float, float]:
    """Return an image patch's orientation as (cosine, sine, flip), from its intensity moments.

    The angle points to its brighter side. The flip, 1 or -1, tells the patch from its mirror image.
    """
    x = y = xy = xx_minus_yy = 0.0
    for row in range(PATCH_SIDE):
        for column in range(PATCH_SIDE):
            u, v, mass = STEPS[column], STEPS[row], square[row, column] * _BELL[row] * _BELL[column]
            x, y = x + mass * u, y + mass * v
            xy, xx_minus_yy = xy + mass * u * v, xx_minus_yy + mass * (u * u - v * v)
    length = np.sqrt(x * x + y * y)
    cos, sin = (x / length, y / length) if length > 0 else (1.0, 0.0)
    return cos, sin, 1.0 if xy * (cos * cos - sin * sin) > xx_minus_yy * cos * sin else -1.0
