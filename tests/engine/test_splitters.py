"""The splitters, used as scikit-learn uses its own."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import sparse
from sklearn import model_selection
from sklearn.tree import DecisionTreeClassifier

from benchmarks.label_sets import long_tailed_tags
from benchmarks.scoring import score
from evensplit import BalancedKFold, BalancedShuffleSplit, InputError, train_test_split

X = np.random.default_rng(0).random((100, 3))
GROUPS = np.arange(100) % 25


def held_out(splitter, *arrays):
    return [test.tolist() for _, test in splitter.split(*arrays)]


def test_folds_partition_the_rows_evenly(flags):
    folds = held_out(BalancedKFold(5), X, flags)
    assert sorted(np.concatenate(folds)) == list(range(100))
    assert all(flags[fold].sum(axis=0).tolist() == [14, 10] for fold in folds)


def test_random_state_follows_convention(flags):
    fixed = BalancedKFold()
    drawing = BalancedKFold(shuffle=True, random_state=np.random.RandomState(0))
    assert held_out(fixed, X, flags) == held_out(pickle.loads(pickle.dumps(fixed)), X, flags)
    assert held_out(drawing, X, flags) != held_out(drawing, X, flags)
    seeded = BalancedShuffleSplit(2, random_state=1)
    first, second = held_out(seeded, X, flags)
    assert [first, second] == held_out(seeded, X, flags)
    assert set(first) != set(second)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("form", [pd.DataFrame, sparse.csr_array])
@pytest.mark.parametrize("splitter", [BalancedKFold(3), BalancedShuffleSplit(3, test_size=0.2)])
def test_cross_validate_passes_groups_on(flags, splitter, form, routing):
    keywords = {"params": {"groups": GROUPS}} if routing else {"groups": GROUPS}
    with sklearn.config_context(enable_metadata_routing=routing):
        indices = model_selection.cross_validate(
            DecisionTreeClassifier(), form(X), flags, cv=splitter, return_indices=True, **keywords
        )["indices"]
    assert len(indices["test"]) == 3
    for train, test in zip(indices["train"], indices["test"], strict=True):
        assert not set(GROUPS[train]) & set(GROUPS[test])


@pytest.mark.parametrize("routing", [False, True])
def test_grid_search(flags, routing):
    search = model_selection.GridSearchCV(
        DecisionTreeClassifier(), {"max_depth": [1, 2]}, cv=BalancedKFold(4)
    )
    with sklearn.config_context(enable_metadata_routing=routing):
        assert search.fit(flags, flags, groups=GROUPS).best_params_ == {"max_depth": 2}


@pytest.mark.parametrize(
    "sizes",
    [
        {},
        {"test_size": 0.2},
        {"train_size": 0.7},
        {"test_size": 7},
        {"train_size": 7},
        {"train_size": 0.7, "test_size": 0.3},
        {"train_size": 0.5, "test_size": 10},
    ],
)
@pytest.mark.parametrize("n_rows", [30, 100, 103])
def test_sizes_are_rounded_as_by_scikit_learn(sizes, n_rows):
    rows = np.arange(n_rows)
    ours, theirs = train_test_split(rows, **sizes), model_selection.train_test_split(rows, **sizes)
    assert list(map(len, ours)) == list(map(len, theirs))
    assert not set(ours[0]) & set(ours[1])


def test_the_second_array_is_balanced_and_types_are_kept():
    labels = long_tailed_tags(503, 10)
    frame = pd.DataFrame({"row": range(503)}, index=range(503, 0, -1))
    _, test, _, held_labels = train_test_split(frame, labels, test_size=0.2, random_state=0)
    assert (held_labels != labels[test["row"].to_numpy()]).nnz == 0
    assert score(labels, frame["row"].isin(test["row"]).to_numpy(int), (0.8, 0.2))[:3] == (0, 0, 0)


@pytest.mark.parametrize("sizes", [{}, {"test_size": 7}, {"train_size": 0.5, "test_size": 10}])
def test_without_shuffling_rows_stay_in_order(sizes):
    arrays = list(range(100)), GROUPS.tolist()
    expected = model_selection.train_test_split(*arrays, shuffle=False, **sizes)
    assert train_test_split(*arrays, shuffle=False, **sizes) == expected


@pytest.mark.parametrize("form", [list, pd.Series])
@pytest.mark.parametrize(
    "cell", [lambda row: {"id": row}, lambda row: [{"id": row}] * (row % 3), lambda row: [[row, 1]]]
)
def test_records_and_boxes_are_carried_along(form, cell):
    _, rows, _, held = train_test_split(np.arange(100), form([cell(row) for row in range(100)]))
    assert len(rows) == 25
    assert list(held) == [cell(row) for row in rows]


@pytest.mark.parametrize("generator", [np.random.RandomState, np.random.default_rng])
def test_folds_that_are_not_shuffled_repeat(flags, generator):
    folds = BalancedKFold(random_state=generator(0))
    assert held_out(folds, X, flags) == held_out(folds, X, flags)


@pytest.mark.parametrize("numbers", [[1, 0], [7, 2, 5], [3, 1, 0, 2, 9, 4]])
def test_renumbered_classes_give_the_same_folds(numbers):
    y = np.random.default_rng(0).integers(0, len(numbers), 100)
    assert held_out(BalancedKFold(), X, np.take(numbers, y)) == held_out(BalancedKFold(), X, y)


def test_a_class_rarer_than_the_folds_warns(recwarn):
    y = ["common"] * 97 + ["rare"] * 3
    held_out(BalancedKFold(3), X, y)
    assert not recwarn
    with pytest.warns(UserWarning, match="'rare'.*n_splits=5"):
        held_out(BalancedKFold(5), X, y)


def test_labels_alone_tell_the_number_of_rows(flags):
    assert held_out(BalancedKFold(), None, flags) == held_out(BalancedKFold(), X, flags)


def test_features_are_balanced_on_request():
    _, test = train_test_split(np.arange(1e3), test_size=100, balance_features=True, random_state=0)
    assert np.histogram(test, 10, (0, 1000))[0] == pytest.approx([10] * 10, abs=1)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: BalancedKFold(1), "n_splits"),
        (lambda: train_test_split(), "at least one array"),
        (lambda: train_test_split(X, test_size=1.5), "test_size"),
        (lambda: train_test_split(X, test_size=100), "test_size"),
        (lambda: train_test_split(X, test_size=0.6, train_size=0.6), "do not fit"),
        (lambda: train_test_split(X, shuffle=False, stratify=GROUPS), "shuffle"),
        (lambda: train_test_split(X, shuffle=False, groups=GROUPS), "shuffle"),
        (lambda: train_test_split(X, X[1:]), "one length"),
        (lambda: train_test_split(X, random_state=-1), "random_state"),
        (lambda: next(BalancedKFold().split(X, [0, 1])), "has 2 rows"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
