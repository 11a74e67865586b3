import subprocess
import sys

import numba
import pytest

import evensplit.compiled  # noqa: F401

STEP = """
from evensplit.compiled import kernel_step
OFFSET = {offset}
@kernel_step
def step(x):
    return x * {factor}
"""
CALLER = """
from evensplit.compiled import kernel
from steps import OFFSET, step
@kernel
def total(x):
    return step(x) + OFFSET
"""


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")
@pytest.mark.thorough
def test_a_kernel_is_compiled_again_only_when_its_cache_is_stale_or_empty(tmp_path, monkeypatch):
    def run(factor, offset):
        (tmp_path / "steps.py").write_text(STEP.format(factor=factor, offset=offset))
        command = [sys.executable, "-B", "-c", "import caller; print(caller.total(10))"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        return int(done.stdout), "compiling" in done.stderr

    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    (tmp_path / "caller.py").write_text(CALLER)

    assert run(2, 0) == (20, True)
    assert run(2, "0  # No change to the code.") == (20, False)
    assert run(3, 0) == (30, True)
    assert run(3, 1) == (31, True)
    for pattern in ("caller.*.nbc", "caller.*.nbi"):
        for path in tmp_path.rglob(pattern):
            path.write_bytes(b"")
        assert run(3, 1) == (31, True)


def test_a_users_own_function_compiles_untouched(caplog):
    scope = {}
    exec("def double(x): return 2 * x", scope)

    assert numba.njit(scope["double"])(4) == 8
    assert not caplog.records
