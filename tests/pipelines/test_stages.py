import pytest
import yaml

from evensplit.pipeline_registry import register_pipelines
from tests.pipelines.support import PROJECT, contents, manifest, published, subsets_by


def test_the_stages_run_alone_and_give_the_same_split(project, tmp_path):
    assert "ingest" in project.kedro_run("--pipelines", "split", status=2)
    project.kedro_run("--pipelines", "ingest")
    assert "'placement'" in project.kedro_run("--pipelines", "diagnose", status=2)
    for stage in ("split", "diagnose"):
        project.kedro_run("--pipelines", stage)
        assert not (project.out / "CURRENT").exists()
    project.kedro_run("--pipelines", "report")
    staged = subsets_by(project.out)

    project.out = tmp_path / "whole"
    project.run()
    assert subsets_by(project.out) == staged


def test_a_stage_run_again_works_on_a_copy_of_the_published_run(project):
    project.run()
    first = published(project.out)
    before, split = contents(first), subsets_by(project.out)
    project.kedro_run("--pipelines", "diagnose,report", params="sweep.threshold=0.2")

    assert published(project.out) != first
    assert contents(first) == before
    assert subsets_by(project.out) == split
    assert manifest(project.out)["parameters"]["sweep"]["threshold"] == 0.2


def test_a_new_split_cannot_be_published_with_the_old_audit(project):
    project.run()
    project.kedro_run("--pipelines", "split", params="fresh=true,split.seed=1")

    assert "'audit'" in project.kedro_run("--pipelines", "report", status=2)


@pytest.mark.parametrize("runner", ["ThreadRunner", "ParallelRunner"])
def test_every_runner_gives_the_same_split(project, tmp_path, runner):
    project.run()
    sequential = subsets_by(project.out)
    project.out = tmp_path / runner
    project.kedro_run("--runner", runner)

    assert subsets_by(project.out) == sequential


def test_every_dataset_is_in_the_catalog_with_a_layer():
    catalog = yaml.safe_load((PROJECT / "conf/base/catalog.yml").read_text())
    layers = {
        name: it["metadata"]["kedro-viz"]["layer"] for name, it in catalog.items() if name[0] != "_"
    }
    used = {name for pipeline in register_pipelines().values() for name in pipeline.datasets()}

    assert {name for name in used if not name.startswith("params:")} == layers.keys()


@pytest.mark.parametrize(
    ("name", "last"), [("__default__", "publish"), ("audit", "require_passed")]
)
def test_the_last_node_waits_for_every_other(name, last):
    pipeline = register_pipelines()[name]
    assert pipeline.to_nodes(last).nodes == pipeline.nodes
