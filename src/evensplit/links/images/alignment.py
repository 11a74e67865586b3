"""Aligns pairs of thumbnails by an affine map, and measures the correlation of their detail."""

import numpy as np
from numpy.typing import NDArray

from evensplit.compiled import inner_kernel, kernel, kernel_step
from evensplit.links.images.detail import blank, detail
from evensplit.links.images.geometry import eliminate, warp
from evensplit.links.images.image_records import SMALLEST_SIDE, Thumbnails

LEAST_OVERLAP = 0.2
"""The share of each picture's area that must overlap for two pictures to be compared.

Half of that overlap may be lost to padding and edges.
"""
MOST_STEPS = 8
"""Alignment steps per pair. More would refine a poor first guess, at more time per pair."""
LEAST_GAIN = 0.005
"""Alignment stops once a step raises the correlation by less than this."""


def compare_pairs(thumbnails: Thumbnails, pairs: NDArray, maps: NDArray) -> tuple[NDArray, NDArray]:
    """Align each pair of thumbnails, starting from the affine `maps`, and compare them.

    Returns each pair's correlation, and about how many overlapping pixels have detail. Both are 0
    for a pair that overlaps too little, or is too small, to be aligned.
    """
    sizes = np.diff(thumbnails.starts)[pairs]
    areas = np.abs(np.linalg.det(maps[:, :, :2]))
    possible = (areas > LEAST_OVERLAP) & (areas < 1 / LEAST_OVERLAP)
    # The picture with the coarser pixels goes first, and sets the grid for both.
    swap = possible & (areas * sizes[:, 1] < sizes[:, 0])
    pairs, maps = np.where(swap[:, None], pairs[:, ::-1], pairs), maps.copy()
    inverses = np.linalg.inv(maps[swap, :, :2])
    maps[swap] = np.concatenate([inverses, -inverses @ maps[swap, :, 2:]], axis=2)
    found = np.zeros((len(pairs), 2))
    _compare_each(thumbnails, pairs, maps, possible, found)
    return found[:, 0], found[:, 1]


@kernel
def _compare_each(
    thumbnails: Thumbnails, pairs: NDArray, maps: NDArray, possible: NDArray, found: NDArray
) -> None:
    system = np.empty((6, 7))
    for pair in range(len(pairs)):
        coarse, fine = (
            _thumbnail(thumbnails, pairs[pair, 0]),
            _thumbnail(thumbnails, pairs[pair, 1]),
        )
        (height, width), affine = coarse.shape, maps[pair]
        across = min(fine.shape[1], 1 / np.hypot(affine[0, 0] / width, affine[0, 1] / height))
        down = min(fine.shape[0], 1 / np.hypot(affine[1, 0] / width, affine[1, 1] / height))
        if possible[pair] and across >= SMALLEST_SIDE and down >= SMALLEST_SIDE:
            fixed, moving = detail(coarse, height, width), detail(fine, round(down), round(across))
            _align(fixed, moving, affine, blank(height, width), system, found[pair])


@kernel
def _thumbnail(thumbnails: Thumbnails, image: int) -> NDArray:
    pixels = thumbnails.pixels[thumbnails.starts[image] : thumbnails.starts[image + 1]]
    return pixels.reshape(-1, thumbnails.widths[image])


@inner_kernel
def _align(
    fixed: NDArray,
    moving: NDArray,
    affine: NDArray,
    warped: NDArray,
    system: NDArray,
    best: NDArray,
) -> None:
    """Refine `affine`, in place, so that the thumbnail `moving` lies over `fixed`.

    Takes Gauss-Newton steps until the correlation stops rising or the overlap gets too small.
    Writes the highest correlation, and the pixels of detail behind it, to `best`. `warped` and
    `system` are working space.
    """
    for _ in range(MOST_STEPS):
        warp(moving, affine, warped, np.bool_(False))
        correlation, pixels, overlap = _correlation(fixed, warped)
        area = abs(affine[0, 0] * affine[1, 1] - affine[0, 1] * affine[1, 0])
        if not (
            correlation > best[0] + LEAST_GAIN and overlap * min(1.0, area) > LEAST_OVERLAP / 2
        ):
            return
        best[0], best[1] = correlation, pixels
        _solve_step(fixed, warped, system)
        for row in range(2):
            across, down = affine[row, 0], affine[row, 1]
            for column in range(3):
                affine[row, column] += across * system[column, 6] + down * system[3 + column, 6]


@kernel_step
def _correlation(fixed: NDArray, warped: NDArray) -> tuple[float, float, float]:
    """Compare two pictures where neither is NaN.

    Returns their correlation, their joint energy (taken as the number of pixels with detail), and
    the share of `fixed` that overlaps.
    """
    product = fixed_energy = warped_energy = 0.0
    count = 0
    for y in range(fixed.shape[0]):
        for x in range(fixed.shape[1]):
            if not np.isnan(fixed[y, x] + warped[y, x]):
                product += fixed[y, x] * warped[y, x]
                fixed_energy += fixed[y, x] * fixed[y, x]
                warped_energy += warped[y, x] * warped[y, x]
                count += 1
    energy = np.sqrt(fixed_energy * warped_energy)
    return product / energy, energy, count / fixed.size


@kernel_step
def _solve_step(fixed: NDArray, warped: NDArray, system: NDArray) -> None:
    """Compute one Gauss-Newton update of the affine map, into the last column of `system`.

    It uses the mean gradient of both pictures, at a third of the pixels.
    """
    height, width = fixed.shape
    system[:] = 0
    for y in range(1, height - 1):
        for x in range(1 + y % 3, width - 1, 3):
            across = fixed[y, x + 1] - fixed[y, x - 1] + warped[y, x + 1] - warped[y, x - 1]
            down = fixed[y + 1, x] - fixed[y - 1, x] + warped[y + 1, x] - warped[y - 1, x]
            error = np.float64(fixed[y, x] - warped[y, x])
            if not np.isnan(across + down + error):
                u, v = (2 * x + 1) / width - 1, (2 * y + 1) / height - 1
                dx, dy = across * width / 8, down * height / 8
                terms = (dx * u, dx * v, dx, dy * u, dy * v, dy, error)
                for row in range(6):
                    for term in range(7):
                        system[row, term] += terms[row] * terms[term]
    eliminate(system)
