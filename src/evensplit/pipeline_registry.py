"""Registers evensplit's Kedro pipelines, and builds namespaced ones for other projects."""

from typing import Literal

from kedro.pipeline import Pipeline

from evensplit.errors import InputError
from evensplit.pipelines.audit import pipeline as audit
from evensplit.pipelines.diagnose import pipeline as diagnose
from evensplit.pipelines.hosted.pipeline import export_steps, source_step, subsets_step
from evensplit.pipelines.ingest import pipeline as ingest
from evensplit.pipelines.report import pipeline as report
from evensplit.pipelines.split import pipeline as split
from evensplit.pipelines.steps import described


def register_pipelines() -> dict[str, Pipeline]:
    stages = {
        "ingest": ingest.create_pipeline(),
        "split": split.create_pipeline(),
        "diagnose": diagnose.create_pipeline(),
        "report": report.create_pipeline(),
    }
    stages = {name: described(stage) for name, stage in stages.items()}
    alone = described(audit.create_pipeline())
    return {"__default__": Pipeline(stages.values()), **stages, "audit": alone}


def namespaced_pipeline(
    namespace: str,
    source: str | None = None,
    subsets: dict[str, str] | None = None,
    pipeline: Literal["__default__", "audit"] = "__default__",
) -> Pipeline:
    """Build evensplit's split or audit pipeline under a namespace, for another Kedro project.

    Args:
        namespace: Goes before the job's datasets, and is the key of its parameters.
        source: The project's dataset to split, or to audit by its `columns.subset_column`.
        subsets: The project's dataset for each subset's name. A split saves its subsets to them
            once it is published, as the kind of table that `source` gave. An audit reads them.
        pipeline: `audit` for the audit alone.

    >>> job = namespaced_pipeline("splits", "reviews", {"train": "training_rows"})
    """
    if pipeline not in ("__default__", "audit"):
        raise InputError(f"pipeline is {pipeline!r}. Give 'audit', or leave it out to split.")
    job = Pipeline(register_pipelines()[pipeline], namespace=namespace)
    joining = subsets_step if pipeline == "audit" else export_steps
    return job + described(source_step(namespace, source) + joining(namespace, subsets or {}))
