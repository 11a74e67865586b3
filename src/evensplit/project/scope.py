"""Which of the nodes that Kedro is about to run are evensplit's."""

from dataclasses import dataclass
from typing import Literal

from kedro.pipeline import Pipeline

from evensplit.errors import InputError
from evensplit.pipeline_registry import register_pipelines


@dataclass(frozen=True)
class Scope:
    nodes: Pipeline
    whole: Pipeline
    """The split or the audit, from end to end, that `nodes` are part of."""
    prefix: str
    """What a namespace puts before each name."""
    kind: Literal["split", "audit"]
    source: str
    """The dataset that holds the input."""
    input_is_ready: bool
    """False if another node of this run has yet to make it."""

    @property
    def is_whole(self) -> bool:
        return len(self.nodes.nodes) == len(self.whole.nodes)

    @property
    def from_start(self) -> bool:
        return self._runs(self.whole.nodes[0].name)

    @property
    def to_end(self) -> bool:
        return self._runs(self.whole.nodes[-1].name)

    def _runs(self, name: str) -> bool:
        return any(node.name == name for node in self.nodes.nodes)


def scope_of(running: Pipeline, namespace: str | None) -> Scope | None:
    prefix = f"{namespace}." if namespace else ""
    known = register_pipelines()
    split, audit = (Pipeline(known[name], namespace=namespace) for name in ("__default__", "audit"))
    split_names, audit_names = ({node.name for node in it.nodes} for it in (split, audit))
    names = {node.name for node in running.nodes} & (split_names | audit_names)
    if not names:
        return None
    is_audit = not names <= split_names
    if is_audit and not names <= audit_names:
        raise InputError("The audit pipeline runs alone. Every split is audited without it.")
    nodes, whole = running.only_nodes(*names), audit if is_audit else split
    first = nodes.nodes[0]
    source = first.inputs[0] if first.name == whole.nodes[0].name else f"{prefix}partitions"
    is_ready = source not in running.all_outputs()
    return Scope(nodes, whole, prefix, "audit" if is_audit else "split", source, is_ready)
