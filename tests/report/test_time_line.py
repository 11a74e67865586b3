import numpy as np
import pandas as pd
import pytest

import evensplit
from evensplit.model.compact import Schema
from evensplit.report.charts.time_lines import time_line
from evensplit.report.content import Content


def audit_by(times, **options):
    table = pd.DataFrame({"t": times, "x": np.arange(len(times)) % 7})
    subsets = evensplit.split(table, time="t", **options).assignment
    return evensplit.audit(table, subsets, time="t")


@pytest.mark.parametrize("times", [np.arange(500), pd.date_range("2024-01-01", periods=500)])
def test_an_even_flow_of_rows_is_drawn_level(times):
    traces = time_line(audit_by(times.repeat(3)))["data"]
    assert [trace["name"] for trace in traces] == ["train", "dev", "val"]
    assert np.allclose([height for trace in traces for height in trace["y"]], 3)


@pytest.mark.thorough
def test_the_page_draws_the_subsets_in_their_order_with_gaps_between(open_report):
    audit = audit_by(pd.date_range("2024-01-01", periods=500), gap="20d")
    chart = open_report(Content(audit, Schema([], False, time="t"), {})).part("time-line")
    chart.scroll_into_view_if_needed()
    areas = chart.locator(".scatterlayer .js-fill")
    areas.nth(2).wait_for()
    train, dev, val = (area.bounding_box() for area in areas.all())
    assert train["x"] + train["width"] + 5 < dev["x"] < dev["x"] + dev["width"] + 5 < val["x"]
