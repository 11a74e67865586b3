"""Gives each Kedro run a folder of its own, and the turn to publish it."""

import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from kedro.framework.hooks import hook_impl
from kedro.io import DatasetError
from kedro.pipeline import Pipeline

from evensplit.errors import EvensplitError
from evensplit.store_faults import store_fault

if TYPE_CHECKING:
    from evensplit.project.job import Job


class RunHooks:
    """For the project itself, or with a `namespace` for the pipeline inside another project."""

    def __init__(self, namespace: str | None = None) -> None:
        self._namespace = namespace
        self._jobs: dict[tuple[int, int], Job] = {}

    @hook_impl
    def after_context_created(self, context: Any) -> None:
        if self._namespace:
            from evensplit.project.embedding import add_configuration

            add_configuration(context.config_loader, self._namespace)

    @hook_impl
    def before_pipeline_run(
        self, run_params: dict[str, Any], pipeline: Pipeline, catalog: Any
    ) -> None:
        # Imported here, so that commands that run nothing start quickly.
        from evensplit.project.job import Job
        from evensplit.project.scope import scope_of

        scope = scope_of(pipeline, self._namespace)
        if scope is None:
            return
        self._release_interrupted()
        job = Job(scope, catalog)
        is_stage = bool(set(run_params["pipeline_names"] or ()) - {"__default__"})
        try:
            has_work = job.begin(may_skip=scope.input_is_ready and (scope.is_whole or not is_stage))
        except BaseException as error:
            _stop(job, error, catalog)
            raise
        self._jobs[_key(catalog)] = job
        if not has_work:
            _drop_nodes(pipeline, scope.nodes)

    @hook_impl
    def after_pipeline_run(self, catalog: Any) -> None:
        if job := self._jobs.pop(_key(catalog), None):
            job.finish()

    @hook_impl(trylast=True)
    def on_pipeline_error(self, error: Exception, catalog: Any) -> None:
        if job := self._jobs.pop(_key(catalog), None):
            _stop(job, error, catalog)

    def _release_interrupted(self) -> None:
        """Ctrl-C calls no hook, so in a notebook this thread's last job may still hold its lock."""
        for thread, catalog in list(self._jobs):
            if thread == threading.get_ident():
                self._jobs.pop((thread, catalog)).release()


def _stop(job: "Job", error: BaseException, catalog: Any) -> None:
    if fault := store_fault(error):
        # A commit that got no answer may still publish the run, so its folder has to stay.
        job.release()
        raise fault from None
    job.abandon(error)
    _raise_own_cause(error, catalog)


def _key(catalog: Any) -> tuple[int, int]:
    return threading.get_ident(), id(catalog)


def _drop_nodes(pipeline: Pipeline, nodes: Pipeline) -> None:
    """A hook cannot hand Kedro another pipeline, so this one becomes what remains."""
    remaining = vars(pipeline - nodes)
    vars(pipeline).clear()
    vars(pipeline).update(remaining)


def _raise_own_cause(error: BaseException, catalog: Any) -> None:
    """Kedro wraps what a dataset raises, which buries a message that says it all."""
    from evensplit.inputs.storage import writing_to

    cause: BaseException | None = error
    while isinstance(cause, DatasetError):
        cause = cause.__cause__
    if cause is not error and isinstance(cause, EvensplitError):
        raise cause from None
    if cause is not error and isinstance(cause, OSError):
        dataset = str(error).partition(":")[0]
        place = catalog.config_resolver.config.get(dataset, {}).get("filepath", dataset)
        with suppress(OSError), writing_to(place):  # It has the remedy for a full disk.
            if "while saving" in str(error):
                raise cause
        raise EvensplitError(f"Cannot read or write {place}: {cause}") from cause
