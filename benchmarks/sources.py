"""`kedro run` in another project, on the rows of the whole job's benchmark. Its source is their 50
Parquet files, or a lazy table over those files, which is first streamed into a copy. Times are the
best of two runs, taken in turns, with start-up included and compiled code cached. Memory is the
highest peak resident set. The rerun finds nothing new. `SOURCES_ROWS=2000000` sets another size.
"""

import json
import os
import shutil
import tempfile
from pathlib import Path

from benchmarks.harness import markdown_table
from benchmarks.long_inputs import flags
from benchmarks.processes import BIN, Finished, measured

FILES = "Parquet files"
ENTRIES = {
    FILES: {"type": "evensplit.datasets.InputDataset", "path": "in"},
    "lazy Polars": {"type": "polars.LazyPolarsDataset", "filepath": "in", "file_format": "parquet"},
    "ibis on DuckDB": {"type": "ibis.FileDataset", "filepath": "in", "file_format": "parquet"},
}
PROJECT = {
    "pyproject.toml": '[tool.kedro]\npackage_name = "host"\nproject_name = "host"\n'
    'kedro_init_version = "1.7.0"\n',
    "conf/local/.gitkeep": "",
    "conf/base/parameters.yml": "splits: {output: out, columns: {key: key, labels: 'flag_*'}}",
    "src/host/__init__.py": "",
    "src/host/settings.py": "",
    "src/host/pipeline_registry.py": """
from evensplit.pipeline_registry import namespaced_pipeline

def register_pipelines():
    return {"__default__": namespaced_pipeline("splits", "rows")}
""",
}


def write_project(folder: Path, n_rows: int) -> None:
    for name, text in PROJECT.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    flags(n_rows).write(folder / "in")


def run_twice(folder: Path, source: str) -> list[Finished]:
    (folder / "conf/base/catalog.yml").write_text(json.dumps({"rows": ENTRIES[source]}))
    os.sync()  # No run waits for the writes of the one before.
    runs = [measured(BIN / "kedro", "run", cwd=folder) for _ in range(2)]
    assert "Nothing new" in runs[1].output, runs[1].output
    shutil.rmtree(folder / "out")
    return runs


def run(data: Path | None) -> str:
    n_rows = int(os.environ.get("SOURCES_ROWS", "10000000"))
    with tempfile.TemporaryDirectory() as scratch:
        write_project(small := Path(scratch, "small"), 600_000)
        run_twice(small, FILES)  # Compiles the kernels.
        write_project(folder := Path(scratch, "large"), n_rows)
        turns = [{source: run_twice(folder, source) for source in ENTRIES} for _ in range(2)]
    seconds = {it: min(turn[it][0].seconds for turn in turns) for it in ENTRIES}
    peaks = {it: max(turn[it][0].peak_bytes for turn in turns) for it in ENTRIES}
    lines = [
        [
            f"{n_rows:,}",
            source,
            f"{seconds[source]:.1f}",
            f"{seconds[source] / seconds[FILES]:.2f}x",
            f"{peaks[source] / 1e9:.2f}",
            f"{peaks[source] / peaks[FILES]:.2f}x",
            f"{min(turn[source][1].seconds for turn in turns):.1f}",
        ]
        for source in ENTRIES
    ]
    header = ["rows", "source", "s", "of the files", "memory, GB", "of the files", "rerun, s"]
    return markdown_table(header, lines)
