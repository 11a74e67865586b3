"""Splits by place as the data grows, through real runs."""

import pandas as pd
import pytest

from tests.pipelines.place_support import metres_apart, plots
from tests.pipelines.support import (
    Project,
    evensplit,
    manifest,
    published,
    published_rows,
    subsets_by,
)

PLACE = ("--labels", "crop", "--place", "lat,lon")


@pytest.fixture
def land(tmp_path):
    project = Project(tmp_path)
    project.put("jan", plots(0, 600))
    return project


@pytest.mark.thorough
def test_as_data_grows_the_gap_holds_and_no_published_row_moves(land):
    said = land.run(*PLACE, "--gap", "2km")
    rule, before = manifest(land.out)["roles"]["place"], subsets_by(land.out)
    assert f"blocks of {rule['block'] / 1000:g}km" in said
    # The second batch covers so much more land that a fresh run would choose larger blocks.
    wide = [plots(1000 * n, 1000 * n + 300, (44 + n, 5)) for n in range(1, 9)]
    for name, batch in [("feb", plots(600, 1000)), ("mar", pd.concat(wide))]:
        land.put(name, batch)
        land.run()
        assert manifest(land.out)["roles"]["place"] == rule
        now = subsets_by(land.out)
        assert before.items() <= now.items()
        rows, before = pd.DataFrame(published_rows(land.out)), now
        is_train = rows["subset"] == "train"
        assert metres_apart(rows[is_train], rows[~is_train]).min() >= 2000
        aside = pd.concat(map(pd.read_csv, published(land.out).glob("set_aside/*/*.csv")))
        given = pd.concat(map(pd.read_csv, land.input.iterdir()))
        assert sorted([*now, *aside["id"]]) == sorted(given["id"])
    assert len(list(published(land.out).glob("set_aside/*"))) == 2
    assert "passes" in evensplit("audit", "--out", land.out)


def test_a_block_keeps_its_subset_after_its_rows_are_gone(land):
    land.kedro_run(params="columns.labels=crop,columns.place=lat;lon,columns.block=10km")
    before = subsets_by(land.out)
    land.put("jan", plots(0, 600)[100:])
    land.run()
    land.put("feb", plots(0, 600)[:100].assign(id=lambda it: "new" + it["id"], size=0.5))
    land.run()
    now = subsets_by(land.out)
    assert all(now[f"newr{number}"] == before[f"r{number}"] for number in range(100))


def test_other_blocks_or_another_gap_stop_a_rerun(land):
    land.run(*PLACE, "--block", "10km")
    assert "blocks of 20km" in land.run("--block", "20km", status=2)
    assert "gap of 3km" in land.run("--gap", "3km", status=2)
    before = subsets_by(land.out)
    assert "within 3km" in land.run("--block", "10000m", "--gap", "3km", "--keep-rows")
    assert subsets_by(land.out) == before


def test_an_ordinary_run_gets_the_hint(land):
    assert "--place lat,lon" in land.run("--labels", "crop")
