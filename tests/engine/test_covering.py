"""Shares outrank the covering of rare labels."""

import numpy as np
import pandas as pd
import pytest

import evensplit
from benchmarks.scoring import count_labels, score
from evensplit import InputError, assign

THREE = (0.8, 0.1, 0.1)
SHAPES = [THREE, (0.8, 0.2), (0.7, 0.2, 0.1), (0.6, 0.2, 0.2), (0.2,) * 5]


def two_large_classes(n_rare=100, rows=3):
    return np.repeat(np.arange(n_rare + 2), [400, 300] + [rows] * n_rare)


def flags_of(classes):
    return np.eye(classes.max() + 1, dtype=int)[classes]


def counts_of(labels, fractions=THREE, **keywords):
    return count_labels(labels, assign(labels, fractions, **keywords), len(fractions))


@pytest.mark.parametrize("seed", range(3))
def test_large_classes_give_up_at_most_a_twentieth(seed):
    counts = counts_of(flags_of(two_large_classes()), seed=seed)
    assert counts[1:, :2].tolist() == [[38, 29]] * 2
    assert np.count_nonzero(counts[:, 2:], axis=1).tolist() == [100, 33, 33]


def test_covering_can_be_forced_or_dropped():
    labels = flags_of(two_large_classes())
    assert counts_of(labels, cover_rare_labels=True).max(axis=1).tolist() == [398, 1, 1]
    assert counts_of(flags_of(two_large_classes(80)), cover_rare_labels=True).all()
    assert counts_of(labels, cover_rare_labels=False)[1:, :2].tolist() == [[40, 30]] * 2
    with pytest.raises(InputError, match="cover_rare_labels"):
        assign(labels, THREE, cover_rare_labels="sometimes")


def test_a_small_hold_out_may_give_up_more_than_a_twentieth():
    counts = counts_of(flags_of(np.repeat(np.arange(11), [170] + [3] * 10)))
    assert counts[1:, 0].tolist() == [15, 15]


def test_covering_keeps_rare_labels_on_their_shares():
    labels = flags_of(two_large_classes(rows=5))
    subsets = assign(labels, THREE)
    assert count_labels(labels, subsets, 3)[1:, 2:].sum(axis=1).tolist() == [53, 53]
    assert score(labels[:, 2:], subsets, THREE).labels_off == 0


def test_the_seed_chooses_which_labels_are_covered():
    labels = flags_of(two_large_classes())
    rates = np.mean([counts_of(labels, seed=seed)[1, 2:] for seed in range(60)], axis=0)
    assert rates == pytest.approx(0.33, abs=0.25)  # Four standard errors.


def test_rare_tags_on_rows_of_common_ones_are_all_covered():
    labels = flags_of(two_large_classes(60))
    labels[700::2, 0] = labels[701::2, 1] = 1
    assert score(labels, assign(labels, THREE), THREE)[:3] == (0, 0, 0)


def test_rare_tags_on_rows_of_their_own_are_limited():
    labels = flags_of(two_large_classes())
    labels[:100, 1] = 1
    counts = counts_of(labels)
    assert (counts[1:, :2] >= 36).all()
    assert counts[0].all()


def test_rare_groups_are_limited():
    labels = flags_of(two_large_classes(40, rows=15))
    groups = np.concatenate([np.arange(700) // 2, 350 + np.arange(600) // 5])
    counts = counts_of(labels, groups=groups)
    assert (counts[1:, :2].sum(axis=1) >= 70 - 0.05 * 130).all()
    assert (counts[0, 2:] >= 10).all()
    assert counts[1:, 2:].any(axis=1).all()


def test_growth_does_not_spend_the_allowance_twice():
    labels = flags_of(np.random.default_rng(0).permutation(two_large_classes()))
    first = assign(labels[:800], THREE)
    counts = counts_of(labels, pinned=np.pad(first, (0, 200), constant_values=-1), seed=1)
    assert (counts[1:, :2] >= [37, 27]).all()
    assert counts[0].all()


def test_lone_labels_stay_in_train_at_the_cost_of_all_classes_alike():
    counts = counts_of(flags_of(two_large_classes(100, rows=1)))
    assert counts[0, 2:].all()
    assert np.abs(counts[1:, :2] - 80 * np.array([4, 3]) / 7).max() < 1


def test_lone_labels_leave_train_before_a_class_is_further_off_than_chance():
    counts = counts_of(flags_of(two_large_classes(300, rows=1)))
    by_chance = 2 * np.sqrt(np.array([400, 300]) * 0.8 * 0.2)
    assert ([320, 240] - counts[0, :2] <= by_chance + 1).all()
    assert counts[0, 2:].sum() >= 265  # By chance it would have 240.


def test_uncovered_labels_are_listed():
    frame = pd.DataFrame({"kind": [f"c{number}" for number in two_large_classes()]})
    split = evensplit.split(frame, labels="kind")
    lacking = (pd.crosstab(frame["kind"], split.assignment) == 0).any(axis=1)
    listed = {gap.label.rpartition("=")[2] for gap in split.gaps if gap.promise == "coverage"}
    assert listed == set(lacking.index[lacking])
    assert not any(gap.proven or gap.effort_may_help for gap in split.gaps)


def drawn_classes(seed):
    """Skewed, capped, long-tailed or grouped classes, and the groups if there are any."""
    generator = np.random.default_rng(seed)
    n_rows, kind = generator.integers(300, 3000), seed % 4
    if kind == 0:
        values = generator.choice(30, n_rows, p=generator.dirichlet(np.full(30, 0.3)))
    elif kind == 1:
        values = np.minimum(np.round(generator.lognormal(4, 0.7, n_rows)), 150)
    elif kind == 2:
        values = generator.zipf(generator.uniform(1.2, 2), n_rows) % 200
    else:
        values = generator.zipf(1.6, n_rows // 4) % 40
    classes = np.unique(values, return_inverse=True)[1]
    if kind < 3:
        return classes, None
    groups = np.repeat(np.arange(len(classes)), generator.geometric(0.25, len(classes)))
    return classes[groups], groups


@pytest.mark.parametrize("seed", range(40))
def test_no_default_split_is_further_from_the_whole_than_chance_and_the_allowance(seed):
    (classes, groups), fractions = drawn_classes(seed), SHAPES[seed % len(SHAPES)]
    whole = np.bincount(classes) / len(classes)

    def distance(rows):
        return (
            np.abs(np.bincount(classes[rows], minlength=len(whole)) / rows.sum() - whole).sum() / 2
        )

    subsets = assign(flags_of(classes), fractions, groups=groups, seed=seed)
    units = np.arange(len(classes)) if groups is None else groups
    generator = np.random.default_rng(seed)
    for subset, share in enumerate(fractions):
        n_units = units.max() + 1
        chance = [
            distance((generator.permutation(n_units) < share * n_units)[units]) for _ in range(100)
        ]
        rows = subsets == subset
        assert distance(rows) <= np.quantile(chance, 0.95) + max(0.05, 3 / rows.sum())

        floors = np.floor(share * np.bincount(classes) + 1e-9)
        lost = np.maximum(floors - np.bincount(classes[rows], minlength=len(whole)), 0)
        if groups is None and subset > 0:
            assert lost.sum() <= max(0.05 * rows.sum(), 3)


@pytest.mark.parametrize("seed", range(12))
def test_a_default_split_passes_an_audit_that_knows_nothing_of_its_origin(seed):
    classes, groups = drawn_classes(seed)
    frame = pd.DataFrame({"kind": [f"c{number}" for number in classes]})
    roles = {"labels": "kind"}
    if groups is not None:
        frame, roles = frame.assign(patient=groups), {**roles, "groups": "patient"}
    split = evensplit.split(frame, SHAPES[seed % len(SHAPES)], seed=seed, **roles)
    audit = evensplit.audit(frame, split.assignment, **roles)
    assert "missing_label" not in set(audit.leaks["kind"])
