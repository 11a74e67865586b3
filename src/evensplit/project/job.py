"""One Kedro run of evensplit's nodes: locks the output, picks a run folder, and cleans up."""

import logging
import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

import click
from kedro.io import DatasetError

from evensplit.errors import EvensplitError, GateError, InputError, some_of
from evensplit.history.sources import choose_partitions, is_nothing_new
from evensplit.history.store.drafts import draft_to_continue, start_draft, unpublished_id
from evensplit.history.store.names import REPORT
from evensplit.history.store.output_folder import new_run_id
from evensplit.history.store.pruning import prune
from evensplit.history.store.published import PublishedRun, open_published
from evensplit.history.store.run_folder import RunFolder
from evensplit.inputs.frames import as_partitions
from evensplit.inputs.storage import writing_to
from evensplit.options.kedro_words import as_launched, for_kedro
from evensplit.project.host_output import in_kedros_words, quiet_steps
from evensplit.project.job_catalog import JobCatalog
from evensplit.project.scope import Scope
from evensplit.project.stopwatch import Stopwatch
from evensplit.report.terminal import closing_lines
from evensplit.store_faults import store_fault
from evensplit.workers.cluster import connect

logger = logging.getLogger(__name__)


class Job:
    def __init__(self, scope: Scope, catalog: Any) -> None:
        self._scope, self._catalog = scope, JobCatalog(scope, catalog)
        self._output, self._parameter = self._catalog.output, self._catalog.parameter
        self.stopwatch = Stopwatch(scope, self._catalog)
        self._held = ExitStack()
        self._run: RunFolder | None = None
        self._up_to_date: RunFolder | None = None
        self._is_own_draft = False
        self._run_params: dict[str, Any] = {}
        self._namespace = scope.prefix.removesuffix(".")
        self._once_source_is_saved: Callable[[], None] | None = None

    def begin(self, run_params: dict[str, Any]) -> None:
        """Prepare for a run: lock the output folder, and point the catalog at the run's folder.

        If the input and parameters are unchanged, the nodes may be skipped instead. If another node
        makes the input, that choice may wait until it has been saved.
        """
        self._run_params = run_params
        if self._parameter("workers").scheduler:
            connect(self._parameter("workers"))
        if self._namespace:
            self._held.enter_context(quiet_steps(self._scope.own_names()))
        self._output.prepare()
        self._held.enter_context(self._output.wait_for_turn(self._parameter("lock_timeout")))
        self._release_on_interrupt()
        previous = open_published(self._output)
        if self._scope.kind == "split":
            binding = None if self._parameter("fresh") else previous
            self._catalog.keep_settings_of(binding.manifest if binding else None)
        if run_id := self._parameter("run_id"):
            run_id = unpublished_id(self._output, run_id)
        may_skip = self._may_skip(run_params, run_id)
        if self._scope.source not in self._scope.others.all_outputs():
            self._choose_run(previous, run_id, may_skip)
        elif may_skip and _tells_of_each_save(run_params):
            self._once_source_is_saved = partial(self._choose_run, previous, run_id, may_skip)
        else:
            self._choose_run(previous, run_id, may_skip=False)

    def note_saved(self, dataset: str) -> None:
        if dataset == self._scope.source and self._once_source_is_saved:
            self._once_source_is_saved()

    def _choose_run(
        self, previous: PublishedRun | None, run_id: str | None, may_skip: bool
    ) -> None:
        if previous and may_skip and self._is_nothing_new(previous):
            self._stay_with(previous.folder)
        else:
            self._open_draft(previous, run_id)
            self._prune()  # Now too, or runs that keep failing would fill the disk.

    def finish(self) -> None:
        with self._held:
            self._note_steps()
            if self._up_to_date:
                print(f"Nothing new: run {self._up_to_date.id} is up to date.")
                print(f"Report: {self._up_to_date.url(REPORT)}")
            elif self._run and self._scope.to_end:
                self._show_verdict(self._run)
            elif self._run:
                print(f"Run {self._run.id} is not published until its report pipeline has run.")
            self._prune()

    def fail(self, error: BaseException) -> None:
        with in_kedros_words(self._namespace):
            self._clear_up(error)
            self._raise_own_cause(error)

    def _clear_up(self, error: BaseException) -> None:
        with self._held:
            if fault := store_fault(error):
                # A commit that got no answer may still publish the run, so its folder has to stay.
                raise fault from None
            if self._run and self._run.id != self._output.current_id():
                if isinstance(error, GateError):
                    self._note_steps()
                    self._show_verdict(self._run)
                elif self._is_own_draft and isinstance(error, Exception):
                    with suppress(OSError):
                        self._run.delete(self._run.files())

    def release(self) -> None:
        self._held.close()

    def _release_on_interrupt(self) -> None:
        """Release the lock on Ctrl-C. Kedro calls no hook then, and a notebook would keep it."""
        usual = signal.getsignal(signal.SIGINT)
        if not callable(usual) or threading.current_thread() is not threading.main_thread():
            return

        def interrupt(number: int, frame: Any) -> None:
            try:
                usual(number, frame)
            except KeyboardInterrupt:
                self.release()
                raise

        signal.signal(signal.SIGINT, interrupt)
        self._held.callback(signal.signal, signal.SIGINT, usual)

    def _may_skip(self, run_params: dict[str, Any], run_id: str | None) -> bool:
        """Whether this run's nodes may be skipped if the input and parameters have not changed.

        That holds for the whole split pipeline, and for a scheduler's task (named nodes with a
        `run_id`). It never holds with `fresh`, or if the folder of `run_id` exists already.
        """
        scope = self._scope
        is_whole = scope.nodes.nodes == scope.whole.nodes and not run_params["from_nodes"]
        return bool(
            scope.kind == "split"
            and (is_whole or (run_id and run_params["node_names"]))
            and not self._parameter("fresh")
            and not (run_id and RunFolder(self._output, run_id).exists())
        )

    def _is_nothing_new(self, previous: PublishedRun) -> bool:
        loaded = as_partitions(self._catalog.source())
        return is_nothing_new(
            choose_partitions(loaded, self._parameter("partitions")),
            previous,
            *map(self._parameter, ("reading", "recorded", "workers")),
        )

    def _stay_with(self, run: RunFolder) -> None:
        if self._output.is_local:
            self._output.point_link_at(run.id)
        self._catalog.skip_job(run)
        self._up_to_date = run

    def _open_draft(self, previous: PublishedRun | None, run_id: str | None) -> None:
        scope = self._scope
        draft = draft_to_continue(self._output, run_id, scope.from_start)
        self._is_own_draft = draft is None
        self._run = run = draft or RunFolder(self._output, run_id or new_run_id())
        if draft is None:
            start_draft(run, previous, scope.kind, scope.from_start)
        has_cache = run.has_usable_cache() and not self._catalog.lacks_table(run.own_files())
        running = scope.nodes if has_cache else scope.whole
        run.reopen(without=self._catalog.outdated(run.own_files(), running))
        if draft and scope.from_start:
            start_draft(run, previous, scope.kind, scope.from_start)
        is_reusable = previous and previous.folder.has_usable_cache()
        self._catalog.point_at(run, previous.folder if previous and is_reusable else run)
        logger.info("Starting run %s", run.id)
        if not (has_cache or scope.from_start):
            logger.info("The intermediate files are gone or of another version. Making them again.")
            copied = previous if draft is None and scope.kind == "split" else None
            earlier = scope.whole - scope.following(scope.nodes)
            self._catalog.remake(earlier, copied.manifest if copied else None)
        run.mark_cache()
        if missing := self._catalog.missing_inputs():
            raise InputError(
                f"The run has no {some_of(missing)} yet. "
                "Run the pipelines in order: ingest, split, diagnose, report."
            )

    def _note_steps(self) -> None:
        if self._run:
            steps = self.stopwatch.steps()
            with suppress(Exception):  # The run stands, whatever the store does with this note.
                self._run.note(steps)

    def _prune(self) -> None:
        if keep := self._parameter("keep_runs"):
            prune(self._output, keep, own=self._run.id if self._run else None)

    def _show_verdict(self, run: RunFolder) -> None:
        if run.id != self._output.current_id():
            run.end()
        lines = closing_lines(self._catalog.summary(), run.url(REPORT))
        command = click.get_current_context(silent=True)
        if self._namespace or (command and "params" in command.params):  # It is `kedro run`.
            lines = as_launched(for_kedro(lines, self._namespace), self._run_params)
        print(lines)

    def _raise_own_cause(self, error: BaseException) -> None:
        """If Kedro's long DatasetError wraps an evensplit or I/O error, raise a short one."""
        cause: BaseException | None = error
        while isinstance(cause, DatasetError):
            cause = cause.__cause__
        if isinstance(cause, EvensplitError) and (cause is not error or self._namespace):
            raise cause from None
        if cause is not error and isinstance(cause, OSError):
            place = self._catalog.location(str(error).partition(":")[0], self._run)
            with suppress(OSError), writing_to(place):  # It has the remedy for a full disk.
                if "while saving" in str(error):
                    raise cause
            raise EvensplitError(f"Cannot read or write {place}: {cause}") from cause


def _tells_of_each_save(run_params: dict[str, Any]) -> bool:
    """Whether this process's Kedro hooks will see every dataset being saved.

    They will with a sequential or thread runner, unless `only_missing_outputs` is set. The default
    runner appears in `run_params` as None.
    """
    runners = ("None", "SequentialRunner", "ThreadRunner")
    is_here = any(name in str(run_params.get("runner")) for name in runners)
    return is_here and not run_params.get("only_missing_outputs")
