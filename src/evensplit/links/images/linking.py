"""Finds duplicate and near-duplicate images from their fingerprints alone.

Descriptors of whole images are matched first, which finds resized and recompressed copies. Those of
keypoints are then matched between the groups so far, which finds crops and rotations. A match only
makes a pair a candidate: the aligned thumbnails decide, whatever other images there are.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.links.forest import Pairs, collapse, group_numbers, merged
from evensplit.links.images.alignment import compare_pairs
from evensplit.links.images.candidates import Candidates, find_candidates
from evensplit.links.images.image_records import Patches, Thumbnails, read_thumbnails
from evensplit.model.buffers import codes_of, release_memory
from evensplit.workers import run_each

DETAIL_PIXELS = (150, 600, 2200)
"""The amounts of overlapping detail, in pixels, at which `LEAST_CORRELATION` is given.

Lower links fainter copies of small or plain pictures, and more look-alikes: see the `images`
benchmark.
"""
LEAST_CORRELATION = (0.99, 0.9, 0.72)
"""The correlation at which two images count as copies, for each amount in `DETAIL_PIXELS`.

Tiny or plain pictures need more, since they agree more easily by chance.
"""
MOST_REFUSALS = 3
"""An image's other candidates are skipped after this many failed comparisons, to save time."""
PAIRS_PER_TASK = 256
"""The pairs aligned per task. More has less overhead, and shares the work less evenly."""
_TITLE = "Comparing images"


def link_images(sketches: pa.Table) -> Pairs:
    """Find pairs of rows whose images have equal bytes or show the same picture.

    Equal bytes have similarity 1, and other pairs the correlation of their aligned thumbnails. Not
    every pair within a group of copies is listed. The groups do not depend on row order.
    """
    has_pixels = sketches["width"].fill_null(0).to_numpy() > 0
    hashes = sketches["hash"].combine_chunks().dictionary_encode()
    ranks = np.append(pc.rank(hashes.dictionary), np.uint64(0))[codes_of(hashes)]
    _, repeats = collapse(ranks)
    rows = np.flatnonzero(has_pixels)
    rows = rows[np.unique(ranks[rows], return_index=True)[1]].astype(np.int32)
    return merged(repeats, _near_links(sketches, rows)) if len(rows) > 1 else repeats


class _Compared(NamedTuple):
    pairs: NDArray[np.int32]
    correlations: NDArray[np.float64]
    mismatches: NDArray[np.float64]
    """1 - correlation, as a share of what is allowed. A pair above 1 is refused."""


def _near_links(sketches: pa.Table, rows: NDArray) -> Pairs:
    release_memory()
    groups = np.arange(len(rows), dtype=np.int32)
    stages = []
    for kind in ("views", "spots"):
        candidates = find_candidates(Patches(sketches[kind], rows), groups)
        compared, groups = _compare(candidates, read_thumbnails(sketches, rows), groups)
        stages.append(compared)
    compared = _Compared(*map(np.concatenate, zip(*stages, strict=True)))
    linked = compared.mismatches <= 1
    first, second = np.sort(rows[compared.pairs[linked]]).T
    return Pairs(first, second, np.minimum(compared.correlations[linked], 0.999, dtype=np.float32))


def _compare(
    candidates: Candidates, thumbnails: Thumbnails, groups: NDArray[np.int32]
) -> tuple[_Compared, NDArray[np.int32]]:
    """Align and score candidate pairs of images. Returns the scores, and the merged `groups`.

    In each round, every image is compared with its likeliest untried partner in another group,
    until it has failed `MOST_REFUSALS` times. Pairs that were never compared score NaN.
    """
    pairs = candidates.pairs
    correlations, mismatches = np.full((2, len(pairs)), np.nan)
    while True:
        refusals = np.bincount(pairs[mismatches > 1].ravel(), minlength=len(groups))
        waiting = np.flatnonzero(
            np.isnan(mismatches) & (groups[pairs[:, 0]] != groups[pairs[:, 1]])
        )
        images, firsts = np.unique(pairs[waiting], return_index=True)
        nominated = np.unique(waiting[firsts[refusals[images] < MOST_REFUSALS] // 2])
        if not nominated.size:
            return _Compared(pairs, correlations, mismatches), groups
        tasks = np.array_split(nominated, len(nominated) // PAIRS_PER_TASK + 1)
        measured = run_each(partial(_measure, candidates, thumbnails), tasks, title=_TITLE)
        correlations[nominated], mismatches[nominated] = np.hstack(measured)
        first, second = groups[pairs[mismatches <= 1]].T
        groups = group_numbers(first, second, len(groups))[groups]


def _measure(candidates: Candidates, thumbnails: Thumbnails, chosen: NDArray) -> NDArray:
    correlations, pixels = compare_pairs(thumbnails, *(field[chosen] for field in candidates))
    allowed = 1 - np.interp(pixels, DETAIL_PIXELS, LEAST_CORRELATION)
    return np.stack([correlations, (1 - correlations) / allowed])
