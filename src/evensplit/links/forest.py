"""Stores pairs of similar rows, and a union-find that keeps only the pairs that join two groups."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.compiled import kernel_step
from evensplit.model.union_find import link_rows, unite


class Pairs(NamedTuple):
    """Pairs of linked rows, with `first < second`, and the similarity of each pair.

    The list need not be complete: other pairs in a group may be as similar.
    """

    first: NDArray[np.int32]
    second: NDArray[np.int32]
    similarity: NDArray[np.float32]

    @classmethod
    def none(cls) -> "Pairs":
        return cls(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.float32))

    def among(self, rows: NDArray) -> "Pairs":
        """Renumber the pairs, replacing each index `i` by `rows[i]`, and drop any self-pairs."""
        one, other = rows[self.first].astype(np.int32), rows[self.second].astype(np.int32)
        return _ordered(one, other, self.similarity).where(one != other)

    def where(self, is_kept: NDArray) -> "Pairs":
        return Pairs(self.first[is_kept], self.second[is_kept], self.similarity[is_kept])


class Forest(NamedTuple):
    """A union-find structure that also records the pair, and its similarity, behind each merge.

    A pair is stored at the index of the root that was merged into another.
    """

    parent: NDArray[np.int32]
    one: NDArray[np.int32]
    other: NDArray[np.int32]
    similarity: NDArray[np.float32]


def new_forest(n_items: int) -> Forest:
    one, other = np.zeros((2, n_items), np.int32)
    return Forest(np.arange(n_items, dtype=np.int32), one, other, np.zeros(n_items, np.float32))


def pairs_of(forest: Forest, rows: NDArray) -> Pairs:
    """Return the pairs that caused the union-find's merges, with item `i` renumbered `rows[i]`."""
    used = forest.one != forest.other
    return _ordered(rows[forest.one[used]], rows[forest.other[used]], forest.similarity[used])


def collapse(hashes: NDArray[np.uint64]) -> tuple[NDArray[np.int32], Pairs]:
    """Deduplicate rows by hash. Returns each hash's first row, and pairs from it to its repeats.

    Rows whose hash is 0 are skipped.

    The rows come in the order of their hashes. So a search that follows them does the same
    work, and finds the same groups, however the input was ordered or partitioned.
    """
    order = np.argsort(hashes).astype(np.int32)[len(hashes) - np.count_nonzero(hashes) :]
    ordered = hashes[order]
    is_new = np.ones(len(order), bool)
    is_new[1:] = ordered[1:] != ordered[:-1]
    distinct = np.minimum.reduceat(order, np.flatnonzero(is_new))
    firsts = distinct[np.cumsum(is_new) - 1]
    repeats = firsts != order
    return distinct, _ordered(firsts[repeats], order[repeats], np.ones(repeats.sum(), np.float32))


def merged(*parts: Pairs) -> Pairs:
    """Concatenate lists of pairs, and sort them by row number."""
    first, second, similarity = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(first.astype(np.int64) << 32 | second)
    return Pairs(first[order], second[order], similarity[order])


def union(*parts: Pairs) -> Pairs:
    """Concatenate and sort lists of pairs, keeping only the first occurrence of each pair."""
    first, second, similarity = map(np.concatenate, zip(*parts, strict=True))
    _, kept = np.unique(first.astype(np.int64) << 32 | second, return_index=True)
    return Pairs(first[kept], second[kept], similarity[kept])


def group_numbers(first: NDArray, second: NDArray, n_rows: int) -> NDArray[np.int32]:
    """Label each row with its connected component, given the edges `first[i]` to `second[i]`.

    Components are numbered by first appearance.
    """
    pairs = np.arange(len(first), dtype=np.int32).repeat(2)
    return link_rows([pairs], n_rows, [np.column_stack([first, second]).ravel()])


def _ordered(one: NDArray, other: NDArray, similarity: NDArray[np.float32]) -> Pairs:
    return Pairs(np.minimum(one, other), np.maximum(one, other), similarity)


@kernel_step
def join(forest: Forest, one: int, other: int, similarity: float) -> None:
    high = unite(forest.parent, one, other)
    if high >= 0:
        forest.one[high], forest.other[high], forest.similarity[high] = one, other, similarity
