import subprocess
import sys

SCRIPT = """
import csv, importlib, logging, os, pkgutil, sys, warnings
import kedro.framework.cli, kedro.framework.project, kedro.io, kedro_datasets
import cv2, numba, numpy, pandas, sklearn.base  # What these do is their own affair.

def state():
    root = logging.getLogger()
    return (
        csv.field_size_limit(), dict(os.environ), list(sys.path), sys.getrecursionlimit(),
        list(warnings.filters), root.level, list(root.handlers), numpy.geterr(),
    )

before = state()
import evensplit
for module in pkgutil.walk_packages(evensplit.__path__, "evensplit."):
    # Those two run only where evensplit is the program.
    if module.name not in ("evensplit.__main__", "evensplit.settings"):
        importlib.import_module(module.name)
        assert state() == before, module.name
"""


def test_importing_changes_no_global_state():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
