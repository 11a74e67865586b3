import pytest
import yaml

from evensplit.pipeline_registry import register_pipelines
from tests.pipelines.support import PROJECT, contents, kedro, manifest, published, rows, subsets_by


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


@pytest.mark.thorough
def test_a_run_id_that_was_published_starts_a_new_run_that_its_stages_find(project):
    project.kedro_run(params="run_id=daily")
    project.put("feb", rows(400, 500))
    project.run()
    before = subsets_by(project.out)
    assert "Nothing new" in project.kedro_run(params="run_id=daily")

    # The first stage prunes the folder that made the id taken.
    project.put("mar", rows(500, 600))
    for stages in ("ingest", "split,diagnose", "report"):
        project.kedro_run("--pipelines", stages, params="run_id=daily,keep_runs=1")
    assert project.runs() == {"daily+2"}
    assert len(subsets_by(project.out)) == 600
    assert before.items() < subsets_by(project.out).items()

    project.put("apr", rows(600, 700))
    project.kedro_run(params="run_id=daily")
    assert published(project.out).name == "daily+3"


def test_an_unknown_environment_is_named(project):
    output = project.kedro_run("--env", "nope", status=2)
    assert "conf/nope" in output
    assert "--env" in output


def test_a_new_split_cannot_be_published_with_the_old_audit(project):
    project.run()
    project.kedro_run("--pipelines", "split", params="fresh=true,split.seed=1")

    assert "'audit'" in project.kedro_run("--pipelines", "report", status=2)


@pytest.mark.parametrize("node", ["try_ratios", "publish"])
def test_a_run_from_a_late_node_publishes_its_own_folder(project, node):
    project.run()
    first = published(project.out)
    before, split = contents(first), subsets_by(project.out)
    project.kedro_run("--from-nodes", node, params="sweep.threshold=0.2")

    now = manifest(project.out)
    assert (now["run_id"], now["previous_run_id"]) == (published(project.out).name, first.name)
    assert now["parameters"]["sweep"]["threshold"] == (0.2 if node == "try_ratios" else 0.1)
    assert (contents(first), subsets_by(project.out)) == (before, split)


def test_a_copy_that_lacks_subset_files_is_not_published(project):
    project.run()
    first = published(project.out)
    (first / "val/jan.csv").unlink()

    assert "lacks files" in project.kedro_run("--pipelines", "report", status=2)
    assert published(project.out) == first


def test_only_missing_outputs_still_takes_in_new_rows(project):
    project.run()
    project.put("feb", rows(400, 500))
    project.kedro_run("--only-missing-outputs")

    assert len(subsets_by(project.out)) == 500


@pytest.mark.thorough
def test_every_runner_gives_the_same_split(project, tmp_path):
    project.run()
    sequential = subsets_by(project.out)
    project.out = tmp_path / "threads"
    project.kedro_run("--runner", "ThreadRunner")
    assert subsets_by(project.out) == sequential

    project.out = tmp_path / "processes"
    command = "run", "--runner", "ParallelRunner", "--params", project.params()
    kedro(*command)
    assert subsets_by(project.out) == sequential
    assert "Nothing new" in kedro(*command)


def test_an_interrupted_session_does_not_lock_out_the_next(project):
    from kedro.framework.project import configure_project
    from kedro.framework.session import KedroSession
    from kedro.runner import SequentialRunner

    class Interrupted(SequentialRunner):
        def run(self, *arguments, **options):
            raise KeyboardInterrupt

    def run(runner):
        given = {"input": project.input, "output": project.out, "lock_timeout": 0}
        with KedroSession.create(PROJECT, runtime_params=given) as session:
            session.run(runner=runner)

    configure_project("evensplit")
    with pytest.raises(KeyboardInterrupt):
        run(Interrupted())
    run(SequentialRunner())
    assert len(subsets_by(project.out)) == 400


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
