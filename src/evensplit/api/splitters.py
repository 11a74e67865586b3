"""Splitters that follow scikit-learn's conventions."""

import copy
import math
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import compress, islice
from numbers import Integral, Real
from typing import Any, SupportsFloat

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import BaseCrossValidator, BaseShuffleSplit
from sklearn.utils import _safe_indexing, check_random_state, indexable

from evensplit.api.checked import checked
from evensplit.api.unnamed_groups import warn_of_unnamed_groups
from evensplit.columns.from_arrays import variables_from_arrays
from evensplit.columns.label_blocks import in_order_of_appearance
from evensplit.engine.assignment import assign_rows
from evensplit.engine.repeats import distinct_splits
from evensplit.errors import InputError, some_of
from evensplit.inputs.frame_types import is_frame, take_rows
from evensplit.model.variables import Labels, Variables
from evensplit.options.split import MAX_SUBSETS, TRAIN, SplitOptions

Indices = tuple[NDArray[np.intp], NDArray[np.intp]]
RandomState = int | np.integer | np.random.RandomState | np.random.Generator | None

_ORDER = SplitOptions.model_fields["order"].default
_EFFORT = SplitOptions.model_fields["effort"].default
_CELLS_SEEN = 100
"""How many targets are inspected to tell labels from masks, boxes or records."""


class BalancedKFold(BaseCrossValidator):
    """K-fold cross-validation that stratifies on any kind of `y` and keeps groups whole.

    `y` may be classes, numbers, a multi-label matrix or lists of tags. The folds are always drawn
    at random, never as consecutive rows.

    Args:
        n_splits: The number of folds, from 2 to 100.
        shuffle: Draw new folds on every call, unless `random_state` is an integer.
        random_state: An integer or a NumPy generator that seeds the draw.
        balance_features: Also balance the columns of `X`.
        order: 1 balances labels, and 2 pairs of labels too.
        effort: Search this many times as long for a hard split.

    Examples:
        >>> import numpy as np
        >>> X, y = np.zeros((100, 2)), np.array([0] * 90 + [1] * 10)
        >>> [int(y[test].sum()) for train, test in BalancedKFold(5).split(X, y)]
        [2, 2, 2, 2, 2]
    """

    __metadata_request__split = {"groups": True}  # noqa: RUF012

    def __init__(
        self,
        n_splits: int = 5,
        *,
        shuffle: bool = False,
        random_state: RandomState = None,
        balance_features: bool = False,
        order: int = _ORDER,
        effort: float = _EFFORT,
    ) -> None:
        self.n_splits = _whole_number("n_splits", n_splits, 2, MAX_SUBSETS)
        self.shuffle = shuffle
        self.random_state = random_state
        self.balance_features = balance_features
        self.order = order
        self.effort = effort

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Indices]:
        """The train and test indices of each fold in turn."""
        # Copy the generator, so that the caller's is not advanced and every call gives the same
        # folds.
        state = self.random_state if self.shuffle else copy.deepcopy(self.random_state or 0)
        options = SplitOptions.of(
            fractions=[1 / self.n_splits] * self.n_splits,
            seed=_seed(_generator(state)),
            order=self.order,
            effort=self.effort,
        )
        variables = _variables(X, y, groups, self.balance_features)
        folds = assign_rows(variables, options)
        _warn_of_rare_labels(variables.labels, self.n_splits)
        for fold in range(self.n_splits):
            yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits


class BalancedShuffleSplit(BaseShuffleSplit):
    """Repeated random train/test splits that stratify on any kind of `y` and keep groups whole.

    With few groups, a size may miss its target by up to a quarter, to avoid repeating a split.

    Args:
        n_splits: The number of splits.
        test_size: A fraction, or a whole number of rows (rows, even with groups). By default what
            `train_size` leaves, or else 0.1.
        train_size: Likewise. By default what `test_size` leaves.
        random_state: An integer or a NumPy generator that seeds the draws.
        balance_features: Also balance the columns of `X`.
        order: 1 balances labels, and 2 pairs of labels too.
        effort: Search this many times as long for a hard split.

    Examples:
        >>> import numpy as np
        >>> X, y = np.zeros((100, 2)), np.array([0] * 90 + [1] * 10)
        >>> splitter = BalancedShuffleSplit(3, test_size=0.2, random_state=0)
        >>> [(len(test), int(y[test].sum())) for train, test in splitter.split(X, y)]
        [(20, 2), (20, 2), (20, 2)]
    """

    __metadata_request__split = {"groups": True}  # noqa: RUF012

    def __init__(
        self,
        n_splits: int = 10,
        *,
        test_size: SupportsFloat | None = None,
        train_size: SupportsFloat | None = None,
        random_state: RandomState = None,
        balance_features: bool = False,
        order: int = _ORDER,
        effort: float = _EFFORT,
    ) -> None:
        super().__init__(
            _whole_number("n_splits", n_splits, 1, math.inf),
            test_size=test_size,
            train_size=train_size,
            random_state=random_state,
        )
        self.balance_features = balance_features
        self.order = order
        self.effort = effort

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Indices]:
        """Yield the train and test indices of each split, both shuffled."""
        variables = _variables(X, y, groups, self.balance_features)
        fractions, sizes = _subsets(variables.n_rows, self.train_size, self.test_size)
        generator = _generator(self.random_state)
        plans = (
            SplitOptions.of(
                fractions=fractions, seed=_seed(generator), order=self.order, effort=self.effort
            )
            for _ in range(self.n_splits)
        )
        for subsets in distinct_splits(variables, plans, sizes):
            train, test = np.flatnonzero(subsets == 0), np.flatnonzero(subsets == 1)
            generator.shuffle(train)
            generator.shuffle(test)
            yield train, test


@checked
def train_test_split(
    *arrays: Any,
    test_size: SupportsFloat | None = None,
    train_size: SupportsFloat | None = None,
    random_state: RandomState = None,
    shuffle: bool | np.bool_ = True,
    stratify: Any = "auto",
    groups: Any = None,
    balance_features: bool | np.bool_ = False,
    order: int | np.integer = _ORDER,
    effort: SupportsFloat = _EFFORT,
) -> list[Any]:
    """Split arrays into train and test, as scikit-learn does, but stratified by default.

    Args:
        *arrays: Arrays, lists, sparse matrices or tables, all of one length.
        test_size: A fraction, or a whole number of rows. By default what `train_size` leaves, or
            else 0.25.
        train_size: Likewise. By default what `test_size` leaves.
        random_state: An integer or a NumPy generator that seeds the draw.
        shuffle: If False, the rows stay in order, the last are held out, and nothing is balanced.
        stratify: Labels, in any form that `assign` takes. By default the second array, as in
            `train_test_split(X, y)`. None balances no labels.
        groups: Ids of rows that must stay together.
        balance_features: Also balance the columns of the first array.
        order: 1 balances labels, and 2 pairs of labels too.
        effort: Search this many times as long for a hard split.

    Returns:
        A list with the train part and then the test part of each array.

    Examples:
        >>> import numpy as np
        >>> X, y = np.zeros((100, 2)), np.array([0] * 90 + [1] * 10)
        >>> X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.2, random_state=0)
        >>> len(y_test), int(y_test.sum())
        (20, 2)
    """
    if not arrays:
        raise InputError("Give at least one array to split.")
    is_stratified = stratify is not None and not _is_auto(stratify)
    if not shuffle and (is_stratified or groups is not None or balance_features):
        raise InputError(
            "shuffle=False keeps the rows in order, so it cannot go with stratify, groups or "
            "balance_features. Leave those off, or set shuffle=True."
        )
    try:
        tables = indexable(*arrays)
    except ValueError as error:
        raise InputError(f"The arrays must be of one length. {error}") from None
    splitter = BalancedShuffleSplit(
        n_splits=1,
        test_size=0.25 if test_size is None and train_size is None else test_size,
        train_size=train_size,
        random_state=random_state,
        balance_features=bool(balance_features),
        order=int(order),
        effort=float(effort),
    )
    if shuffle:
        parts = next(splitter.split(tables[0], _labels(stratify, tables), groups))
    else:
        _, (n_train, n_test, *_) = _subsets(_length(tables[0]), train_size, splitter.test_size)
        parts = np.arange(n_train), np.arange(n_train, n_train + n_test)
    return [_take(table, rows) for table in tables for rows in parts]


def _take(table: Any, rows: NDArray[np.intp]) -> Any:
    return take_rows(table, rows) if is_frame(table) else _safe_indexing(table, rows)


def _labels(stratify: Any, tables: list[Any]) -> Any:
    if not _is_auto(stratify):
        return stratify
    return tables[1] if len(tables) > 1 and not _is_structured(tables[1]) else None


def _is_auto(stratify: Any) -> bool:
    return isinstance(stratify, str) and stratify == "auto"


def _is_structured(targets: Any) -> bool:
    """Whether the targets are masks, boxes or records, which cannot be stratified on."""
    if is_frame(targets):
        return False
    if hasattr(targets, "to_pandas"):
        targets = targets.to_pandas()
    if (n_dimensions := getattr(targets, "ndim", 1)) != 1:
        return n_dimensions > 2
    if targets is None or getattr(targets, "dtype", object) != np.dtype(object):
        return False
    for cell in islice(targets, _CELLS_SEEN):
        items = cell if isinstance(cell, list | tuple) else [cell]
        depth = 1 if items is cell else 2
        if any(
            isinstance(one, Mapping | list) or getattr(one, "ndim", 0) >= depth for one in items
        ):
            return True
    return False


def _warn_of_rare_labels(labels: Labels, n_folds: int) -> None:
    n_rows = np.bincount(labels.counts.indices, minlength=len(labels.names))
    if rare := list(compress(labels.names, (n_rows > 0) & (n_rows < n_folds))):
        warnings.warn(
            f"Some folds have no row of {some_of(rare)}: y has fewer such rows than "
            f"n_splits={n_folds}.",
            stacklevel=3,
        )


def _length(table: Any) -> int:
    return table.shape[0] if hasattr(table, "shape") else len(table)


def _variables(X: Any, y: Any, groups: Any, balance_features: bool) -> Variables:
    n_rows = None if X is None else _length(X)
    variables = variables_from_arrays(y, groups, X if balance_features else None, n_rows)
    if groups is None:
        warn_of_unnamed_groups(X, y)
    return replace(variables, labels=in_order_of_appearance(variables.labels))


def _generator(random_state: RandomState) -> np.random.Generator:
    if isinstance(random_state, np.random.Generator):
        return random_state
    try:
        return np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))
    except ValueError as error:
        raise InputError(f"random_state is {random_state!r}. {error}.") from None


def _seed(generator: np.random.Generator) -> int:
    return int(generator.integers(2**63))


def _whole_number(parameter: str, value: Any, least: int, most: float) -> int:
    if not (isinstance(value, Integral) and least <= int(value) <= most):
        allowed = f"at least {least}" if math.isinf(most) else f"from {least} to {most}"
        raise InputError(f"{parameter} must be a whole number, {allowed}, but it is {value!r}.")
    return int(value)


def _subsets(n_rows: int, train_size: Any, test_size: Any) -> tuple[dict[str, float], list[int]]:
    """The fractions by name, and the numbers of rows, of train, test and any `unused` rows.

    The numbers are rounded as by scikit-learn. Raises if the sizes do not fit in `n_rows`.
    """
    train = _rows("train_size", train_size, n_rows)
    test = _rows(
        "test_size", 0.1 if train_size is None and test_size is None else test_size, n_rows
    )
    n_train = n_rows - math.ceil(test) if train_size is None else math.floor(train)
    n_test = n_rows - n_train if not test else math.ceil(test)
    train, test = train or n_rows - test, test or n_rows - train
    n_unused = n_rows - n_train - n_test
    if n_train < 1 or n_unused < 0 or train + test > n_rows + 1e-6:
        raise InputError(
            f"train_size={train_size} and test_size={test_size} do not fit in {n_rows:,} rows."
        )
    if n_unused:
        unused = (n_rows - train - test) / n_rows
        fractions = {TRAIN: train / n_rows, "test": test / n_rows, "unused": unused}
        return fractions, [n_train, n_test, n_unused]
    return {TRAIN: 1 - test / n_rows, "test": test / n_rows}, [n_train, n_test]


def _rows(parameter: str, size: Any, n_rows: int) -> float:
    """Convert `size`, a count or a fraction of `n_rows`, to an unrounded number of rows. None is 0.

    Raises if it is out of range, naming the argument `parameter`.
    """
    if size is None:
        return 0
    if isinstance(size, Integral):
        return _whole_number(parameter, size, 1, n_rows - 1)
    if not (isinstance(size, Real) and 0 < float(size) < 1):
        raise InputError(f"{parameter} must be between 0 and 1, or a number of rows, not {size!r}.")
    return float(size) * n_rows
