"""What a Kedro user expects to work, and folders whose cache another version wrote."""

import shutil
import signal

import pytest
from filelock import FileLock
from kedro.framework.project import configure_project
from kedro.framework.session import KedroSession
from kedro.runner import SequentialRunner

from evensplit.pipeline_registry import register_pipelines
from tests.pipelines.support import PROJECT, contents, published, rows, subsets_by


def test_a_users_own_parameter_is_accepted_but_a_slip_is_not(project):
    assert "'split.seed'" in project.kedro_run(params="seed=3", status=2)
    assert "'fresh'" in project.kedro_run(params="frsh=true", status=2)
    project.kedro_run(params="learning_rate=0.1")
    assert len(subsets_by(project.out)) == 400


def test_from_nodes_runs_though_nothing_is_new(project):
    project.run()
    first = published(project.out)
    before = contents(first)
    assert "Nothing new" in project.kedro_run()
    project.kedro_run("--from-nodes", "try_ratios")
    assert published(project.out) != first
    assert contents(first) == before


def test_ctrl_c_frees_the_lock_at_once(project):
    class Interrupted(SequentialRunner):
        def run(self, *arguments, **options):
            signal.raise_signal(signal.SIGINT)

    configure_project("evensplit")
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    given = {"input": project.input, "output": project.out}
    with pytest.raises(KeyboardInterrupt):
        KedroSession.create(PROJECT, runtime_params=given).run(runner=Interrupted())
    assert signal.signal(signal.SIGINT, usual) is signal.default_int_handler
    with FileLock(project.out / ".run.lock", timeout=0) as lock:
        assert lock.is_locked


@pytest.mark.parametrize("stages", [["diagnose", "report"], ["report"]])
def test_stages_run_on_a_folder_of_format_1_and_keep_its_split(project, stages):
    old = PROJECT / "tests/pipelines/format_1"
    shutil.rmtree(project.input)
    shutil.copytree(old / "input", project.input)
    shutil.copytree(old / "keyed", project.out)
    first, before = published(project.out), subsets_by(project.out)
    project.put("new", rows(900, 940).assign(patient="p0"))
    for stage in stages:
        project.kedro_run("--pipelines", stage)
    assert published(project.out) != first
    assert subsets_by(project.out) == before


def test_a_cache_of_other_code_is_never_read(project):
    project.run()
    records = list(published(project.out).glob("intermediate/*/record.json"))
    assert records
    assert not any("evensplit." in it.read_text() for it in records)
    for path in contents(published(project.out) / "intermediate"):
        path.write_text("of another version")
    before = subsets_by(project.out)
    project.put("jan", rows(0, 400).assign(size=lambda it: it["size"].mask(it.index == 0, 9)))
    assert "whole pipeline" in project.kedro_run("--pipelines", "report", status=2)
    project.run()
    assert subsets_by(project.out) == before


def test_every_node_says_what_it_does():
    nodes = [node for pipeline in register_pipelines().values() for node in pipeline.nodes]
    assert [node.name for node in nodes if not node.func.__doc__] == []
