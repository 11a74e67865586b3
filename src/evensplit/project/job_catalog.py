"""The part of a catalog that one job reads and writes."""

from typing import Any

from evensplit.history.ledger.binding_settings import fill_in_settings
from evensplit.history.store.manifest import Manifest
from evensplit.history.store.output_folder import OutputFolder
from evensplit.history.store.run_folder import RunFolder
from evensplit.pipelines.split.pipeline import SUBSETS
from evensplit.project.catalog import place_in_run, point_at, replacing_quietly
from evensplit.project.scope import Scope


class Entries:
    def __init__(self, scope: Scope, catalog: Any) -> None:
        self._scope, self._catalog = scope, catalog
        self.output: OutputFolder = catalog[f"{scope.prefix}previous_run"].output
        config = catalog.config_resolver.config
        # Where each dataset that the whole pipeline writes lies within a run's folder.
        self._places = {
            name: place
            for name in scope.whole.all_outputs() & config.keys()
            if (place := place_in_run(config[name], self.output.url)) is not None
        }

    def parameter(self, name: str) -> Any:
        return self._catalog[f"params:{self._scope.prefix}{name}"].load()

    def source(self) -> Any:
        return self._catalog[self._scope.source].load()

    def summary(self) -> Any:
        return self._catalog[f"{self._scope.prefix}summary"].load()

    def point_at(self, run: RunFolder) -> None:
        point_at(run, self._catalog, self._places)
        self._set_parameter("run_id", run.id)

    def keep_settings_of(self, published: Manifest | None) -> None:
        """Give the nodes the published run's settings in place of those that were left off."""
        columns, split = self.parameter("columns"), self.parameter("split")
        columns, split = fill_in_settings(columns, split, published)
        for name, options in {"columns": columns, "split": split}.items():
            self._set_parameter(name, options)
            for bundle in ("recorded", "reading"):
                if name in (values := self.parameter(bundle)):
                    self._set_parameter(bundle, values | {name: options.model_dump(mode="json")})

    def reuse_digests_of(self, run: RunFolder) -> None:
        point_at(run, self._catalog, [f"{self._scope.prefix}previous_digests"])

    def outdated(self, files: list[str]) -> list[str]:
        """Those of a run's files that the job's nodes write, or that follow from theirs."""
        running = (node.name for node in self._scope.nodes.nodes)
        following = self._scope.whole.from_nodes(*running).all_outputs()
        return [file for file in files if self._owner(file) in following]

    def missing_inputs(self) -> list[str]:
        may_be_empty = {f"{self._scope.prefix}{name}" for name in SUBSETS}
        needed = (self._scope.nodes.inputs() & self._places.keys()) - may_be_empty
        return sorted(name for name in needed if not self._catalog.exists(name))

    def _set_parameter(self, name: str, value: Any) -> None:
        with replacing_quietly():
            self._catalog[f"params:{self._scope.prefix}{name}"] = value

    def _owner(self, file: str) -> str | None:
        """The innermost dataset that holds the file."""
        holders = (
            name for name, at in self._places.items() if not at or f"{file}/".startswith(f"{at}/")
        )
        return max(holders, key=lambda name: len(self._places[name]), default=None)
