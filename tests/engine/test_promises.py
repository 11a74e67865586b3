"""Properties that hold on any input, and agreement with an exact solver on small ones."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import LinearConstraint, milp

from benchmarks.label_sets import long_tailed_tags
from benchmarks.scoring import allowed_counts, count_labels, score
from evensplit import assign
from evensplit.columns.from_arrays import variables_from_arrays
from evensplit.engine.gaps import find_gaps
from evensplit.engine.search import phases
from evensplit.engine.search.best import new_best
from evensplit.options.split import SplitOptions

FRACTIONS = [(0.8, 0.2), (0.5, 0.5), (0.8, 0.1, 0.1), (0.6, 0.2, 0.2), (0.25,) * 4]
NEEDLES = [133, 145, 477, 566]


def small_instance(seed, grouped):
    generator = np.random.default_rng(seed)
    n_units, n_labels = generator.integers(12, 40), generator.integers(2, 6 if grouped else 14)
    groups = np.repeat(np.arange(n_units), generator.integers(1, 7 if grouped else 2, n_units))
    rates = generator.uniform(0.05, 0.5, n_labels)
    labels = (generator.random((len(groups), n_labels)) < rates).astype(int)
    return labels, groups, FRACTIONS[seed % len(FRACTIONS)]


def can_be_exact(labels, groups, fractions):
    """Whether HiGHS finds a split with exact sizes and shares, and with no empty cell."""
    amounts = np.column_stack([np.ones(len(groups), int), labels])
    per_group = count_labels(amounts, groups, groups.max() + 1)
    must_cover = amounts.sum(axis=0) >= len(fractions)
    low, high = allowed_counts(amounts.sum(axis=0), fractions, must_cover)
    low = np.maximum(low, must_cover)
    if fractions[0] > 0.25:  # Four equal folds have no train, which else holds every label.
        low[0] = np.maximum(low[0], amounts.any(axis=0))
    counts = np.kron(np.eye(len(fractions)), per_group.T)
    places = np.tile(np.eye(len(per_group)), len(fractions))
    constraints = [
        LinearConstraint(counts, low.ravel(), high.ravel()),
        LinearConstraint(places, 1, 1),
    ]
    free = np.zeros(counts.shape[1])
    return milp(free, constraints=constraints, integrality=1, options={"node_limit": 300}).success


@pytest.mark.parametrize("grouped", [False, True])
def test_exact_whenever_a_solver_is(grouped):
    n_solvable = 0
    for seed in range(100):
        labels, groups, fractions = small_instance(seed, grouped)
        is_exact = not any(score(labels, assign(labels, fractions, groups=groups), fractions)[:3])
        assert is_exact or not can_be_exact(labels, groups, fractions), seed
        n_solvable += is_exact
    assert n_solvable >= 50


def needle_score(seed):
    """A perfect split exists for each of `NEEDLES`, but very few do."""
    generator, grouped = np.random.default_rng(seed), seed % 2
    n_units = generator.integers(10, 50)
    n_labels = generator.integers(3, 8) if grouped else generator.integers(8, 25)
    groups = np.repeat(np.arange(n_units), generator.integers(1, 15 if grouped else 2, n_units))
    labels = generator.random((len(groups), n_labels)) < generator.uniform(0.1, 0.5, n_labels)
    fractions = FRACTIONS[seed // 2 % len(FRACTIONS)]
    return score(labels, assign(labels, fractions, groups=groups), fractions)[:3]


@pytest.mark.parametrize("seed", NEEDLES)
def test_exact_where_a_perfect_split_is_a_needle_in_a_haystack(seed):
    assert needle_score(seed) == (0, 0, 0)


def greedy_start(problem, stream):
    return new_best(phases.place_greedily(problem, stream))


@pytest.mark.parametrize("seed", NEEDLES)
def test_it_is_the_search_that_finds_the_needle(seed, monkeypatch):
    monkeypatch.setattr(phases, "_search", lambda problem, _, stream: greedy_start(problem, stream))
    assert any(needle_score(seed))


def test_the_solver_tells_the_possible_from_the_impossible():
    triangle = np.array([[1, 1, 0], [0, 1, 1], [1, 0, 1], [0, 0, 0]])
    assert not can_be_exact(triangle, np.arange(4), (0.5, 0.5))
    assert can_be_exact(triangle[:, :2], np.arange(4), (0.5, 0.5))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 2**32),
    grouped=st.booleans(),
    pinned_share=st.sampled_from([0, 0.3, 1]),
    method=st.sampled_from(["balanced", "balanced", "random", "iterative"]),
)
def test_groups_and_pins_hold_and_every_miss_is_reported(seed, grouped, pinned_share, method):
    labels, groups, fractions = small_instance(seed, grouped)
    generator = np.random.default_rng(seed + 1)
    homes = generator.choice(len(fractions), groups.max() + 1, p=fractions)
    pinned = np.where(generator.random(len(homes)) < pinned_share, homes, -1)[groups]
    features = generator.random((len(groups), 2))
    keywords = {"method": method, "seed": seed, "effort": 0.1}
    subsets = assign(labels, fractions, groups=groups, features=features, pinned=pinned, **keywords)

    assert set(subsets) <= set(range(len(fractions)))
    assert len(set(zip(groups, subsets, strict=True))) == len(homes)
    assert np.array_equal(subsets[pinned >= 0], pinned[pinned >= 0])
    options = SplitOptions(fractions=fractions, **keywords)
    gaps = find_gaps(variables_from_arrays(labels, groups), subsets, options, pinned)
    result = score(labels, subsets, fractions)
    assert bool(result.size_error) <= any(gap.promise == "size" for gap in gaps)
    assert result.labels_off <= len({gap.label for gap in gaps} - {None})
    assert bool(result.empty_cells) <= any(gap.promise == "coverage" for gap in gaps)
    if not (grouped or pinned_share or method == "iterative"):
        assert result.size_error == 0


def test_a_rows_position_does_not_affect_its_chance(flags):
    labels = np.vstack([flags, flags[[0, 50, 99]]])
    rates = np.mean([assign(labels, (0.8, 0.2), seed=seed) for seed in range(500)], axis=0)
    assert rates == pytest.approx(0.2, abs=0.075)  # Four standard errors.


@pytest.mark.parametrize("role", ["labels", "features"])
def test_a_lone_ordered_column_leaves_the_choice_to_the_seed(role):
    given = {"labels": None, role: np.random.default_rng(0).normal(size=100)}
    splits = [assign(**given, fractions=(0.8, 0.2), seed=seed) for seed in range(200)]
    assert len(np.unique(splits, axis=0)) == 200
    assert np.mean(splits, axis=0) == pytest.approx(0.2, abs=0.115)  # Four standard errors.


@pytest.mark.parametrize("common", [27, 97])
def test_a_class_that_makes_way_for_a_rare_one_is_a_gap(common):
    classes, options = ["a"] * common + ["b"] * 3, SplitOptions(fractions=(0.8, 0.1, 0.1))
    gaps = find_gaps(variables_from_arrays(classes), assign(classes, options.shares), options)
    assert [(gap.promise, gap.label, gap.proven) for gap in gaps] == [("share", "a", False)]


@pytest.mark.parametrize("seed", range(3))
def test_covering_at_any_cost_takes_from_the_common_classes_alike(seed):
    classes = np.random.default_rng(seed).zipf(1.5, 1000) % 100
    labels, fractions = np.eye(100, dtype=int)[classes], (0.8, 0.1, 0.1)
    subsets = assign(labels, fractions, cover_rare_labels=True)
    result, counts = score(labels, subsets, fractions), count_labels(labels, subsets, 3)
    assert (result.size_error, result.empty_cells) == (0, 0)
    assert np.ptp(counts[1:, 1:3].sum(axis=0) / counts[:, 1:3].sum(axis=0)) < 0.02


def test_the_largest_group_is_held_out_only_sometimes():
    groups = np.repeat(
        np.arange(60), np.ceil(np.random.default_rng(0).lognormal(1.5, 1, 60)).astype(int)
    )
    row = np.argmax(np.bincount(groups)[groups])
    rate = np.mean([assign(None, (0.8, 0.2), groups=groups, seed=seed)[row] for seed in range(100)])
    assert 0.05 < rate < 0.4


def test_a_seed_gives_one_split_on_any_thread():
    labels, features = long_tailed_tags(2000, 30), np.random.default_rng(0).random((2000, 3))

    def run(seed):
        return assign(labels, (0.8, 0.2), features=features, seed=seed).tobytes()

    with ThreadPoolExecutor(4) as pool:
        splits = list(pool.map(run, [0, 1] * 4))
    assert splits == [run(0), run(1)] * 4
    assert splits[0] != splits[1]
