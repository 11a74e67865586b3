"""Keeps the garbage collector out of a short run, most of which is spent loading libraries."""

import atexit
import gc


def collect_less() -> None:
    """Libraries make a million objects that live to the end. Scanning them again is wasted."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
