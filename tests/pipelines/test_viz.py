"""Kedro-Viz as a view of one run. Its server is left open while a later run is published."""

import inspect
import json
import os
import re
import shutil
from types import SimpleNamespace

import pandas as pd
import pytest
import yaml
from kedro.framework.session import KedroSession
from playwright.sync_api import expect

from evensplit.pipeline_registry import register_pipelines
from tests.pipelines.support import (
    PROJECT,
    QUICK,
    Project,
    evensplit,
    kedro,
    manifest,
    published,
    rows,
)
from tests.pipelines.test_other_projects import project_with_hooks_in_its_settings
from tests.pipelines.viz_support import loaded_by_viz, make_checkout, open_viz, serving
from tests.report.conftest import browser  # noqa: F401

RATIOS = "sweep.ratios=[50/50,60/40,70/30,80/20]"
PATIENCE = 30_000


def checkout_for(folder, **parameters):
    checkout = make_checkout(folder / "checkout")
    (checkout / "conf/local/parameters.yml").write_text(yaml.safe_dump(parameters))
    return checkout


def column(preview, name):
    return [row[preview["columns"].index(name)] for row in preview["data"]]


def has_preview(dataset):
    return dataset.metadata["kedro-viz"].get("preview", True)


@pytest.fixture(scope="module")
def view(tmp_path_factory):
    """The second of three runs, made with other parameters than the checkout's."""
    folder = tmp_path_factory.mktemp("viz")
    project = Project(folder)
    options = ("--fractions", "train=0.8,val=0.2", "--seed", "3", "--set", RATIOS)
    options += ("--set", "partitions=[b*]")
    project.put("a_left_out", rows(5000, 5100))
    project.put("b1", rows(0, 1500))
    project.run(*options)
    project.put("b2", rows(1500, 2000))
    project.run(*options)
    shown, run = manifest(project.out), published(project.out)
    checkout = checkout_for(folder, output=str(project.out), split={"seed": 8})
    consenting = {name: it for name, it in os.environ.items() if "TELEMETRY" not in name}
    consenting["XDG_CONFIG_HOME"] = str(folder)
    with serving(checkout, environment=consenting) as viz:
        project.put("b3", rows(2000, 2200))
        project.run(*options)
        assert published(project.out) != run
        yield SimpleNamespace(
            viz=viz, details=viz.details(), manifest=shown, run=run, project=project
        )


@pytest.fixture(scope="module")
def screen(view, browser):  # noqa: F811
    page, refused = open_viz(browser, view.viz)
    page.set_default_timeout(PATIENCE)

    def show(name=None):
        place = f"?pid=__default__&sid={view.viz.nodes()[name]['id']}" if name else "workflow"
        page.goto(f"{view.viz.url}/{place}")
        return page

    yield show
    assert all(url.startswith("https://fonts.googleapis.com/") for url in refused), refused
    page.close()


def test_layers_run_from_input_to_publication(view):
    layers = "input compact links assignment subsets diagnostics reporting publication"
    assert view.viz.api("main")["layers"] == layers.split()


@pytest.mark.thorough
def test_the_table_of_ratios_is_whole_and_rounded_with_the_advice_marked(view, screen):
    page = screen("sweep_summary_table")
    page.get_by_text("Expand preview").click()
    lines = page.locator(".preview-table__large .preview-table__row")
    expect(lines).to_have_count(8, timeout=PATIENCE)
    cells = [line.locator("td").all_inner_texts() for line in lines.all()]

    stored = pd.read_csv(view.run / "reports/sweep_summary.csv")
    assert stored["recommended"].sum() == 2
    for (ratio, method, score, *_), row in zip(cells, stored.itertuples(), strict=True):
        assert ratio == row.ratio + " (recommended)" * row.recommended
        assert (method, score) == (row.method, f"{row.mean_score:.3g}")


def test_the_limits_and_the_advice_agree_with_the_summary(view):
    advice = json.loads((view.run / "reports/summary.json").read_text())["advice"]
    advised = "/".join(f"{100 * share:.0f}" for share in advice["recommended"])
    ratios = column(view.details["sweep_limits_table"]["preview"], "ratio")

    assert [it.split()[0] for it in ratios] == ["50/50", "60/40", "70/30", "80/20"]
    assert [it for it in ratios if "recommended" in it] == [f"{advised} (recommended)"]
    assert json.loads(view.details["sweep"]["preview"])["advice"]["text"] == advice["text"]


def test_the_parameters_are_the_runs_own(view):
    split = view.details["params:split"]["parameters"]["split"]
    assert (split["seed"], split["fractions"]) == (3, {"train": 0.8, "val": 0.2})
    assert view.details["assign_subsets"]["parameters"]["split"] == split
    assert view.details["params:rerun"]["parameters"]["rerun"]["partitions"] == ["b*"]
    invocation = view.details["params:invocation"]["parameters"]["invocation"]
    assert invocation["input"] == str(view.project.input)


def test_a_later_run_changes_nothing_in_an_open_view(view):
    shown = {name: view.details[name]["preview"] for name in ("manifest", "published_run")}
    assert json.loads(shown["manifest"]) == view.manifest
    assert json.loads(shown["published_run"])["run_id"] == view.run.name
    paths = {it.get("filepath") or "" for it in view.details.values()}
    runs = {it.split("/runs/")[1].split("/")[0] for it in paths if "/runs/" in it}
    assert runs == {view.run.name, view.manifest["previous_run_id"]}
    state = json.loads((view.run / ".run.json").read_text())
    assert view.viz.api("run-status")["pipeline"]["start_time"][:26] == state["started"][:26]


def test_every_step_says_what_it_does(view, screen):
    for pipeline in ("__default__", "audit"):
        details = view.viz.details(pipeline)
        for node in register_pipelines()[pipeline].nodes:
            sentence = details[node.name]["preview"]["content"]
            assert sentence == inspect.getdoc(node.func)
            assert len(sentence.split()) >= 6

    panel = screen("join_partitions").locator(".pipeline-metadata")
    expect(panel).to_contain_text("decide what each column is for", timeout=PATIENCE)


def test_every_dataset_says_what_it_holds(view, screen):
    catalog = yaml.safe_load((PROJECT / "conf/base/catalog.yml").read_text())
    for name, details in (view.viz.details("audit") | view.details).items():
        if name in catalog:
            assert details["type"].split(".")[0] == catalog[name]["metadata"]["description"]

    panel = screen("val").locator(".pipeline-metadata")
    expect(panel).to_contain_text("The rows for the final score.", timeout=PATIENCE)


def test_the_workflow_tab_and_the_statistics_are_filled_in(view, screen):
    status, nodes = view.viz.api("run-status"), view.viz.nodes()
    steps = [status["nodes"][it["id"]]["duration"] for it in nodes.values() if it["type"] == "task"]
    assert min(steps) > 0
    assert max(steps) < status["pipeline"]["duration"]
    size = sum(file.stat().st_size for file in (view.run / "train").iterdir())
    assert view.details["train"]["stats"] == {"rows": 1600, "file_size": size}
    assert status["datasets"][nodes["train"]["id"]]["size"] == size
    size = sum((view.project.input / name).stat().st_size for name in ("b1.csv", "b2.csv"))
    assert status["datasets"][nodes["partitions"]["id"]]["size"] == size
    assert status["datasets"][nodes["other_subsets"]["id"]]["size"] is None
    assert status["datasets"].keys() == {it["id"] for it in nodes.values() if it["type"] == "data"}
    assert view.details["ledger"]["stats"]["rows"] == 2000
    assert view.details["sweep_summary_table"]["stats"]["rows"] == 8

    expect(screen().get_by_text("completed successfully in")).to_be_visible(timeout=PATIENCE)


def test_previews_are_true_or_absent(view):
    previews = {name: it["preview"] for name, it in view.details.items() if it.get("preview")}

    assert json.loads(previews["previous_run"])["run_id"] == view.manifest["previous_run_id"]
    assert not {"dev", "other_subsets", "set_aside_rows"} & previews.keys()
    assert column(previews["partitions"], "id")[:2] == ["r0", "r1"]
    assert column(previews["val"], "id") == list(pd.read_csv(view.run / "val/b1.csv")["id"][:10])
    tables = {name for name in view.details if name.endswith("_table")} - {"compact_table"}
    assert {view.details[name]["preview_type"] for name in tables} == {"TablePreview"}
    assert tables | {name for name in view.details if name.endswith("_chart")} <= previews.keys()


def test_an_expanded_chart_has_its_title_above_the_plot(screen):
    page = screen("sweep_heat_map_chart")
    page.get_by_text("Expand preview").click()
    chart = page.locator(".pipeline-metadata-modal")
    expect(chart.locator(".main-svg").last.locator("..")).to_contain_text(
        "Jensen", timeout=PATIENCE
    )
    plot = chart.locator(".nsewdrag").first.bounding_box()
    for title in chart.locator(".gtitle").all():
        box = title.bounding_box()
        assert box["y"] + box["height"] <= plot["y"]


def test_the_page_holds_no_telemetry(view):
    assert "heap" not in view.viz.text("").lower()


@pytest.mark.thorough
def test_a_failed_audit_shows_its_own_result_and_a_notebook_the_published_run(project, tmp_path):
    project.run()
    for name, part in {"a": rows(0, 300), "b": rows(200, 400)}.items():
        part.assign(note="the same in every row").to_csv(tmp_path / f"{name}.csv", index=False)
    files = (f"train={tmp_path}/a.csv", f"val={tmp_path}/b.csv")
    evensplit("audit", *files, "--key", "id", "--out", project.out, status=1)
    checkout = checkout_for(tmp_path, output=str(project.out))

    catalog = loaded_by_viz(checkout)
    assert json.loads(catalog["summary"].preview())["passed"] is False
    assert json.loads(catalog["audit"].preview())["passed"] is False
    assert "r200" in column(catalog["leaks_table"].preview(), "value")
    assert not any(has_preview(catalog[it]) for it in ("train", "published_run", "partitions"))
    assert catalog.load("params:split") == "Not recorded for this run"
    assert catalog["partitions"]._describe() == {}
    assert catalog.load("params:invocation") == {
        "subset_files": dict(it.split("=") for it in files),
        "output": str(project.out),
    }
    last = json.loads((checkout / ".viz/kedro_pipeline_events.json").read_text())[-1]
    assert last["event"] == "on_pipeline_error"
    assert "'id'" in last["error"]

    with KedroSession.create(checkout) as session:
        assert session.load_context().catalog.load("summary")["passed"] is True

    (checkout / "conf/local/parameters_run.yml").write_text("run_id: current")
    catalog = loaded_by_viz(checkout)
    assert json.loads(catalog["summary"].preview())["passed"] is True
    assert not has_preview(catalog["previous_run"])
    project.put("jan", rows(1, 400))
    with pytest.raises(Exception, match="changed since the run"):
        catalog["partitions"].preview()


@pytest.mark.thorough
def test_the_audit_pipeline_shows_the_last_audit_even_in_lite(project, tmp_path, browser):  # noqa: F811
    project.run()
    evensplit("audit", "--out", project.out)
    project.run("--seed", "1", "--fresh")
    checkout = checkout_for(tmp_path, output=str(project.out))

    with serving(checkout, "--lite", "--pipeline", "audit") as viz:
        details = viz.details("audit")
        page, _ = open_viz(browser, viz)
        page.goto(f"{viz.url}/workflow")
        step = page.locator(".pipeline-node", has_text="audit_given_split")
        expect(step).to_contain_text("success", timeout=PATIENCE)
        assert not re.search(
            r"Skipped|:0B", " ".join(page.locator(".pipeline-node").all_text_contents())
        )
        page.close()
    assert json.loads(details["summary"]["preview"])["run"] is None
    assert set(column(details["labels_table"]["preview"], "label")) == set("abcd")


def test_each_stage_shows_the_parameters_that_it_ran_with(project, tmp_path):
    project.kedro_run("--pipelines", "ingest,split", params="split.seed=3")
    project.kedro_run("--pipelines", "diagnose", params="sweep.threshold=0.2")
    project.kedro_run("--pipelines", "report", params="input=elsewhere")
    catalog = loaded_by_viz(checkout_for(tmp_path, output=str(project.out)))

    recorded = catalog.load("params:recorded")
    assert (recorded["split"]["seed"], recorded["sweep"]["threshold"]) == (3, 0.2)
    assert catalog.load("params:sweep") == recorded["sweep"]
    places = {"input": str(project.input), "output": str(project.out)}
    assert catalog.load("params:invocation") == places


@pytest.mark.thorough
def test_untimed_steps_are_not_called_skipped(project, tmp_path):
    kedro("run", "--runner", "ParallelRunner", "--params", project.params("split.seed=3"))
    checkout = checkout_for(tmp_path, output=str(project.out))

    assert loaded_by_viz(checkout).load("params:split")["seed"] == 3
    assert json.loads((checkout / ".viz/kedro_pipeline_events.json").read_text()) == []


def test_lite_shows_the_run_and_a_mistyped_id_shows_none(tmp_path, caplog):
    out = shutil.copytree(PROJECT / "tests/pipelines/format_1/keyed", tmp_path / "out")
    checkout = checkout_for(tmp_path, output=str(out))

    catalog = loaded_by_viz(checkout, extra_params={"run_id": published(out).name + "x"})
    assert f"Did you mean {published(out).name!r}?" in caplog.text
    assert not has_preview(catalog["train"])
    assert loaded_by_viz(checkout, is_lite=True)["train"].preview()["data"]


def test_a_run_writes_no_viz_files(project, tmp_path, monkeypatch):
    monkeypatch.chdir(checkout := make_checkout(tmp_path / "checkout"))
    project.run()
    assert not (checkout / ".viz").exists()


@pytest.mark.thorough
def test_an_output_on_s3_has_previews(s3, project, tmp_path):
    out = f"{s3.url}/split"
    checkout = checkout_for(tmp_path, output=out, output_credentials="store")
    local = checkout / "conf/local"
    (local / "credentials.yml").write_text(yaml.safe_dump({"store": s3.storage_options}))
    evensplit("run", project.input, "--out", out, "--key", "id", "--conf", local, *QUICK)

    catalog = loaded_by_viz(checkout)
    assert catalog["train"].preview()["columns"][0] == "id"
    assert column(catalog["sweep_summary_table"].preview(), "method")[:2] == ["random", "balanced"]
    assert catalog["sweep_bars_chart"].preview()["data"]
    assert json.loads(catalog["published_run"].preview())["subset_rows"]["train"] == 320
    assert json.loads((checkout / ".viz/stats.json").read_text())["ledger"]["rows"] == 400


@pytest.mark.thorough
def test_a_namespace_in_another_project_has_previews(tmp_path):
    host = project_with_hooks_in_its_settings(tmp_path)
    (host / "data/images").mkdir(parents=True)
    rows(0, 400).to_csv(host / "data/images/jan.csv", index=False)
    kedro("run", "--params", "splits.split.seed=3", cwd=host)
    (host / "data/splits/current").unlink()

    with serving(host, "hooks") as viz:
        details = viz.details()
    assert details["splits.train"]["preview"]["columns"][0] == "id"
    assert json.loads(details["splits.manifest"]["preview"]) == manifest(host / "data/splits")
    assert details["splits.sweep_bars_chart"]["preview"]["data"]
    assert details["params:splits.split"]["parameters"]["splits.split"]["seed"] == 3


def test_a_folder_of_the_first_release_is_shown_with_what_it_recorded(tmp_path):
    out = shutil.copytree(PROJECT / "tests/pipelines/format_1/keyed", tmp_path / "out")
    catalog = loaded_by_viz(checkout_for(tmp_path, output=str(out)))

    assert json.loads(catalog["published_run"].preview())["run_id"] == published(out).name
    assert catalog["train"].preview()["data"]
    assert catalog.load("params:split") == manifest(out)["parameters"]["split"]
    assert catalog.load("params:workers") == "Not recorded for this run"
