"""Other Kedro projects, with evensplit in their registry and nothing else of it."""

import json
from datetime import UTC, datetime
from decimal import Decimal

import pyarrow as pa
import yaml

from tests.pipelines.support import kedro, rows

PYPROJECT = """
[tool.kedro]
package_name = "my_project"
project_name = "my_project"
kedro_init_version = "1.7.0"
"""
REGISTRY = """
from pathlib import Path

from kedro.pipeline import Node, Pipeline

from evensplit.pipeline_registry import namespaced_pipeline


def record(run_id, train):
    kind = f"{{type(train).__module__.partition('.')[0]}}.{{type(train).__name__}}"
    Path("recorded.txt").write_text(f"{{run_id}} {{kind}}")
    return train


def register_pipelines():
    return {{"__default__": {pipeline}}}
"""
SPLIT = (
    'namespaced_pipeline("splits", "table", {"train": "rows"})'
    ' + Pipeline([Node(record, ["splits.run_id", "rows"], "train")])'
)
PARAMETERS = {"columns": {"key": "id"}, "sweep": {"trials": 3, "balanced_trials": 1}}


def write_project(folder, files):
    skeleton = {
        "pyproject.toml": PYPROJECT,
        ".telemetry": "consent: false",
        "conf/local/.gitkeep": "",
        "conf/base/parameters.yml": "unused: 1",
        "data/.gitkeep": "",
        "src/my_project/__init__.py": "",
        "src/my_project/settings.py": "",
    }
    for name, text in (skeleton | files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


class Host:
    def __init__(self, folder, catalog, pipeline=SPLIT, parameters=None, files=None):
        own = {
            "conf/base/catalog.yml": yaml.safe_dump(catalog),
            "conf/base/parameters.yml": json.dumps(parameters or {"splits": PARAMETERS}),
            "src/my_project/pipeline_registry.py": REGISTRY.format(pipeline=pipeline),
        }
        self.folder = write_project(folder, own | (files or {}))
        self.out = folder / "data/splits"

    def run(self, *options, status=0):
        return kedro("run", *options, cwd=self.folder, status=status)

    def recorded(self):
        """The run's id and the subset's type, as the node after the split got them."""
        return tuple((self.folder / "recorded.txt").read_text().split())


def typed_rows(size):
    """Synthetic rows with a list, a category, a decimal and a zoned time."""
    frames = [rows(start, start + 200) for start in range(0, size, 200)]
    table = pa.concat_tables(pa.Table.from_pandas(it) for it in frames).replace_schema_metadata()
    times = [datetime.fromtimestamp(1.7e9 + 3600 * n, UTC) for n in range(size)]
    more = {
        "parts": pa.array([[n % 3, 7] for n in range(size)]),
        "grade": pa.array([("low", "high")[n % 2] for n in range(size)]),
        "cost": pa.array([Decimal(n) / 100 for n in range(size)], pa.decimal128(10, 2)),
        "seen": pa.array(times, pa.timestamp("us", "UTC")),
    }
    for name, cells in more.items():
        table = table.append_column(name, cells)
    return table
