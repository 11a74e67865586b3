from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import evensplit
from evensplit.model.compact import ColumnRole, Schema
from evensplit.report.content import Content
from evensplit.report.page import render_page

HOSTILE = [
    "</script><script>ran=1//",
    "<img src=x onerror=ran=1>",
    '<a href="x">link</a>',
    "<!--<script>",
    "<b>bold</b><br>",
    "&amp; &#60;",
    "$\\alpha$",
    "%{x} {{7*7}}",
    "=SUM(A1)",
    "007",
    "7",
    "2024-01-01",
    "constructor",
    "__proto__",
]
TOOLTIPS = """(chart, bars) => Array.from({length: bars}, (_, pointNumber) => {
    Plotly.Fx.unhover(chart);
    Plotly.Fx.hover(chart, [{curveNumber: 0, pointNumber}]);
    return chart.querySelector(".hovertext .line").textContent;
})"""


def test_the_first_screen_gives_verdict_sizes_and_advice(first_run, open_report):
    report = open_report(first_run)

    assert first_run.audit.headline in report.part("verdict").inner_text()
    assert "Use 70/30" in report.part("advice").inner_text()
    assert report.rows("sizes")[:2] == [["train", "800", "80.0%"], ["dev", "100", "10.0%"]]
    for name in ("verdict", "sizes", "advice"):
        box = report.part(name).bounding_box()
        assert box["y"] + box["height"] < 600
    assert report.part("changes").count() == 0


def test_charts_are_drawn_and_tables_filled_on_a_narrow_window(first_run, open_report):
    report = open_report(first_run, width=380)
    report.unfold()

    assert report.part("label-balance").locator(".bars .point").count() == 3 * 3
    assert report.part("worst-variables").locator(".scatterlayer .point").count() == 5
    assert report.part("distribution").locator(".barlayer .trace").count() == 5 * 3
    assert report.part("sweep-bars").locator(".bars .point").count() == 4 * 2
    assert report.part("sweep-spread").locator(".boxlayer .box").count() == 4 * 2
    assert report.part("sweep-heat-map").locator(".heatmap-label").count() == 5 * 4 * 2
    assert report.rows("labels")[2][:8] == ["owl", "50", "40", "40", "5", "5", "5", "5"]
    assert ["split.seed", "7"] in report.rows("parameters")
    assert ["tags", "label", "tags, separated by '|'"] in report.rows("columns")
    assert report.page.evaluate("document.documentElement.scrollWidth") <= 380


def test_a_failed_audit_names_the_leak_and_shows_the_shift(failed_audit, open_report):
    report = open_report(failed_audit)

    assert "clip-200" in report.part("verdict").inner_text()
    assert ["failure", "shared group", "clip", "clip-200"] in [r[:4] for r in report.rows("leaks")]
    worst = report.part("profile").first
    assert worst.locator("summary").inner_text().startswith("width shifted")
    assert worst.locator(".bars .point").count() > 20
    assert report.part("advice").count() == report.part("sweep-bars").count() == 0


def test_a_rerun_shows_changes_drift_gaps_and_rows_set_aside(rerun, failed_audit, open_report):
    bridge = {"partition": "feb.csv", "row": 3, "key": None, "groups": "a, b", "subsets": "x and y"}
    content = replace(
        rerun(added=100, set_aside=1, gaps=["owl is confined to two groups."]),
        drift=failed_audit.audit.variables,
        set_aside_rows=pd.DataFrame([bridge | {"reason": "late"}]),
    )
    report = open_report(content)

    assert "100 rows added, 1 row set aside" in report.part("changes").inner_text()
    assert "differ from the old in 'width'" in report.part("changes").inner_text()
    assert report.rows("drift")[0][0] == "width"
    assert report.rows("set-aside-rows") == [["feb.csv", "3", "", "late", "a, b", "x and y"]]
    assert report.part("gaps").inner_text() == "owl is confined to two groups."


def test_hostile_names_are_shown_as_typed(first_run, open_report):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({name: rng.integers(2, size=400) for name in HOSTILE})
    subsets = np.where(np.arange(400) < 300, "train", HOSTILE[1])
    table["<i>kind</i>"] = np.where(subsets == "train", rng.choice(HOSTILE, 400), HOSTILE[0])
    table["group"] = [HOSTILE[0] if row % 399 == 0 else str(row) for row in range(400)]
    columns = {"labels": HOSTILE, "features": ["<i>kind</i>"]}
    content = replace(
        first_run,
        audit=evensplit.audit(table, subsets, groups="group", **columns),
        sweep=evensplit.sweep(table, trials=3, **columns),
        roles=Schema([ColumnRole(name, "label", "flag") for name in HOSTILE], False),
        parameters={HOSTILE[0]: {HOSTILE[1]: HOSTILE}},
    )
    report = open_report(content)
    report.unfold()

    for chart in ("label-balance", "worst-variables", "sweep-heat-map"):
        assert set(report.drawn_text(chart, ".ytick text")) >= set(HOSTILE)
    assert set(report.drawn_text("distribution", ".xtick text")) >= set(HOSTILE)
    assert HOSTILE[1] in report.drawn_text("label-balance", ".legendtext")
    assert {row[0] for row in report.rows("labels")} == set(HOSTILE)
    assert HOSTILE[0] in [row[3] for row in report.rows("leaks")]
    tips = report.part("label-balance").evaluate(TOOLTIPS, len(HOSTILE))
    assert set(tips) == set(HOSTILE)
    assert report.page.evaluate("window.ran") is None
    assert report.page.locator("main img, main i, svg a").count() == 0


@pytest.mark.parametrize(
    ("columns", "fractions", "expected"),
    [
        ({"features": "width"}, (0.8, 0.2), "There are no labels."),
        ({"labels": "cat"}, (0.2,) * 5, "fold_5"),
        ({"features": "same"}, (0.5, 0.5), "no labels or features to compare"),
    ],
)
def test_small_and_bare_data_gets_a_whole_page(
    photos, first_run, open_report, columns, fractions, expected
):
    table = photos.head(30).assign(same=1.5)[list(columns.values())]
    assignment = evensplit.split(table, fractions, **columns).assignment
    audit = evensplit.audit(table, assignment, **columns)
    sweep = evensplit.sweep(table, trials=1, **columns)
    report = open_report(replace(first_run, audit=audit, sweep=sweep))
    report.unfold()

    text = report.page.locator("main").inner_text()
    assert expected in text
    assert "No ratio will do" in text
    assert not {"nan", "nan%", "None", "inf"} & set(text.replace("None found", "").split())


def test_thousands_of_labels_and_hundreds_of_features_stay_under_ten_megabytes(roles):
    rng = np.random.default_rng(0)
    features = [f"feature {number}" for number in range(500)]
    table = pd.DataFrame(rng.normal(size=(1000, 500)), columns=features)
    tags = np.concatenate([rng.permutation(5000) for _ in range(3)]).reshape(1000, -1)
    table["tags"] = [[f"tag-{tag}" for tag in row] for row in tags]
    columns = {"labels": "tags", "features": features}
    audit = evensplit.audit(table, np.resize(list("abcde"), 1000), **columns)
    sweep = evensplit.sweep(table, trials=2, balanced_trials=0, **columns)

    page = render_page(Content(audit, roles, {}, sweep))

    assert len(page.encode()) < 10_000_000
    assert "This shows 200 of 5,000" in page
    assert "the worst 50 of 5,500" in page
    assert 'href="labels.csv"' in page
