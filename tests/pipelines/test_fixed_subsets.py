"""Real runs round a test set that is given."""

import pandas as pd

import evensplit as api
from tests.pipelines.support import evensplit, manifest, published, rows, subsets_by


def test_an_unlabelled_test_set_is_published_as_it_came_and_holds_on_reruns(project):
    test = project.input / "official" / "jan.csv"
    test.parent.mkdir()
    given = pd.concat([rows(0, 400)[:10], rows(5000, 5100).assign(size=9.5)])[["id", "size"]]
    given.to_csv(test, index=False)
    project.run("--fixed", f"test={test}")
    run = published(project.out)
    assert manifest(project.out)["subset_rows"] == {"train": 351, "dev": 39, "test": 110}
    assert [file.read_bytes() for file in (run / "test").rglob("*")] == [test.read_bytes()]
    (set_aside,) = (run / "set_aside").rglob("*.csv")
    assert pd.read_csv(set_aside).equals(rows(0, 400)[:10])
    assert "Nothing new" in project.run()

    before = subsets_by(project.out)
    project.put("feb", rows(400, 600))
    project.kedro_run()
    assert before.items() <= subsets_by(project.out).items()
    loaded = api.load(project.out)
    assert {name: part.shape for name, part in loaded.items()} == {
        "train": (531, 6),
        "dev": (59, 6),
        "test": (110, 2),
    }
    assert "test 110" in evensplit("audit", "--out", project.out)


def test_a_test_set_added_later_cleans_the_published_split(project, tmp_path):
    project.run(key=None)
    before, test = subsets_by(project.out), tmp_path / "test.parquet"
    pd.concat([rows(0, 400)[:30], rows(5000, 5050)]).to_parquet(test, index=False)
    project.kedro_run(params=f"columns.key='',split.fixed.test={test}")
    assert subsets_by(project.out) == dict(
        item for item in before.items() if int(item[0][1:]) >= 30
    )

    rows(5000, 5050).to_parquet(test, index=False)
    project.run(key=None)
    assert subsets_by(project.out) == before
    assert "'val' is fixed" in project.run("--fixed", f"val={test}", key=None, status=2)
