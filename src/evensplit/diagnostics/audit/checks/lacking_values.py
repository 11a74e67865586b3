"""Reports labels that a subset lacks, whether that was avoidable, and categories not in train."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evensplit.diagnostics.audit.audited_split import AuditedSplit
from evensplit.diagnostics.audit.comparison import CountedSplit
from evensplit.diagnostics.audit.outcome import Cases, Outcome, Remedy, of_cases, subset_lists
from evensplit.diagnostics.audit.remedies import split_again
from evensplit.engine.covering import must_appear
from evensplit.engine.units import unit_labels
from evensplit.options.split import SplitOptions, are_folds

_LABELS = ("label is", "labels are")
_AVOIDABLE = "missing from a subset, which was avoidable"
_RARE = "rare, and missing from a subset"
_UNSEEN = "held out but never trained on"
_CATEGORIES = ("category is", "categories are")
_GATHER = Remedy("To score them, gather more examples or merge labels.")
_POOL = Remedy("Have your encoder accept unknown categories, or pool the rare ones.")
_FEW_UNSEEN = 0.05
"""Warn if categories that train lacks occur in at least this share of the held-out rows.

A smaller share barely moves a score, and is only noted.
"""


def check(audited: AuditedSplit) -> Outcome:
    missing, rare = _lacking_labels(audited)
    unseen = _unseen_categories(audited.split)
    cover = split_again(audited, "to cover them")
    is_unlucky = audited.origin.options.method != "balanced" and any(
        gap.promise == "coverage" and not gap.proven for gap in audited.origin.gaps
    )
    lack = "missing from a subset" if audited.drifting else _RARE
    found = [
        *of_cases("missing_label", _LABELS, _AVOIDABLE, [missing], cover),
        *of_cases("rare_label", _LABELS, lack, [rare], cover if is_unlucky else _GATHER),
    ]
    few = _FEW_UNSEEN * (audited.split.sizes.sum() - audited.split.sizes[audited.split.reference])
    for it in of_cases("unseen_category", _CATEGORIES, _UNSEEN, unseen, _POOL):
        is_minor = bool(it.cases and it.cases.rows.sum() < few)
        if not (is_minor and audited.origin.totals):  # A sample's train lacks a few by chance.
            found.append(replace(it, is_minor=is_minor))
    return Outcome(found)


def _unseen_categories(split: CountedSplit) -> Iterator[Cases]:
    firsts = split.bins.ranges.starts[split.bins.n_labels : -1]
    for first, column in zip(firsts, split.variables.columns, strict=True):
        if not column.categories:
            continue
        counts = split.counts[:, first : first + len(column.categories)]
        unseen = np.flatnonzero((counts[split.reference] == 0) & counts.any(axis=0))
        values = [column.categories[category] for category in unseen.tolist()]
        lacking = subset_lists(counts[:, unseen].T == 0, split.names)
        yield Cases(column.name, values, "not in", lacking, counts.sum(axis=0)[unseen])


def _lacking_labels(audited: AuditedSplit) -> tuple[Cases, Cases]:
    """The labels missing from a subset: those where that was avoidable, and the rest."""
    split, origin = audited.split, audited.origin
    rows = audited.counts.holders
    lacking = (rows == 0) & rows.any(axis=1, keepdims=True)
    # A fixed subset may come without its labels.
    lacking &= rows.any(axis=0) | ~np.isin(split.names, audited.drifting)
    in_gaps = {gap.label for gap in origin.gaps}
    is_gap = np.array([name in in_gaps for name in split.variables.labels.names], dtype=bool)
    avoidable = lacking & audited.quotas.promised & ~is_gap[:, None]
    avoidable &= ~np.isin(split.names, audited.drifting)
    if avoidable.any() and not origin.totals:
        avoidable &= _could_hold(split, origin.options)
    return _listed(avoidable, rows, split), _listed(lacking & ~avoidable, rows, split)


def _listed(lacking: NDArray[np.bool_], rows: NDArray, split: CountedSplit) -> Cases:
    labels, totals = np.flatnonzero(lacking.any(axis=1)), rows.sum(axis=1)
    largest = labels[np.argsort(-totals[labels], kind="stable")]
    names, subsets = split.bins.names[largest].tolist(), subset_lists(lacking[largest], split.names)
    return Cases("", names, "not in", subsets, totals[largest])


def _could_hold(split: CountedSplit, plan: SplitOptions) -> NDArray[np.bool_]:
    """Return a (n_labels, n_subsets) mask of where a subset could have had an example of a label.

    Enough groups (or rows) must have the label, and one must fit in the subset. A subset too small
    for all labels is only expected to have those that even a random split would include.
    """
    of_unit = unit_labels(split.variables)
    units = split.variables.units
    sizes = np.ones(of_unit.shape[0], np.int64) if units is None else np.bincount(units)
    holders = np.bincount(of_unit.indices, minlength=of_unit.shape[1])
    smallest = np.full(len(holders), sizes.max())
    np.minimum.at(smallest, of_unit.indices, np.repeat(sizes, np.diff(of_unit.indptr)))
    owed = must_appear(holders, plan.model_copy(update={"cover_rare_labels": True}))
    owed &= smallest[:, None] <= split.sizes
    if are_folds(split.names, split.sizes.tolist()):
        owed[holders < len(split.names)] = False  # No fold has priority.

    chance_of_none = (1 - split.sizes / split.sizes.sum()) ** holders[:, None]
    for subset, room in enumerate(split.sizes):
        if smallest[owed[:, subset]].sum() > room and not _fit(
            of_unit, sizes, owed[:, subset], room
        ):
            owed[:, subset] &= chance_of_none[:, subset] * owed.size < 0.001
    return owed


def _fit(of_unit: csr_array, sizes: NDArray, wanted: NDArray[np.bool_], room: int) -> bool:
    """Whether a greedy choice of groups covers every `wanted` label with at most `room` rows.

    `of_unit` is a (groups x labels) matrix, and `sizes` holds each group's number of rows. An
    ungrouped row counts as a group.
    """
    by_label = of_unit.tocsc()
    needed = wanted.copy()
    worth = (of_unit.astype(bool) @ wanted.astype(np.int64)).astype(np.float64)
    for label in np.argsort(np.diff(by_label.indptr), kind="stable"):
        if needed[label]:
            holders = by_label.indices[by_label.indptr[label] : by_label.indptr[label + 1]]
            unit = holders[np.argmax(worth[holders] / sizes[holders])]
            room -= sizes[unit]
            if room < 0:
                return False
            gained = of_unit.indices[of_unit.indptr[unit] : of_unit.indptr[unit + 1]]
            for done in gained[needed[gained]]:
                worth[by_label.indices[by_label.indptr[done] : by_label.indptr[done + 1]]] -= 1
            needed[gained] = False
    return True
