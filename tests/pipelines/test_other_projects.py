"""Another Kedro project: as release 0.2.0 documented it, and one that only reads a split."""

import re

import pandas as pd
import pytest
import yaml
from kedro.io import DataCatalog

from tests.pipelines.host_support import Host
from tests.pipelines.support import PROJECT, kedro, rows, subsets_by


def project_with_hooks_in_its_settings(folder):
    images = {"type": "partitions.PartitionedDataset", "path": "data/images"}
    catalog = {
        "images": images | {"dataset": "pandas.CSVDataset", "filename_suffix": ".csv"},
        "training_rows": {"type": "pandas.ParquetDataset", "filepath": "data/train.parquet"},
    }
    job = 'namespaced_pipeline("splits", source="images", subsets={"train": "training_rows"})'
    parameters = {"splits": {"columns": {"key": "id"}, "split": {"train_fraction": 0.7}}}
    settings = "from evensplit.hooks import RunHooks\nHOOKS = (RunHooks('splits'),)"
    return Host(folder, catalog, job, parameters, {"src/my_project/settings.py": settings}).folder


@pytest.mark.thorough
def test_the_job_runs_under_a_namespace_on_the_projects_own_datasets(tmp_path):
    host = project_with_hooks_in_its_settings(tmp_path)
    (host / "data/images").mkdir(parents=True)
    out, exported = host / "data/splits", host / "data/train.parquet"
    rows(0, 400).to_csv(host / "data/images/jan.csv", index=False)
    kedro("run", cwd=host)
    first = pd.read_parquet(exported)

    rows(400, 600).to_csv(host / "data/images/feb.csv", index=False)
    kedro("run", cwd=host)
    second = pd.read_parquet(exported)
    assert (len(first), len(second)) == (280, 420)
    assert set(first["id"]) < set(second["id"])

    exported.unlink()
    assert "Nothing new" in kedro("run", cwd=host)
    pd.testing.assert_frame_equal(pd.read_parquet(exported), second)
    assert len(list((out / "runs").iterdir())) == 2


def test_a_downstream_catalog_reads_the_published_subset(project):
    project.run()
    page = (PROJECT / "docs/scheduling.md").read_text()
    entry = yaml.safe_load(re.search(r"# conf/base/catalog.yml\n(.*?)```", page, re.S)[1])["train"]
    train = DataCatalog.from_config({"train": entry | {"path": str(project.out)}}).load("train")

    assert set(train["id"]) == {
        key for key, subset in subsets_by(project.out).items() if subset == "train"
    }
