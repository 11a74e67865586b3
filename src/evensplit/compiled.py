"""Decorators that compile functions ("kernels") with numba, and cache them on disk."""

import hashlib
import logging
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from types import CodeType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])

wide: Callable[[Any], int] = np.int64  # type: ignore[assignment]
"""Cast a number to int64, so that numba does not compile a function again for each integer type."""

logger = logging.getLogger(__name__)


def kernel(function: Function) -> Function:
    """Compile a function with numba on first use, and cache it on disk.

    The compiled function releases the GIL, so threads can run it in parallel.
    """
    return _compile(function)


def inner_kernel(function: Function) -> Function:
    """Compile a function with numba, without the reference counting that slows hot loops.

    The function must not allocate arrays.
    """
    return _compile(function, _nrt=False)


def kernel_step(function: Function) -> Function:
    """Compile a helper with numba, to be inlined into the compiled functions that call it.

    It must not allocate arrays, and cannot be called from Python.
    """
    return cast(Function, _jit(function, _nrt=False, no_cpython_wrapper=True, forceinline=True))


def _jit(function: Function, **flags: Any) -> Any:
    flags |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    return numba.njit(**flags)(function)


def _compile(function: Function, **flags: bool) -> Function:
    compiled = _jit(function, **flags)
    if not numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        with suppress(RuntimeError):  # Neither the install nor the home folder can hold a cache.
            compiled._cache = _KernelCache(compiled)
    return cast(Function, compiled)


class _KernelCache(FunctionCache):
    """A numba disk cache whose key also covers the functions and constants that a function uses.

    It thus notices changes in other source files. A truncated cache file causes a recompile.
    """

    def __init__(self, compiled: Any) -> None:
        super().__init__(compiled.py_func)
        self._kernel = compiled

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        loaded = None
        try:
            # numba's own method first imports all that compiling needs, which is most of its time.
            rtsys.initialize(target_context)
            with self._guard_against_spurious_io_errors():
                loaded = self._load_overload(sig, target_context)
        except (EOFError, pickle.UnpicklingError, AttributeError, ImportError):
            # The last two come from an entry for an argument type that has since been moved.
            self.flush()
        if loaded is None:
            _announce_compiling()
        return loaded

    def _index_key(self, sig: Any, codegen: Any) -> tuple:
        parts = "\n".join(_ingredients(self._kernel, set()))
        return (*super()._index_key(sig, codegen), hashlib.sha256(parts.encode()).hexdigest())


def _ingredients(value: Any, seen: set[Any]) -> Iterator[str]:
    """Yield a numba function's code, callees and constants as text, to hash for its cache key."""
    if is_jitted(value) and value not in seen:
        seen.add(value)
        function = value.py_func
        yield repr((sorted(value.targetoptions.items()), function.__defaults__))
        yield from _code_ingredients(function.__code__, function.__globals__, seen)
    elif isinstance(value, int | float | str | bytes | np.generic | np.ndarray):
        yield repr((type(value), np.asarray(value).tolist()))
    elif isinstance(value, tuple):
        for item in value:
            yield from _ingredients(item, seen)
    elif isinstance(value, type):
        yield repr((value.__name__, getattr(value, "_fields", None)))


def _code_ingredients(code: CodeType, scope: dict[str, Any], seen: set[Any]) -> Iterator[str]:
    yield repr((code.co_code, code.co_names))
    used = [scope[name] for name in code.co_names if name in scope]
    modules = [vars(one) for one in used if isinstance(one, ModuleType) and one is not np]
    used += [module[name] for module in modules for name in code.co_names if name in module]
    for value in (*code.co_consts, *used):
        if isinstance(value, CodeType):
            yield from _code_ingredients(value, scope, seen)
        else:
            yield from _ingredients(value, seen)


@cache
def _announce_compiling() -> None:
    """Log, once per process, that numba is compiling, to explain the pause."""
    logger.warning("evensplit is compiling its kernels. Later runs reuse them.")
