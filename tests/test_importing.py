import subprocess
import sys

SCRIPT = """
import csv, importlib, os, pkgutil, sys, warnings
from unittest import mock

def state():
    return csv.field_size_limit(), dict(os.environ), list(warnings.filters)

def import_each():
    import evensplit
    for module in pkgutil.walk_packages(evensplit.__path__, "evensplit."):
        # Those two run only where evensplit is the program.
        if module.name not in ("evensplit.__main__", "evensplit.settings"):
            yield importlib.import_module(module.name).__name__

# What the libraries do as they load is their own affair, so a first round loads them.
before = state()
with warnings.catch_warnings(), mock.patch.dict(os.environ):
    names = list(import_each())
csv.field_size_limit(before[0])
for name in ("evensplit", *names):
    del sys.modules[name]
for name in import_each():
    assert state() == before, name
"""


def test_importing_changes_no_global_state():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
