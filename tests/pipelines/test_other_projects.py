"""Another Kedro project, made from the examples in the manual."""

import re

import pandas as pd
import pytest
import yaml
from kedro.io import DataCatalog

from tests.pipelines.support import PROJECT, kedro, rows, subsets_by

PYPROJECT = """
[tool.kedro]
package_name = "my_project"
project_name = "my_project"
kedro_init_version = "1.7.0"
"""


def project_from_manual(folder, heading):
    """Writes each code block under the heading to the file that its first line names."""
    page = (PROJECT / "docs/scheduling.md").read_text()
    section = page.partition(f"## {heading}\n")[2].partition("\n## ")[0]
    files = dict(re.findall(r"```\w+\n# (\S+)\n(.*?)```", section, re.DOTALL))
    assert files
    skeleton = {
        "pyproject.toml": PYPROJECT,
        ".telemetry": "consent: false",
        "conf/local/.gitkeep": "",
        "conf/base/parameters.yml": "unused: 1",
        "src/my_project/__init__.py": "",
        "src/my_project/settings.py": "",
    }
    for name, text in (skeleton | files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.mark.thorough
def test_the_job_runs_under_a_namespace_on_the_projects_own_datasets(tmp_path):
    host = project_from_manual(tmp_path, "Inside another Kedro project")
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


def test_a_downstream_catalog_reads_the_published_subset(project, tmp_path):

    project.run()
    host = project_from_manual(tmp_path / "host", "Reading the published split")
    entry = yaml.safe_load((host / "conf/base/catalog.yml").read_text())["train"]
    train = DataCatalog.from_config({"train": entry | {"path": str(project.out)}}).load("train")

    assert set(train["id"]) == {
        key for key, subset in subsets_by(project.out).items() if subset == "train"
    }
