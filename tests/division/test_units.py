"""Times and places in the units that people keep them in."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.spatial.distance import cdist

from evensplit import audit, split
from evensplit.columns.parsing.text_dates import read_dates
from evensplit.errors import InputError

DAYS = pd.date_range("2014-01-01", periods=500)
SECONDS = DAYS.to_numpy().astype("datetime64[s]").astype(np.int64)


def labelled(**columns):
    table = pd.DataFrame(columns)
    return table.assign(label=np.random.default_rng(0).choice(list("ab"), len(table)))


def plot(side, origin=0):
    x, y = np.random.default_rng(1).uniform(origin, origin + side, (2, 1500))
    return labelled(gx=x, gy=y)


@pytest.mark.parametrize("ticks", [1, 10**3, 10**9])
@pytest.mark.parametrize("options", [{"gap": "7d"}, {"cuts": "2015-01-01"}, {}])
def test_unix_times_are_dates(ticks, options):
    options = {"labels": "label", "time": "timestamp", **options}
    table = labelled(timestamp=SECONDS * ticks)
    parts, dated = split(table, **options), split(labelled(timestamp=DAYS), **options)
    assert parts.assignment.equals(dated.assignment)
    assert parts.cuts == dated.cuts
    assert audit(table, parts.assignment, **options).timeline["start"].min() == DAYS[0]


def test_unix_times_still_take_bare_numbers():
    table, cut = labelled(timestamp=SECONDS * 1000), SECONDS[400] * 1000
    parts = split(table, labels="label", time="timestamp", cuts=[cut], gap=2 * 86_400_000)
    assert parts.sizes == {"train": 398, "test": 100}


@pytest.mark.parametrize("times", [np.arange(500), DAYS.strftime("%Y%m%d%H%M").astype(int)])
def test_other_numbers_take_no_days(times):
    with pytest.raises(InputError, match="no unit"):
        split(labelled(timestamp=times), labels="label", time="timestamp", gap="7d")


@pytest.mark.parametrize("cut", ["2023-03-27", "2023-07-01", "2023-10-29", "2023-10-30"])
@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/Chicago", "Asia/Kolkata"])
@pytest.mark.parametrize("as_text", [False, True])
def test_a_gap_of_a_day_holds_a_day_when_the_clocks_change(cut, zone, as_text):
    days = pd.date_range("2023-01-01", periods=365, tz=zone)
    table = labelled(day=days.astype(str) if as_text else days)
    parts = split(table, labels="label", time="day", gap="1d", cuts=cut)
    assert [pd.Timestamp(day).date() for day in parts.set_aside["day"]] == [
        (pd.Timestamp(cut) - pd.Timedelta(days=1)).date()
    ]


@pytest.mark.parametrize(
    ("digits", "year"), [("70", 1970), ("69", 1969), ("68", 2068), ("05", 2005)]
)
@pytest.mark.parametrize(
    "spelling",
    ["13/01/{}", "13-Jan-{}", "13JAN{}", "Jan 13, {}", "13 January {} 0:00", "13.01.{}"],
)
def test_a_year_of_two_digits_has_one_century(spelling, digits, year):
    seconds = read_dates(pa.array([spelling.format(digits)], pa.large_string()), None)
    assert seconds[0] == pd.Timestamp(year, 1, 13).timestamp()


@pytest.mark.parametrize(
    ("table", "block", "gap"), [(plot(80, -40), 10, 2), (plot(80, 500_000), "10m", "2m")]
)
def test_planar_blocks_stay_whole_and_keep_their_gap(table, block, gap):
    options = {"labels": "label", "place": "gx,gy", "block": block, "gap": gap}
    parts = split(table, **options)
    assert parts.assignment.groupby([table.gx // 10, table.gy // 10]).nunique().max() == 1
    is_held = parts.assignment.isin(["dev", "val"])
    nearest = cdist(table[["gx", "gy"]], table.loc[is_held, ["gx", "gy"]]).min(axis=1)
    assert parts.assignment.isna().equals(~is_held & (nearest < 2))
    assert "blocks of 10 in" in repr(parts)
    found = audit(table, parts.assignment, **options)
    assert found.passed
    assert found.places["x"].max() == table.gx[parts.assignment.notna()].max()


def test_metres_that_could_be_degrees_are_refused():
    with pytest.raises(InputError, match=r"block of its own.*bare number"):
        split(plot(80), labels="label", place="gx,gy", block="10m")


@pytest.mark.parametrize("levels", [["time"], ["shop", "time"]])
def test_levels_of_the_index_can_be_named(levels):
    flat = labelled(time=DAYS[::-1], shop=np.arange(500) // 5)
    table, options = flat.set_index(levels), {"labels": "label", "time": "time", "groups": "shop"}
    parts = split(table, **options)
    assert parts.assignment.tolist() == split(flat, **options).assignment.tolist()
    assert parts["val"].index.names == levels
    assert audit(table, parts.assignment, **options).passed
