"""Finds candidate pairs of images: those whose matching patches agree on one affine map."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.compiled import inner_kernel, kernel, kernel_step
from evensplit.links.images.geometry import eliminate
from evensplit.links.images.image_records import FRAME_UNIT, Patches
from evensplit.links.images.nearest_codes import FARTHEST, KEPT, nearest_codes

LEAST_EVIDENCE = 24
"""The least total weight of matching patches for two images to be compared in full.

A match weighs `FARTHEST` less its Hamming distance. Lower finds fainter copies, and aligns more
pairs in vain.
"""
PROPOSALS = 6
"""The most patch matches tried as the starting point for the affine map between two images.

More finds the map among more false matches, and is slower.
"""
CANDIDATES_PER_IMAGE = 12
"""The most candidate copies per image. More finds copies among many look-alikes, and is slower."""


class Candidates(NamedTuple):
    """Pairs of images to compare, likeliest first, each with a first guess at its alignment."""

    pairs: NDArray[np.int32]
    maps: NDArray[np.float64]
    """Per pair, the 2 x 3 affine map from the first image to the second. Both span -1 to 1."""


class _Matches(NamedTuple):
    """For each image patch, the most similar patches of other images, and weights (0 for none)."""

    patches: NDArray[np.int32]
    weights: NDArray[np.uint8]


def find_candidates(patches: Patches, groups: NDArray[np.int32]) -> Candidates:
    """Find pairs of images that may be copies, as their matching patches agree on an affine map.

    Each image proposes at most `CANDIDATES_PER_IMAGE` others. Two images with the same number in
    `groups` are already linked, and are not paired.
    """
    neighbours, distances = nearest_codes(patches.read("code"), groups[patches.images])
    matches = _Matches(neighbours, np.subtract(FARTHEST, distances, out=distances))
    starts = np.searchsorted(patches.images, np.arange(len(groups) + 1, dtype=np.int32))
    partners = np.full((len(groups), CANDIDATES_PER_IMAGE), -1, np.int32)
    _choose_partners(patches.images, starts, matches, np.zeros(len(groups), np.int64), partners)
    pairs = np.column_stack([np.nonzero(partners >= 0)[0], partners[partners >= 0]]).astype(
        np.int32
    )
    maps, evidence = np.zeros((len(pairs), 2, 3)), np.zeros(len(pairs), np.int64)
    _fit_pairs(patches.read("frame"), starts, matches, pairs, maps, evidence)
    order = np.argsort(-evidence, kind="stable")[: np.count_nonzero(evidence >= LEAST_EVIDENCE)]
    _, firsts = np.unique(np.sort(pairs[order]).view(np.int64), return_index=True)
    order = order[np.sort(firsts)]
    return Candidates(pairs[order], maps[order])


@inner_kernel
def _choose_partners(
    images: NDArray, starts: NDArray, matches: _Matches, totals: NDArray, partners: NDArray
) -> None:
    """Fill each image's row of `partners` with the images whose patches match its own best.

    `images` has each patch's image, and `starts` each image's first patch. Images with too little
    total weight in `matches` are left out. `totals` is zeroed scratch.
    """
    for image in range(len(partners)):
        for patch in range(starts[image], starts[image + 1]):
            for place in range(KEPT):
                totals[images[matches.patches[patch, place]]] += matches.weights[patch, place]
        for rank in range(CANDIDATES_PER_IMAGE):
            highest = LEAST_EVIDENCE - 1
            for patch in range(starts[image], starts[image + 1]):
                for place in range(KEPT):
                    other = images[matches.patches[patch, place]]
                    if totals[other] > highest:
                        partners[image, rank], highest = other, totals[other]
            if highest < LEAST_EVIDENCE:
                break
            totals[partners[image, rank]] = 0
        for patch in range(starts[image], starts[image + 1]):
            for place in range(KEPT):
                totals[images[matches.patches[patch, place]]] = 0


@kernel
def _fit_pairs(
    frames: NDArray,
    starts: NDArray,
    matches: _Matches,
    pairs: NDArray,
    maps: NDArray,
    evidence: NDArray,
) -> None:
    system = np.zeros((3, 5))
    for pair in range(len(pairs)):
        start, end, partner = starts[pairs[pair, 0]], starts[pairs[pair, 0] + 1], pairs[pair, 1]
        shared, count = np.empty(((end - start) * KEPT, 3), np.int64), 0
        for patch in range(start, end):
            for place in range(KEPT):
                other, weight = matches.patches[patch, place], matches.weights[patch, place]
                if weight and starts[partner] <= other < starts[partner + 1]:
                    shared[count, 0], shared[count, 1], shared[count, 2] = patch, other, weight
                    count += 1
        evidence[pair] = _consensus(frames, shared[:count], system, maps[pair])


@inner_kernel
def _consensus(frames: NDArray, shared: NDArray, system: NDArray, best: NDArray) -> int:
    """Fit an affine map to two images' matching patches by RANSAC, and write it to `best`.

    `shared` has rows of patch, other patch and weight. Returns the total weight of the inliers.
    """
    best_weight = 0
    for anchor in range(0, len(shared), len(shared) // PROPOSALS + 1):
        weight = _refit(frames, shared[anchor : anchor + 1], shared[anchor, 0], np.inf, system)
        for slack in (0.3, 0.1):
            weight = weight and _refit(frames, shared, shared[anchor, 0], slack, system)
        if weight > best_weight:
            best_weight = weight
            for row in range(2):
                for column in range(3):
                    best[row, column] = system[column, 3 + row]
    return best_weight


@inner_kernel
def _refit(frames: NDArray, shared: NDArray, anchor: int, slack: float, system: NDArray) -> int:
    """Refit the affine map in `system` to its inlier patch matches, and return their total weight.

    `shared` has rows of patch, other patch and weight, and `frames` each patch's position and axes.
    The tolerance grows by `slack` times the distance from patch `anchor`, where the map is known
    best.
    """
    x = system[0, 3], system[1, 3], system[2, 3]
    y = system[0, 4], system[1, 4], system[2, 4]
    system[:] = 0
    total = 0
    for match in range(len(shared)):
        own, other = frames[shared[match, 0]], frames[shared[match, 1]]
        reach = _length(
            1.0 * own[0, 2] - frames[anchor, 0, 2], 1.0 * own[1, 2] - frames[anchor, 1, 2]
        )
        size = _length(1.0 * other[0, 0], 1.0 * other[1, 0])
        if slack == np.inf or (
            _miss(x, y, _terms(own, other, 2)) < 0.25 * size + slack * reach
            and _miss(x, y, _terms(own, other, 0)) + _miss(x, y, _terms(own, other, 1)) < 1.2 * size
        ):
            total += shared[match, 2]
            _add_match(own, other, shared[match, 2], system)
    eliminate(system)
    return total


@kernel_step
def _add_match(own: NDArray, other: NDArray, weight: int, system: NDArray) -> None:
    """Add a pair of matching image patches to `system`, the normal equations for an affine map.

    `own` and `other` have each patch's two axes and centre as columns. The axes count a little too,
    so that one match determines a map.
    """
    for column in range(3):
        terms, share = _terms(own, other, column), 1.0 if column == 2 else 0.1
        for row in range(3):
            for term in range(5):
                system[row, term] += weight * share * terms[row] * terms[term]


@inner_kernel
def _terms(own: NDArray, other: NDArray, column: int) -> tuple[float, ...]:
    """Return the inputs (x, y, shift) and targets (x, y) of one equation for an affine map.

    `column` picks an axis (0 or 1) or the centre (2) of the matching patches `own` and `other`.
    """
    x, y, shifts = own[0, column] * 1.0, own[1, column] * 1.0, FRAME_UNIT * 1.0 * (column == 2)
    return x, y, shifts, other[0, column] * 1.0, other[1, column] * 1.0


@kernel_step
def _miss(x: tuple[float, ...], y: tuple[float, ...], terms: tuple[float, ...]) -> float:
    across = x[0] * terms[0] + x[1] * terms[1] + x[2] * terms[2] - terms[3]
    return _length(across, y[0] * terms[0] + y[1] * terms[1] + y[2] * terms[2] - terms[4])


@kernel_step
def _length(x: float, y: float) -> float:
    return np.sqrt(x * x + y * y)
