"""Adds evensplit's catalog and parameters to another Kedro project's, under a namespace."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from kedro.config import MissingConfigException
from kedro.framework.project import pipelines
from kedro.io import AbstractDataset
from kedro.pipeline import Node
from omegaconf import OmegaConf

from evensplit.project.config import catalog_globals, literally, validated
from evensplit.project.job_catalog import replace_dataset
from evensplit.project.paths import CONF


def add_configuration(host: Any, namespace: str) -> None:
    """Add evensplit's parameters and catalog entries to the `host` project's config loader.

    The host's parameters under `namespace`, and its own catalog entries, override the defaults.
    """
    parameters, catalog = dict(host.runtime_params), {}
    with suppress(MissingConfigException):
        parameters = host["parameters"]
    with suppress(MissingConfigException):
        catalog = host["catalog"]
    steps = _steps(namespace)
    given: dict[str, Any] = {"output": f"data/{namespace}"}
    if "list_partitions" in steps or "read_given_split" not in steps:
        given["input"] = "data/01_raw"
    if subsets := _audited_subsets(steps.values()):
        given["subset_files"] = subsets
    if "take_source" in steps:
        given["input"] = steps["take_source"].inputs[0]
    own = validated(_read("parameters.yml", given | literally(parameters.get(namespace) or {})))
    entries = _read("catalog.yml", {"_globals": catalog_globals(own)})
    entries |= _joining_entries(entries["published_run"], steps)
    invocation = {"namespace": namespace, "output": own.output, "subset_files": own.subset_files}
    host["parameters"] = parameters | {namespace: own.for_nodes() | {"invocation": invocation}}
    host["catalog"] = {f"{namespace}.{name}": it for name, it in entries.items()} | catalog


def read_files_in_place(catalog: Any, namespace: str) -> None:
    """Make evensplit read the other project's `InputDataset` directly, instead of copying it.

    Does nothing if the source is another type of dataset.
    """
    if step := _steps(namespace).get("take_source"):
        entry = catalog.config_resolver.resolve_pattern(step.inputs[0])
        if str(entry.get("type")).endswith(".InputDataset"):
            (name,) = step.outputs
            replace_dataset(catalog, name, AbstractDataset.from_config(name, entry))
            catalog.config_resolver.config[name] = entry


def _steps(namespace: str) -> dict[str, Node]:
    nodes = (node for pipeline in pipelines.values() for node in pipeline.nodes)
    return {it.name.removeprefix(f"{namespace}."): it for it in nodes if it.namespace == namespace}


def _audited_subsets(steps: Iterable[Any]) -> dict[str, str]:
    """Map each subset to audit to the name of the other project's dataset that holds it."""
    step = next((it for it in steps if it.name.endswith(".take_subsets")), None)
    return dict(zip(step.func.args[0], step.inputs, strict=True)) if step else {}


def _joining_entries(published: dict[str, Any], steps: dict[str, Node]) -> dict[str, Any]:
    """Return catalog entries for the datasets that connect a user's Kedro project to evensplit.

    They are the run id and copies of the project's input. `published` is the output folder's entry,
    on which they are based, and `steps` has evensplit's nodes by name.
    """

    def copy(kind: str, folder: str, **arguments: Any) -> dict[str, Any]:
        place = {"type": f"evensplit.datasets.{kind}", "path": f"{published['path']}/{folder}"}
        return published | place | arguments | {"metadata": {"kedro-viz": {"layer": "input"}}}

    entries = {"run_id": published | {"type": "evensplit.datasets.RunIdDataset", "metadata": None}}
    if step := steps.get("take_source"):
        entries["partitions"] = copy("SourceCopyDataset", ".source", source=step.inputs[0])
    if subsets := _audited_subsets(steps.values()):
        entries["subset_files"] = copy("SubsetCopiesDataset", ".audited", sources=subsets)
    return entries


def _read(file: str, overrides: dict[str, Any]) -> dict[str, Any]:
    """Read a file of conf/base with OmegaConf.

    A second Kedro loader would replace the `globals` resolver of the host's.
    """
    text = (CONF / "base" / file).read_text("utf-8").replace("${globals:", "${_globals.")
    config: Any = OmegaConf.to_container(
        OmegaConf.merge(OmegaConf.create(text), overrides), resolve=True
    )
    return {name: value for name, value in config.items() if not name.startswith("_")}
