"""Points the catalog at the one run that Kedro-Viz shows, so that later runs do not change it."""

import logging
from typing import Any
from unittest.mock import patch

from kedro.io import AbstractDataset, MemoryDataset

from evensplit.history.store.manifest import Manifest
from evensplit.history.store.names import DIGESTS
from evensplit.history.store.run_folder import RunFolder
from evensplit.pipeline_registry import register_pipelines
from evensplit.project.job_catalog import replace_dataset
from evensplit.project.viewer.shown_run import ShownRun

NOT_RECORDED = "Not recorded for this run"
_SUMMARIZED = {"audit": ("passed", "headline", "findings"), "sweep": ("advice",)}
_SUMMARIZED_TYPE = "evensplit.datasets.summarized_record.SummarizedRecordDataset"
_with_real_datasets = patch("kedro.io.data_catalog.AbstractDataset", AbstractDataset)
"""A decorator that undoes `--lite`'s mock of AbstractDataset, which would hide each dataset."""

logger = logging.getLogger(__name__)


class CatalogView:
    """Adapts a catalog so that Kedro-Viz shows one run.

    `prefix` is the namespace and a dot, or empty.
    """

    @_with_real_datasets
    def __init__(self, catalog: Any, prefix: str = "", pipeline: str | None = None) -> None:
        self._catalog, self._prefix = catalog, prefix
        self._pipelines = register_pipelines()
        self._names = {name for job in self._pipelines.values() for name in job.datasets()}
        entries = catalog.config_resolver.config
        self._entries = {it: entries[prefix + it] for it in self._names if prefix + it in entries}
        output = catalog[f"{prefix}previous_run"].output
        self._link = self._entries["other_subsets"]["path"]
        self.run = ShownRun.choose(output, catalog[f"params:{prefix}run_id"].load(), pipeline)
        # Where each dataset lies within a run's folder.
        self._places = {
            name: path.removeprefix(self._link).lstrip("/")
            for name, entry in self._entries.items()
            if f"{(path := entry.get(_path_key(entry), ''))}/".startswith(f"{self._link}/")
        }

    @_with_real_datasets
    def show(self) -> None:
        """Point the catalog's datasets and parameters at the chosen run.

        Only the datasets that the run read or wrote get a path and a preview.
        """
        shown = self._entries_of(self.run) if self.run else {}
        for name, entry in self._entries.items():
            self._replace(name, shown.get(name, entry), is_used=name in shown)
        if self.run:
            logger.info("Showing run %s. %s", self.run.folder.id, self.run.summary["headline"])
            used = self.run.parameters()
            for name in (it.partition(":")[2] for it in self._names if it.startswith("params:")):
                value = MemoryDataset(used.get(name, NOT_RECORDED))
                replace_dataset(self._catalog, f"params:{self._prefix}{name}", value)

    def files_by_dataset(self, run: ShownRun) -> dict[str, list[str]]:
        """The run's files by dataset. Where datasets nest, a file counts for the innermost."""
        written = self._pipelines[run.pipeline]
        holders = {at: name for name, at in self._places.items() if name in written.all_outputs()}
        subsets = run.manifest.subset_rows if run.manifest else {}
        holders = dict.fromkeys(subsets, "other_subsets") | holders
        files: dict[str, list[str]] = {}
        for file in run.file_sizes:
            place = file
            while place and place not in holders:
                place = place.rpartition("/")[0]
            if place:
                files.setdefault(holders[place], []).append(file)
        return files

    def _entries_of(self, run: ShownRun) -> dict[str, dict[str, Any]]:
        written = self.files_by_dataset(run)
        entries = {}
        for name, place in self._places.items():
            entry = self._entries[name]
            entry = entry | {_path_key(entry): run.folder.url(place).rstrip("/")}
            if run.manifest and "load_args" in entry:
                entry["load_args"] = run.manifest.sources.reading["load_args"]
            entries[name] = entry
        for name, fields in _SUMMARIZED.items():
            summary = {field: run.summary.get(field) for field in fields}
            entries[name] |= {"type": _SUMMARIZED_TYPE, "summary": summary}
        return {name: entries[name] for name in written} | self._entries_outside(run)

    def _entries_outside(self, run: ShownRun) -> dict[str, dict[str, Any]]:
        """Catalog entries for the datasets that lie outside the run's folder."""
        entries = {}
        if before := run.state.based_on:
            digests = RunFolder(run.folder.output, before).url(DIGESTS)
            entries["previous_run"] = self._entries["previous_run"] | {"run_id": before}
            entries["previous_digests"] = self._entries["previous_digests"] | {"path": digests}
        if run.is_published:
            entries["published_run"] = self._entries["published_run"] | {"run_id": run.folder.id}
        if "output" in self._entries.get("partitions", {}) and (path := run.state.steps.input):
            entries["partitions"] = _input_of(self._entries["partitions"], path, run.manifest)
        return entries

    def _replace(self, name: str, entry: dict[str, Any], is_used: bool) -> None:
        name = self._prefix + name
        dataset = AbstractDataset.from_config(name, entry if is_used else _without_preview(entry))
        kind = type(dataset)
        members: dict[str, Any] = {} if is_used else {"_describe": lambda _: {}}
        if description := (entry.get("metadata") or {}).get("description"):
            # Viz has no field for a description, so it goes where Viz shows a class's dotted name:
            # the first and last parts in the panel, and the whole name on hover.
            members |= {"__module__": f"{description}.{kind.__name__}", "__qualname__": "\u200e"}
        dataset.__class__ = type(kind.__name__, (kind,), members)
        replace_dataset(self._catalog, name, dataset)


def _input_of(entry: dict[str, Any], path: str, manifest: Manifest | None) -> dict[str, Any]:
    if manifest is None:  # An audit keeps no checksums, which a true preview needs.
        return _without_preview(entry | {"path": path})
    return entry | {
        "type": "evensplit.datasets.input_as_read.InputAsReadDataset",
        "path": path,
        "load_args": manifest.sources.reading["load_args"],
        "checksums": manifest.sources.checksums,
        "patterns": manifest.parameters["partitions"],
    }


def _path_key(entry: dict[str, Any]) -> str:
    return "filepath" if "filepath" in entry else "path"


def _without_preview(entry: dict[str, Any]) -> dict[str, Any]:
    metadata = entry.get("metadata") or {}
    viz = metadata.get("kedro-viz", {}) | {"preview": False}
    return entry | {"metadata": metadata | {"kedro-viz": viz}}
