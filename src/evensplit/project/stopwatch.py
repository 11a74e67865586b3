"""Records a run's parameters and how long each node took, for Kedro-Viz to show."""

from datetime import UTC, datetime
from time import perf_counter
from typing import Any

from kedro.pipeline import Node
from pydantic_core import to_jsonable_python

from evensplit.errors import without_queries
from evensplit.history.store.run_folder import Steps
from evensplit.project.job_catalog import JobCatalog
from evensplit.project.scope import Scope


class Stopwatch:
    def __init__(self, scope: Scope, catalog: JobCatalog) -> None:
        self._scope, self._catalog = scope, catalog
        self._moments: dict[str, list[float]] = {node.name: [] for node in scope.nodes.nodes}

    def mark(self, node: Node) -> None:
        """Record when a node loads, runs or saves. Its duration is from first mark to last."""
        self._moments.get(node.name, []).append(perf_counter())

    def steps(self) -> Steps:
        prefix = f"params:{self._scope.prefix}"
        taken = (it for it in self._scope.nodes.inputs() if it.startswith(prefix))
        names = sorted(it.removeprefix(prefix) for it in taken)
        values = {name: self._catalog.parameter(name) for name in names}
        reads_input = self._scope.from_start and (
            self._scope.kind == "split"
            or (values["columns"].subset_column and not values["subset_files"])
        )
        source = without_queries(self._catalog.location(self._scope.source))
        return Steps(
            seconds={name: at[-1] - at[0] for name, at in self._moments.items() if at},
            parameters=_without_secrets(to_jsonable_python(values)),
            input=source if reads_input else None,
            ended=datetime.now(UTC),
        )


def _without_secrets(value: Any) -> Any:
    """Cut the query strings from URLs, so that no signature is stored in the output folder."""
    if isinstance(value, dict):
        return {name: _without_secrets(item) for name, item in value.items()}
    return without_queries(value) if isinstance(value, str) else value
