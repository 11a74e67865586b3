"""Groups that the data shows, under names that say nothing. All tables are synthetic."""

import shlex

import numpy as np
import pandas as pd
import pytest

from evensplit import BalancedKFold, audit, split, train_test_split

RNG = np.random.default_rng


def panel(n_units=60, n_times=8, seed=0):
    """Each `a` is measured at each time `t`. `x` has a level for each, and a trend."""
    rng = RNG(seed)
    a, t = np.divmod(np.arange(n_units * n_times), n_times)
    x = rng.normal(size=n_units)[a] + t / n_times + rng.normal(0, 0.3, len(a))
    label = rng.choice(["no", "yes"], n_units)[a]
    return pd.DataFrame({"a": a + 100, "t": t + 1, "x": x, "label": label})


def shuffled(table):
    return table.sample(frac=1, random_state=0)


def uses(table, **options):
    return {it.name: it.use for it in split(table, labels="label", **options).entities}


def n_divided(ids, parts):
    return int((parts.assignment.groupby(np.asarray(ids)).nunique() > 1).sum())


@pytest.mark.parametrize("shape", [(60, 8), (20, 90), (300, 2), (4000, 12)])
@pytest.mark.parametrize("spell", [int, "фирма {}".format])
def test_the_unit_of_a_panel_is_kept_whole_and_its_time_is_not(shape, spell):
    table = shuffled(panel(*shape))
    table["a"] = table["a"].map(spell)
    parts = split(table, labels="label")
    assert {it.name: it.use for it in parts.entities} == {"a": "kept"}
    assert n_divided(table["a"], parts) == 0
    assert "one row per 't'" in repr(parts)
    assert not uses(table, groups=[])


def test_a_unit_may_have_a_row_for_each_day_and_class():
    table = panel(400, 10).drop(columns="x")
    table = table.assign(
        a=table["a"].map("фирма {}".format), t=table["t"].map("2026-03-{:02}".format)
    )
    others = table.sample(frac=0.15, random_state=0)
    table = shuffled(pd.concat([table, others.replace({"label": {"no": "yes", "yes": "no"}})]))
    table["a"] = table["a"].str.translate(str.maketrans("0123456789", "abcdefghij"))
    assert uses(table) == {"a": "kept"}
    assert "kept" not in uses(table.assign(t=RNG(0).permutation(table["t"]))).values()


@pytest.mark.parametrize("seed", range(10))
def test_measurements_and_categories_are_no_entities_even_if_sorted(seed):
    rng = RNG(seed)
    age = np.sort(rng.integers(18, 90, 1500))
    table = pd.DataFrame(
        {
            "a": age,
            "b": np.log(age),
            "c": age // 20,
            "d": (age * 2 + rng.normal(0, 9, 1500)).astype(int),
            "e": rng.choice([f"kind {it}" for it in range(40)], 1500),
            "f": rng.poisson(6, 1500),
            "label": rng.random(1500) < age / 100,
        }
    )
    assert not uses(table)


@pytest.mark.parametrize(("skew", "is_kept"), [(0, True), (1.3, False)])
def test_a_number_that_fixes_others_is_no_id_if_a_few_values_hold_most_rows(skew, is_kept):
    rng = RNG(0)
    weights = rng.permutation(np.arange(1.0, 61) ** -skew)
    which = rng.choice(60, 2000, p=weights / weights.sum())
    sizes = rng.choice(5000, (60, 3), replace=False)[which] // [1, 200, 500]
    table = pd.DataFrame(sizes, columns=["a", "b", "c"]).assign(
        x=rng.normal(size=2000), label=rng.random(2000) < 0.3
    )
    assert (uses(table).get("a") == "kept") == is_kept


def test_an_id_that_restarts_in_each_centre_is_paired_with_it():
    table = panel(120, 4)
    people = table.pop("a") - 100
    table = table.assign(b=people // 40, a=people % 40 + 1, c=RNG(1).integers(60, size=120)[people])
    parts = split(table, labels="label")
    assert [it.name for it in parts.entities if it.use == "kept"] == ["a&b"]
    assert n_divided(people, parts) == 0
    assert n_divided(table["a"], parts) > 0
    named = split(table, labels="label", groups="b&a")
    assert n_divided(people, named) == 0
    assert n_divided(table["a"], named) > 0


def test_an_id_is_not_paired_with_something_that_changes_within_it():
    table = panel(120, 8).rename(columns={"a": "user_id"}).drop(columns="t")
    table["b"] = np.arange(len(table)) // 4 % 2
    table["c"] = RNG(1).integers(60, size=240).repeat(4)
    assert uses(table) == {"user_id": "kept"}


def test_the_data_outranks_a_name():
    table = panel(40, 60).rename(columns={"t": "student"})
    table["x"] = RNG(1).normal(size=40).repeat(60) + RNG(2).normal(0, 0.5, 2400)
    assert uses(table) == {"a": "kept", "student": "likely"}


@pytest.mark.parametrize(("n_schools", "use"), [(40, "kept"), (12, "likely")])
def test_a_level_above_the_entity_is_kept_if_it_has_many_values(n_schools, use):
    table = panel(480, 3)
    school, rng = (table["a"] - 100) % n_schools, RNG(1)
    table = table.assign(s=school, u=rng.random(n_schools)[school], v=rng.random(n_schools)[school])
    table["age"] = rng.integers(20, 60, 600)[table["a"]]
    assert uses(shuffled(table)) == {"a": "kept", "s": use}


@pytest.mark.parametrize(
    ("template", "key"),
    [
        ("rec_R01_S{a}_{t}", None),
        ("{a}/{t}", "name"),
        ("slide{a}_x{t}_y0.png", "name"),
        ("train/{label}/video{a}/{t:04}.jpg", "name"),
        ("data\\{label}_s{a}_{t}.wav", None),
    ],
)
def test_a_part_of_an_id_or_a_path_is_kept_whole(template, key):
    table = panel(200)
    table["name"] = [template.format(**row) for row in table.to_dict("records")]
    parts = split(table[["name", "x", "label"]], labels="label", key=key)
    assert n_divided(table["a"], parts) == 0
    assert parts.sizes["dev"] == 160


def test_classes_and_counts_in_file_names_are_no_entities():
    classes, counts = np.divmod(np.arange(1200), 40)
    for template in ("{0}/{1}.jpg", "{0}_{1}.jpg", "all/IMG_{2}.jpg"):
        names = [template.format(*it) for it in zip(classes, counts, range(1200), strict=True)]
        assert not uses(pd.DataFrame({"file": names, "label": classes}), key="file")


def test_a_few_sources_in_file_names_are_named_with_an_option_that_keeps_them():
    rows = [(digit, who, take) for digit in range(10) for who in "uvwxyz" for take in range(9)]
    table = pd.DataFrame(rows, columns=["label", "who", "take"])
    files = table[["label"]].assign(file=["clips/{}_{}_{}.wav".format(*row) for row in rows])
    said = audit(files, split(files, labels="label").assignment, labels="label").unchecked
    assert "likely group" in said
    _, value = shlex.split(said[said.index("--group-pattern") :].split(" --fresh")[0])
    parts = split(files, labels="label", group_patterns=dict([value.split("=", 1)]))
    assert n_divided(table["who"], parts) == 0


def ratings(n_rows=6000):
    rng = RNG(0)
    table = pd.DataFrame({"userId": rng.integers(150, size=n_rows)})
    table["movieId"] = (900 * rng.random(n_rows) ** 3).astype(int)
    table["timestamp"] = rng.integers(10**9, 11 * 10**8, n_rows)
    return table.assign(label=rng.choice(list("abc"), n_rows))


def test_a_log_is_split_by_rows_with_every_held_out_id_in_train():
    table = ratings()
    parts = split(table, labels="label")
    assert parts.sizes == {"train": 4800, "dev": 600, "val": 600}
    for column in ("userId", "movieId"):
        assert set(parts["train"][column]) == set(table[column])
    result = audit(table, parts.assignment, labels="label")
    assert result.passed
    assert not len(result.leaks)
    (note,) = [it.message for it in result.findings if it.check == "unseen_ids"]
    assert all(it in note for it in ("--groups userId", "--groups movieId", "--time timestamp"))


def test_with_something_else_to_learn_from_the_ids_of_a_log_are_groups():
    assert set(uses(ratings().assign(x=RNG(1).random(6000))).values()) == {"kept"}


def test_a_split_by_time_counts_the_held_out_rows_whose_ids_train_lacks():
    table = ratings(2000)
    parts = split(table, labels="label", time="timestamp")
    held = table[parts.assignment != "train"]
    n_unseen = (~held["movieId"].isin(parts["train"]["movieId"])).sum()
    result = audit(table, parts.assignment, labels="label", time="timestamp")
    (note,) = [it.message for it in result.findings if it.check == "unseen_ids"]
    assert f"{n_unseen} ({n_unseen / 400:.0%}) have a 'movieId'" in note


def test_the_splitters_warn_of_a_group_that_they_divide(recwarn):
    table = panel()
    X, y = table.drop(columns="label"), table["label"]
    with pytest.warns(UserWarning, match=r"groups=X\['a'\]"):
        train_test_split(X, y)
    with pytest.warns(UserWarning, match="'a' in X names groups"):
        next(BalancedKFold().split(X, y))
    train_test_split(X, y, groups=X["a"])
    train_test_split(X[["t", "x"]], y)
    train_test_split(X.to_numpy(), y)
    assert not recwarn


@pytest.mark.parametrize("n_units", [5, 8])
def test_the_many_steps_of_a_few_patients_are_no_entities(n_units):
    table = shuffled(panel(n_units, 70)).rename(columns={"a": "patient"})
    table["x"] = RNG(0).normal(size=len(table))
    parts = split(table, labels="label")
    assert {it.name: it.use for it in parts.entities} == {"patient": "kept"}
    assert n_divided(table["patient"], parts) == 0


def test_ids_that_were_counted_up_a_hillside_are_entities():
    rng = RNG(0)
    nests = np.repeat(np.arange(150), rng.integers(1, 7, 150))
    height = (np.arange(150) % 50 * 3 + rng.normal(0, 22, 150)).round()[nests]
    table = pd.DataFrame({"a": nests + 500, "b": height + 0.5, "c": height / 3})
    table["label"] = rng.choice(["no", "yes"], len(table))
    assert n_divided(nests, split(table, labels="label")) == 0


@pytest.mark.parametrize("levels", [["a"], ["a", "t"]])
def test_an_entity_is_found_in_a_named_index(levels):
    table = shuffled(panel())
    parts = split(table.set_index(levels), labels="label")
    assert n_divided(table["a"], parts) == 0
    assert parts["train"].index.names == levels


def wafers(n_wafers):
    """Each `a` is measured at 8 sites `s` and 5 voltages `v`. The voltage hides how they differ."""
    rng = RNG(0)
    a, s, v = np.indices((n_wafers, 8, 5)).reshape(3, -1)
    current = 4 * v + rng.normal(0, 0.3, n_wafers)[a] + rng.normal(0, 0.1, len(a))
    return pd.DataFrame({"a": a + 1, "s": s + 1, "v": 0.8 + 0.4 * v, "label": current})


@pytest.mark.parametrize("order", [pd.DataFrame.copy, shuffled])
@pytest.mark.parametrize("spell", [int, "W{}".format])
@pytest.mark.parametrize("n_wafers", [6, 10])
def test_a_few_numbered_units_are_named_as_likely(n_wafers, spell, order):
    table = order(wafers(n_wafers))
    table["a"] = table["a"].map(spell)
    found = uses(table)
    assert found["a"] == "likely"
    assert "v" not in found


def test_a_few_sorted_doses_or_words_are_not_named():
    dose = np.arange(300) // 50 + 1
    noise = RNG(0).normal(size=300)
    assert not uses(pd.DataFrame({"a": dose, "label": dose + noise}))
    assert not uses(pd.DataFrame({"a": np.array(list("-uvwxyz"))[dose], "label": noise}))


def test_ids_that_are_decimals_are_kept_whole():
    table = shuffled(panel())
    table["a"] = table["a"] / 10
    parts = split(table, labels="label")
    assert {it.name: it.use for it in parts.entities} == {"a": "kept"}
    assert n_divided(table["a"], parts) == 0


def test_a_rate_that_each_year_fixes_is_no_id():
    table, rng = shuffled(panel(4, 40)).rename(columns={"t": "year"}), RNG(1)
    table["x"], table["rate"] = rng.random(160), rng.random(41)[table["year"]]
    assert not uses(table)


@pytest.mark.filterwarnings("error::pandas.errors.PerformanceWarning")
def test_a_frame_that_was_built_column_by_column_splits_without_a_warning():
    columns = [pd.Series(RNG(it).random(50), name=f"x{it}") for it in range(150)]
    assert not uses(pd.concat([*columns, panel(25, 2)["label"]], axis=1))
