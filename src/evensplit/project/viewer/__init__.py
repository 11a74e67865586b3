"""What Kedro-Viz shows: one finished run, with its own files, parameters, timings and sizes."""

import os

VIEW_SETTING = "EVENSPLIT_VIEW"
"""The environment variable that `kedro viz` sets, so that its server's process has it too."""
PIPELINE_SETTING = "EVENSPLIT_VIEW_PIPELINE"
"""Likewise for the value of its `--pipeline`, which Viz does not pass to the project."""


def is_asked_by_viz() -> bool:
    """Kedro-Viz takes the same catalog as a notebook, which must get the published run alone."""
    return os.environ.get(VIEW_SETTING) == "1"


def asked_pipeline() -> str | None:
    return os.environ.get(PIPELINE_SETTING) or None
