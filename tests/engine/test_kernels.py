"""Each kernel against a slow, obvious version. All of this also runs with the compiler off."""

import os
import subprocess
import sys
from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest
from scipy.sparse import csc_array, csr_array

from benchmarks.scoring import count_labels, score
from evensplit import assign
from evensplit.columns.from_arrays import variables_from_arrays
from evensplit.engine.deal import deal
from evensplit.engine.features import trades as features
from evensplit.engine.posing.pairs import label_pairs
from evensplit.engine.posing.problem import pose_problem
from evensplit.engine.posing.profiles import find_profiles
from evensplit.engine.posing.strata import build_strata
from evensplit.engine.proofs import out_of_reach
from evensplit.engine.search.annealing import anneal
from evensplit.engine.search.greedy import place_greedily
from evensplit.engine.search.local_search import Style, mend
from evensplit.engine.stream import new_stream
from evensplit.options.split import SplitOptions
from tests.engine.test_nearest import costs_of

# The hash and the generator wrap round on purpose, which plain NumPy warns of.
pytestmark = pytest.mark.filterwarnings("ignore:overflow encountered:RuntimeWarning")

SALT = np.uint64(1)
THREE = (0.6, 0.2, 0.2)


@pytest.fixture
def generator():
    return np.random.default_rng(0)


def test_profiles_are_the_distinct_rows_in_an_order_of_their_own(generator):
    rows = generator.integers(0, 3, (8000, 8))  # Enough for the hash table to grow.
    profiles = find_profiles(csr_array(rows), SALT)
    assert np.array_equal(profiles.matrix.toarray()[profiles.of_row], rows)
    assert len(profiles.copies) == len(np.unique(rows, axis=0))
    assert np.array_equal(profiles.copies, np.bincount(profiles.of_row))
    assert np.array_equal(find_profiles(csr_array(rows[::-1]), SALT).of_row[::-1], profiles.of_row)


def test_pairs_are_those_on_two_rows_or_more(generator):
    flags, copies = generator.random((40, 9)) < 0.25, generator.integers(1, 3, 40)
    both = [flags[:, one] & flags[:, other] for one, other in combinations(range(9), 2)]
    found = label_pairs(csc_array(flags), copies, max_pairs=100).toarray().T
    assert Counter(map(tuple, found)) == Counter(tuple(pair) for pair in both if pair @ copies > 1)


def test_pairs_stop_at_their_budget(generator):
    flags = csc_array(generator.random((40, 9)) < 0.5)
    assert 0 < label_pairs(flags, np.ones(40, np.int64), max_pairs=12).shape[1] <= 12


def test_rows_with_a_thousand_labels_add_no_pairs():
    flags = np.ones((3, 1000), bool)
    flags[2, 2:] = False
    assert label_pairs(csc_array(flags), np.array([1, 1, 2]), max_pairs=10**6).shape[1] == 1


def test_a_deal_fills_each_place_once(generator):
    places = generator.integers(0, 6, (20, 4)).astype(np.int32)
    profiles = generator.permutation(np.repeat(np.arange(20, dtype=np.int32), places.sum(axis=1)))
    subsets = deal(profiles, places, new_stream(generator))
    assert np.array_equal(count_labels(np.eye(4, dtype=int)[subsets], profiles, 20), places)


@pytest.mark.parametrize("grouped", [False, True])
def test_the_search_keeps_true_books(generator, grouped):
    groups = generator.integers(0, 50, 120) if grouped else None
    variables = variables_from_arrays(csr_array(generator.random((120, 12)) < 0.3), groups)
    options, stream = SplitOptions(fractions=THREE), new_stream(generator)
    problem = pose_problem(build_strata(variables, options, SALT), None, options)
    start = place_greedily(problem, stream)
    mended = mend(problem, start, problem.weights, Style(4, 8, 1, 0.5, 1), 20_000, stream)
    annealed = anneal(problem, start, 10, 20_000, stream)

    for best in (mended, annealed):
        assert np.array_equal(best.placed.sum(axis=0), problem.copies)
        assert best.cost == pytest.approx(costs_of(problem, problem.counts(best.placed)), abs=1e-6)
        assert best.cost < costs_of(problem, problem.counts(start))
    counts = problem.counts(mended.placed)
    misses = np.abs(counts - counts.clip(problem.low, problem.high)) * problem.weights
    assert mended.scores[1] == misses[:, problem.n_hard :].sum()


def test_trades_keep_the_field_true(generator):
    variables = variables_from_arrays(None, features=generator.integers(0, 9, (30, 2)))
    subsets, units = (np.arange(30, dtype=np.int32) % 3), np.arange(30, dtype=np.int32)
    free = units[np.argsort(subsets)]
    pool = features._pool(variables, free, np.full((1, 3), 10))
    field = features._field(variables, subsets, 3, strength=1)
    features._trade(pool, field, np.zeros_like(field.positions), 20, 0.0, new_stream(generator))
    subsets[free[pool.units]] = units // 10

    assert not np.array_equal(subsets, units % 3)
    for subset, column in product(range(3), range(2)):
        places = field.positions[column]
        gaps = np.abs(places[:, None] - places[variables.codes[:, column]])
        likeness = (1 - gaps).clip(0) + 0.5 * (1 - 48 * gaps).clip(0)
        expected = 3 * likeness @ ((subsets == subset) - 1 / 3)
        assert field.potential[subset, column] == pytest.approx(expected, abs=1e-3)


def test_a_proof_is_never_wrong_and_always_found_for_two_subsets(generator):
    for trial in range(200):
        amounts, n_subsets = generator.integers(1, 12, 5), 2 + trial % 2
        shares = amounts.sum() * generator.dirichlet(np.ones(n_subsets))
        low, high = np.floor(shares), np.ceil(shares)
        places = np.array(list(product(range(n_subsets), repeat=5)))
        sums = np.stack([(places == subset) @ amounts for subset in range(n_subsets)], axis=1)
        is_possible = ((low <= sums) & (sums <= high)).all(axis=1).any()
        is_proven = out_of_reach(amounts, low, high)
        assert not (is_proven and is_possible)
        assert is_proven or is_possible or n_subsets > 2


def test_a_whole_split_stays_within_its_arrays(generator):
    labels, groups = csr_array(generator.random((90, 3)) < 0.3), np.arange(90) // 1.5
    subsets = assign(labels, THREE, groups=groups, features=np.arange(90) % 2, effort=0.02)
    assert score(labels, subsets, THREE)[:3] == (0, 0, 0)


@pytest.mark.skipif("NUMBA_DISABLE_JIT" in os.environ, reason="already interpreted")
def test_the_kernels_pass_as_plain_python():
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__]
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
