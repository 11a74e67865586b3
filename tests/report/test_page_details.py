"""What a reader could be misled by, or could not reach."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import evensplit
from evensplit.model.compact import Schema
from evensplit.report.content import Content

pytestmark = pytest.mark.thorough


def test_a_variable_that_one_hold_out_is_too_small_to_judge_is_not_ok(open_report, roles):
    table = pd.DataFrame({"x": np.random.default_rng(0).normal(size=1002)})
    table.loc[1000:, "x"] = 0
    audit = evensplit.audit(table, ["train"] * 700 + ["dev"] * 300 + ["val"] * 2, labels=[])
    assert sorted(audit.variables["verdict"]) == ["ok", "too_small"]
    [row] = open_report(Content(audit, roles, {})).rows("variables")
    assert (row[2], row[3]) == ("too small", "val")


def test_the_time_section_has_the_cuts_and_the_gap(open_report):
    table = pd.DataFrame({"t": pd.date_range("2024-01-01", periods=366), "x": np.arange(366) % 7})
    options = {"time": "t", "gap": "7d", "cuts": ["2024-09-01", "2024-11-01"]}
    audit = evensplit.audit(table, evensplit.split(table, **options).assignment, **options)
    told = open_report(Content(audit, Schema([], False, time="t"), {})).part("periods").inner_text()
    assert told.endswith("Cut at 2024-09-01, 2024-11-01. The gap before each cut is 7 days.")


def test_a_split_by_time_calls_no_label_on_target(open_report):
    table = pd.DataFrame({"t": pd.date_range("2024-01-01", periods=200)})
    table["label"] = ["early"] * 100 + ["late"] * 100
    audit = evensplit.audit(table, evensplit.split(table, time="t").assignment, time="t")
    report = open_report(Content(audit, Schema([], False, time="t"), {}))
    assert ["early", "100", "100", "0", "0"] in [row[:5] for row in report.rows("labels")]
    assert "on target" not in report.page.locator("#labels").inner_text()


def test_a_row_that_is_set_aside_is_found_by_its_number(open_report, rerun):
    rows = pd.DataFrame({"partition": "a.csv", "row": range(1200, 1240), "reason": "late"})
    rows[["key", "groups", "subsets"]] = ""
    report = open_report(replace(rerun(added=0, set_aside=40), set_aside_rows=rows))
    assert [row[1] for row in report.search("set-aside-rows", "1234")] == ["1234"]


def test_the_leaks_come_before_what_has_none(open_report, failed_audit):
    report = open_report(failed_audit)
    assert report.part("exposure").bounding_box()["y"] < report.part("checked").bounding_box()["y"]


def test_a_link_lands_below_the_bar(open_report, failed_audit):
    page = open_report(failed_audit).page
    page.get_by_text("See the variables.").first.click()
    bar, heading = (page.locator(it).bounding_box() for it in ("nav", "#all-variables"))
    assert heading["y"] >= bar["y"] + bar["height"]


@pytest.mark.parametrize("name", ["exposure", "leaks", "variables"])
def test_a_long_name_leaves_its_table_on_the_page(open_report, photos, roles, name):
    long = photos.add_suffix("_" + "w" * 200)
    subsets = np.where(np.arange(1000) < 802, "train", "val")
    audit = evensplit.audit(long, subsets, labels=long.columns[1], groups=long.columns[4])
    table = open_report(Content(audit, roles, {})).part(name).locator("table").bounding_box()
    assert table["x"] + table["width"] <= 1100
