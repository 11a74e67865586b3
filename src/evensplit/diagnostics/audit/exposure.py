"""Measures leaks: the rows linked across subsets, and what a model would gain by copying labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evensplit.diagnostics.audit.comparison import CountedSplit
from evensplit.links.link_sets import LinkSet
from evensplit.model.agreement import number_label_sets
from evensplit.model.outcomes import target_places
from evensplit.model.ranks import mid_ranks
from evensplit.model.union_find import link_rows
from evensplit.model.variables import MISSING, BinnedColumn, Variables

_TENTHS = 10


@dataclass(frozen=True)
class Crossing:
    """The ids (such as patients) that occur in several subsets, and the rows that hold them.

    An entry is one row holding one such id.
    """

    ids: NDArray
    """The ids that occur in several subsets, in rising order."""
    places: NDArray
    """For each entry, the index of its id in `ids`."""
    rows: NDArray
    """Each entry's row. `subsets` holds that row's subset."""
    subsets: NDArray


class Worth(NamedTuple):
    """The accuracy of copying a related train row's labels, and two baselines, to size a leak.

    All three are measured on the held-out rows that have a copy or a group member in train.
    """

    linked_right: float = np.nan
    """The accuracy of copying the labels of a linked train row."""
    random_right: float = np.nan
    """The accuracy of copying the labels of a random train row."""
    commonest_right: float = np.nan
    """The accuracy of always guessing train's commonest labels."""


def as_groups(parts: Sequence[LinkSet], n_rows: int) -> LinkSet:
    """Merge sets of links between rows into one, which gives each row its connected component.

    This is needed because duplicate detection keeps only enough pairs to connect each cluster.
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
    """Count each subset's rows that hold an id (such as a patient) found in another subset too.

    `crossings` lists those ids. The count of the reference subset (usually train) is set to 0.
    """
    rows = pd.unique(np.concatenate([crossing.rows for crossing in crossings]))
    counts = np.bincount(split.assignment[rows], minlength=len(split.names))
    counts[split.reference] = 0
    return counts


def find_worth(crossing: Crossing, answers: NDArray, split: CountedSplit) -> Worth:
    """Measure how often a held-out row's labels can be guessed by copying a linked train row's.

    `answers` has a number for each row's labels, from `number_answers`. The accuracies are NaN if
    no held-out row is linked to train, or if all rows have the same labels.
    """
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
    """Number the rows, so that those with the same labels and target deciles share a number."""
    counts, codes = variables.labels.counts, variables.codes
    if rows is not None:
        counts, codes = counts[rows], codes[rows]
    tenths = (_tenths(variables.columns[it])[codes[:, it]] for it in target_places(variables))
    return number_label_sets(counts, tenths)


def _tenths(column: BinnedColumn) -> NDArray[np.uint64]:
    tenths = np.full(MISSING + 1, _TENTHS, dtype=np.uint64)
    middles = mid_ranks(column.sizes)
    tenths[: len(middles)] = middles * _TENTHS
    return tenths
