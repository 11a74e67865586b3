"""How far links reach across a split, and what a model would gain by following them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evensplit.diagnostics.audit.comparison import CountedSplit
from evensplit.links.link_sets import LinkSet
from evensplit.model.ranks import mid_ranks
from evensplit.model.union_find import link_rows
from evensplit.model.variables import MISSING, BinnedColumn, Variables

_TENTHS = 10


@dataclass(frozen=True)
class Crossing:
    """The entries of a link set whose id lies in several subsets."""

    ids: NDArray
    """Those ids, in rising order."""
    places: NDArray
    """Per entry: its place in `ids`."""
    rows: NDArray
    """Per entry, as is the next."""
    subsets: NDArray


class Worth(NamedTuple):
    """How often three guesses are right, for the held-out rows that are linked to the reference."""

    linked_right: float = np.nan
    """The labels of a linked row of the reference."""
    random_right: float = np.nan
    """Those of any of its rows."""
    commonest_right: float = np.nan
    """Its commonest labels."""


def as_groups(parts: Sequence[LinkSet], n_rows: int) -> LinkSet:
    """The first of these sets, with the whole groups that all of them make.

    A finder of similar pairs keeps only enough of them to join each group.
    """
    first = parts[0]
    if len(parts) == 1 and (first.rows is None or not len(first.rows)):
        return first
    groups = link_rows([one.codes for one in parts], n_rows, [one.rows for one in parts])
    return replace(first, codes=groups, rows=None, ids=None)


def find_crossing(one: LinkSet, assignment: NDArray) -> Crossing:
    ids, subsets = one.codes, one.per_entry(assignment)
    # The spare last place takes the rows without an id, which are numbered -1.
    some_subset = np.zeros(int(ids.max(initial=-1)) + 2, dtype=subsets.dtype)
    some_subset[ids] = subsets
    crosses = np.zeros(len(some_subset), dtype=bool)
    crosses[ids[some_subset[ids] != subsets]] = True
    crosses[-1] = False

    entries = np.flatnonzero(crosses[ids] if crosses.any() else ())
    found, places = np.unique(ids[entries], return_inverse=True)
    rows = entries if one.rows is None else one.rows[entries]
    return Crossing(found, places, rows, subsets[entries])


def affected_rows(crossings: Sequence[Crossing], split: CountedSplit) -> NDArray:
    """Per subset: its rows that are linked to another subset. The reference has none."""
    rows = pd.unique(np.concatenate([crossing.rows for crossing in crossings]))
    counts = np.bincount(split.assignment[rows], minlength=len(split.names))
    counts[split.reference] = 0
    return counts


def find_worth(crossing: Crossing, answers: NDArray, split: CountedSplit) -> Worth:
    """`answers` numbers each row's labels. A row with several linked rows copies one at random."""
    is_source = crossing.subsets == split.reference
    pairs = pd.factorize(crossing.places * len(answers) + answers[crossing.rows])[0]
    sources = np.bincount(crossing.places, is_source)[crossing.places]
    agreeing = np.bincount(pairs, is_source)[pairs]
    is_copier = ~is_source & (sources > 0)
    if not is_copier.any() or not answers.any():
        return Worth()
    owners, rows = pd.factorize(crossing.rows[is_copier])
    right = np.bincount(owners, agreeing[is_copier]) / np.bincount(owners, sources[is_copier])
    counts = np.bincount(answers[split.assignment == split.reference], minlength=answers.max() + 1)
    wanted = answers[rows]
    return Worth(
        right.mean(), counts[wanted].mean() / counts.sum(), (wanted == counts.argmax()).mean()
    )


def number_answers(variables: Variables, rows: NDArray | None = None) -> NDArray:
    """Rows get one number if they have the same labels, and targets in the same tenth."""
    counts, codes = variables.labels.counts, variables.codes
    if rows is not None:
        counts, codes = counts[rows], codes[rows]
    n_weights = counts.shape[1] + len(variables.columns)
    weights = np.random.default_rng(0).integers(2**63, size=n_weights, dtype=np.uint64)
    hashes = counts.astype(np.uint64) @ weights[: counts.shape[1]]
    for place, column in enumerate(variables.columns):
        if column.is_target:
            hashes += (_tenths(column) * weights[-1 - place])[codes[:, place]]
    return pd.factorize(hashes)[0]


def _tenths(column: BinnedColumn) -> NDArray[np.uint64]:
    tenths = np.full(MISSING + 1, _TENTHS, dtype=np.uint64)
    middles = mid_ranks(column.sizes)
    tenths[: len(middles)] = middles * _TENTHS
    return tenths
