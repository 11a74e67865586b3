"""Finds vectors with a high cosine similarity: exactly on small data, by k-means on large."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from evensplit.compiled import inner_kernel
from evensplit.links.forest import (
    Forest,
    Pairs,
    collapse,
    join,
    merged,
    new_forest,
    pairs_of,
)
from evensplit.links.text.grams import ODD, mixed
from evensplit.model.union_find import root_of
from evensplit.options.columns import EMBEDDING_SIMILARITY

MOST_EXACT = 20_000
"""Up to this many distinct vectors, comparing all pairs is about as quick as an index."""

_BLOCK = 1024
"""The vectors on each side of one matrix product. More has less overhead, and takes more memory."""
_ROUNDING = 1e-6
"""Rounding slack for a cosine. Without it, a similarity of 1 would miss parallel vectors."""
_PRODUCT_ROUNDING = 1e-4
"""Rounding slack for a float32 matrix product, which varies by processor and threads."""
_TRAINING_PER_CELL, _TRAINING_ROUNDS = 32, 4
"""The vectors per cluster that k-means is fitted on, and its iterations.

More gives tighter clusters, so that fewer near pairs are missed, and takes longer.
"""


def link_embeddings(
    vectors: NDArray, similarity: float = EMBEDDING_SIMILARITY, most_exact: int = MOST_EXACT
) -> Pairs:
    """Find pairs of rows of a 2-D array whose cosine similarity is at least `similarity`.

    Only enough pairs to connect each group are returned. With over `most_exact` distinct vectors,
    the search is approximate and may miss pairs. The groups do not depend on row order.

    A vector of zeros, or with a NaN or an infinity, is linked to nothing.

    >>> link_embeddings(np.array([[1, 0], [0, 1], [2, 0.1]])).second
    array([2], dtype=int32)
    """
    units, hashes = _unit_vectors(vectors)
    rows, equal = collapse(hashes)
    forest = new_forest(len(units))
    if len(rows) <= most_exact:
        for start in range(0, len(rows), _BLOCK):
            _link_between(units, rows[start : start + _BLOCK], rows[start:], similarity, forest)
    else:
        for members, visitors in _cells(units, rows, similarity):
            _link_between(units, members, visitors, similarity, forest)
    return merged(equal, pairs_of(forest, np.arange(len(units), dtype=np.int32)))


def _unit_vectors(vectors: NDArray) -> tuple[NDArray[np.float32], NDArray[np.uint64]]:
    """The vectors at length 1, and a hash of each, which is 0 for a zero or invalid vector."""
    units, hashes = np.zeros(vectors.shape, np.float32), np.zeros(len(vectors), np.uint64)
    for start in range(0, len(vectors), _BLOCK):
        block = slice(start, start + _BLOCK)
        _normalise(np.array(vectors[block], np.float64, order="C"), units[block], hashes[block])
    return units, hashes


def _cells(units: NDArray, rows: NDArray, similarity: float) -> Iterator[tuple[NDArray, NDArray]]:
    """Cluster the vectors by k-means, and yield each cluster's rows and those to compare them with.

    A row is compared with the rows of its own cluster and of the next nearest ones. Comparing in
    blocks is quicker than a query per row, and has no limit on neighbours.
    """
    import faiss

    n_cells = min(len(rows), 2 * math.isqrt(len(rows)))
    n_probes = min(n_cells, max(10, round(200 * (1 - similarity))))
    clusters = faiss.Kmeans(
        units.shape[1], n_cells, niter=_TRAINING_ROUNDS, spherical=True, min_points_per_centroid=1
    )
    clusters.train(units[rows[: _TRAINING_PER_CELL * n_cells]])
    blocks = np.array_split(rows, math.ceil(len(rows) / (16 * _BLOCK)))
    nearest = np.concatenate([clusters.index.search(units[block], n_probes)[1] for block in blocks])
    visits = np.argsort(nearest.ravel(), kind="stable")
    for cell in np.split(visits, np.cumsum(np.bincount(nearest.ravel()))[:-1]):
        visitors, ranks = np.divmod(cell, n_probes)
        yield rows[visitors[ranks == 0]], rows[visitors]


def _link_between(
    units: NDArray, some: NDArray, others: NDArray, similarity: float, forest: Forest
) -> None:
    for start in range(0, len(some), _BLOCK):
        left = some[start : start + _BLOCK]
        vectors = units[left]
        for other_start in range(0, len(others), _BLOCK):
            right = others[other_start : other_start + _BLOCK]
            _link_block(units, left, right, vectors @ units[right].T, float(similarity), forest)


@inner_kernel
def _normalise(vectors: NDArray[np.float64], units: NDArray[np.float32], hashes: NDArray) -> None:
    for row in range(len(vectors)):
        largest = squares = 0.0
        for value in vectors[row]:
            largest = max(largest, abs(value))
        for value in vectors[row]:
            squares += (value / largest) ** 2
        if not squares > 0:  # Zeros and infinities have made it NaN too.
            continue
        length, state = math.sqrt(squares), ODD
        for place in range(vectors.shape[1]):
            value = vectors[row, place] / largest / length
            units[row, place] = value
            state = mixed(state + np.uint64(np.int64(value * 2**40)))
        hashes[row] = state | np.uint64(1)


@inner_kernel
def _link_block(
    units: NDArray, left: NDArray, right: NDArray, rough: NDArray, least: float, forest: Forest
) -> None:
    """Merge, in the union-find `forest`, `left` and `right` rows whose cosine is at least `least`.

    `units` has the vectors at length 1. `rough` has the float32 cosines of `left` by `right`, and
    those that are high enough are recomputed in double precision.
    """
    bar = np.float32(least - _PRODUCT_ROUNDING)
    for line in range(len(left)):
        n_high = 0
        for column in range(len(right)):
            n_high += rough[line, column] >= bar
        for column in range(len(right) if n_high else 0):
            one, other = left[line], right[column]
            if rough[line, column] < bar:
                continue
            if root_of(forest.parent, one) == root_of(forest.parent, other):
                continue
            cosine = 0.0
            for place in range(units.shape[1]):
                cosine += np.float64(units[one, place]) * np.float64(units[other, place])
            if cosine >= least - _ROUNDING:
                join(forest, one, other, min(cosine, 1.0))
