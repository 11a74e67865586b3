"""Tunes garbage collection, BLAS and memory allocation for a short-lived command-line process.

The settings must be made before the libraries load.
"""

import atexit
import ctypes
import gc
import os
import sys

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
"""The parameter numbers of M_TRIM_THRESHOLD and M_MMAP_THRESHOLD in the C library's `mallopt`."""


def prepare_process() -> None:
    # Libraries make a million objects that live to the end. Scanning them again is wasted.
    gc.set_threshold(2_000_000)
    atexit.register(gc.freeze)
    # Idle BLAS threads would spin on the cores that the job needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # Arrow would return each partition's memory to the system, only to ask for it again.
    os.environ.setdefault("MIMALLOC_PURGE_DELAY", "2000")
    # So would NumPy.
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):
        libc.mallopt(_TRIM_THRESHOLD, 256 << 20)
        libc.mallopt(_MMAP_THRESHOLD, 32 << 20)
