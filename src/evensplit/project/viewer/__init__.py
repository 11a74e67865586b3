"""What Kedro-Viz shows: one finished run, with its own files, parameters, timings and sizes."""

import os

VIEW_SETTING = "EVENSPLIT_VIEW"
"""The environment variable that `kedro viz` sets, so that its server's process has it too."""


def is_asked_by_viz() -> bool:
    """Kedro-Viz takes the same catalog as a notebook, which must get the published run alone."""
    return os.environ.get(VIEW_SETTING) == "1"
