import numpy as np
import pandas as pd
import pytest

from evensplit import split
from tests.columns.tables import compact
from tests.links.test_found_groups import RNG, n_divided


def sentences(count):
    words = RNG(0).choice(list("abcdefghijklmnop"), (count, 8, 5)).view("U5")[..., 0]
    return np.array([" ".join(own) + "." for own in words])


@pytest.mark.parametrize(
    ("n_texts", "originals"),
    [
        (300, np.arange(600) % 300),
        (41, RNG(0).integers(41, size=5000)),
        (1500, np.arange(15_000) % 1500),
    ],
)
def test_repeated_sentences_stay_together_however_many(n_texts, originals):
    table = pd.DataFrame({"text": sentences(n_texts)[originals], "label": originals % 2})
    result = split(table, labels="label", near_copies="apart")
    assert n_divided(originals, result) == 0
    assert result.sizes["val"] == pytest.approx(len(table) / 10, rel=0.1)


ORIGINALS = np.concatenate([np.arange(450), np.arange(50)])
SERIALS = RNG(0).permutation(500)


@pytest.mark.parametrize(
    ("extra", "options"),
    [
        ({"name": [f"r{serial}" for serial in SERIALS]}, {"key": "name"}),
        ({"id": [f"r{serial}" for serial in SERIALS]}, {}),
        ({"id": SERIALS * 977}, {}),
        ({"instant": SERIALS + 1}, {}),
        ({"Unnamed: 0": [str(serial % 300) for serial in SERIALS]}, {}),
        ({"fetched": RNG(1).random(500), "id": SERIALS}, {"ignore": "fetched"}),
    ],
)
@pytest.mark.parametrize("cut", [500, 200])
def test_keys_row_numbers_and_ignored_cells_hide_no_copy(extra, options, cut):
    measured = pd.DataFrame(RNG(2).normal(size=(450, 3))[ORIGINALS], columns=list("abc"))
    table = measured.assign(label=ORIGINALS % 3, **extra)
    parts = [part.to_dict("list") for part in (table[:cut], table[cut:]) if len(part)]
    units = compact(*parts, labels="label", **options).variables.units
    assert units.tolist() == ORIGINALS.tolist()


def test_ignoring_a_column_leaves_the_stored_hash_as_it_is():
    columns = {"a": [1, 2], "note": ["x", "y"]}
    assert compact(columns, ignore="note").contents.tolist() == compact(columns).contents.tolist()


def test_measurements_that_are_nearly_all_copies_stay_together():
    originals = np.arange(6000) % 100
    columns = dict(zip("abcd", RNG(0).normal(size=(4, 100))[:, originals], strict=True))
    assert compact(columns).variables.units.tolist() == originals.tolist()


@pytest.mark.parametrize("key", [None, "id"])
def test_a_coarse_table_stays_free_whatever_names_its_rows(key):
    rng = RNG(0)
    answers = rng.choice(["I agree with this.", "I do not agree.", "I cannot say now."], 2000)
    columns = {
        "id": [f"r{row}" for row in range(2000)],
        "age": rng.integers(18, 80, 2000),
        "answer": answers,
        "label": rng.integers(2, size=2000),
    }
    assert compact(columns, key=key, labels="label").identical is None
