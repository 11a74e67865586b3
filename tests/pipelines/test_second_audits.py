"""An audit of an output folder judges its published run, as that run did."""

import shutil

import pandas as pd
import pytest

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


@pytest.mark.parametrize("named", [[], ["--images", "file"]])
def test_the_images_of_a_table_are_looked_up_where_its_run_found_them(tmp_path, named):
    table, out = tmp_path / "in" / "rows.csv", tmp_path / "out"
    for number in range(30):
        put(table.parent, f"photos/{number}.jpg", picture(number))
    rows = {"file": [f"photos/{it}.jpg" for it in range(30)], "label": [*"aabbcc"] * 5}
    pd.DataFrame(rows).to_csv(table, index=False)
    made = evensplit("run", table, "--out", out, *named, *QUICK)
    checked = evensplit("audit", "--out", out)
    assert "copies of 'file'" in line(checked, "Verdict:") == line(made, "Verdict:")
    assert "not at hand" not in checked
    shutil.rmtree(table.parent)
    assert "not at hand" in evensplit("audit", "--out", out)
