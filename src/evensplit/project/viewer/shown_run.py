"""Chooses the run to show, and reads what it recorded."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from evensplit.errors import InputError, suggestion
from evensplit.history.store.manifest import Manifest
from evensplit.history.store.names import LINK, MANIFEST, SUMMARY
from evensplit.history.store.output_folder import OutputFolder
from evensplit.history.store.run_folder import RunFolder, RunState, runs_in


@dataclass(frozen=True)
class ShownRun:
    folder: RunFolder
    state: RunState

    @classmethod
    def choose(cls, output: OutputFolder, run_id: str | None) -> Self | None:
        """The run with this id, or else the newest that reached a verdict, passed or not."""
        finished = {
            run.id: cls(run, state)
            for run, state in runs_in(output)
            if state.published or (state.files and output.fs.exists(run.path(SUMMARY)))
        }
        if run_id is None:
            return next(iter(finished.values()), None)
        if found := finished.get(output.current_id() or "" if run_id == LINK else run_id):
            return found
        hint = suggestion(run_id, finished)
        raise InputError(f"{output.url} has no finished run {run_id!r} to show. {hint}")

    @cached_property
    def summary(self) -> dict[str, Any]:
        """A published run may have lost its reports, and its manifest then stands in."""
        if self.manifest and SUMMARY not in self.file_sizes:
            headline = "The split was published. Its reports are gone."
            return {"passed": True, "headline": headline, "parameters": self.manifest.parameters}
        return dict(json.loads(self.folder.output.fs.cat_file(self.folder.path(SUMMARY))))

    @cached_property
    def manifest(self) -> Manifest | None:
        """None for an audit."""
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
    def is_published(self) -> bool:
        return self.state.published or self.folder.id == self.folder.output.current_id()

    def parameters(self) -> dict[str, Any]:
        """Those that the steps were given, under those that the report says were applied."""
        given, applied = self.state.steps.parameters, self.summary["parameters"]
        if "columns" not in applied:
            applied = applied | {"columns": "Those of the published run"}
        return given | applied | {"run_id": self.folder.id}
