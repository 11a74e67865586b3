"""Hold-outs that are sized in rows, as the data grows."""

import pytest

from tests.pipelines.support import evensplit, manifest, rows, subsets_by

SIZES = ("--fractions", "train=rest,dev=60,val=45")


def test_hold_outs_keep_their_rows_as_the_data_grows(project):
    project.put("jan", rows(0, 400))
    project.run(*SIZES)
    before = subsets_by(project.out)
    assert "Nothing new" in project.run(*SIZES)
    project.put("second", rows(400, 1500))
    project.run(*SIZES)
    assert manifest(project.out)["subset_rows"] == {"train": 1395, "dev": 60, "val": 45}
    assert before.items() <= subsets_by(project.out).items()


@pytest.mark.thorough
def test_sizes_hold_on_a_rerun_and_can_be_raised(project):
    project.put("jan", rows(0, 400))
    project.kedro_run(params="split.fractions=rest/60/45")
    project.put("second", rows(400, 700))
    project.run()
    assert manifest(project.out)["subset_rows"] == {"train": 595, "dev": 60, "val": 45}
    evensplit("audit", "--out", project.out)

    project.put("third", rows(700, 900))
    assert "settings differ" in project.run("--fractions", "rest,100,45", status=2)
    project.run("--fractions", "rest,100,45", "--keep-rows")
    assert manifest(project.out)["subset_rows"] == {"train": 755, "dev": 100, "val": 45}
