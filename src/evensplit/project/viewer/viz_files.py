"""Writes the files in .viz that fill Kedro-Viz's Workflow tab and dataset statistics.

They are written as Kedro-Viz starts. Its own hooks would write them in every run, wherever that was
started, and so would change a view that is still open on an earlier run.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq
from kedro.framework.project import pipelines
from kedro_viz.integrations.kedro.hooks_utils import hash_node

from evensplit.pipelines.split.nodes import USUAL_SUBSETS
from evensplit.project.viewer.catalog_view import CatalogView
from evensplit.project.viewer.shown_run import ShownRun

Statistics = dict[str, dict[str, int]]


def write_viz_files(view: CatalogView, project: Path) -> None:
    folder, run = project / ".viz", view.run
    stats = _statistics(run, view.files_by_dataset(run)) if run else {}
    events = list(_events(run, stats)) if run else []
    folder.mkdir(exist_ok=True)
    (folder / "stats.json").write_text(json.dumps(stats), "utf-8")
    (folder / "kedro_pipeline_events.json").write_text(json.dumps(events), "utf-8")


def _statistics(run: ShownRun, files: dict[str, list[str]]) -> Statistics:
    rows = dict(run.manifest.subset_rows) if run.manifest else {}
    rows = {name: rows.pop(name, 0) for name in USUAL_SUBSETS} | {
        "other_subsets": sum(rows.values()),
        "set_aside_rows": run.manifest.changes.set_aside if run.manifest else 0,
    }
    stats = {}
    for name, own in files.items():
        shape = {"rows": rows[name]} if name in rows else _shape(run, own)
        stats[name] = shape | {"file_size": sum(run.file_sizes[file] for file in own)}
    if run.manifest:
        stats["partitions"] = {"rows": sum(run.manifest.partition_rows.values())}
        # A file's stamp starts with its size. That of a folder of images does not.
        sizes = [re.match(r"(\d+)-", it.stamp) for it in run.manifest.sources.partitions]
        if all(sizes):
            stats["partitions"]["file_size"] = sum(int(it[1]) for it in sizes if it)
    if run.is_published:
        stats["published_run"] = {"file_size": sum(run.file_sizes.values())}
    return stats


def _shape(run: ShownRun, files: list[str]) -> dict[str, int]:
    """Return {"rows": n, "columns": m} if `files` is one CSV or Parquet file, and otherwise {}."""
    if len(files) > 1 or not files[0].endswith((".csv", ".parquet")):
        return {}
    with run.folder.output.fs.open(run.folder.path(files[0]), "rb") as file:
        if files[0].endswith(".csv"):
            return dict(zip(("rows", "columns"), pd.read_csv(file, dtype=str).shape, strict=True))
        stored = pq.read_metadata(file)
    return {"rows": stored.num_rows, "columns": stored.num_columns}


def _events(run: ShownRun, stats: Statistics) -> Iterator[dict[str, Any]]:
    steps = run.state.steps
    pipeline = pipelines[run.pipeline]
    nodes = pipeline.nodes
    if any(node.name not in steps.seconds for node in nodes):
        return  # Viz would call an untimed step skipped, and ParallelRunner's are all untimed.
    yield {"event": "before_pipeline_run", "timestamp": run.state.started.isoformat()}
    for node in nodes:
        duration = steps.seconds[node.name]
        yield {"event": "after_node_run", "node_id": hash_node(node), "duration": duration}
    unsaved = () if run.summary["passed"] else nodes[-1].outputs
    for name in sorted(pipeline.datasets().difference(unsaved)):  # Viz calls the others skipped.
        if not name.startswith("params:"):
            size = stats.get(name, {}).get("file_size", 0)
            saved = {"dataset": name, "node_id": hash_node(name), "size": size}
            yield {"event": "after_dataset_saved", **saved}
    end = {"timestamp": steps.ended and steps.ended.isoformat()}
    if run.summary["passed"]:
        yield {"event": "after_pipeline_run", **end}
    else:
        failed = [it["message"] for it in run.summary["findings"] if it["severity"] == "failure"]
        failure = {"error": " ".join([run.summary["headline"], *failed]), **end}
        yield {"event": "on_node_error", "node_id": hash_node(nodes[-1]), **failure}
        yield {"event": "on_pipeline_error", **failure}
