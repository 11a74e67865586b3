"""Points the catalog at the published run in a notebook, and at the shown run in Kedro-Viz."""

from typing import Any

from kedro.framework.context import KedroContext

from evensplit.history.store.names import RUNS
from evensplit.project.viewer import asked_pipeline, is_asked_by_viz


class PublishedContext(KedroContext):
    @property
    def catalog(self) -> Any:
        """The data catalog, pointed at the published run even if there is no `current` symlink.

        Under Kedro-Viz it points at the run that is shown.
        """
        catalog: Any = super().catalog
        if is_asked_by_viz():
            return self._for_viz(catalog)
        if not (run_id := catalog["previous_run"].output.current_id()):
            return catalog
        self.config_loader.run_folder = f"{RUNS}/{run_id}"  # type: ignore[attr-defined]
        return super().catalog

    def _for_viz(self, catalog: Any) -> Any:
        from evensplit.project.viewer.catalog_view import CatalogView
        from evensplit.project.viewer.viz_files import write_viz_files
        from evensplit.project.viewer.viz_server import adapt_server

        view = CatalogView(catalog, pipeline=asked_pipeline())
        view.show()
        write_viz_files(view, self.project_path)
        adapt_server(asked_pipeline() or (view.run.pipeline if view.run else "__default__"))
        return catalog
