"""The other splitters, each called in the way that suits it best. All return a subset per row."""

import contextlib
import io
import warnings
from collections.abc import Sequence
from typing import Any
from unittest import mock

import numpy as np
from numpy.typing import NDArray
from scipy import sparse


def iterative_stratification(flags: NDArray[np.bool_], fractions: Sequence[float]) -> NDArray:
    """Its inner function, which fills all subsets at once."""
    from iterstrat.ml_stratifiers import IterativeStratification

    return IterativeStratification(flags, np.array(fractions), np.random.RandomState(0))


def scikit_multilearn(flags: Any, fractions: Sequence[float]) -> NDArray:
    """At order 2, taking one subset after another off the rest, as its own helper does."""
    from skmultilearn.model_selection import IterativeStratification

    np.random.seed(0)  # noqa: NPY002
    labels, subsets = sparse.csr_matrix(flags, dtype=np.int64), np.zeros(flags.shape[0], int)
    for subset in range(len(fractions) - 1):
        rows = np.flatnonzero(subsets == subset)
        kept = fractions[subset] / sum(fractions[subset:])
        stratifier = IterativeStratification(2, 2, [1 - kept, kept])
        _, rest = next(stratifier.split(rows[:, None], labels[rows]))
        subsets[rows[rest]] += 1
    return subsets


def splitkit(
    labels: Any, fractions: Sequence[float], groups: NDArray | None = None, seed: int = 0
) -> NDArray:
    """On its defaults. Without groups, each row is a group."""
    import splitkit

    groups = np.arange(labels.shape[0]) if groups is None else groups
    members = sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))
    counts = (members @ sparse.csr_array(labels)).toarray()
    dataset = splitkit.GroupedDataset.from_counts(counts, group_sizes=np.bincount(groups))
    with warnings.catch_warnings(action="ignore"):
        return splitkit.split(dataset, fractions, seed=seed).assignment[groups]


def stratified_group_k_fold(
    labels: Any, fractions: Sequence[float], groups: NDArray, seed: int = 0
) -> NDArray:
    """Ten folds, joined into subsets. It takes one class for each row, so that is its rarest."""
    from sklearn.model_selection import StratifiedGroupKFold

    classes = sparse.csr_array(labels / labels.sum(axis=0)).argmax(axis=1)
    splitter = StratifiedGroupKFold(10, shuffle=True, random_state=seed)
    with warnings.catch_warnings(action="ignore"):
        folds = fold_numbers(splitter.split(classes, classes, groups))
    return np.searchsorted(np.cumsum(fractions), (folds + 0.5) / 10)


def random_groups(labels: Any, fractions: Sequence[float], groups: NDArray, seed: int) -> NDArray:
    """Shuffles the groups, and cuts where the rows come nearest to the fractions."""
    order = np.random.default_rng(seed).permutation(groups.max() + 1)
    sizes = np.bincount(groups)[order]
    subsets = np.searchsorted(np.cumsum(fractions), (np.cumsum(sizes) - sizes / 2) / len(groups))
    return subsets[np.argsort(order)][groups]


def optisplit(labels: Any, n_folds: int) -> NDArray:
    from optisplit.cv_balance import optisplit

    # It uses an alias that NumPy has dropped, prints its progress, and edits its input.
    with (
        mock.patch.object(np, "int", int, create=True),
        contextlib.redirect_stdout(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
    ):
        return fold_numbers(
            optisplit(n_folds, sparse.csr_matrix(labels, dtype=np.int64, copy=True))
        )


def twinning(features: NDArray, parts: int) -> NDArray:
    """Holds out one of `parts` equal parts."""
    from twinning import twin

    subsets = np.zeros(len(features), int)
    subsets[twin(features.copy(), parts, u1=0)] = 1
    return subsets


def fold_numbers(folds: Any) -> NDArray:
    """Each row's fold, from pairs of train and test indices."""
    tests = [test for _, test in folds]
    numbers = np.repeat(np.arange(len(tests)), list(map(len, tests)))
    return numbers[np.argsort(np.concatenate(tests))]
