import numpy as np
import pandas as pd
import pytest

import evensplit
from evensplit.errors import InputError
from tests.pipelines.place_support import metres_apart, plots

PLACE = {"labels": "crop", "place": "lat,lon"}


@pytest.mark.parametrize("corner", [(45, 5), (-17, 179.5), (89, 0)])
def test_blocks_stay_whole_and_the_gap_takes_just_the_train_rows_in_it(corner):
    table = plots(0, 2000, corner)
    whole = evensplit.split(table, **PLACE, block="10km")
    parts = evensplit.split(table, **PLACE, block="10km", gap="500m")
    held_out = pd.concat([whole["dev"], whole["val"]])
    is_near = metres_apart(whole["train"], held_out) < 500
    assert is_near.any()
    assert parts.set_aside.index.equals(whole["train"].index[is_near])
    assert parts["train"].equals(whole["train"][~is_near])
    assert parts["val"].equals(whole["val"])
    audit = evensplit.audit(table, parts.assignment, **PLACE, block="10km", gap="500m")
    assert audit.passed
    assert "blocks of 'lat,lon'" in audit.checked


def test_sizes_are_exact_and_the_chosen_block_is_told():
    parts = evensplit.split(plots(0, 2000), **PLACE)
    assert parts.sizes == {"train": 1600, "dev": 200, "val": 200}
    assert f"blocks of {parts.place.block / 1000:g}km" in repr(parts)


def test_neither_order_nor_the_spelling_of_longitudes_matters():
    table = plots(0, 1000, (30, -100))
    other = table.assign(lon=table["lon"] + 360).sample(frac=1, random_state=0)
    first, second = (evensplit.split(it, **PLACE, key="id", gap="1km") for it in (table, other))
    assert first.assignment.equals(second.assignment.sort_index())


def test_a_fixed_subset_keeps_its_gap():
    table, test = plots(0, 1500), plots(5000, 5020)
    parts = evensplit.split(table, **PLACE, block="2km", gap="3km", fixed={"test": test})
    assert len(parts["test"]) == 20
    assert metres_apart(parts["train"], pd.concat([test, parts["dev"]])).min() >= 3000


def test_the_audit_of_a_random_split_finds_shared_blocks_and_rows_in_the_gap():
    table = plots(0, 1000)
    subsets = np.where(np.arange(1000) < 800, "train", "val")
    audit = evensplit.audit(table, subsets, **PLACE, block="10km", gap="1km")
    failures = {it.check for it in audit.findings if it.severity == "failure"}
    assert failures == {"shared_group", "inside_gap"}
    n_near = (metres_apart(table[:800], table[800:]) < 1000).sum()
    assert (audit.leaks["kind"] == "inside_gap").sum() == n_near


def test_a_split_by_region_passes_on_its_gap_and_its_differences_are_drift():
    table = plots(0, 2000).query("not 45.69 < lat < 45.71")
    subsets = np.where(table["lat"] < 45.7, "train", "val")
    assert not evensplit.audit(table, subsets, labels="crop").passed
    audit = evensplit.audit(table, subsets, **PLACE, gap="2km")
    assert audit.passed
    assert "drift" in {finding.check for finding in audit.findings}


def test_the_sweep_counts_blocks_and_not_rows():
    table, options = plots(0, 2000), {"ratios": [(0.8, 0.2)], "trials": 5}
    by_row = evensplit.sweep(table, labels="crop", features=[], **options)
    by_block = evensplit.sweep(table, **PLACE, block="20km", features=[], **options)
    assert by_block.limits["interval_width"][0] > 3 * by_row.limits["interval_width"][0]


def with_cell(column, value):
    table = plots(0, 100, (40, -100))
    table[column] = table[column].astype(type(value)).mask(table.index == 6, value)
    return table


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (with_cell("lat", 91.0), {}, r"1 row has a latitude outside -90 to 90.*row 7 of"),
        (with_cell("lon", 361.0), {}, r"longitude outside -180 to 360.*row 7 of"),
        (with_cell("lon", np.inf), {}, r"longitude outside.*row 7 of"),
        (with_cell("lon", np.nan), {}, r"'lon', 1 row has no value: row 7 of"),
        (with_cell("lat", "40N"), {}, r"1 row has no number, such as '40N': row 7 of"),
        (plots(0, 100), {"place": "lon,lat"}, "swapped.*--place lat,lon"),
        (plots(0, 100, (40, -100)).eval("x = lon\ny = lat"), {"place": "x,y"}, "--place y,x"),
        (plots(0, 100), {"place": "lat"}, "two columns"),
        (plots(0, 100), {"block": "5"}, "units m, km, mi"),
        (plots(0, 100), {"block": "0km"}, "at least 1m"),
        (plots(0, 100), {"gap": "7d"}, "units m, km, mi"),
        (plots(0, 100), {"gap": "500km"}, "Every row of train"),
        (plots(0, 100), {"block": "5000km"}, "--block"),
        (plots(0, 100), {"gap": "1km", "fractions": {"a": 0.5, "b": 0.5}}, "no train"),
        (plots(0, 100), {"time": "size"}, "not both"),
        (plots(0, 100), {"place": None, "block": "5km"}, "needs coordinates"),
    ],
)
def test_bad_input_is_refused(table, options, message):
    with pytest.raises(InputError, match=message):
        evensplit.split(table, **PLACE | options)
