"""Affine warping and a linear solver, in numba. Image coordinates run from -1 to 1 on both axes."""

import numpy as np
from numpy.typing import NDArray

from evensplit.compiled import inner_kernel, kernel_step


@inner_kernel
def warp(picture: NDArray, affine: NDArray, warped: NDArray, clamp: np.bool_) -> None:
    """Resample `picture` into `warped` through a 2 x 3 affine map, by bilinear interpolation.

    Points outside the picture take its nearest edge's value with `clamp`, and otherwise NaN.
    """
    height, width = warped.shape
    last_y, last_x = picture.shape[0] - 1.001, picture.shape[1] - 1.001
    half_y, half_x = picture.shape[0] / 2, picture.shape[1] / 2
    step_x, step_y = 2 * half_x * affine[0, 0] / width, 2 * half_y * affine[1, 0] / width
    for row in range(height):
        u, v = 1 / width - 1, (2 * row + 1) / height - 1
        x = (affine[0, 0] * u + affine[0, 1] * v + affine[0, 2] + 1) * half_x - 0.5
        y = (affine[1, 0] * u + affine[1, 1] * v + affine[1, 2] + 1) * half_y - 0.5
        for column in range(width):
            if 0 <= x <= last_x and 0 <= y <= last_y:
                warped[row, column] = _between(picture, x, y)
            elif clamp:
                warped[row, column] = _between(picture, _clip(x, last_x), _clip(y, last_y))
            else:
                warped[row, column] = np.nan
            x, y = x + step_x, y + step_y


@kernel_step
def _clip(value: float, highest: float) -> float:
    return 0.0 if value < 0 else highest if value > highest else value


@kernel_step
def _between(picture: NDArray, x: float, y: float) -> float:
    left, top = np.uint32(x), np.uint32(y)
    right, bottom = np.uint32(left + 1), np.uint32(top + 1)
    across, down = np.float32(x - left), np.float32(y - top)
    upper = picture[top, left] + across * (picture[top, right] - picture[top, left])
    lower = picture[bottom, left] + across * (picture[bottom, right] - picture[bottom, left])
    return upper + down * (lower - upper)


@inner_kernel
def eliminate(system: NDArray) -> None:
    """Solve A X = B in place by Gauss-Jordan elimination. `system` is [A, B], and B becomes X."""
    for pivot in range(len(system)):
        scale = 1 / system[pivot, pivot]
        for column in range(system.shape[1]):
            system[pivot, column] *= scale
        for row in range(len(system)):
            factor = system[row, pivot] * (row != pivot)
            for column in range(system.shape[1]):
                system[row, column] -= factor * system[pivot, column]
