"""Labels that a subset lacks, and whether a split of these sizes could have avoided that."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evensplit.diagnostics.audit.comparison import CountedSplit
from evensplit.diagnostics.audit.leaks import MOST_LISTED, Leaks, subset_lists
from evensplit.engine.covering import must_appear
from evensplit.engine.gaps import Gap
from evensplit.engine.targets import Targets, unit_labels
from evensplit.options.audit import Check
from evensplit.options.split import TRAIN, SplitOptions

_LIKE_FOLDS = 1.1


def lacking_labels(
    split: CountedSplit, plan: SplitOptions, targets: Targets, gaps: Sequence[Gap]
) -> Iterator[Leaks]:
    rows = split.bins.label_rows(split.counts).T
    lacking = (rows == 0) & rows.any(axis=1, keepdims=True)
    excused = {gap.label for gap in gaps}
    is_excused = np.array([name in excused for name in split.variables.labels.names], dtype=bool)
    avoidable = lacking & (targets.label_low > 0) & ~is_excused[:, None]
    if avoidable.any():
        avoidable &= _could_hold(split, plan)
    yield _listed("missing_label", avoidable, rows, split)
    yield _listed("rare_label", lacking & ~avoidable, rows, split)


def _listed(kind: Check, cells: NDArray[np.bool_], rows: NDArray, split: CountedSplit) -> Leaks:
    labels, totals = np.flatnonzero(cells.any(axis=1)), rows.sum(axis=1)
    largest = labels[np.argsort(-totals[labels], kind="stable")[:MOST_LISTED]]
    subsets = subset_lists(cells[largest], split.names)
    return Leaks(
        kind, "", len(labels), split.bins.names[largest].tolist(), subsets, totals[largest]
    )


def _could_hold(split: CountedSplit, plan: SplitOptions) -> NDArray[np.bool_]:
    """Labels x subsets: the label has a group to spare for the subset, and there is room for it.

    A subset that is too small for all its labels is blamed only for those so common that even a
    random split would have given it one.
    """
    of_unit = unit_labels(split.variables)
    units = split.variables.units
    sizes = np.ones(of_unit.shape[0], np.int64) if units is None else np.bincount(units)
    holders = np.bincount(of_unit.indices, minlength=of_unit.shape[1])
    smallest = np.full(len(holders), sizes.max())
    np.minimum.at(smallest, of_unit.indices, np.repeat(sizes, np.diff(of_unit.indptr)))
    owed = must_appear(holders, plan.model_copy(update={"cover_rare_labels": True}))
    owed &= smallest[:, None] <= split.sizes
    if TRAIN not in split.names and split.sizes.max() <= _LIKE_FOLDS * split.sizes.min():
        owed[holders < len(split.names)] = False  # A few rows more do not make a fold train.

    chance_of_none = (1 - split.sizes / split.sizes.sum()) ** holders[:, None]
    for subset, room in enumerate(split.sizes):
        if smallest[owed[:, subset]].sum() > room and not _fit(
            of_unit, sizes, owed[:, subset], room
        ):
            owed[:, subset] &= chance_of_none[:, subset] * owed.size < 0.001
    return owed


def _fit(of_unit: csr_array, sizes: NDArray, wanted: NDArray[np.bool_], room: int) -> bool:
    """Whether a greedy choice of units holds every wanted label within `room` rows."""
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
