"""Validates the parameters before anything runs, and hands the catalog those that it needs."""

import os
import re
import warnings
from contextlib import suppress
from typing import Any

from kedro.config import MissingConfigException, OmegaConfigLoader

from evensplit.errors import InputError
from evensplit.options.parameters import Parameters
from evensplit.project.paths import ROOT

# Kedro still calls a method that OmegaConf 2.4 has renamed.
warnings.filterwarnings("ignore", message=".*register_new_resolver")


class ConfigLoader(OmegaConfigLoader):
    def __init__(self, conf_source: str, **rest: Any) -> None:
        # Merged softly, a local file or --params changes one parameter and not its whole section.
        rest = {"base_env": "base", "merge_strategy": {"parameters": "soft"}} | rest
        self._parameters: Parameters | None = None
        super().__init__(conf_source, **rest)

    def __getitem__(self, key: str) -> dict[str, Any]:
        if key == "parameters":
            return self.parameters().for_nodes()
        if key == "catalog":
            self["globals"] = self["globals"] | literally(_for_catalog(self.parameters()))
            self._globals_oc = None
        if key == "credentials":
            return self._credentials()
        return super().__getitem__(key)

    def parameters(self) -> Parameters:
        if self._parameters is None:
            self._parameters = Parameters.from_config(super().__getitem__("parameters"), ROOT)
        return self._parameters

    def _credentials(self) -> dict[str, Any]:
        found = {}
        with suppress(MissingConfigException):
            found = super().__getitem__("credentials")
        for name in (self.parameters().input_credentials, self.parameters().output_credentials):
            if name and name not in found:
                raise InputError(f"No credentials.yml has an entry {name!r}. Add it to one.")
        return found


def literally(value: Any) -> Any:
    """Escapes `${`, so that OmegaConf reads a user's path or column name as text."""
    if isinstance(value, dict):
        return {key: literally(item) for key, item in value.items()}
    if isinstance(value, list):
        return [literally(item) for item in value]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def _for_catalog(parameters: Parameters) -> dict[str, Any]:
    shared = {"input_credentials", "output_credentials", "subset_files", "load_args", "workers"}
    output = os.path.expanduser(parameters.output).rstrip("/")
    # Both mean the same to fsspec, but Kedro's own datasets drop the container from an az:// URL.
    output = re.sub("^az://", "abfs://", output)
    return parameters.model_dump(mode="json", include=shared) | {
        "input": os.path.expanduser(parameters.input),
        "output": output,
        "run": f"{output}/current",
    }
