"""Chooses the run for Kedro-Viz to show, and reads what it recorded."""

import json
import logging
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from evensplit.errors import suggestion
from evensplit.history.store.manifest import Manifest
from evensplit.history.store.names import LINK, MANIFEST, SUMMARY
from evensplit.history.store.output_folder import OutputFolder
from evensplit.history.store.run_folder import RunFolder, RunState, runs_in

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ShownRun:
    folder: RunFolder
    state: RunState

    @classmethod
    def choose(cls, output: OutputFolder, run_id: str | None, pipeline: str | None) -> Self | None:
        """Pick the finished run with this id, or with no id the newest, whether it passed or not.

        With a `pipeline`, only runs of that kind (audit or split) count. None if there is no such
        run.
        """
        finished = {
            run.id: cls(run, state)
            for run, state in runs_in(output)
            if not pipeline or (pipeline == "audit") == (state.kind == "audit")
            if state.published or (state.files and output.fs.exists(run.path(SUMMARY)))
        }
        if run_id is None:
            return next(iter(finished.values()), None)
        if found := finished.get(output.current_id() or "" if run_id == LINK else run_id):
            return found
        hint = suggestion(run_id, finished)
        # Raising would end the server, and `kedro viz run` would wait ten minutes for it.
        wanted = f"{run_id!r} of the pipeline {pipeline!r}" if pipeline else repr(run_id)
        logger.error("%s has no finished run %s, so none is shown. %s", output.url, wanted, hint)
        return None

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The run's summary.json, or a short one from its manifest if the reports were deleted."""
        if self.manifest and SUMMARY not in self.file_sizes:
            headline = "The split was published. Its reports are gone."
            return {"passed": True, "headline": headline, "parameters": self.manifest.parameters}
        return dict(json.loads(self.folder.output.fs.cat_file(self.folder.path(SUMMARY))))

    @cached_property
    def manifest(self) -> Manifest | None:
        """The run's manifest. None for an audit, which has none."""
        if MANIFEST not in self.file_sizes:
            return None
        content = self.folder.output.fs.cat_file(self.folder.path(MANIFEST))
        return Manifest.model_validate_json(content)

    @cached_property
    def file_sizes(self) -> dict[str, int]:
        root = self.folder.path()
        found = self.folder.output.fs.find(root, detail=True)
        return {path[len(root) + 1 :]: info["size"] for path, info in found.items()}

    @property
    def pipeline(self) -> str:
        return "audit" if self.state.kind == "audit" else "__default__"

    @property
    def is_published(self) -> bool:
        return self.state.published or self.folder.id == self.folder.output.current_id()

    def parameters(self) -> dict[str, Any]:
        """The parameters to show for the run, by name: those it was given, updated by its summary.

        Stages may have run separately, so a split takes only `columns` and `split` from the summary
        if its given parameters were recorded. `run_id`, `invocation` and `recorded` are added.
        """
        given, applied = self.state.steps.parameters, self.summary["parameters"]
        if given and self.manifest:  # Its other parameters are those of the last stage alone.
            applied = {name: applied[name] for name in ("columns", "split")}
        if "columns" not in applied:
            applied = applied | {"columns": "Those of the published run"}
        used = given | applied
        places = {"input": self.state.steps.input, "subset_files": given.get("subset_files")}
        places = {name: it for name, it in places.items() if it}
        return used | {
            "run_id": self.folder.id,
            "invocation": places | {"output": self.folder.output.url},
            "recorded": {
                it: used[it] for it in ("columns", "split", "audit", "sweep") if it in used
            },
        }
