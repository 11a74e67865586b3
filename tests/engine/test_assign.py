"""Cases with one right answer."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import jensenshannon
from scipy.stats import ks_2samp
from sklearn.datasets import make_regression
from typeguard import TypeCheckError

from benchmarks.label_sets import long_tailed_tags, unequal_groups
from benchmarks.scoring import count_labels, score
from evensplit import InputError, assign

THREE = (0.8, 0.1, 0.1)
TAGS = [["a"]] * 50 + [["b"]] * 30 + [["a", "b"]] * 20


def test_three_subsets_have_exact_sizes(flags):
    assert np.bincount(assign(flags, (0.7, 0.2, 0.1))).tolist() == [70, 20, 10]


@pytest.mark.parametrize(
    "form",
    [
        lambda flags: flags,
        lambda flags: flags.astype(bool),
        lambda flags: 2 * flags - 1,
        lambda flags: 0.95 * flags,
        lambda flags: sparse.coo_matrix(flags),
        lambda flags: pd.DataFrame(flags, index=[7, 3] * 50),
        lambda _: TAGS,
        lambda _: ["|".join(tags) for tags in TAGS],
    ],
)
def test_every_form_of_labels_gives_the_same_counts(flags, form):
    held = assign(form(flags), (0.8, 0.2))
    assert [part.sum() for part in np.split(held, [50, 80])] == [10, 6, 4]


def test_a_label_on_two_rows_reaches_both_subsets():
    labels = np.array([[1, 0]] * 18 + [[1, 1]] * 2)
    for seed in range(10):
        assert sorted(assign(labels, (0.8, 0.2), seed=seed)[18:]) == [0, 1]


def test_a_class_of_three_reaches_three_subsets():
    for seed in range(10):
        assert sorted(assign([0] * 27 + [1] * 3, (0.6, 0.2, 0.2), seed=seed)[27:]) == [0, 1, 2]


def test_coverage_can_give_way_to_proportion():
    classes = [0] * 97 + [1] * 3
    assert np.count_nonzero(assign(classes, THREE, cover_rare_labels=False)[97:] == 0) >= 2


@pytest.mark.parametrize(
    ("fractions", "home"), [({"test": 0.7, "train": 0.3}, 1), ({"a": 0.2, "b": 0.8}, 1)]
)
def test_a_lone_label_goes_to_train_or_else_the_largest_subset(fractions, home):
    assert {assign([0] * 40 + [1], fractions, seed=seed)[40] for seed in range(20)} == {home}


def test_a_lone_label_favours_no_fold():
    assert {assign([0] * 40 + [1], [0.25] * 4, seed=seed)[40] for seed in range(40)} == {0, 1, 2, 3}


def test_every_combination_is_halved():
    labels = np.repeat([[1, 0], [0, 1], [1, 1], [0, 0]], 10, axis=0)
    assert assign(labels, (0.5, 0.5)).reshape(4, 10).sum(axis=1).tolist() == [5] * 4


def test_a_continuous_target_gives_two_per_decile():
    target = np.random.default_rng(0).lognormal(size=100)
    for seed in range(5):
        held = assign(target, (0.8, 0.2), seed=seed)[np.argsort(target)]
        assert held.reshape(10, 10).sum(axis=1).tolist() == [2] * 10


def test_unknown_cells_are_spread_too(flags):
    labels = flags.astype(float)
    labels[:25, 1] = np.nan
    assert all(assign(labels, (0.8, 0.2), seed=seed)[:25].sum() == 5 for seed in range(5))


def test_counts_are_balanced_as_amounts():
    generator = np.random.default_rng(0)
    boxes = generator.poisson(4, (1000, 12)) * (generator.random((1000, 12)) < 0.2)
    assert score(boxes, assign(boxes, THREE), THREE)[:3] == (0, 0, 0)


def test_pixel_totals_may_pass_32_bits():
    pixels = np.random.default_rng(0).integers(0, 2**26, (600, 3))
    counts = count_labels(pixels, assign(pixels, (0.8, 0.2), effort=0.1), 2)
    assert counts[1] / counts.sum(axis=0) == pytest.approx(0.2, abs=1e-3)


@pytest.mark.parametrize("fractions", [THREE, [0.2] * 5, (0.37, 0.63)])
def test_long_tailed_tags_are_exact(fractions):
    labels = long_tailed_tags(3000, 120)
    assert score(labels, assign(labels, fractions), fractions)[:3] == (0, 0, 0)


def test_order_two_balances_pairs():
    labels = long_tailed_tags(3000, 20)
    first, second = (score(labels, assign(labels, THREE, order=order), THREE) for order in (1, 2))
    assert second.pair_excess < first.pair_excess / 10


def test_dense_labels_are_mostly_exact():
    labels = np.random.default_rng(0).random((400, 60)) < np.linspace(0.02, 0.4, 60)
    ours, chance = (
        score(labels, assign(labels, THREE, method=method), THREE)
        for method in ("balanced", "random")
    )
    assert (ours.size_error, ours.empty_cells) == (0, 0)
    assert ours.labels_off < chance.labels_off / 4


@pytest.mark.parametrize("sizes", ["lognormal", "no tiny groups"])
def test_unequal_groups_with_labels_of_their_own_are_exact(sizes):
    labels, groups = unequal_groups(sizes, "constant", n_groups=1000, n_labels=8)
    assert score(labels, assign(labels, THREE, groups=groups), THREE)[:3] == (0, 0, 0)


def test_three_groups_go_one_to_each_subset():
    assert sorted(assign(None, THREE, groups=[0] * 98 + [1, 2])[97:]) == [0, 1, 2]


def test_a_giant_group_leaves_the_other_subsets_in_proportion():
    groups = np.concatenate([np.zeros(700, int), np.arange(1, 301)])
    assert np.bincount(assign(None, (0.5, 0.4, 0.1), groups=groups)).tolist() == [700, 240, 60]


def test_fractions_can_count_groups():
    groups = np.repeat(np.arange(20), np.arange(1, 21))
    held = assign(None, (0.75, 0.25), groups=groups, fractions_count="groups")
    assert len(set(groups[held == 1])) == 5


def test_group_columns_link_rows_through_one_another():
    ids = pd.DataFrame(
        {"patient": [1, 1, 2, 2, None, None], "checksum": ["p", "q", "q", "r", "s", "t"]}
    )
    for seed in range(10):
        subsets = assign(None, [1 / 3] * 3, groups=ids, seed=seed)
        assert len(set(subsets[:4])) == 1
        assert len(set(subsets)) == 3


def test_free_rows_make_up_for_lopsided_pins():
    classes = np.arange(100_000) % 4
    pinned = np.where((classes == 0) & (np.arange(100_000) < 20_000), 1, -1)
    subsets = assign(classes, (0.8, 0.2), pinned=pinned)
    assert np.bincount(classes[subsets == 1]).tolist() == [5000] * 4


def test_overfull_pins_leave_the_other_subsets_in_proportion():
    pinned = np.array([2] * 50 + [-1] * 90)
    assert np.bincount(assign(None, THREE, pinned=pinned)).tolist() == [80, 10, 50]


def test_a_growing_set_ends_exact():
    labels, subsets = long_tailed_tags(4000, 30), np.empty(0, int)
    for n_rows in range(2000, 4001, 200):
        pinned = np.pad(subsets, (0, n_rows - len(subsets)), constant_values=-1)
        subsets = assign(labels[:n_rows], THREE, pinned=pinned)
        assert np.array_equal(subsets[pinned >= 0], pinned[pinned >= 0])
    assert score(labels, subsets, THREE)[:3] == (0, 0, 0)


def test_a_small_hold_out_matches_every_feature():
    features = make_regression(1000, 5, noise=0.1, random_state=42)[0]
    held = assign(None, (0.9, 0.1), features=features) == 1
    for bins in (features.argsort(axis=0).argsort(axis=0) // 50).T:
        assert jensenshannon(np.bincount(bins[~held]), np.bincount(bins[held], minlength=20)) < 0.1


def test_categories_and_gaps_are_balanced_below_labels(flags):
    generator = np.random.default_rng(0)
    site = generator.permutation(list("pqrs") * 25)
    dose = np.where(generator.permutation(100) < 30, np.nan, generator.random(100))
    held = assign(flags, (0.8, 0.2), features=pd.DataFrame({"site": site, "dose": dose})) == 1
    assert flags[held].sum(axis=0).tolist() == [14, 10]
    assert np.unique(site[held], return_counts=True)[1].tolist() == [5] * 4
    assert np.isnan(dose[held]).sum() == 6


@pytest.mark.parametrize("sizes", [np.full(400, 5), np.arange(1, 201)], ids=["equal", "unequal"])
def test_features_of_whole_groups_are_balanced(sizes):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    features = np.random.default_rng(0).normal(size=(len(sizes), 3))[groups]

    def mean_ks(method):
        held = assign(None, (0.8, 0.2), groups=groups, features=features, method=method) == 1
        return ks_2samp(features[held], features[~held]).statistic.mean()

    assert mean_ks("balanced") < 0.6 * mean_ks("random")


def test_the_iterative_method_repeats_and_leaves_the_global_generator_alone(flags):
    before = np.random.get_state(legacy=False)["state"]  # noqa: NPY002
    first, again, other = (assign(flags, THREE, method="iterative", seed=s) for s in (1, 1, 2))
    after = np.random.get_state(legacy=False)["state"]  # noqa: NPY002
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert np.bincount(first) == pytest.approx([80, 10, 10], abs=2)
    assert (before["key"].tolist(), before["pos"]) == (after["key"].tolist(), after["pos"])


def test_numpy_scalars_are_accepted(flags):
    fractions = np.array([0.7, 0.2, 0.1], np.float32)
    subsets = assign(flags, fractions, seed=np.int64(3), order=np.int8(1))
    assert np.array_equal(subsets, assign(flags, "70/20/10", seed=3, order=1))


def test_a_wrong_type_is_refused(flags):
    with pytest.raises(TypeCheckError, match="seed") as caught:
        assign(flags, THREE, seed="3")
    assert isinstance(caught.value, InputError)


@pytest.mark.parametrize(
    ("labels", "fractions", "keywords", "cause"),
    [
        ([0, 1] * 5, (0.3, 0.1), {}, "sum to 0.4"),
        ([0, 1] * 5, (0.8, 0.8), {}, "sum to 1.6"),
        ([0, 1] * 5, 0.8, {}, "one fraction per subset"),
        ([0, 1, 0], [0.2] * 5, {}, "5 subsets need at least 5 rows"),
        ([], THREE, {}, "no rows"),
        ([0, 1] * 5, THREE, {"groups": [0, 1] * 5}, "at least 3 groups"),
        ([0, 1] * 5, THREE, {"pinned": [0]}, "each of 10 rows"),
        ([0, 1] * 5, THREE, {"pinned": [3] * 10}, "from 0 to 2"),
        ([0, 1] * 5, THREE, {"pinned": [0.5] * 10}, "from 0 to 2"),
        ([0] * 4, THREE, {"pinned": [0, 1, -1, -1], "groups": [0, 0, 1, 2]}, "cannot be divided"),
        ([0, 1] * 5, THREE, {"method": "best"}, "method"),
        ([0, 1] * 5, THREE, {"efort": 2}, "Did you mean 'effort'"),
        (None, THREE, {"groups": range(9), "method": "iterative"}, "needs flags"),
    ],
)
def test_bad_input_names_its_cause(labels, fractions, keywords, cause):
    with pytest.raises(InputError, match=cause):
        assign(labels, fractions, **keywords)


def test_numbers_need_no_heavy_library():
    program = (
        "import sys, numpy, evensplit; evensplit.assign(numpy.eye(9), (0.5, 0.5));"
        "print(*{'pandas', 'pyarrow', 'sklearn', 'kedro'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""


def test_many_large_groups_of_like_size_come_near_and_effort_brings_them_nearer():
    generator = np.random.default_rng(0)
    classes, groups = generator.integers(0, 6, 30_000), generator.integers(0, 1000, 30_000)
    flags = np.eye(6, dtype=int)[classes]
    quick, patient = (assign(classes, (0.8, 0.2), groups=groups, effort=e) for e in (1, 1.5))
    assert count_labels(flags, quick, 2)[1] == pytest.approx(0.2 * flags.sum(axis=0), abs=3)
    assert score(flags, patient, (0.8, 0.2))[:3] == (0, 0, 0)
