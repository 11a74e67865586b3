"""Runs commands as a user would, and measures them."""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

BIN = Path(sys.executable).parent


class Finished(NamedTuple):
    seconds: float
    peak_bytes: int
    output: str


def measured(*command: object, cwd: Path | None = None) -> Finished:
    """Wall time and peak resident memory of a command, which must succeed."""
    # A child's peak starts at its parent's, so a small process stands between them.
    launcher = (
        "import resource, subprocess, sys, time; started = time.perf_counter();"
        "status = subprocess.call(sys.argv[1:]);"
        "peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss;"
        "print(time.perf_counter() - started, peak);"
        "sys.exit(status)"
    )
    done = subprocess.run(
        [sys.executable, "-S", "-c", launcher, *map(str, command)],
        cwd=cwd,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=os.environ | {"KEDRO_DISABLE_TELEMETRY": "1"},
    )
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stdout}")
    output, _, figures = done.stdout.rstrip().rpartition("\n")
    seconds, kilobytes = figures.split()
    return Finished(float(seconds), int(kilobytes) * 1024, output)


def evensplit(*arguments: object) -> Finished:
    return measured(BIN / "evensplit", *arguments)
