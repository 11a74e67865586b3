"""Patches two Kedro-Viz functions, to choose the Workflow tab's pipeline and hide unknown sizes."""

import sys
from types import ModuleType
from typing import Any

from kedro_viz import server
from kedro_viz.api.rest.responses import run_events

_populate = server.populate_data
_status_of = run_events.transform_events_to_structured_format


def adapt_server(shown: str) -> None:
    """Patch Kedro-Viz's server to serve the pipeline `shown` as `__default__` too.

    Its Workflow tab draws no other. Dataset sizes of 0 are also made to show as unknown.
    """
    # `--lite` forgets what was imported as the project loaded, and NumPy cannot be imported twice.
    loaded = {name: it for name, it in sys.modules.copy().items() if isinstance(it, ModuleType)}

    def populate(manager: Any, catalog: Any, pipelines: dict[str, Any], *rest: Any) -> None:
        sys.modules.update(loaded | sys.modules)
        _populate(manager, catalog, pipelines | {"__default__": pipelines[shown]}, *rest)

    server.populate_data = populate
    run_events.transform_events_to_structured_format = _status_without_zeros


def _status_without_zeros(events: list[dict[str, Any]]) -> Any:
    """Build Kedro-Viz's run status, with dataset sizes of 0 replaced by None.

    Viz turns an unknown size into 0, shown as 0B. It shows None as N/A.
    """
    status: Any = _status_of(events)
    for dataset in status.datasets.values():
        dataset.size = dataset.size or None
    return status
