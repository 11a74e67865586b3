from collections.abc import Callable
from functools import partial, update_wrapper
from typing import Any

from kedro.pipeline import Node, Pipeline

from evensplit.pipelines.hosted.nodes import export_subset, name_run, take_source, take_subsets


def source_step(namespace: str, source: str | None) -> Pipeline:
    taken = f"{namespace}.partitions"
    if source in (None, taken):
        return Pipeline([])
    return Pipeline([Node(take_source, source, taken, name="take_source", namespace=namespace)])


def subsets_step(namespace: str, subsets: dict[str, str]) -> Pipeline:
    take, taken = _given(take_subsets, tuple(subsets)), f"{namespace}.subset_files"
    datasets = list(subsets.values())
    node = Node(take, datasets, taken, name="take_subsets", namespace=namespace)
    return Pipeline([node] if subsets else [])


def export_steps(namespace: str, subsets: dict[str, str]) -> Pipeline:
    step = partial(Node, inputs=f"{namespace}.published_run", namespace=namespace)
    exports = (
        step(_given(export_subset, name), outputs=dataset, name=f"export_{name}")
        for name, dataset in subsets.items()
    )
    return Pipeline([step(name_run, outputs=f"{namespace}.run_id", name="name_run"), *exports])


def _given(function: Callable[..., Any], first: Any) -> Callable[..., Any]:
    return update_wrapper(partial(function, first), function)
