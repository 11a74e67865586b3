from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

import evensplit
from evensplit.errors import InputError


def days(n=1000, **columns):
    rng = np.random.default_rng(0)
    day = pd.date_range("2021-01-01", periods=n)
    trend = np.arange(n) / 100 + rng.normal(size=n)
    frame = pd.DataFrame({"day": day, "trend": trend, "label": (trend > 5) * 1, **columns})
    return frame.sample(frac=1, random_state=0)


def checks(audit, severity):
    return {finding.check for finding in audit.findings if finding.severity == severity}


@pytest.mark.parametrize("gap", ["7d", "168 hours", timedelta(weeks=1), np.timedelta64(7, "D")])
def test_the_gap_is_set_aside_whole_and_train_pays_for_it(gap):
    table = days()
    parts = evensplit.split(table, time="day", gap=gap)
    assert parts.sizes == {"train": 786, "dev": 100, "val": 100}
    for earlier, later in [("train", "dev"), ("dev", "val")]:
        assert parts[later]["day"].min() - parts[earlier]["day"].max() == timedelta(8)
    assert set(parts.set_aside["reason"]) == {"lies in the gap before a hold-out"}
    assert parts.set_aside.drop(columns="reason").equals(table[parts.assignment.isna()])
    assert parts.label_counts.sum().to_dict() == parts.sizes


def test_a_reason_column_of_the_users_is_kept():
    listed = evensplit.split(days(reason="theirs"), time="day", gap="1d").set_aside
    assert set(listed["reason"]) == {"theirs"}
    assert "gap" in listed["set_aside_reason"].iloc[0]


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d %b %Y", "%d.%m.%Y"])
def test_dates_are_ordered_by_their_meaning(spelling):
    table = days()
    spelt = table.assign(day=table["day"].dt.strftime(spelling))
    found, expected = (evensplit.split(it, time="day").assignment for it in (spelt, table))
    assert found.equals(expected)


def test_offsets_are_respected():
    times = ["2024-01-01T23:00-05:00", "2024-01-02T01:00Z", "2024-01-02T08:00+09:00"]
    parts = evensplit.split(pd.DataFrame({"at": times}), (0.34, 0.33, 0.33), time="at")
    assert parts.assignment.tolist() == ["val", "dev", "train"]


def test_a_cut_is_in_the_columns_zone_and_names_the_subsets():
    table = pd.DataFrame({"at": pd.date_range("2024-01-01", periods=48, freq="h", tz="Asia/Tokyo")})
    assert evensplit.split(table, time="at", cuts="2024-01-02").sizes == {"train": 24, "test": 24}
    assert evensplit.split(table, time="at", cuts="2024-01-02T00:00Z").sizes["train"] == 33


def test_the_time_may_be_numbers_and_the_key_and_sizes_may_be_rows():
    table = pd.DataFrame({"step": np.arange(100)[::-1] / 2})
    parts = evensplit.split(table, "train=rest,test=10", key="step", time="step", gap=1)
    assert parts.sizes == {"train": 88, "test": 10}
    assert parts.cuts == ("45",)


@pytest.mark.parametrize(
    ("times", "options", "message"),
    [
        ([1, None, 3, np.inf], {}, "2 rows have no time: row 2 of the table, row 4"),
        (["2024-01-01", "2024-01-02", "2024-02-30"], {}, "'2024-02-30' cannot be read: row 3"),
        (["13/02/2024", "02/14/2024", "01/01/2024"], {}, "'02/14/2024' cannot be read: row 2"),
        (["01/02/2024", "03/04/2024", "05/06/2024"], {}, "month first: row 1 .* day_first"),
        ([1, 2, 3], {"gap": "7d"}, "with no unit"),
        (["2024-01-01", "2024-01-02", "2024-01-03"], {"gap": 7}, "one of the units"),
        ([1, 2, 3], {"cuts": [3, 2]}, "later than the one before"),
        ([1, 2, 3], {"cuts": [2, 9]}, "val would have no rows: 't' runs from 1 to 3"),
        ([1, 2, 3], {"cuts": [2], "fractions": (0.8, 0.1, 0.1)}, "one for each subset"),
        ([1, 2, 3], {"fractions": {"test": 0.2, "train": 0.8}}, "Put train first"),
        ([1, 2, 3], {"pinned": ["val", None, None]}, "none can be pinned"),
        ([1, 2, 3], {"time": None, "cuts": [2]}, "cuts needs a column of times"),
    ],
)
def test_what_cannot_be_split_by_time_is_refused(times, options, message):
    with pytest.raises(InputError, match=message):
        evensplit.split(pd.DataFrame({"t": times}), **{"time": "t"} | options)


def test_only_a_named_group_stays_on_its_earliest_side():
    table = days(customer_id=np.where(np.arange(1000) % 10, np.arange(1000) + 10, 0) // 2)
    assert evensplit.split(table, time="day").set_aside.empty
    parts = evensplit.split(table, time="day", groups="customer_id")
    assert parts.assignment.groupby(table["customer_id"]).nunique().max() == 1
    assert 0 in set(parts["train"]["customer_id"]) & set(parts.set_aside["customer_id"])
    assert abs(parts.sizes["val"] - 100) <= 1


@pytest.mark.parametrize(("n_texts", "is_clean"), [(900, True), (40, False)])
def test_later_copies_are_set_aside_unless_no_hold_out_would_be_left(n_texts, is_clean):
    letters = np.random.default_rng(0).choice(list("abcdefghij "), (n_texts, 250))
    texts = np.array(["".join(row) for row in letters])
    places = np.arange(1000) % n_texts
    places[800:] = np.random.default_rng(0).permutation(places[800:])
    parts = evensplit.split(days(text=texts[places]), time="day")
    assert parts.sizes["dev"] == parts.sizes["val"] == 100
    assert set(parts["val"]["text"]).isdisjoint(parts["train"]["text"]) == is_clean


def test_drift_fails_nothing_where_the_time_is_named():
    table = days()
    subsets = evensplit.split(table, time="day", gap="7d").assignment
    audit = evensplit.audit(table, subsets, time="day", gap="7d")
    assert audit.passed
    assert "drift" in checks(audit, "note")
    assert audit.timeline.groupby("subset")["rows"].sum().to_dict() == dict(subsets.value_counts())
    assert "shift" in checks(evensplit.audit(table, subsets), "failure")
    wider = evensplit.audit(table, subsets, time="day", gap="8d")
    assert checks(wider, "failure") == {"future_in_train"}


def test_one_row_that_is_not_earlier_fails_whatever_the_names_of_the_hold_outs():
    table = pd.DataFrame({"t": range(100), "part": ["train"] * 60 + ["val"] * 20 + ["test"] * 20})
    assert evensplit.audit(table, "part", time="t").passed
    table.loc[0, "t"] = 60
    audit = evensplit.audit(table, "part", time="t")
    assert checks(audit, "failure") == {"future_in_train"}
    assert "1 row of train" in audit.headline


def test_the_sweep_scores_each_ratios_real_cut():
    table = days()
    swept = evensplit.sweep(table, [(0.5, 0.5), (0.8, 0.2)], time="day", gap="7d", features=[])
    scores = swept.scores[swept.scores["method"] == "time"].set_index("ratio")["score"]
    for ratio in ("50/50", "80/20"):
        subsets = evensplit.split(table, ratio, time="day", gap="7d").assignment
        audit = evensplit.audit(table, subsets, time="day", features=[])
        assert scores[ratio] == pytest.approx(audit.variables["js_distance"].max())
    assert scores.min() > swept.threshold
    assert swept.recommended == (0.5, 0.5)


@pytest.mark.parametrize(("n_customers", "is_short"), [(40, True), (5000, False)])
def test_a_hold_out_that_a_named_group_nearly_empties_warns(n_customers, is_short):
    customers = np.random.default_rng(0).integers(n_customers, size=1000)
    customers[::25] = 10_000 + np.arange(40)
    table, options = days(customer=customers), {"time": "day", "groups": "customer"}
    audit = evensplit.audit(table, evensplit.split(table, **options).assignment, **options)
    assert ("short_hold_out" in checks(audit, "warning")) == is_short
