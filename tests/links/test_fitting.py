from itertools import product

import numpy as np
import pandas as pd
import pytest

from evensplit import audit, split
from evensplit.links.fitting import fit_links, size_miss
from evensplit.links.link_sets import LinkSet
from tests.links.test_found_groups import RNG, labelled, n_divided


def ratings(decisive):
    """With a price to learn from. A bare log would be split by rows."""
    rng = RNG(0)
    ids = {"userId": rng.integers(200, size=4000), "movieId": rng.integers(300, size=4000)}
    taste = rng.normal(size=300)[ids[decisive]]
    rating = (3 + taste + rng.normal(size=4000)).round().clip(1, 5)
    return pd.DataFrame(ids | {"rating": rating, "price": rng.random(4000)})


@pytest.mark.parametrize(("kept", "other"), [("userId", "movieId"), ("movieId", "userId")])
def test_of_users_and_films_the_one_that_tells_more_is_kept_whole(kept, other):
    table = ratings(kept)
    result = split(table, labels="rating")
    assert result.sizes == {"train": 3200, "dev": 400, "val": 400}
    assert n_divided(table[kept], result) == 0
    assert f"linked by {other!r}" in repr(result)
    verdict = audit(table, result.assignment, labels="rating")
    [finding] = [it for it in verdict.findings if it.check == "shared_group"]
    assert finding.severity == "warning"
    assert finding.message.startswith(f"In {other!r}")


def test_an_audit_respects_the_choice_of_the_other_one():
    table = ratings("userId")
    by_film = split(table, labels="rating", groups="movieId").assignment
    leaks = audit(table, by_film, labels="rating").leaks
    assert set(leaks["severity"]) == {"warning"}


def test_only_the_id_that_wrecks_the_sizes_is_set_free_and_the_verdict_opens_with_it():
    users = np.concatenate([np.full(940, 777), np.arange(60) // 2])
    table = labelled(user_id=users)
    result = split(table, labels="label")
    assert result.sizes == {"train": 800, "dev": 100, "val": 100}
    assert n_divided(users, result) == 1
    verdict = audit(table, result.assignment, labels="label")
    n_leaking = (result.assignment[users == 777] != "train").sum()
    assert verdict.passed
    assert verdict.headline.startswith(f"The split leaks. In 'user_id', {n_leaking} of 200 held")
    assert "passes" not in repr(verdict)


@pytest.mark.parametrize("n_patients", range(6, 51))
def test_patients_stay_whole_whatever_their_number(n_patients):
    patients = np.arange(n_patients).repeat(100)
    result = split(labelled(patient_id=patients), labels="label")
    assert n_divided(patients, result) == 0
    assert all(5 * n_patients <= result.sizes[it] <= 20 * n_patients for it in ("dev", "val"))
    assert n_patients != 14 or list(result.sizes.values()) == [1200, 100, 100]


SHARES = [(0.8, 0.1, 0.1), (0.5, 0.5), (0.9, 0.07, 0.03), (0.25,) * 4]


def can_be_packed(sizes, shares):
    """By trying every assignment."""
    ways = np.array(list(product(range(len(shares)), repeat=len(sizes))))
    filled = np.stack([(ways == subset) @ sizes for subset in range(len(shares))], axis=1)
    targets = np.array(shares) * sizes.sum()
    return ((2 * filled >= targets - 1e-6) & (filled <= 2 * targets + 1e-6)).all(axis=1).any()


@pytest.mark.parametrize("shares", SHARES)
def test_groups_fit_just_where_some_assignment_has_from_half_to_twice_each_size(shares):
    rng = RNG(0)
    for _ in range(150):
        sizes = 10 + rng.lognormal(4, rng.uniform(0, 2), rng.integers(2, 7)).astype(int)
        units = np.arange(len(sizes), dtype=np.int32).repeat(sizes)
        assert (size_miss(units, shares) <= 1) == can_be_packed(sizes, shares), sizes


@pytest.mark.parametrize("seed", range(24))
def test_found_groups_leave_each_subset_from_half_to_twice_its_size(seed):
    rng = RNG(seed)
    sizes = np.ceil(rng.lognormal(2.5, rng.uniform(0, 2.5), rng.integers(10, 40))).astype(int)
    patients, shares = np.repeat(np.arange(len(sizes)), np.minimum(sizes, 3000)), SHARES[seed % 4]
    result = split(labelled(patient_id=patients), shares, labels="label")
    for size, share in zip(result.sizes.values(), shares, strict=True):
        assert 0.5 - 1e-6 <= size / (share * len(patients)) <= 2 + 1e-6


def test_a_chain_of_near_copies_is_cut_at_its_weakest_links():
    firsts = np.arange(999, dtype=np.int32)
    similarity = np.where(firsts % 10 == 9, 0.71, 0.95).astype(np.float32)
    rows = np.concatenate([firsts, firsts + 1])
    chain = LinkSet("near_copy", "text", np.tile(firsts, 2), rows, None, similarity, is_named=False)
    shares = (0.8, 0.1, 0.1)
    links = fit_links([chain], shares, lambda one: (), 1000, lambda units: size_miss(units, shares))
    assert links.units.tolist() == (np.arange(1000) // 10).tolist()
    assert [(one.is_binding, bool(one.note)) for one in links.sets] == [
        (True, False),
        (False, True),
    ]


def test_copies_too_many_for_the_sizes_still_follow_their_pinned_original():
    table = labelled(
        x=RNG(0).random(100),
        y=RNG(2).random(100),
        text=[f"a note on {it} things" for it in range(100)],
    )
    table = table.iloc[[*range(100), *[0] * 3000]].reset_index(drop=True)
    assert split(table, labels="label").loose_links
    result = split(table, labels="label", pinned=["train", *[None] * 3099])
    assert set(result.assignment[100:]) == {"train"}


def test_named_groups_are_never_loosened():
    users = np.concatenate([np.full(900, 777), np.arange(100) // 2])
    assert n_divided(users, split(labelled(user_id=users), labels="label", groups="user_id")) == 0


@pytest.mark.parametrize("seed", range(5))
def test_the_order_of_the_rows_decides_nothing(seed):
    rng = RNG(seed)
    table = labelled(key=np.arange(250), patient_id=np.arange(250) // 10, x=rng.random(250))
    first = split(table, key="key", labels="label").assignment
    again = split(table.iloc[rng.permutation(250)], key="key", labels="label").assignment
    assert again.sort_index().equals(first)


def test_found_groups_leave_no_subset_empty():
    assert min(split(labelled(patient_id=[1, 1, 2, 2, 2])).sizes.values()) > 0


def test_pinned_rows_stay_and_a_free_row_between_them_is_set_aside():
    pinned = ["train", "val", None, "dev", *[None] * 296]
    result = split(labelled(patient_id=np.arange(300) // 3), labels="label", pinned=pinned)
    assert result.assignment[:6].tolist() == ["train", "val", np.nan, "dev", "dev", "dev"]
    assert result.set_aside.index.tolist() == [2]
