import json
import re
from dataclasses import replace
from importlib.metadata import version

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

import evensplit
from evensplit.model.compact import ColumnRole, Schema
from evensplit.report.content import Content
from tests.pipelines.support import Project, published, rows
from tests.pipelines.support import evensplit as command
from tests.report.test_charts import all_charts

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
    const lines = [...chart.querySelectorAll(".hovertext .line")].slice(0, -2);
    return lines.map(line => line.textContent).join("");
})"""
CUT_PARTS = """() => [...document.querySelectorAll("html, .scroll, figure")]
    .filter(it => it.scrollWidth > it.clientWidth + 1
        || (it.closest(".card") && it.scrollHeight > it.clientHeight + 1))
    .map(it => it.closest("[data-test]")?.dataset.test ?? it.tagName)"""
# Kedro-Viz lays these settings over an expanded chart's own.
UNDER_THE_TITLE = """async ({data, layout}) => {
    const chart = document.body.appendChild(document.createElement("div"));
    const title = {...layout.title, xref: "paper", yref: "paper", x: 0, yanchor: "middle"};
    await Plotly.newPlot(chart, data, {...layout, title, margin: {l: 72, r: 40, t: 64, b: 72}});
    const bottom = chart.querySelector(".gtitle").getBoundingClientRect().bottom;
    return [...chart.querySelectorAll(".nsewdrag, .legend, .xtick, .annotation")]
        .filter(part => part.getBoundingClientRect().top < bottom)
        .map(part => part.getAttribute("class"));
}"""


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
    assert report.part("distribution").locator(".barlayer .trace").count() == 4 * 3
    assert report.part("distribution").locator(".scatterlayer .trace").count() == 3
    assert report.part("sweep-bars").locator(".bars .point").count() == 4 * 2
    assert report.part("sweep-spread").locator(".boxlayer .box").count() == 4 * 2
    assert report.part("sweep-heat-map").locator(".heatmap-label").count() == 5 * 4 * 2
    assert report.rows("labels")[2][:7] == ["owl", "on target", "50", "40 40", "5 5", "5 5", "5"]
    assert ["split.seed", "7"] in report.rows("parameters")
    assert ["tags", "label", "tags, separated by '|'"] in report.rows("columns")
    assert report.page.evaluate("document.documentElement.scrollWidth") <= 380


def test_a_failed_audit_names_the_leak_and_shows_the_shift(failed_audit, open_report):
    report = open_report(failed_audit)

    assert "clip-200" in report.part("verdict").inner_text()
    assert ["failure", "shared group", "clip", "clip-200"] in [r[:4] for r in report.rows("leaks")]
    worst = report.part("profile").first
    assert worst.locator("summary").inner_text().startswith("width shifted")
    assert [trace["name"] for trace in report.traces("distribution")] == ["train", "val"]
    assert report.part("advice").count() == report.part("sweep-bars").count() == 0


@pytest.mark.thorough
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
@pytest.mark.thorough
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


@pytest.mark.thorough
def test_long_names_and_backslashes_stay_distinct_and_readable(roles, open_report):
    long = [f"{'inspection/' * 5}{side}/{'defect/' * 6}rust" for side in ("left", "right")]
    japanese = [f"製造工程の外観検査における{side}側面の微細な傷と汚れの有無" for side in "左右"]
    labels = [*long, *japanese, "C:\\data\u3000new"]
    table = pd.DataFrame({name: np.arange(300) % (2 + at) == 0 for at, name in enumerate(labels)})
    table["when"] = pd.Timestamp("2030-01-01") + pd.to_timedelta(np.arange(300) % 5, unit="s")
    audit = evensplit.audit(table, ["train"] * 200 + ["val"] * 100, labels=labels, features="when")
    report = open_report(Content(audit, roles, {"partitions": ["C:\\data"]}), width=768)
    report.unfold()

    ticks = report.drawn_text("label-balance", ".ytick text")
    for word in ("left", "right", "左", "右"):
        assert sum(word in tick for tick in ticks) == 1
    chart = report.part("label-balance")
    boxes = [tick.bounding_box() for tick in chart.locator(".ytick text").all()]
    assert min(box["x"] for box in boxes) >= chart.bounding_box()["x"]
    assert set(chart.evaluate(TOOLTIPS, len(labels))) == set(labels)
    times = {f"2030-01-01T00:00:0{second}" for second in range(5)}
    assert times <= set(report.drawn_text("distribution", ".xtick text"))
    assert f"'{labels[-1]}'" in report.part("verdict").text_content()
    assert report.rows("parameters") == [["partitions", "[C:\\data]"]]


@pytest.mark.thorough
def test_a_continuous_target_shows_its_real_shape(roles, open_report):
    prices = np.random.default_rng(0).gamma(3, 30, 20_000).round()
    table, subsets = pd.DataFrame({"price": prices}), np.resize(["train", "val"], 20_000)
    audit = evensplit.audit(table, subsets, labels="price", kinds={"price": "number"})
    report = open_report(Content(audit, roles, {}))

    assert "There are no labels" not in report.page.locator("main").inner_text()
    assert report.part("target").inner_text().startswith("price is a continuous target")
    for trace in report.traces("target-distribution"):
        counts, _ = np.histogram(prices[subsets == trace["name"].split()[0]], trace["x"])
        assert np.ptp(np.diff(trace["x"])) == 0
        assert trace["y"][:-1] == pytest.approx(counts / 10_000, abs=0.003)


@pytest.mark.thorough
def test_ten_folds_are_whole_at_768_pixels_and_on_paper(photos, first_run, open_report, tmp_path):
    columns = {"labels": ["cat", "dog", "owl"], "features": ["width"], "groups": []}
    folds = evensplit.split(photos, (0.1,) * 10, **columns).assignment
    content = replace(first_run, audit=evensplit.audit(photos, folds, **columns))
    report = open_report(content, width=768)
    report.unfold()

    swatches = report.part("sizes").locator(".swatch")
    assert len(set(swatches.evaluate_all("all => all.map(it => it.style.background)"))) == 10
    assert report.page.evaluate(CUT_PARTS) == []

    report.page.set_viewport_size({"width": 1400, "height": 800})
    expect(report.page.locator(".chart svg").first).to_have_attribute(
        "width", "980", timeout=30_000
    )
    report.page.pdf(path=tmp_path / "report.pdf", format="A4")
    printed = printed_words(tmp_path / "report.pdf")
    assert {"100%", "fold_10", "owl", "split.seed"} <= set(printed)
    assert 0.85 < printed["100%"] < 0.97
    assert max(printed.values()) < 0.97
    expect(report.page.locator(".chart svg").first).to_have_attribute(
        "width", "980", timeout=30_000
    )


def printed_words(path):
    """Where each first starts, as a share of the paper's width."""
    places = {}
    for page in PdfReader(path).pages:

        def note(text, matrix, text_matrix, *_, width=float(page.mediabox.width)):
            for word in text.split():
                places.setdefault(word, (text_matrix[4] * matrix[0] + matrix[4]) / width)

        page.extract_text(visitor_text=note)
    return places


@pytest.mark.thorough
def test_as_it_stands_counts_this_split_and_not_the_advised_one(photos, first_run, open_report):
    table = photos[["cat"]].assign(lynx=photos.index < 12)
    subsets = np.where(photos.index < 9, "train", np.resize(["train", "val"], 1000))
    audit = evensplit.audit(table, subsets, labels=["cat", "lynx"], groups=[])
    sweep = evensplit.sweep(table, labels=["cat", "lynx"], groups=[], trials=2)
    report = open_report(replace(first_run, audit=audit, sweep=sweep))

    (lynx,) = report.rows("unservable-labels")
    assert lynx[3].startswith(f"{(subsets[:12] == 'val').sum()} rows held out")


@pytest.mark.thorough
def test_an_audit_of_coco_names_its_files_and_its_units(tmp_path, open_report):
    for subset, ids in {"train": range(8), "val": range(8, 9)}.items():
        document = {
            "images": [{"id": it, "file_name": f"{it}.jpg"} for it in ids],
            "annotations": [
                {"id": 20 * it + n, "image_id": it, "category_id": 1}
                for it in ids
                for n in range(14)
            ],
            "categories": [{"id": 1, "name": "ship"}],
        }
        (tmp_path / f"{subset}.json").write_text(json.dumps(document))
    files = [f"{subset}={tmp_path / subset}.json" for subset in ("train", "val")]
    command("audit", *files, "--out", tmp_path / "out")
    (run,) = (tmp_path / "out/runs").iterdir()
    report = open_report(run / "reports/report.html")

    assert report.rows("files") == [
        [f"train: {tmp_path}/train.json", "8 images"],
        [f"val: {tmp_path}/val.json", "1 image"],
    ]
    record = rf"Audit {run.name} · \d{{4}}-\d\d-\d\d .* UTC · version {version('evensplit')}"
    assert re.fullmatch(record, report.part("record").inner_text())
    ship = dict(zip(report.headings("labels"), report.rows("labels")[0], strict=True))
    assert (ship["Objects"], ship["Fewest images held out"]) == ("126", "1")
    assert "1 image held out" in report.part("verdict").inner_text()


@pytest.mark.thorough
def test_a_rerun_names_new_partitions_where_their_rows_went_and_what_moved(tmp_path, open_report):
    project = Project(tmp_path)
    old = project.put("jan", rows(0, 600))
    project.run()
    new = project.put("feb", rows(600, 900).eval("size = size + 2"))
    project.run()
    run = published(project.out)
    report = open_report(run / "reports/report.html")

    went = [str(len(pd.read_csv(run / it / "feb.csv"))) for it in ("train", "dev", "val")]
    assert report.rows("partitions") == [
        ["feb.csv", "new", "300", *went],
        ["jan.csv", "unchanged", "600", "0", "0", "0"],
    ]
    told = report.part("changes").inner_text()
    assert f"New: 'feb.csv'. New rows by subset: train {went[0]}, dev {went[1]}" in told
    means = re.search(r"'size' \(mean up from about (\S+) to (\S+)\)", told).groups()
    assert list(map(float, means)) == pytest.approx(
        [old["size"].mean(), new["size"].mean()], abs=0.02
    )
    assert report.rows("drift")[0][-1].startswith("mean up from")


@pytest.mark.thorough
def test_every_label_can_be_found_sorted_and_filtered(many_labels, open_report):
    report = open_report(many_labels)
    table = report.part("labels")

    assert "labels left out" in report.drawn_text("label-balance", ".legendtext")
    assert table.locator("output").inner_text() == "1\N{EN DASH}15 of 374."
    (found,) = report.search("labels", "TAG-219")
    assert found[:3] == ["tag-219", "on target", "20"]
    assert report.search("variables", "tag-219")[0][:2] == ["tag-219", "label"]
    assert report.search("labels", "no such label") == []

    report.search("labels", "")
    table.get_by_role("button", name="Rows", exact=False).first.click()
    assert [row[2] for row in report.rows("labels")] == ["40"] * 9 + ["39"] * 6
    table.get_by_role("button", name="Label").click()
    table.get_by_role("button", name="Next").click()
    assert [row[0] for row in report.rows("labels")] == [f"tag-{n}" for n in range(15, 30)]
    table.get_by_label("Result").select_option(label="off target")
    off = many_labels.audit.labels.query("not on_target")["label"]
    assert "tag-359" in set(off) == {row[0] for row in report.rows("labels")}


@pytest.mark.thorough
def test_a_finding_links_to_its_own_cases(photos, roles, open_report):
    table = photos.assign(width=photos.index, clip=photos.index % 700)
    subsets = np.where(photos.index < 802, "train", "val")
    audit = evensplit.audit(table, subsets, labels=["cat", "owl"], features="width", groups="clip")
    report = open_report(Content(audit, roles, {}))
    findings = report.part("verdict").locator("li")

    findings.filter(has_text="'owl' (not in val)").get_by_role("link").click()
    assert [row[1:5] for row in report.rows("leaks")] == [
        ["missing label", "", "owl", "not in val"]
    ]
    assert 0 < report.part("leaks").bounding_box()["y"] < 800
    findings.filter(has_text="share a group").get_by_role("link").click()
    assert "of 198, out of 199" in report.part("leaks").locator("output").inner_text()
    findings.filter(has_text="'width' in val").get_by_role("link").click()
    assert "cat" not in [row[0] for row in report.rows("variables")]
    assert report.rows("variables")[0][-1] == "mean up from about 400.5 to 900.5"


@pytest.mark.thorough
def test_thirty_thousand_labels_fit_in_ten_megabytes_and_are_all_there(
    roles, open_report, tmp_path
):
    rng = np.random.default_rng(0)
    names = np.array([rng.bytes(16).hex() for _ in range(30_000)])
    tags = rng.permutation(np.repeat(names, rng.integers(1, 8, len(names))))
    table = pd.DataFrame({"tags": [list(set(own)) for own in np.array_split(tags, 3000)]})
    audit = evensplit.audit(table, np.resize(["train", "train", "dev", "val"], 3000), labels="tags")
    report = open_report(Content(audit, roles, {}))

    assert (tmp_path / "report.html").stat().st_size < 10_000_000
    assert report.part("labels").locator("output").inner_text().endswith("of 30,000.")
    for name, values in [("labels", names), ("variables", names), ("leaks", audit.leaks["value"])]:
        (found,) = report.search(name, list(values)[-1])
        assert list(values)[-1] in found


def test_a_table_too_large_for_the_page_says_so(many_labels, open_report, monkeypatch):
    monkeypatch.setattr("evensplit.report.packing._MAX_BYTES", 3000)
    report = open_report(many_labels)

    status = report.part("labels").locator(".pager").inner_text()
    assert re.search(r"room for the first \d+ of 374\.\s+All are in labels.csv", status)


@pytest.mark.thorough
def test_charts_mark_the_advice_and_keep_their_titles_clear_in_kedro_viz(first_run, open_report):
    report = open_report(first_run)

    for name in ("sweep-bars", "sweep-spread", "sweep-heat-map"):
        word = report.part(name).locator(".annotation-text").bounding_box()
        ticks = report.part(name).locator(".xtick text")
        advised = [tick.bounding_box() for tick in ticks.filter(has_text="70/30").all()]
        assert report.drawn_text(name, ".annotation-text") == ["recommended"]
        assert (
            advised[0]["x"]
            < word["x"] + word["width"] / 2
            < advised[-1]["x"] + advised[-1]["width"]
        )
    assert "Mean Jensen-Shannon distance" in report.page.locator("figcaption").all_inner_texts()
    for figure in all_charts(first_run.audit, first_run.sweep):
        assert report.page.evaluate(UNDER_THE_TITLE, json.loads(figure.to_json())) == []
