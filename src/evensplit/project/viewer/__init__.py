"""What Kedro-Viz shows: one finished run, with its own files, parameters, timings and sizes."""

import traceback


def is_asked_by_viz() -> bool:
    """Kedro-Viz takes the same catalog as a notebook, which must get the published run alone."""
    callers = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
    return any(name.startswith("kedro_viz.") for name in callers)
