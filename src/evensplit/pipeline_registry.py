"""The pipelines by name, and the whole job for use in another project."""

from functools import partial, update_wrapper

from kedro.pipeline import Node, Pipeline

from evensplit.pipelines.audit import pipeline as audit
from evensplit.pipelines.diagnose import pipeline as diagnose
from evensplit.pipelines.ingest import pipeline as ingest
from evensplit.pipelines.report import pipeline as report
from evensplit.pipelines.report.nodes import read_subset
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
    namespace: str, source: str | None = None, subsets: dict[str, str] | None = None
) -> Pipeline:
    """The whole job under `namespace`. It needs `RunHooks(namespace)` among the project's hooks.

    `source` is the project's dataset to split. `subsets` maps subset names to the project's
    datasets, each of which gets that subset as a DataFrame once the run is published.
    """
    inputs = {"partitions": source} if source else None
    job = Pipeline(register_pipelines()["__default__"], namespace=namespace, inputs=inputs)
    exports = [
        Node(
            update_wrapper(partial(read_subset, name), read_subset),
            f"{namespace}.published_run",
            dataset,
            name=f"export_{name}",
            namespace=namespace,
        )
        for name, dataset in (subsets or {}).items()
    ]
    return job + Pipeline(exports)
