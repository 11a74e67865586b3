"""Kedro hooks that set up each run's own output folder, and publish or clean it up at the end.

Kedro imports this in every project that has evensplit installed, so all else is imported on use.
"""

import threading
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any

from kedro.framework.hooks import hook_impl
from kedro.framework.project import pipelines, settings
from kedro.pipeline import Node, Pipeline

from evensplit.project.viewer import is_asked_by_viz

if TYPE_CHECKING:
    from evensplit.project.job import Job


class RunHooks:
    """Kedro hooks that begin an evensplit job before a pipeline runs, and end it afterwards.

    Give `namespace` if the pipeline runs inside another Kedro project. Such a project needs these
    hooks in its settings.py only if it turns the plugin's hooks off:

    >>> HOOKS = (RunHooks("splits"),)
    """

    def __init__(self, namespace: str | None = None) -> None:
        self.namespace = namespace
        self._jobs_by_thread: dict[int, list[Job]] = {}

    # Last, since a project's registry may depend on what its own hooks have set up.
    @hook_impl(trylast=True)
    def after_context_created(self, context: Any) -> None:
        for namespace in filter(None, self._namespaces()):
            from evensplit.project.embedding import add_configuration
            from evensplit.project.host_output import in_kedros_words

            with in_kedros_words(namespace):
                add_configuration(context.config_loader, namespace)
            context._validated_params_cache = None  # In case an earlier hook has read `params`.

    @hook_impl
    def after_catalog_created(self, catalog: Any) -> None:
        for namespace in filter(None, self._namespaces()):
            from evensplit.project.embedding import read_files_in_place

            read_files_in_place(catalog, namespace)
            if is_asked_by_viz():
                from evensplit.project.viewer.catalog_view import CatalogView

                CatalogView(catalog, f"{namespace}.").show()

    @hook_impl
    def before_pipeline_run(
        self, run_params: dict[str, Any], pipeline: Pipeline, catalog: Any
    ) -> None:
        for unfinished in self._take_jobs():  # Kedro calls no hook after SystemExit and the like.
            unfinished.release()
        jobs = self._jobs_by_thread[threading.get_ident()] = []
        try:
            for namespace in self._namespaces():
                from evensplit.project.job import Job
                from evensplit.project.scope import scope_of

                if scope := scope_of(pipeline, namespace):
                    jobs.append(Job(scope, catalog))
                    jobs[-1].begin(run_params)
        except BaseException as error:
            self.on_pipeline_error(error)
            raise

    @hook_impl
    def before_dataset_loaded(self, node: Node) -> None:
        self._mark(node)

    @hook_impl
    def before_node_run(self) -> None:
        if self._running():
            from evensplit.model.buffers import release_memory

            release_memory()

    @hook_impl
    def after_node_run(self, node: Node) -> None:
        self._mark(node)

    @hook_impl
    def after_dataset_saved(self, dataset_name: str, node: Node) -> None:
        self._mark(node)
        for job in self._running():
            job.note_saved(dataset_name)

    @hook_impl
    def after_pipeline_run(self) -> None:
        with ExitStack() as endings:
            for job in self._take_jobs():
                endings.callback(job.finish)

    @hook_impl(trylast=True)
    def on_pipeline_error(self, error: BaseException) -> None:
        with ExitStack() as endings:
            for job in self._take_jobs():
                endings.callback(job.fail, error)

    def _namespaces(self) -> Iterable[str | None]:
        return [self.namespace]

    def _running(self) -> list["Job"]:
        """Return the evensplit runs that this thread began, or those of all threads if it has none.

        A Kedro runner's worker threads begin none of their own.
        """
        own = self._jobs_by_thread.get(threading.get_ident())
        return own or [job for jobs in list(self._jobs_by_thread.values()) for job in jobs]

    def _mark(self, node: Node) -> None:
        for job in self._running():
            job.stopwatch.mark(node)

    def _take_jobs(self) -> list["Job"]:
        return self._jobs_by_thread.pop(threading.get_ident(), [])


class _PluginHooks(RunHooks):
    """The hooks that Kedro loads as a plugin in any project that has evensplit installed.

    They handle each namespace of evensplit's nodes that has no `RunHooks` in settings.py.
    """

    _thread = threading.local()
    _found: frozenset[str | None] = frozenset()

    @hook_impl(trylast=True)
    def after_context_created(self, context: Any) -> None:
        # A registry may load a context of its own. A faulty one is for Kedro to report.
        if getattr(self._thread, "is_looking", False):
            return
        found: frozenset[str | None] = frozenset()
        self._thread.is_looking = True
        with suppress(Exception):
            nodes = (node for pipeline in pipelines.values() for node in pipeline.nodes)
            found = frozenset(node.namespace for node in nodes if _is_ours(node))
        self._thread.is_looking, self._found = False, found
        super().after_context_created(context)

    def _namespaces(self) -> list[str]:
        if getattr(self._thread, "is_looking", False):
            return []
        served = {hooks.namespace for hooks in settings.HOOKS if isinstance(hooks, RunHooks)}
        return sorted(filter(None, self._found - served))


def _is_ours(node: Node) -> bool:
    return str(getattr(node.func, "__module__", "")).startswith("evensplit.pipelines.")


plugin_hooks = _PluginHooks()
