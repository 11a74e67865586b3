"""One process's part in a run: from taking the lock to clearing up."""

import logging
from contextlib import ExitStack, suppress
from typing import Any

from evensplit.datasets.loaded import as_partitions
from evensplit.errors import GateError, InputError, some_of
from evensplit.history.drafts import draft_to_continue, start_draft
from evensplit.history.output_folder import OutputFolder
from evensplit.history.published import PublishedRun, open_published
from evensplit.history.run_folder import REPORT, RunFolder, RunKind, prune
from evensplit.history.sources import choose_partitions, is_nothing_new
from evensplit.pipelines.split.pipeline import SUBSETS
from evensplit.project.catalog import place_in_run, point_at, replacing_quietly
from evensplit.project.scope import Scope
from evensplit.report.summary import closing_lines
from evensplit.workers.cluster import connect

logger = logging.getLogger(__name__)


class Job:
    def __init__(self, scope: Scope, catalog: Any) -> None:
        self._scope, self._catalog = scope, catalog
        self._output: OutputFolder = catalog[f"{scope.prefix}previous_run"].output
        self._held = ExitStack()
        self._run: RunFolder | None = None
        self._is_own_draft = False

    def begin(self, may_skip: bool) -> bool:
        """Point the catalog at a folder to write to. False if there is nothing new to do."""
        if self._parameter("workers").scheduler:
            connect(self._parameter("workers"))
        self._output.prepare()
        self._held.enter_context(self._output.wait_for_turn(self._parameter("lock_timeout")))
        previous = open_published(self._output)
        if may_skip and previous and self._is_nothing_new(previous):
            if self._output.is_local:
                self._output.point_link_at(previous.folder.id)
            self._point_catalog_at(previous.folder)
            print(f"Nothing new: run {previous.folder.id} is up to date.")
            print(f"Report: {previous.folder.url(REPORT)}")
            return False
        if previous:
            point_at(previous.folder, self._catalog, [f"{self._scope.prefix}previous_digests"])
        self._open_draft(previous)
        return True

    def finish(self) -> None:
        with self._held:
            if self._run and self._scope.to_end:
                self._show_verdict(self._run)
            elif self._run:
                print(f"Run {self._run.id} is not published until its report pipeline has run.")
            if keep := self._parameter("keep_runs"):
                prune(self._output, keep)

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

    def _parameter(self, name: str) -> Any:
        return self._catalog[f"params:{self._scope.prefix}{name}"].load()

    def _is_nothing_new(self, previous: PublishedRun) -> bool:
        run_id = self._parameter("run_id")
        is_under_way = (
            run_id not in (None, previous.folder.id) and RunFolder(self._output, run_id).exists()
        )
        if self._scope.is_audit or is_under_way or self._parameter("fresh"):
            return False
        loaded = as_partitions(self._catalog[self._scope.source].load())
        return is_nothing_new(
            choose_partitions(loaded, self._parameter("partitions")),
            previous,
            *map(self._parameter, ("reading", "recorded", "workers")),
        )

    def _open_draft(self, previous: PublishedRun | None) -> None:
        run_id = self._parameter("run_id")
        kind: RunKind = "audit" if self._scope.is_audit else "split"
        run = draft_to_continue(self._output, run_id, self._scope.from_start)
        self._is_own_draft = run is None
        self._run = run = run or start_draft(
            self._output, previous, run_id, kind, self._scope.from_start
        )
        self._point_catalog_at(run)
        self._clear_outdated(run)
        if self._scope.from_start:
            run.start(kind)
        run.reopen()
        self._require_inputs()
        logger.info("Starting run %s", run.id)

    def _places(self) -> dict[str, str]:
        """Where each dataset that the whole pipeline writes lies within a run's folder."""
        entries = self._catalog.config_resolver.config
        return {
            name: place
            for name in self._scope.whole.all_outputs() & entries.keys()
            if (place := place_in_run(entries[name], self._output.url)) is not None
        }

    def _point_catalog_at(self, run: RunFolder) -> None:
        point_at(run, self._catalog, self._places())
        with replacing_quietly():
            self._catalog[f"params:{self._scope.prefix}run_id"] = run.id

    def _clear_outdated(self, run: RunFolder) -> None:
        """Remove what these nodes write and all that follows, so that none of it goes stale."""
        following = self._scope.whole.from_nodes(*(node.name for node in self._scope.nodes.nodes))
        places = self._places()
        for file in run.own_files():
            owners = [
                name for name, at in places.items() if not at or f"{file}/".startswith(f"{at}/")
            ]
            if (
                max(owners, key=lambda name: len(places[name]), default=None)
                in following.all_outputs()
            ):
                self._output.fs.rm_file(run.path(file))

    def _require_inputs(self) -> None:
        may_be_empty = {f"{self._scope.prefix}{name}" for name in SUBSETS}
        needed = (self._scope.nodes.inputs() & self._places().keys()) - may_be_empty
        if missing := sorted(name for name in needed if not self._catalog.exists(name)):
            raise InputError(
                f"The run has no {some_of(missing)} yet. "
                "Run the pipelines in order: ingest, split, diagnose, report."
            )

    def _show_verdict(self, run: RunFolder) -> None:
        if run.id != self._output.current_id():
            run.end()
        print(closing_lines(self._catalog[f"{self._scope.prefix}summary"].load(), run.url(REPORT)))
