"""The generated DAG under real Airflow. `make airflow-test`."""

import json
import os
import sqlite3
import sys
from contextlib import closing

import pytest

from tests.deployment.support import User, call, clone_work_tree
from tests.pipelines.support import (
    BIN,
    Project,
    assert_on_target,
    manifest,
    published,
    rows,
    subsets_by,
)

STAGES = ["ingest", "split", "diagnose", "report"]
SUCCEEDED = dict.fromkeys(STAGES, ("success", 1))


class Airflow:
    """An Airflow whose environment has neither evensplit nor Kedro."""

    def __init__(self, folder, clone):
        self.clone, self.bin = clone, folder / "venv/bin"
        call(BIN / "uv", "venv", "--python", sys.executable, folder / "venv")
        call(BIN / "uv", "pip", "install", "--python", folder / "venv", "apache-airflow>=3,<4")
        self.user = User(
            folder,
            AIRFLOW__CORE__DAGS_FOLDER=str(clone / "build/dags"),
            AIRFLOW__CORE__LOAD_EXAMPLES="false",
            AIRFLOW__CORE__HOSTNAME_CALLABLE="socket.gethostname",
        )
        self.user.call(self.bin / "airflow", "db", "migrate")

    def configure(self, name, settings):
        (self.clone / f"conf/local/{name}.yml").write_text(json.dumps(settings))

    def point_at(self, project, **parameters):
        places = {"input": str(project.input), "output": str(project.out)}
        self.configure("parameters", places | {"columns": {"key": "id"}} | parameters)

    def run(self, status=0):
        """Runs the DAG. Returns each task's state and number of tries."""
        self.log = self.user.call(self.bin / "airflow", "dags", "test", "evensplit", status=status)
        assert self.user.network_attempts() == []
        tasks = self.query(
            "SELECT task_id, state, try_number FROM task_instance "
            "WHERE run_id = (SELECT run_id FROM dag_run ORDER BY id DESC LIMIT 1)"
        )
        return {task: (state, tries) for task, state, tries in tasks}

    def query(self, statement):
        with closing(sqlite3.connect(self.user.home / "airflow/airflow.db")) as database:
            return database.execute(statement).fetchall()


@pytest.fixture(scope="module")
def airflow(tmp_path_factory):
    clone = clone_work_tree(tmp_path_factory.mktemp("clone"))
    airflow = Airflow(tmp_path_factory.mktemp("airflow"), clone)
    airflow.configure("airflow", {"default": {"schedule": "17 3 * * *", "retry_delay": 0}})
    # Without the calling make's variables, the clone builds an environment of its own.
    variables = {name: os.environ[name] for name in os.environ.keys() - {"MAKEFLAGS", "VENV"}}
    call("make", "airflow-dag", f"PYTHON={sys.executable}", cwd=clone, env=variables)
    return airflow


@pytest.fixture
def project(airflow, tmp_path):
    project = Project(tmp_path)
    project.put("jan", rows(0, 400))
    airflow.point_at(project)
    return project


def test_no_row_moves_as_data_arrives(airflow, project):
    assert airflow.run() == SUCCEEDED
    first, before = published(project.out), subsets_by(project.out)
    assert len(before) == 400

    project.put("feb", rows(400, 600))
    assert airflow.run() == SUCCEEDED
    second, after = published(project.out), subsets_by(project.out)
    assert len(after) == 600
    assert before.items() <= after.items()
    assert_on_target(project.out)

    assert {state for state, _ in airflow.run().values()} == {"skipped"}
    assert published(project.out) == second
    assert set((project.out / "runs").iterdir()) == {first, second}

    assert airflow.query("SELECT max_active_runs, timetable_summary FROM dag") == [
        (1, "17 3 * * *")
    ]
    assert call("git", "status", "--porcelain", cwd=airflow.clone) == ""


def test_bad_input_is_not_tried_again(airflow, project):
    project.put("feb", rows(400, 600).drop(columns="id"))
    assert airflow.run(status=1)["ingest"] == ("failed", 1)
    assert "feb.csv" in airflow.log
    assert not (project.out / "CURRENT").exists()


def test_a_failed_gate_is_not_tried_again_and_keeps_its_report(airflow, project):
    project.put("jan", rows(0, 400).assign(rare=[1] + [0] * 399))
    airflow.point_at(project, audit={"fail_on": ["rare_label"]})
    assert airflow.run(status=1) == SUCCEEDED | {"report": ("failed", 1)}
    assert len(list(project.out.glob("runs/*/reports/report.html"))) == 1
    assert not (project.out / "CURRENT").exists()


def test_a_killed_stage_is_tried_again(airflow, project, tmp_path):
    hook = next(airflow.clone.glob(".venv/lib/*/site-packages")) / "kill_once.pth"
    marker = str(tmp_path / "killed")
    hook.write_text(
        "import os, sys; "
        f"'write_subsets' in str(sys.orig_argv) and not os.path.exists({marker!r}) "
        f"and (os.mkdir({marker!r}), os.kill(os.getpid(), 9))\n"
    )
    assert airflow.run() == SUCCEEDED | {"split": ("success", 2)}
    assert len(subsets_by(project.out)) == 400


def test_a_run_that_another_overtook_starts_over(airflow, project, tmp_path):
    hook = next(airflow.clone.glob(".venv/lib/*/site-packages")) / "overtake_once.pth"
    marker, rival = str(tmp_path / "overtaken"), [BIN / "evensplit", *project.arguments()]
    hook.write_text(
        "import os, subprocess, sys; "
        f"'write_report' in str(sys.orig_argv) and not os.path.exists({marker!r}) "
        f"and (os.mkdir({marker!r}), subprocess.run({list(map(str, rival))}))\n"
    )
    assert airflow.run() == SUCCEEDED | {"report": ("success", 2)}
    assert "ended with status 75" in airflow.log
    assert manifest(project.out)["previous_run_id"] is not None
