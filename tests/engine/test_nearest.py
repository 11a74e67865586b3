"""Where no split is exact: near the optimum, never worse than chance, and truly reported."""

import re
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import LinearConstraint, milp
from scipy.stats import ks_2samp

from benchmarks.label_sets import long_tailed_groups
from benchmarks.peers import random_groups
from benchmarks.scoring import allowed_counts, count_labels, distance, score
from evensplit import assign, split
from evensplit.columns.from_arrays import variables_from_arrays
from evensplit.engine.gaps import find_gaps
from evensplit.engine.posing.problem import pose_problem
from evensplit.engine.posing.strata import build_strata
from evensplit.engine.search.phases import solve
from evensplit.engine.stream import new_stream
from evensplit.options.split import SplitOptions

THREE = (0.8, 0.1, 0.1)
SHAPES = [THREE, (0.7, 0.3), (0.6, 0.2, 0.2)]


def costs_of(problem, counts):
    """The cost of each table of subsets x strata, in plain NumPy."""
    terms, counts = problem.terms.T, counts[..., : problem.n_hard]
    miss = np.abs(counts - counts.clip(terms["low"], terms["high"]))
    graded = terms["curve"] * miss**2 + terms["slope"] * (miss - terms["chance"]).clip(0)
    fees = terms["inexact"] * (miss > 0) + terms["lacking"] * (counts < terms["least"])
    return (graded + fees).sum(axis=(-2, -1))


@pytest.mark.parametrize("seed", range(12))
def test_the_cost_is_within_three_percent_of_the_least_of_all_splits(seed):
    options = SplitOptions(fractions=SHAPES[seed % 3])
    n_subsets = len(options.shares)
    labels, groups = long_tailed_groups(15 if n_subsets == 2 else 10, 12, 8, seed)
    strata = build_strata(variables_from_arrays(labels, groups), options, np.uint64(seed))
    problem, amounts = pose_problem(strata, None, options), strata.amounts.toarray()[strata.of_unit]
    splits = np.array(list(product(range(n_subsets), repeat=len(amounts))))
    counts = np.stack([(splits == subset) @ amounts for subset in range(n_subsets)], axis=1)
    placed = solve(problem, 1, new_stream(np.random.default_rng(seed)))
    assert costs_of(problem, problem.counts(placed)) <= 1.03 * costs_of(problem, counts).min()


def least_distance(labels, groups, fractions):
    """HiGHS's least chi-square at exact sizes. A square is the highest of its chords."""
    amounts = count_labels(labels, groups, groups.max() + 1)
    counts, sizes = (np.kron(np.eye(len(fractions)), it.T) for it in (amounts, np.bincount(groups)))
    low, high = (bound.ravel() for bound in allowed_counts(amounts.sum(axis=0), fractions))
    n_cells, n_places = counts.shape

    def on_places(matrix, *bounds):
        return LinearConstraint(np.pad(matrix, ((0, 0), (0, n_cells))), *bounds)

    constraints = [
        on_places(sizes, *np.reshape(allowed_counts(len(groups), fractions), (2, -1))),
        on_places(np.tile(np.eye(len(amounts)), len(fractions)), 1, 1),
    ]
    for miss, (sign, bound) in product(range(40), [(1, high), (-1, low)]):
        slope = sign * (2 * miss + 1)
        chords = np.hstack([slope * counts, -np.eye(n_cells)])
        constraints.append(LinearConstraint(chords, ub=slope * bound + miss * (miss + 1)))
    weights = np.append(np.zeros(n_places), 1 / np.outer(fractions, amounts.sum(axis=0)).clip(1))
    return milp(weights, constraints=constraints, integrality=weights == 0).fun


@pytest.mark.parametrize("seed", range(4))
def test_the_distance_is_within_five_percent_of_a_solvers(seed):
    (labels, groups), fractions = long_tailed_groups(26, 10, 8, seed), (0.7, 0.3)
    subsets = assign(labels, fractions, groups=groups, cover_rare_labels=False)
    assert score(labels, subsets, fractions).size_error == 0
    least = least_distance(labels, groups, fractions)
    assert least - 1e-4 <= distance(labels, subsets, fractions).chi_square <= 1.05 * least + 1e-4


def random_splits(groups, fractions, pinned, n_splits=200):
    """Pinned rows stay, and the free groups fill what room is left, in a random order."""
    is_free = pinned < 0
    held = np.bincount(pinned[~is_free], minlength=len(fractions))
    room = (np.array(fractions) * len(groups) - held).clip(0)
    free = np.unique(groups[is_free], return_inverse=True)[1]
    for seed in range(n_splits):
        subsets = pinned.copy()
        subsets[is_free] = random_groups(None, room / room.sum(), free, seed)
        yield subsets


@pytest.mark.parametrize("has_pins", [False, True])
@pytest.mark.parametrize("has_groups", [False, True])
@pytest.mark.parametrize("seed", range(9))
def test_no_label_is_further_off_than_random_splits_leave_it(seed, has_groups, has_pins):
    generator, fractions = np.random.default_rng(seed), SHAPES[seed % 3]
    n_groups = generator.integers(30, 300)
    labels, groups = long_tailed_groups(n_groups, generator.integers(20, 600), 8, seed)
    groups = groups if has_groups else np.arange(len(groups))
    homes = generator.choice(len(fractions), groups.max() + 1, p=fractions)
    pinned = np.where(generator.random(len(homes)) < 0.4 * has_pins, homes, -1)[groups]
    subsets = assign(labels, fractions, groups=groups, pinned=pinned, seed=seed, effort=0.2)

    def misses(assignment):
        counts = count_labels(labels, assignment, len(fractions))
        return np.abs(counts - np.outer(fractions, counts.sum(axis=0))).max(axis=0)

    others = list(random_splits(groups, fractions, pinned))
    by_chance = np.quantile([misses(other) for other in others], 0.99, axis=0)
    assert (misses(subsets) <= by_chance + 1).all()
    far = np.median([distance(labels, other, fractions).chi_square for other in others[:15]])
    assert distance(labels, subsets, fractions).chi_square < far


@pytest.mark.parametrize("shape", [(40, 50, 100), (400, 200, 10)])
def test_a_long_tail_is_in_train_at_a_fraction_of_the_distance_of_chance(shape):
    labels, groups = long_tailed_groups(*shape, seed=1)
    ours = distance(labels, assign(labels, THREE, groups=groups, effort=0.3), THREE)
    others = [distance(labels, random_groups(None, THREE, groups, it), THREE) for it in range(9)]
    assert ours[1:] == (0, 0)
    assert ours.chi_square < np.median(others, axis=0)[0] / 3


def worst_ks(target, subsets):
    return max(ks_2samp(target[subsets == 0], target[subsets == it]).statistic for it in (1, 2))


@pytest.mark.parametrize("seed", range(3))
def test_prices_that_are_taken_for_classes_are_not_skewed(seed):
    generator = np.random.default_rng(seed)
    prices = (generator.normal(500, 500, 400).clip(0)).astype(int)
    made = split(pd.DataFrame({"y": prices}), labels="y", kinds={"y": "category"}, seed=seed)
    means = pd.Series(prices).groupby(made.assignment, observed=True).mean()
    assert means.tolist() == pytest.approx([prices.mean()] * 3, rel=0.1)


@pytest.mark.parametrize("n_groups", [5, 6, 14, 40])
@pytest.mark.parametrize("seed", range(3))
def test_a_few_unequal_groups_fill_each_subset_and_skew_no_more_than_chance(seed, n_groups):
    generator = np.random.default_rng(seed)
    groups = np.repeat(np.arange(n_groups), generator.integers(60, 140, n_groups))
    target = generator.normal(generator.normal(size=n_groups)[groups])
    subsets = assign(target, THREE, groups=groups, seed=seed)
    assert np.bincount(subsets, minlength=3).all()
    others = [assign(None, THREE, groups=groups, seed=other) for other in range(9)]
    assert worst_ks(target, subsets) <= np.median([worst_ks(target, it) for it in others])


def test_a_hold_out_misses_its_size_by_the_smaller_part():
    groups = np.repeat(np.arange(14), 100)
    subsets = assign(np.arange(1400) % 2, THREE, groups=groups)
    assert np.bincount(subsets).tolist() == [1200, 100, 100]


def test_gaps_give_the_distance_beside_that_of_chance_and_offer_no_vain_effort():
    labels, groups = long_tailed_groups(300, 80, 10)
    subsets = assign(labels, THREE, groups=groups)
    gaps = find_gaps(variables_from_arrays(labels, groups), subsets, SplitOptions())
    told = re.search(r"is ([\d.]+), .* about ([\d,]+)\.", gaps[0].message)
    others = [distance(labels, random_groups(None, THREE, groups, it), THREE) for it in range(50)]
    assert float(told[1]) == pytest.approx(distance(labels, subsets, THREE).chi_square, rel=0.05)
    assert float(told[2].replace(",", "")) == pytest.approx(np.mean(others, axis=0)[0], rel=0.2)
    assert not any(gap.effort_may_help or "effort" in gap.message for gap in gaps)
    assert {gap.proven for gap in gaps} == {False, True}
    assert all(gap.proven for gap in gaps if "no split can" in gap.message)


def test_more_effort_is_offered_where_it_makes_a_near_split_exact():
    generator = np.random.default_rng(0)
    classes, groups = generator.integers(0, 6, 30_000), generator.integers(0, 1000, 30_000)
    variables, options = variables_from_arrays(classes, groups), SplitOptions(fractions=(0.8, 0.2))
    quick, patient = (assign(classes, (0.8, 0.2), groups=groups, effort=it) for it in (1, 4))
    assert find_gaps(variables, quick, options)[0].effort_may_help
    assert not find_gaps(variables, patient, options)
