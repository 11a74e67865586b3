"""Adds the catalog and the parameters to another project's, under a namespace."""

from contextlib import suppress
from typing import Any

from kedro.config import MissingConfigException
from omegaconf import OmegaConf

from evensplit.project.config import catalog_globals, literally, validated
from evensplit.project.paths import CONF


def add_configuration(host: Any, namespace: str) -> None:
    """The host's parameters under `namespace` apply, and its own catalog entries win."""
    parameters, catalog = dict(host.runtime_params), {}
    with suppress(MissingConfigException):
        parameters = host["parameters"]
    with suppress(MissingConfigException):
        catalog = host["catalog"]
    given = {"input": "data/01_raw", "output": f"data/{namespace}"}
    own = validated(_read("parameters.yml", given | literally(parameters.get(namespace) or {})))
    entries = _read("catalog.yml", {"_globals": catalog_globals(own)})
    host["parameters"] = parameters | {
        namespace: own.for_nodes() | {"invocation": {"namespace": namespace}}
    }
    host["catalog"] = {f"{namespace}.{name}": it for name, it in entries.items()} | catalog


def _read(file: str, overrides: dict[str, Any]) -> dict[str, Any]:
    """Without a second Kedro loader, which would take the `globals` resolver from the host's."""
    text = (CONF / "base" / file).read_text("utf-8").replace("${globals:", "${_globals.")
    config: Any = OmegaConf.to_container(
        OmegaConf.merge(OmegaConf.create(text), overrides), resolve=True
    )
    return {name: value for name, value in config.items() if not name.startswith("_")}
