"""Splits by time as the data grows: random histories through the ledger, and real runs."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from evensplit.api.frame_tables import compact_frame
from evensplit.history.placement import place_rows
from evensplit.history.store.manifest import Sources
from evensplit.links.finding import find_links
from evensplit.options.columns import ColumnOptions
from evensplit.options.parameters import RerunOptions
from evensplit.options.split import SplitOptions
from tests.pipelines.support import Project, evensplit, manifest, published, rows, subsets_by

ORDER = {"train": 0, "dev": 1, "val": 2}


def history(rng):
    """Tables in which rows arrive, early or late, and vanish, return, or change time or group."""

    def batch(first, size, start, end):
        ids = np.arange(first, first + size)
        groups = np.where(rng.random(size) < 0.2, rng.integers(0, first + size, size), ids)
        return pd.DataFrame({"id": ids, "t": rng.integers(start, end, size), "group": groups})

    known, now = batch(0, 200, 0, 100), 100
    is_there = np.ones(200, dtype=bool)
    for _ in range(8):
        yield known[is_there].sample(frac=1, random_state=0)
        start, now = rng.choice([0, now]), now + rng.integers(1, 20)
        known = pd.concat([known, batch(len(known), rng.integers(40), start, now)])
        is_there = np.append(is_there, np.ones(len(known) - len(is_there), dtype=bool))
        is_there = (is_there | (rng.random() < 0.3)) & (rng.random(len(known)) > 0.05)
        is_there &= (known["t"].to_numpy() < now - 15) | (rng.random() < 0.7)
        for column, end in (("t", now), ("group", len(known))):
            is_edited = rng.random(len(known)) < 0.03
            known[column] = known[column].mask(is_edited, rng.integers(0, end, len(known)))


def place(frame, columns, previous):
    table, split = compact_frame(frame, columns), SplitOptions()
    links, rerun = find_links(table, columns, split), RerunOptions(allow_removals=True)
    placement, ledger = place_rows(table, links, previous, split, columns, rerun)
    sources = Sources(partitions=[], reading={"columns": columns.model_dump(mode="json")})
    record = placement.manifest("run", None, sources, {"partitions": None})
    return placement, SimpleNamespace(
        manifest=record, ledger=lambda present: ledger, remembered=dict
    )


@pytest.mark.parametrize("seed", range(12))
def test_no_history_holds_out_the_past(seed):
    gap, groups = seed % 3, ["group"] * (seed % 2)
    columns = ColumnOptions.of(key="id", time="t", gap=gap, groups=groups, features=[])
    previous, cuts, homes = None, (0, 0), {column: {} for column in ["id", *groups]}
    for frame in history(np.random.default_rng(seed)):
        placement, previous = place(frame, columns, previous)
        placed = frame.assign(subset=placement.assignment).query("subset >= 0")
        assert sorted([*placed["id"], *map(int, placement.set_aside["key"])]) == sorted(frame["id"])
        spans = placed.groupby("subset")["t"].agg(["min", "max"]).to_numpy()
        assert (spans[:-1, 1] + gap < spans[1:, 0]).all()
        assert all(now >= before for now, before in zip(placement.cuts, cuts, strict=True))
        cuts = placement.cuts
        if not groups:  # No row is set aside without cause.
            for row in frame[placement.assignment < 0].itertuples():
                is_later = sum(row.t >= cut for cut in cuts) > homes["id"].get(row.id, 2)
                assert is_later or any(0 < cut - row.t <= gap for cut in cuts)
        for column, home in homes.items():
            assert placed.groupby(column)["subset"].nunique().max() == 1
            now = dict(zip(placed[column], placed["subset"], strict=True))
            assert all(subset <= home.get(name, 2) for name, subset in now.items())
            home |= now


@pytest.mark.parametrize("share_copied", [0.95, 1])
def test_new_copies_of_train_do_not_drain_the_hold_outs(share_copied):
    rng = np.random.default_rng(0)
    texts = np.array(["".join(row) for row in rng.choice(list("abcdefghij "), (800, 250))])
    ids = np.arange(800)
    is_copy = (ids >= 500) & (rng.random(800) < share_copied)
    frame = pd.DataFrame({"id": ids, "t": ids, "text": texts[np.where(is_copy, ids % 400, ids)]})
    columns = ColumnOptions.of(key="id", time="t")
    placement, _ = place(frame, columns, place(frame[:500], columns, None)[1])
    assert min(placement.subset_rows.values()) >= 50
    assert (placement.assignment[:400] == 0).all()
    assert (placement.assignment[is_copy] < 0).all()


def dated(start, stop):
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(range(start, stop), "D")
    return rows(start, stop).assign(day=days.strftime("%d/%m/%Y"))


@pytest.mark.thorough
def test_cuts_roll_forward_and_rows_set_aside_are_written_whole(tmp_path):
    project = Project(tmp_path)
    project.put("old", dated(0, 400))
    assert "val from 2020-12-26" in project.run("--time", "day", "--gap", "5d")
    before = subsets_by(project.out)
    project.put("new", dated(400, 450))
    output = project.run()

    after = subsets_by(project.out)
    assert all(ORDER[after[key]] <= ORDER[before[key]] for key in after.keys() & before.keys())
    n_moved = sum(before.get(key) == "val" and subset == "dev" for key, subset in after.items())
    assert n_moved > 0
    assert f"{n_moved} rows moved from val to dev" in output
    assert manifest(project.out)["changes"]["added"] == 45
    for name in ("old.csv", "new.csv"):
        aside = published(project.out).glob(f"set_aside/*gap*/{name}")
        files = [*aside, *(published(project.out) / subset / name for subset in ORDER)]
        lines = [line for file in files for line in file.read_text().splitlines()[1:]]
        assert sorted(lines) == sorted((project.input / name).read_text().splitlines()[1:])

    assert "Nothing new" in project.run()
    assert "passes" in evensplit("audit", "--out", project.out)
    assert "--fresh" in project.run("--cuts", "2020-06-01,2021-03-01", status=2)
    assert "gap was '5d'" in project.run("--gap", "1d", status=2)


def test_time_cannot_be_turned_on_over_a_published_split(tmp_path):
    project = Project(tmp_path)
    project.put("old", dated(0, 100))
    project.run()
    assert "--fresh" in project.run("--time", "day", "--keep-rows", status=2)
    assert "once in train" in project.run("--time", "day", "--cuts", "2020-03-01", "--fresh")
    assert manifest(project.out)["subset_rows"] == {"train": 60, "test": 40}
