"""Runs one of the project's pipelines from any folder."""

import logging
import os
from pathlib import Path
from typing import Any

from evensplit.cli.exits import short_errors
from evensplit.cli.process import prepare_process
from evensplit.project.paths import CONF

_STEP_LOGGERS = ("kedro.runner", "evensplit.project", "evensplit.pipelines", "evensplit.datasets")
"""The loggers that report each step. They are quiet without --verbose."""


@short_errors()
def run_pipeline(
    name: str,
    parameters: dict[str, Any],
    settings: tuple[str, ...],
    conf: Path | None,
    verbose: bool,
) -> None:
    """Run the evensplit pipeline `name` in a new Kedro session.

    `settings` are NAME=VALUE strings that set parameters, and `parameters` override them. `conf` is
    a folder of further Kedro configuration. `verbose` logs each step.
    """
    prepare_process()
    # Kedro sets up logging as it is imported.
    os.environ.setdefault("KEDRO_LOGGING_CONFIG", str(CONF / "logging.yml"))
    from kedro.framework.project import configure_project
    from kedro.framework.session import KedroSession

    for teller in _STEP_LOGGERS:
        logging.getLogger(teller).setLevel(logging.INFO if verbose else logging.WARNING)
    configure_project("evensplit")
    session = KedroSession.create(
        project_path=Path.cwd(),
        conf_source=str(CONF),
        env=str(conf.resolve()) if conf else "base",
        runtime_params=_nested(parameters, settings),
    )
    with session:
        session.run(pipeline_names=[name])


def _nested(parameters: dict[str, Any], settings: tuple[str, ...]) -> dict[str, Any]:
    from omegaconf import OmegaConf

    from evensplit.project.config import literally

    merged = OmegaConf.create()
    for setting in settings:
        name, _, text = setting.partition("=")
        if _is_yaml(text):
            merged.merge_with_dotlist([literally(setting)])
        else:
            OmegaConf.update(merged, name, literally(text))
    for name, value in parameters.items():
        OmegaConf.update(merged, name, literally(value))
    return OmegaConf.to_container(merged)  # type: ignore[return-value]


def _is_yaml(text: str) -> bool:
    """Whether to parse a value as YAML. A lone punctuation mark, such as `|`, is plain text."""
    return len(text) != 1 or text.isalnum()
