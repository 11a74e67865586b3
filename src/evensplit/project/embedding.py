"""Adds the catalog and the parameters to another project's, under a namespace."""

from contextlib import suppress
from typing import Any

from kedro.config import MissingConfigException

from evensplit.project.config import ConfigLoader, literally
from evensplit.project.paths import CONF


def add_configuration(host: Any, namespace: str) -> None:
    """The host's parameters under `namespace` apply, and its own catalog entries win."""
    parameters, catalog = dict(host.runtime_params), {}
    with suppress(MissingConfigException):
        parameters = host["parameters"]
    with suppress(MissingConfigException):
        catalog = host["catalog"]
    given = {"input": "data/01_raw", "output": f"data/{namespace}"} | (
        parameters.get(namespace) or {}
    )
    own = ConfigLoader(str(CONF), default_run_env="base", runtime_params=literally(given))
    host["parameters"] = parameters | {namespace: own["parameters"]}
    host["catalog"] = {f"{namespace}.{name}": it for name, it in own["catalog"].items()} | catalog
    # OmegaConf's resolvers are global, and the loader above took them over.
    host._register_globals_resolver()
