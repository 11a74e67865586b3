"""Loads and validates the parameters, and passes some to the catalog as globals."""

import os
import re
import warnings
from contextlib import suppress
from typing import Any

from kedro.config import MissingConfigException, OmegaConfigLoader
from kedro.framework.project import pipelines

from evensplit.errors import InputError
from evensplit.history.store import names
from evensplit.options.parameters import Parameters, mistaken_for
from evensplit.project.paths import ROOT


class ConfigLoader(OmegaConfigLoader):
    run_folder = names.LINK
    """The subfolder of the output folder that `${globals:run}` points to in the catalog."""

    def __init__(self, conf_source: str, **rest: Any) -> None:
        # Merged softly, a local file or --params changes one parameter and not its whole section.
        defaults: dict[str, Any] = {"base_env": "base", "merge_strategy": {"parameters": "soft"}}
        self._arguments = defaults | rest
        self._parameters: Parameters | None = None
        self._users_own: dict[str, Any] = {}
        # Kedro still calls a method that OmegaConf 2.4 has renamed.
        warnings.filterwarnings("ignore", message=".*register_new_resolver")
        super().__init__(conf_source, **self._arguments)

    def __getitem__(self, key: str) -> dict[str, Any]:
        if key == "parameters":
            own = self.parameters().for_nodes()
            if own["input_credentials"] or own["output_credentials"]:
                # A command that repeats this run has to find them.
                folder = os.path.join(self.conf_source, self.env or self.default_run_env)
                own["invocation"] |= {"conf": folder}
            return self._users_own | own
        if key == "catalog":
            # A loader keeps the first globals that it has used, so the catalog gets a new one.
            values = catalog_globals(self.parameters(), self.run_folder)
            loader = OmegaConfigLoader(self.conf_source, **self._arguments)
            loader["globals"] = self["globals"] | values
            return loader["catalog"]
        if key == "credentials":
            return self._credentials()
        return super().__getitem__(key)

    def parameters(self) -> Parameters:
        if self._parameters is None:
            given = super().__getitem__("parameters")
            others = given.keys() - {"example", *Parameters.model_fields}
            self._users_own = {name: given.pop(name) for name in sorted(others, key=str)}
            _refuse_slips(list(map(str, self._users_own)))
            self._parameters = validated(given)
        return self._parameters

    def _credentials(self) -> dict[str, Any]:
        found = {}
        with suppress(MissingConfigException):
            found = super().__getitem__("credentials")
        for name in (self.parameters().input_credentials, self.parameters().output_credentials):
            if name and name not in found:
                raise InputError(f"No credentials.yml has an entry {name!r}. Add it to one.")
        return found


def validated(config: dict[str, Any]) -> Parameters:
    parameters = Parameters.from_config(config, ROOT)
    names.require_usable_names(
        [*parameters.split.names, *parameters.split.fixed], parameters.run_id
    )
    return parameters


def catalog_globals(parameters: Parameters, run_folder: str = names.LINK) -> dict[str, Any]:
    shared = {"input_credentials", "output_credentials", "subset_files", "load_args", "workers"}
    output = os.path.expanduser(parameters.output).rstrip("/")
    # Both mean the same to fsspec, but Kedro's own datasets drop the container from an az:// URL.
    output = re.sub("^az://", "abfs://", output)
    values = parameters.model_dump(mode="json", include=shared) | {
        "input": os.path.expanduser(parameters.input),
        "output": output,
        "fresh": parameters.fresh,
        "run": f"{output}/{run_folder}",
        "names": {name: it for name, it in vars(names).items() if name.isupper()},
    }
    return literally(values)


def literally(value: Any) -> Any:
    """Escape `${` in every string of `value`, so that OmegaConf reads a user's text as it is."""
    if isinstance(value, dict):
        return {key: literally(item) for key, item in value.items()}
    if isinstance(value, list):
        return [literally(item) for item in value]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def _refuse_slips(users_own: list[str]) -> None:
    """Raise if one of the user's own parameter names looks like a typo of an evensplit parameter.

    A name is allowed if some pipeline takes it as an input.
    """
    for name in users_own:
        if meant := mistaken_for(name):
            taken = {it.partition(".")[0] for job in pipelines.values() for it in job.inputs()}
            if f"params:{name}" not in taken:
                raise InputError(f"Unknown parameter {name!r}. Did you mean {meant!r}?")
