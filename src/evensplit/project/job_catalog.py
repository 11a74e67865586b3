"""Points evensplit's catalog entries at one run's folder, and reads and sets its parameters."""

import logging
from collections.abc import Iterable
from typing import Any

from kedro.io import AbstractDataset, DataCatalog
from kedro.pipeline import Pipeline
from kedro.runner import SequentialRunner

from evensplit.datasets.fixed_input import InputWithFixedDataset
from evensplit.datasets.partitions import InputDataset
from evensplit.errors import InputError, some_of
from evensplit.history.ledger.binding_settings import fill_in_settings
from evensplit.history.store.manifest import Manifest
from evensplit.history.store.names import CACHE, LINK
from evensplit.history.store.output_folder import OutputFolder
from evensplit.history.store.run_folder import RunFolder
from evensplit.pipelines.split.pipeline import SUBSETS
from evensplit.project.scope import Scope
from evensplit.project.skipping import SkippedDataset, make_skippable


class JobCatalog:
    def __init__(self, scope: Scope, catalog: Any) -> None:
        self._scope, self._catalog = scope, catalog
        self._entries = dict(catalog.config_resolver.config)
        self.output: OutputFolder = catalog[f"{scope.prefix}previous_run"].output
        self._link = self.output.url_of(LINK)
        # Where each dataset that the whole pipeline writes lies within a run's folder.
        self._places = {
            name: path.removeprefix(self._link).lstrip("/")
            for name in scope.whole.all_outputs() & self._entries.keys()
            if f"{(path := self.location(name))}/".startswith(f"{self._link}/")
        }

    def location(self, name: str, run: RunFolder | None = None) -> str:
        """The dataset's path, moved into `run`'s folder if given. Its name if it has no path."""
        entry = self._entries.get(name, {})
        path = str(entry.get("filepath", entry.get("path", name)))
        return path.replace(self._link, run.url(), 1) if run else path

    def parameter(self, name: str) -> Any:
        return self._catalog[f"params:{self._scope.prefix}{name}"].load()

    def source(self) -> Any:
        return self._catalog[self._scope.source].load()

    def summary(self) -> Any:
        return self._catalog[f"{self._scope.prefix}summary"].load()

    def point_at(self, run: RunFolder, digests_of: RunFolder) -> None:
        self._move([*self._places, f"{self._scope.prefix}shelf"], run)
        self._move([f"{self._scope.prefix}previous_digests"], digests_of)
        self._set_parameter("run_id", run.id)

    def lacks_table(self, files: list[str]) -> bool:
        """Whether the nodes to run need the dataset `compact_table`, and it has been deleted.

        It counts as deleted if the run's `files` lack it but include the later dataset `placement`.
        """
        table, placement = (f"{self._scope.prefix}{it}" for it in ("compact_table", "placement"))
        stored = set(map(self._owner, files))
        return table in self._scope.nodes.inputs() - stored and placement in stored

    def skip_job(self, published: RunFolder) -> None:
        """Make evensplit's nodes do nothing, and all other nodes read the `published` run."""
        ours, others = self._scope.nodes, self._scope.others
        self._move(others.inputs() & self._places.keys(), published)
        wanted = others.all_inputs() | ours.outputs() - self._places.keys()
        for name in ours.datasets():
            if not name.startswith("params:"):
                replace_dataset(
                    self._catalog,
                    name,
                    SkippedDataset(self._catalog[name] if name in wanted else None),
                )
        for node in ours.nodes:
            make_skippable(node)

    def keep_settings_of(self, published: Manifest | None) -> None:
        """Fill in the settings that the user left out with those of the published run.

        The catalog's parameters are changed in place. If the split has fixed subsets, the input
        dataset is also replaced by one that loads them too.
        """
        columns, split = self.parameter("columns"), self.parameter("split")
        columns, split = fill_in_settings(columns, split, published)
        for name, options in {"columns": columns, "split": split}.items():
            self._set_parameter(name, options)
            for bundle in ("recorded", "reading"):
                if name in (values := self.parameter(bundle)):
                    self._set_parameter(bundle, values | {name: options.model_dump(mode="json")})
        if split.fixed:
            self._read_with_input(split.fixed)

    def _read_with_input(self, fixed: dict[str, str]) -> None:
        """Replace the input dataset with one that also loads the subsets that the user gives whole.

        `fixed` maps their names to their paths, which catalog.yml cannot know of.
        """
        source = self._scope.source
        if not isinstance(self._catalog[source], InputDataset):
            raise InputError(
                "split.fixed names files, so the source must be an InputDataset. "
                "For DataFrames, call evensplit.split(table, fixed=...) in a node."
            )
        entry = {name: value for name, value in self._entries[source].items() if name != "type"}
        replace_dataset(self._catalog, source, InputWithFixedDataset(fixed=fixed, **entry))

    def outdated(self, files: list[str], running: Pipeline) -> list[str]:
        """The files that the `running` nodes, or nodes downstream of them, will write again."""
        following = self._scope.following(running).all_outputs()
        return [file for file in files if self._owner(file) in following]

    def remake(self, earlier: Pipeline, published: Manifest | None) -> None:
        """Run the `earlier` nodes again to rebuild lost intermediate files.

        When a stage is rerun on the `published` run, only that run's partitions are read. Raises
        `InputError` if any of them has changed since.
        """
        first = Pipeline(earlier.nodes[:1])
        SequentialRunner().run(first, self._catalog)
        if published:
            dataset = self._catalog[f"{self._scope.prefix}fingerprints"]
            found, before = dataset.load(), published.sources
            if changed := sorted(dict(before.checksums.items() - found.checksums.items())):
                raise InputError(
                    f"The published run's intermediate files have to be made again, but its input "
                    f"has changed since: {some_of(changed)}. Run the whole pipeline."
                )
            dataset.save(found.model_copy(update={"partitions": before.partitions}))
        SequentialRunner().run(earlier - first, self._catalog)

    def missing_inputs(self) -> list[str]:
        may_be_empty = {f"{self._scope.prefix}{name}" for name in SUBSETS}
        needed = (self._scope.nodes.inputs() & self._places.keys()) - may_be_empty
        return sorted(name for name in needed if not self._catalog.exists(name))

    def _move(self, names: Iterable[str], run: RunFolder) -> None:
        for name in names:
            entry = self._entries[name]
            moved = entry | {
                "filepath" if "filepath" in entry else "path": self.location(name, run)
            }
            replace_dataset(self._catalog, name, AbstractDataset.from_config(name, moved))

    def _set_parameter(self, name: str, value: Any) -> None:
        self._catalog[f"params:{self._scope.prefix}{name}"].save(value)

    def _owner(self, file: str) -> str | None:
        """The name of the dataset whose path holds this file: the innermost, if datasets nest."""
        places = self._places | {f"{self._scope.prefix}shelf": CACHE}
        holders = (name for name, at in places.items() if not at or f"{file}/".startswith(f"{at}/"))
        return max(holders, key=lambda name: len(places[name]), default=None)


def replace_dataset(catalog: Any, name: str, dataset: AbstractDataset) -> None:
    """Replace a dataset without Kedro's warning, which is meant for accidents."""
    logger = logging.getLogger(DataCatalog.__module__)
    logger.disabled = True
    catalog[name] = dataset
    logger.disabled = False
