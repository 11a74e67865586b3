"""Kedro-Viz, built as a static site so that it makes no request of its own."""

import json
import shutil

import pytest
import yaml

from tests.pipelines.support import PROJECT, kedro, manifest


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    checkout = tmp_path_factory.mktemp("checkout")
    for name in ("conf/base", "data/01_raw"):
        shutil.copytree(PROJECT / name, checkout / name)
    for name in ("pyproject.toml", ".telemetry", "conf/logging.yml"):
        shutil.copy(PROJECT / name, checkout / name)
    for name in ("src", "conf/local"):
        (checkout / name).mkdir()
    kedro("run", cwd=checkout)
    (checkout / "data/split/current").unlink()
    kedro("viz", "build", "--include-previews", cwd=checkout)
    return checkout


def api(site, path):
    return json.loads((site / "build/api" / path).read_text())


def test_layers_run_from_input_to_publication(site):
    layers = [
        "input",
        "compact",
        "links",
        "assignment",
        "subsets",
        "diagnostics",
        "reporting",
        "publication",
    ]
    assert api(site, "main")["layers"] == layers


def test_the_published_subsets_tables_and_charts_have_previews(site):
    datasets = [node for node in api(site, "main")["nodes"] if node["type"] == "data"]
    details = {node["name"]: api(site, f"nodes/{node['id']}") for node in datasets}
    kinds = {name: it.get("preview_type") for name, it in details.items() if it.get("preview")}
    catalog = yaml.safe_load((site / "conf/base/catalog.yml").read_text())

    tables = {"partitions", "train", "dev", "val", "ledger", "label_counts"}
    tables |= {name for name in catalog if name.endswith("_table")} - {"compact_table"}
    assert {name for name, kind in kinds.items() if kind == "TablePreview"} >= tables
    charts = {name for name in catalog if name.endswith("_chart")}
    assert {name for name, kind in kinds.items() if kind == "PlotlyPreview"} == charts
    assert details["train"]["preview"]["columns"][0] == "img_url"
    assert json.loads(details["manifest"]["preview"]) == manifest(site / "data/split")
