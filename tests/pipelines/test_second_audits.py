"""An audit of an output folder judges its published run, as that run did."""

from tests.pipelines.image_sets import put
from tests.pipelines.support import QUICK, evensplit
from tests.pipelines.test_image_copies import picture


def line(output, title):
    return next(it for it in output.splitlines() if it.startswith(title))


def test_an_output_folder_is_audited_by_its_published_run_alone(tmp_path):
    source, out = tmp_path / "in", tmp_path / "out"
    for number in range(40):
        put(source, f"{'ab'[number // 2 % 2]}/{number}.jpg", picture(number))
    evensplit("run", source, "--out", out, *QUICK)
    made = evensplit("run", source, "--out", out, "--fresh", "--seed", 1, *QUICK)
    checked = evensplit("audit", out, "--out", tmp_path / "check")
    assert line(checked, "Sizes:") == line(made, "Sizes:")
    assert line(checked, "Verdict:") == line(made, "Verdict:")
    refusal = evensplit("audit", out, "--out", tmp_path / "check", "--groups", "x", status=2)
    assert "the columns that made it" in refusal
