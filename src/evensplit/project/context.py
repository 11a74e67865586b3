"""Outside a run, as in Kedro-Viz or a notebook, the catalog shows the published run."""

from typing import Any

from kedro.framework.context import KedroContext

from evensplit.history.store.names import RUNS


class PublishedContext(KedroContext):
    @property
    def catalog(self) -> Any:
        """That of the run which CURRENT names, with or without the link."""
        catalog: Any = super().catalog
        if not (run_id := catalog["previous_run"].output.current_id()):
            return catalog
        self.config_loader.run_folder = f"{RUNS}/{run_id}"  # type: ignore[attr-defined]
        return super().catalog
