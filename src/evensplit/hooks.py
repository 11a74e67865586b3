"""Gives each Kedro run a folder of its own, and the turn to publish it."""

import threading
from typing import TYPE_CHECKING, Any

from kedro.framework.hooks import hook_impl
from kedro.pipeline import Node, Pipeline

from evensplit.project.viewer import is_asked_by_viz

if TYPE_CHECKING:
    from evensplit.project.job import Job


class RunHooks:
    """For the project itself, or with a `namespace` for the pipeline inside another project.

    >>> HOOKS = (RunHooks("splits"),)  # In that project's settings.py.
    """

    def __init__(self, namespace: str | None = None) -> None:
        self._namespace = namespace
        self._job_by_thread: dict[int, Job] = {}

    @hook_impl
    def after_context_created(self, context: Any) -> None:
        if self._namespace:
            from evensplit.project.embedding import add_configuration

            add_configuration(context.config_loader, self._namespace)

    @hook_impl
    def after_catalog_created(self, catalog: Any) -> None:
        if self._namespace and is_asked_by_viz():
            from evensplit.project.viewer.catalog_view import CatalogView

            CatalogView(catalog, f"{self._namespace}.").show()

    @hook_impl
    def before_pipeline_run(
        self, run_params: dict[str, Any], pipeline: Pipeline, catalog: Any
    ) -> None:
        # Imported here, so that commands that run nothing start quickly.
        from evensplit.project.job import Job
        from evensplit.project.scope import scope_of

        if unfinished := self._take_job():  # Kedro calls no hook after SystemExit and the like.
            unfinished.release()
        if scope := scope_of(pipeline, self._namespace):
            job = Job(scope, catalog)
            try:
                job.begin(run_params)
            except BaseException as error:
                job.fail(error)
                raise
            self._job_by_thread[threading.get_ident()] = job

    @hook_impl
    def before_dataset_loaded(self, node: Node) -> None:
        self._mark(node)

    @hook_impl
    def before_node_run(self) -> None:
        if self._job_by_thread:
            from evensplit.model.buffers import release_memory

            release_memory()

    @hook_impl
    def after_node_run(self, node: Node) -> None:
        self._mark(node)

    @hook_impl
    def after_dataset_saved(self, node: Node) -> None:
        self._mark(node)

    @hook_impl
    def after_pipeline_run(self) -> None:
        if job := self._take_job():
            job.finish()

    @hook_impl(trylast=True)
    def on_pipeline_error(self, error: Exception) -> None:
        if job := self._take_job():
            job.fail(error)

    def _mark(self, node: Node) -> None:
        """A runner's own threads belong to no job, so they tell every one."""
        own = self._job_by_thread.get(threading.get_ident())
        for job in [own] if own else list(self._job_by_thread.values()):
            job.stopwatch.mark(node)

    def _take_job(self) -> "Job | None":
        return self._job_by_thread.pop(threading.get_ident(), None)
