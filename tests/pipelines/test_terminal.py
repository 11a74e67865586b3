import subprocess

from tests.pipelines.support import BIN, manifest, published, rows


def test_a_run_says_little_unless_asked_and_its_report_says_the_rest(project):
    table = rows(0, 300).assign(rare=[1] + [0] * 299)
    project.put("jan", table)
    for name in ("first.pdf", "second.pdf"):
        (project.input / name).write_text("no table")

    def said(*options):
        command = [BIN / "evensplit", *project.arguments(*options)]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        return done.stdout + done.stderr

    quiet = said()
    assert len(quiet.splitlines()) <= 15
    assert "Warning: 1 label is rare, and missing from a subset: 'rare'" in quiet
    assert "2 files skipped" in (published(project.out) / "reports/report.html").read_text()
    assert manifest(project.out)["sources"]["skipped"] == ["first.pdf", "second.pdf"]
    verbose = said("--fresh", "-v")
    for detail in ("second.pdf", "train has 240 rows. Labels: "):
        assert detail in verbose
        assert detail not in quiet
