import json
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from filelock import FileLock

import evensplit as package
from tests.pipelines.support import (
    BIN,
    PROJECT,
    contents,
    evensplit,
    manifest,
    published,
    published_rows,
    rows,
    subsets_by,
)

FORMATS = Path(__file__).parent
FIRST_FORMAT = FORMATS / "format_1"


@pytest.fixture
def grown(project):
    """Published once, with a second partition waiting."""
    project.run()
    project.before = subsets_by(project.out)
    project.put("feb", rows(400, 800))
    return project


def assert_whole(project):
    """The old run or the new one, with every row once and no old row moved."""
    found = published_rows(project.out)
    assert sorted(int(row["id"][1:]) for row in found) in (list(range(400)), list(range(800)))
    assert project.before.items() <= subsets_by(project.out).items()
    assert sum(map(len, package.load(project.out).values())) == len(found)


def assert_recovers(project):
    assert_whole(project)
    project.run()
    assert_whole(project)
    assert len(published_rows(project.out)) == 800


def wait_for(process, text):
    assert any(text in line for line in process.stdout), f"no line held {text!r}"


def test_kills_leave_a_whole_run_and_their_folders_are_pruned(grown):
    for step in ("join_partitions", "write_subsets"):
        with grown.start("--verbose") as process:
            wait_for(process, f"Completed node: {step}")
            process.kill()
        assert_whole(grown)
    last = max(grown.out.glob("runs/*"), key=lambda run: run.stat().st_mtime_ns)
    (last / "train/mine.csv").write_text("mine")
    grown.run("--keep-runs", "1")

    assert_recovers(grown)
    assert grown.runs() == {published(grown.out).name, last.name}
    assert list(contents(last).values()) == [b"mine"]


def test_an_interrupt_does_not_wait_and_leaves_the_published_run_alone(grown):
    endless = grown.params("sweep.trials=100000")
    command = [BIN / "kedro", "run", "--runner", "ThreadRunner", "--params", endless]
    with subprocess.Popen(command, cwd=PROJECT, stderr=subprocess.PIPE, text=True) as process:
        assert any("assign_subsets" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        try:
            assert process.communicate(timeout=60)[1].endswith("\nInterrupted.\n")
        finally:
            process.kill()
    assert process.returncode == 130
    assert subsets_by(grown.out) == grown.before


@pytest.mark.parametrize("largest_file", [0, 5_000, 1_000_000])
@pytest.mark.first_case_is_enough
def test_a_write_that_fails_midway_leaves_nothing(grown, largest_file):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))

    with grown.start(preexec_fn=limit) as process:
        output = process.stdout.read()
    assert process.returncode == 2
    assert "File too large" in output
    assert str(grown.out) in output
    assert list((grown.out / "runs").iterdir()) == [published(grown.out)]
    assert_recovers(grown)


def test_two_runs_started_together_publish_once(grown):
    with grown.start() as first, grown.start() as second:
        outputs = [process.communicate()[0] for process in (first, second)]

    assert (first.returncode, second.returncode) == (0, 0)
    assert sum("Nothing new" in output for output in outputs) == 1
    assert_recovers(grown)


def test_a_run_in_stages_cannot_publish_over_one_that_overtook_it(grown):
    grown.kedro_run("--pipelines", "ingest,split,diagnose", params="run_id=slow")
    grown.run()
    overtaker = published(grown.out)

    output = grown.kedro_run("--pipelines", "report", params="run_id=slow", status=75)
    assert f"Another run ({overtaker.name})" in output
    assert published(grown.out) == overtaker

    grown.kedro_run(params="run_id=slow")
    assert manifest(grown.out)["previous_run_id"] == overtaker.name


def test_a_lock_that_is_held_too_long_is_a_passing_fault(project):
    project.out.mkdir()
    with FileLock(project.out / ".run.lock"):
        assert "Another run" in project.run("--set", "lock_timeout=0", status=75)


def test_a_partition_that_changes_during_a_run_is_noticed(grown):
    grown.kedro_run("--pipelines", "ingest")
    grown.put("feb", rows(400, 800)[::-1])

    assert "feb.csv changed" in grown.kedro_run("--pipelines", "split", status=2)
    assert_recovers(grown)


def test_a_backup_that_links_a_partition_during_a_run_is_no_change(grown, tmp_path):
    grown.kedro_run("--pipelines", "ingest")
    (tmp_path / "backup.csv").hardlink_to(grown.input / "feb.csv")
    grown.kedro_run("--pipelines", "split,diagnose,report")

    assert len(published_rows(grown.out)) == 800


def test_subsets_that_are_not_what_was_assigned_are_not_published(grown):
    grown.kedro_run("--pipelines", "ingest,split", params="run_id=draft")
    shutil.copy(grown.out / "runs/draft/dev/feb.csv", grown.out / "runs/draft/val/feb.csv")

    assert "val/feb.csv" in grown.kedro_run(
        "--nodes", "check_subsets", params="run_id=draft", status=2
    )


def test_a_failed_gate_leaves_its_report_and_the_published_run(grown):
    grown.put("feb", rows(400, 800).assign(d=0, e=[1] + [0] * 399))
    grown.put("jan", rows(0, 400).assign(e=0))
    output = grown.run("--fail-on", "rare_label", "--labels", "a,b,c,d,e", status=1)

    (failed,) = set((grown.out / "runs").iterdir()) - {published(grown.out)}
    assert str(failed / "reports/report.html") in output
    assert (failed / "reports/report.html").stat().st_size
    assert subsets_by(grown.out) == grown.before


def damage_ledger(out):
    path = published(out) / "assignments.parquet"
    path.write_bytes(path.read_bytes()[:200])


def raise_version(out):
    (published(out) / "manifest.json").write_text(json.dumps(manifest(out) | {"format_version": 4}))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (damage_ledger, "assignments.parquet"),
        (lambda out: (published(out) / "assignments.parquet").unlink(), "assignments.parquet"),
        (lambda out: (published(out) / "manifest.json").write_text("{"), "manifest.json"),
        (raise_version, "Upgrade"),
        (lambda out: (out / "CURRENT").unlink(), "CURRENT"),
        (lambda out: (out / "CURRENT").write_text(""), "CURRENT"),
        (lambda out: (out / "CURRENT").write_text("gone"), "gone"),
    ],
)
@pytest.mark.first_case_is_enough
def test_damaged_history_is_an_error_and_never_a_fresh_start(project, damage, cause):
    project.run()
    damage(project.out)
    before = contents(project.out)

    assert cause in project.run(status=2)
    project.put("feb", rows(400, 500))
    assert cause in project.run(status=2)
    assert contents(project.out) == before


def test_pruning_deletes_only_old_runs_own_files(grown):
    oldest = published(grown.out)
    mine = [grown.out / "notes.txt", grown.out / "runs/mine/data.csv", oldest / "train/model.bin"]
    for path in mine:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    grown.run()
    middle = published(grown.out)
    assert (oldest / "manifest.json").exists()
    grown.put("mar", rows(800, 900))
    grown.run("--keep-runs", "1")

    assert all(path.read_text() == "mine" for path in mine)
    assert list(contents(oldest)) == [mine[-1]]
    assert not middle.exists()
    assert len(published_rows(grown.out)) == 900


@pytest.mark.thorough
def test_failed_runs_neither_pile_up_nor_push_out_a_published_one(grown):
    first = published(grown.out).name
    grown.put("feb", rows(400, 800).assign(e=[1] + [0] * 399))
    grown.put("jan", rows(0, 400).assign(e=0))
    for _ in range(3):
        grown.run("--fail-on", "rare_label", "--labels", "a,e", "--keep-runs", "2", status=1)
    assert len(grown.runs() - {first}) == 2

    grown.run("--keep-runs", "2")
    assert len(grown.runs()) == 3
    assert first in grown.runs()


def test_a_published_subset_is_refused_as_its_own_input(project):
    project.run()
    project.input = project.out / "current/train"

    assert "part of the output" in project.run(status=2)


def test_a_copied_output_folder_grows_and_names_its_stale_link(grown, tmp_path, caplog):
    grown.out = shutil.copytree(grown.out, tmp_path / "copy")
    assert_recovers(grown)

    assert f"{grown.out / 'current'} is a copy" in caplog.text


def test_load_refuses_subsets_that_lost_rows(project):
    project.run()
    path = published(project.out) / "val/jan.csv"
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))

    with pytest.raises(package.InputError, match=r"have changed since.*val/jan"):
        package.load(project.out)


@pytest.mark.parametrize("inside", ["out", "."])
def test_output_inside_the_input_is_never_read(project, inside):
    project.out = project.input / inside
    project.run()
    project.put("feb", rows(400, 500))
    project.run()

    assert list(manifest(project.out)["partition_rows"]) == ["feb.csv", "jan.csv"]


def test_a_users_folder_named_current_is_left_alone(project):
    (project.out / "current").mkdir(parents=True)
    (project.out / "current/mine").write_text("mine")
    project.run()

    assert list(contents(project.out / "current").values()) == [b"mine"]
    assert len(package.load(project.out)["train"]) == 320


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("format_1/keyed", ("--key", "id", "--groups", "patient")),
        ("format_1/keyless", ()),
        ("format_2/in_parts", ("--key", "id", "--groups", "patient")),
    ],
)
def test_an_output_folder_of_each_format_opens_and_grows(tmp_path, name, options):
    shutil.copytree(FIRST_FORMAT / "input", tmp_path / "input")
    out = shutil.copytree(FORMATS / name, tmp_path / "out")
    before = subsets_by(out)
    assert {
        key: subset for subset, frame in package.load(out).items() for key in frame["id"]
    } == before

    rows(900, 940).assign(patient="p0").to_csv(tmp_path / "input/new.csv", index=False)
    evensplit("run", tmp_path / "input", "--out", out, *options, "--fail-on", "shared_group")
    assert before.items() < subsets_by(out).items()
    assert {name: n for name, n in manifest(out)["changes"].items() if n} == {"added": 40}
