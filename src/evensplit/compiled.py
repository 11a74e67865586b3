"""The one way in which kernels are compiled.

numba's cache notices an edit only in a kernel's own file. After editing a step that kernels in
other files call, delete the `.nbi` files under `__pycache__`.
"""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

logger = logging.getLogger(__name__)


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. Kernels release the GIL, so threads overlap."""
    return _compile(function)


def inner_kernel(function: Function) -> Function:
    """A kernel that allocates nothing, and so skips the reference counts that slow hot loops."""
    return _compile(function, _nrt=False)


def kernel_step(function: Function) -> Function:
    """Part of an inner kernel, inlined into it. Only kernels may call it, never Python."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True, forceinline=True)


def _compile(function: Function, **flags: bool) -> Function:
    settings: dict[str, Any] = {
        "nogil": True,
        "error_model": "numpy",
        "no_cfunc_wrapper": True,
        **flags,
    }
    try:
        compiled = numba.njit(cache=True, **settings)(function)
    except RuntimeError:  # Neither the install nor the home folder can hold a cache.
        compiled = numba.njit(**settings)(function)
    return cast(Function, compiled)


class _CompileNotice(event.Listener):
    """Explains the pause of a first call, once per process."""

    announced = False

    def on_start(self, started: event.Event) -> None:
        module = started.data["dispatcher"].py_func.__module__
        if not self.announced and module.startswith("evensplit."):
            self.announced = True
            logger.warning("evensplit is compiling its kernels. Later runs reuse them.")

    def on_end(self, ended: event.Event) -> None:
        """Listeners must define this; there is nothing to add."""


event.register("numba:compile", _CompileNotice())
