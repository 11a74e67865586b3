"""One process's part in a run: from taking the lock to clearing up."""

import logging
from contextlib import ExitStack, suppress
from typing import Any

from evensplit.errors import GateError, InputError, some_of
from evensplit.history.sources import choose_partitions, is_nothing_new
from evensplit.history.store.drafts import draft_to_continue, start_draft, unpublished_id
from evensplit.history.store.output_folder import new_run_id
from evensplit.history.store.pruning import prune
from evensplit.history.store.published import PublishedRun, open_published
from evensplit.history.store.run_folder import REPORT, RunFolder
from evensplit.inputs.frames import as_partitions
from evensplit.project.job_catalog import Entries
from evensplit.project.scope import Scope
from evensplit.report.summary import closing_lines
from evensplit.workers.cluster import connect

logger = logging.getLogger(__name__)


class Job:
    def __init__(self, scope: Scope, catalog: Any) -> None:
        self._scope, self._entries = scope, Entries(scope, catalog)
        self._output, self._parameter = self._entries.output, self._entries.parameter
        self._held = ExitStack()
        self._run_id: str | None = None
        self._run: RunFolder | None = None
        self._up_to_date: RunFolder | None = None
        self._is_own_draft = False

    def begin(self, may_skip: bool) -> bool:
        """Point the catalog at a folder to write to. False if there is nothing new to do."""
        if self._parameter("workers").scheduler:
            connect(self._parameter("workers"))
        self._output.prepare()
        self._held.enter_context(self._output.wait_for_turn(self._parameter("lock_timeout")))
        previous = open_published(self._output)
        if self._scope.kind == "split":
            binding = None if self._parameter("fresh") else previous
            self._entries.keep_settings_of(binding.manifest if binding else None)
        if run_id := self._parameter("run_id"):
            self._run_id = unpublished_id(self._output, run_id)
        if may_skip and previous and self._is_nothing_new(previous):
            self._stay_with(previous.folder)
            return False
        self._open_draft(previous)
        # Now too, or runs that keep failing would fill the disk.
        self._prune()
        return True

    def finish(self) -> None:
        with self._held:
            if self._up_to_date:
                print(f"Nothing new: run {self._up_to_date.id} is up to date.")
                print(f"Report: {self._up_to_date.url(REPORT)}")
            elif self._run and self._scope.to_end:
                self._show_verdict(self._run)
            elif self._run:
                print(f"Run {self._run.id} is not published until its report pipeline has run.")
            self._prune()

    def abandon(self, error: BaseException) -> None:
        with self._held:
            if self._run is None or self._run.id == self._output.current_id():
                return
            if isinstance(error, GateError):
                self._show_verdict(self._run)
            elif self._is_own_draft and isinstance(error, Exception):
                with suppress(OSError):
                    self._run.delete(self._run.files())

    def release(self) -> None:
        self._held.close()

    def _is_nothing_new(self, previous: PublishedRun) -> bool:
        is_under_way = self._run_id and RunFolder(self._output, self._run_id).exists()
        if self._scope.kind == "audit" or is_under_way or self._parameter("fresh"):
            return False
        loaded = as_partitions(self._entries.source())
        return is_nothing_new(
            choose_partitions(loaded, self._parameter("partitions")),
            previous,
            *map(self._parameter, ("reading", "recorded", "workers")),
        )

    def _stay_with(self, run: RunFolder) -> None:
        if self._output.is_local:
            self._output.point_link_at(run.id)
        self._entries.point_at(run)
        self._up_to_date = run

    def _open_draft(self, previous: PublishedRun | None) -> None:
        run_id, from_start = self._run_id, self._scope.from_start
        draft = draft_to_continue(self._output, run_id, from_start)
        self._is_own_draft = draft is None
        self._run = run = draft or RunFolder(self._output, run_id or new_run_id())
        if draft is None:
            if previous and not from_start:  # Else the copy would be sealed with the damage in it.
                previous.require_intact(previous.manifest.subset_rows)
            start_draft(run, previous, self._scope.kind, from_start)
        run.reopen(without=self._entries.outdated(run.own_files()))
        if draft and from_start:
            start_draft(run, previous, self._scope.kind, from_start)
        if previous:
            self._entries.reuse_digests_of(previous.folder)
        self._entries.point_at(run)
        if missing := self._entries.missing_inputs():
            raise InputError(
                f"The run has no {some_of(missing)} yet. "
                "Run the pipelines in order: ingest, split, diagnose, report."
            )
        logger.info("Starting run %s", run.id)

    def _prune(self) -> None:
        if keep := self._parameter("keep_runs"):
            prune(self._output, keep, own=self._run.id if self._run else None)

    def _show_verdict(self, run: RunFolder) -> None:
        if run.id != self._output.current_id():
            run.end()
        print(closing_lines(self._entries.summary(), run.url(REPORT)))
