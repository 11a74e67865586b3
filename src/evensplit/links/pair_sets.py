"""Converts pairs of similar rows to a `LinkSet`."""

from collections.abc import Callable

import numpy as np

from evensplit.links.forest import Pairs, group_numbers, union
from evensplit.links.link_sets import LinkSet
from evensplit.options.columns import ColumnOptions

_LARGE_SHARE, _LARGE_ROWS = 0.01, 10
"""A group of copies is large if it has over this share of the items, and over this many.

Lower keeps close copies together in smaller groups that get cut, at the cost of two more searches.
"""
_STRICTER = (1 / 3, 2 / 3)
"""The stricter thresholds to try, as fractions of the way from the requested one to 1."""


def pair_links(column: str, pairs: Pairs, options: ColumnOptions) -> LinkSet:
    """Convert similar pairs to a `LinkSet`, in which the two rows of each pair share an id.

    Rows that are exactly equal share one id among them all.
    """
    is_equal = pairs.similarity == 1
    firsts, code_of_equal = np.unique(pairs.first[is_equal], return_inverse=True)
    first, second, similarity = (part[~is_equal] for part in pairs)
    code_of_pair = len(firsts) + np.arange(len(first))
    codes = [np.arange(len(firsts)), code_of_equal, code_of_pair, code_of_pair]
    return LinkSet(
        "near_copy",
        column,
        np.concatenate(codes, dtype=np.int32),
        rows=np.concatenate([firsts, pairs.second[is_equal], first, second], dtype=np.int32),
        similarity=np.concatenate([np.ones(len(firsts)), similarity], dtype=np.float32),
        is_named=options.near_copies == "together",
    )


def fit_to_tighten(link: Callable[[float], Pairs], similarity: float, n_items: int) -> Pairs:
    """Return the pairs from `link(similarity)`, and from higher thresholds if a group is large.

    `link` lists only enough pairs to connect each group of similar items. A large group may later
    have its weakest pairs cut, which would otherwise part close copies joined through a distant
    one.
    """
    pairs = link(similarity)
    sizes = np.bincount(group_numbers(pairs.first, pairs.second, n_items))
    if sizes.max(initial=0) <= max(_LARGE_ROWS, _LARGE_SHARE * n_items):
        return pairs
    if pairs.similarity.min() == 1:
        return pairs
    return union(pairs, *(link(similarity + step * (1 - similarity)) for step in _STRICTER))
