import json

import numpy as np
import pandas as pd
import plotly.io
import pytest

import evensplit
from evensplit.report import charts
from evensplit.report.shortlists import telling_labels


def names(ticks):
    return [tick.rstrip("\u200b") for tick in ticks]


def all_charts(audit, sweep):
    return [
        *(draw(audit) for draw in (charts.label_balance, charts.worst_variables)),
        *(draw(sweep) for draw in (charts.sweep_bars, charts.sweep_spread, charts.sweep_heat_map)),
    ]


def test_every_chart_is_valid_plotly_and_survives_the_catalog(first_run):
    for figure in all_charts(first_run.audit, first_run.sweep):
        loaded = plotly.io.from_json(figure.to_json())
        assert loaded.data
        assert json.loads(loaded.to_json()) == json.loads(figure.to_json())


def test_label_balance_shows_each_labels_share(first_run):
    bars = {trace.name: trace for trace in charts.label_balance(first_run.audit).data}

    assert list(bars) == ["train", "dev", "val"]
    assert names(bars["dev"].y) == ["cat", "dog", "owl"]
    assert bars["dev"].text == ("50", "20", "5")
    assert bars["train"].x == pytest.approx([0.8, 0.8, 0.8])


def test_the_worst_variable_comes_first_and_lies_beyond_its_band(failed_audit):
    figure = charts.worst_variables(failed_audit.audit)
    traces = {trace.name: trace for trace in figure.data}
    band, dots = traces["chance"], traces["shifted"]

    assert names(figure.layout.yaxis.categoryarray)[0] == names(dots.y)[0] == "width"
    assert 0 < band.base[0] < band.base[0] + band.x[0] < dots.x[0]


def test_the_sweeps_charts_agree_with_its_scores(first_run):
    sweep = first_run.sweep
    scores = sweep.scores.query("method == 'random' and ratio == '90/10'")
    bars = {trace.name: trace for trace in charts.sweep_bars(sweep).data}["random"]
    boxes = {trace.name: trace for trace in charts.sweep_spread(sweep).data}["random"]
    (cells,) = charts.sweep_heat_map(sweep).data

    assert bars.y[bars.x.index("90/10")] == pytest.approx(100 * (scores["score"] < 0.1).mean())
    trials = np.array(boxes.y)[np.array(boxes.x) == "90/10"]
    assert trials == pytest.approx(scores.groupby("trial")["score"].mean().to_numpy(), abs=1e-5)
    cell = cells.z[names(cells.y).index("width")][cells.x.index("90/10<br>random")]
    assert cell == pytest.approx(scores.query("variable == 'width'")["score"].mean(), abs=1e-5)


def test_with_nothing_to_compare_each_chart_says_so():
    table = pd.DataFrame({"same": [1.5] * 40})
    audit = evensplit.audit(table, ["train", "test"] * 20, features="same")

    for figure in all_charts(audit, evensplit.sweep(table, features="same")):
        assert not figure.data
        assert figure.layout.annotations[0].text


@pytest.mark.parametrize(
    ("off_target", "limit", "expected"),
    [("", 4, "abgh"), ("e", 4, "eabh"), ("bdfg", 3, "bdg"), ("c", 20, "cabdefgh")],
)
def test_a_cut_keeps_labels_off_target_then_the_commonest_and_rarest(off_target, limit, expected):
    labels = pd.DataFrame(
        [
            (label, is_train or label not in off_target)
            for label in "abcdefgh"
            for is_train in (1, 0)
        ],
        columns=["label", "on_target"],
    )
    assert "".join(telling_labels(labels, limit)["label"]) == "".join(2 * name for name in expected)
