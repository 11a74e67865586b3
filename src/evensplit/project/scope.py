"""Separates evensplit's nodes from the others that Kedro is about to run."""

from dataclasses import dataclass
from typing import Literal

from kedro.framework.project import pipelines
from kedro.pipeline import Pipeline

from evensplit.errors import InputError
from evensplit.pipeline_registry import register_pipelines


@dataclass(frozen=True)
class Scope:
    """The evensplit nodes that Kedro is about to run, and the pipeline that they are part of."""

    nodes: Pipeline
    others: Pipeline
    """The nodes that Kedro is about to run that are not evensplit's."""
    whole: Pipeline
    """The complete split or audit pipeline that `nodes` belong to."""
    prefix: str
    """The namespace and a dot, or empty if there is no namespace."""
    kind: Literal["split", "audit"]

    @property
    def source(self) -> str:
        """The name of the catalog dataset that holds the input."""
        return self.whole.nodes[0].inputs[0]

    @property
    def from_start(self) -> bool:
        return self.whole.nodes[0] in self.nodes.nodes

    @property
    def to_end(self) -> bool:
        return self.whole.nodes[-1] in self.nodes.nodes

    def own_names(self) -> set[str]:
        """The names of the evensplit nodes that are about to run, and of their datasets."""
        return self.nodes.datasets() | _names(self.nodes)

    def following(self, nodes: Pipeline) -> Pipeline:
        """The given `nodes`, and all of evensplit's nodes that are downstream of them."""
        return self.whole.from_nodes(*_names(nodes))


def scope_of(running: Pipeline, namespace: str | None) -> Scope | None:
    known = register_pipelines()
    split, audit = (Pipeline(known[name], namespace=namespace) for name in ("__default__", "audit"))
    names = _names(running) & (_names(split) | _names(audit))
    if not names:
        return None
    is_audit = not names <= _names(split)
    if is_audit and not names <= _names(audit):
        raise InputError("The audit pipeline runs alone. Every split is audited without it.")
    # The project's own copies of the nodes know what it calls the input.
    own = {node.name: node for it in (*pipelines.values(), running) for node in it.nodes}
    whole = Pipeline(own.get(node.name, node) for node in (audit if is_audit else split).nodes)
    nodes, prefix = running.only_nodes(*names), f"{namespace}." if namespace else ""
    return Scope(nodes, running - nodes, whole, prefix, "audit" if is_audit else "split")


def _names(pipeline: Pipeline) -> set[str]:
    return {node.name for node in pipeline.nodes}
