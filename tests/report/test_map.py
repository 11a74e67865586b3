import pytest

import evensplit
from evensplit.model.compact import Schema
from evensplit.report.charts.maps import subset_map
from evensplit.report.content import Content
from tests.pipelines.place_support import plots


@pytest.mark.thorough
def test_the_map_draws_every_subset_offline_and_in_one_piece(open_report):
    table, options = plots(0, 500, (-17, 179.5)), {"labels": "crop", "place": "lat,lon"}
    parts = evensplit.split(table, **options)
    audit = evensplit.audit(table, parts.assignment, **options)
    traces = subset_map(audit)["data"]
    assert {trace["name"]: len(trace["x"]) for trace in traces} == parts.sizes
    assert all(179 < x < 181 for trace in traces for x in trace["x"])

    report = open_report(Content(audit, Schema(parts.roles, False, place=parts.place), {}))
    report.part("map").scroll_into_view_if_needed()
    report.part("map").locator(".scatterlayer .point").first.wait_for()
    assert report.part("map").locator(".scatterlayer .point").count() == 500
