"""The hint that a split by time or place may be wanted."""

import numpy as np
import pandas as pd
import pytest

import evensplit
from evensplit.api.frame_tables import compact_frame
from evensplit.columns.parsing.coordinates import axis_of
from evensplit.diagnostics.stats.neighbours import neighbourhoods
from evensplit.options.columns import ColumnOptions
from tests.pipelines.place_support import plots


def hints(table, **options):
    subsets = np.where(np.arange(len(table)) % 5, "train", "val")
    findings = evensplit.audit(table, subsets, **options).findings
    return [str(finding) for finding in findings if finding.check == "alike_neighbours"]


def dates(days):
    return pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")


def seasons(rng, n=2000):
    days = rng.integers(0, 700, n)
    return pd.DataFrame(
        {
            "born": dates(rng.integers(-9000, 0, n)),
            "sold on": dates(days),
            "shop": rng.integers(0, 5, n),
            "y": np.sin(days / 58) + rng.normal(0, 0.5**0.5, n),
        }
    )


@pytest.mark.parametrize("groups", [[], "shop"])
def test_the_date_that_tells_is_named_with_its_effect(groups):
    table = seasons(np.random.default_rng(0))
    (hint,) = hints(table, labels="y", groups=groups)
    assert "--time 'sold on'" in hint
    assert any(f" {share}% " in hint for share in range(44, 57))  # Half is noise.
    shuffled = table.assign(y=np.random.default_rng(1).permutation(table["y"]))
    assert not hints(shuffled, labels="y", groups=groups)


def test_there_is_no_hint_once_it_is_taken():
    assert not hints(plots(0, 1000), labels="crop", place="lat,lon")
    assert not hints(seasons(np.random.default_rng(0)), labels="y", time="born")


def test_coordinates_are_known_by_name_and_range():
    table = plots(0, 1000)
    named = table.rename(columns={"lat": "homeLatitude", "lon": "homeLng"})
    assert "--place homeLatitude,homeLng" in hints(named, labels="crop")[0]
    assert not hints(table.assign(lat=table["lat"] * 10), labels="crop")
    assert not hints(table.rename(columns={"lat": "latency"}), labels="crop")
    assert axis_of("GPS_LON") == ("longitude", "gps")


@pytest.mark.parametrize("shape", ["rows", "patients", "visits"])
def test_dates_that_tell_nothing_seldom_get_one(shape):
    """Patients have labels and periods of their own, and the rows of a visit are all alike."""
    rng, n_alarms = np.random.default_rng(0), 0
    for _ in range(25):
        patient = np.arange(120) if shape == "rows" else np.arange(360) // 6
        visit = np.arange(len(patient)) // 3 if shape == "visits" else patient
        days = rng.integers(0, 900, (3, 120))[:, visit]
        table = pd.DataFrame({f"day {n}": dates(own) for n, own in enumerate(days)})
        table = table.assign(patient=patient, y=rng.integers(0, 2, 120)[visit])
        n_alarms += bool(hints(table, labels="y", groups="patient"))
    assert n_alarms <= 2


def test_the_effect_is_the_adjusted_r_squared_of_the_cells():
    options = ColumnOptions.of(labels="crop", features="lat,lon")
    table = plots(0, 1000)
    variables = compact_frame(table, options).variables
    (grid,) = neighbourhoods(variables, [0, 1], np.random.default_rng(0))
    is_rye = (table["crop"] == "rye").astype(float)
    errors = is_rye - is_rye.groupby(grid.cells).transform("mean")
    within = (errors**2).sum() / (1000 - len(set(grid.cells)))
    assert grid.effect == pytest.approx(1 - within / is_rye.var())
