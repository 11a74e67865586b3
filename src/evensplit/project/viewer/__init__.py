"""Makes Kedro-Viz show one finished run, with that run's files, parameters, timings and sizes."""

import os

VIEW_SETTING = "EVENSPLIT_VIEW"
"""The environment variable that `kedro viz` sets, so that its server's process has it too."""
PIPELINE_SETTING = "EVENSPLIT_VIEW_PIPELINE"
"""The environment variable for `kedro viz --pipeline`, which Viz does not pass to the project."""


def is_asked_by_viz() -> bool:
    """Whether an environment variable marks this process as serving Kedro-Viz."""
    return os.environ.get(VIEW_SETTING) == "1"


def asked_pipeline() -> str | None:
    return os.environ.get(PIPELINE_SETTING) or None
