import socket
import time

import pandas as pd
import pytest

from benchmarks.cluster import dask_cluster
from evensplit.options.workers import WorkerOptions
from evensplit.workers import cluster
from tests.pipelines.support import published, rows, subsets_by


def test_a_cluster_gives_the_local_split_even_if_a_worker_dies(project, tmp_path):
    for part in range(1, 30):
        project.put(f"part-{part}", rows(400 * part, 400 * part + 50))
    project.run()
    local, scores = subsets_by(project.out), "reports/sweep_scores.parquet"
    local_scores = pd.read_parquet(published(project.out) / scores)

    project.out = tmp_path / "on-dask"
    with (
        dask_cluster(tmp_path) as (address, workers),
        project.start("--scheduler", address) as process,
    ):
        while process.poll() is None and not any(project.out.glob("runs/*/train/*")):
            time.sleep(0.005)
        workers[0].kill()
        output = process.stdout.read()

    assert process.returncode == 0, output
    assert subsets_by(project.out) == local
    pd.testing.assert_frame_equal(pd.read_parquet(published(project.out) / scores), local_scores)


@pytest.mark.thorough
def test_a_cluster_reports_bad_input_and_its_own_loss_in_a_line(project, monkeypatch):
    (project.input / "feb.csv").write_text("id,a,b,c,d,size\nx,1,0,0,0,1\ny,1,0,0,0,1,9,9\n")
    local = cluster.connect(WorkerOptions(scheduler="local")).cluster
    assert "Error: feb.csv" in project.run("--scheduler", "local", status=2)

    monkeypatch.setattr(cluster, "SECONDS_WITHOUT_WORKERS", 0.1)
    local.scale(0)
    local.sync(local._correct_state)
    assert "cluster failed" in project.run("--scheduler", "local", status=75)
    local.close()


def test_an_unreachable_scheduler_is_named(project):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        message = project.run(
            "--scheduler", address, "--set", "workers.connect_timeout=0.3", status=75
        )

    assert address in message
    assert not project.out.exists()
