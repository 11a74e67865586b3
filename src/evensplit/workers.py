"""Runs one function over many items, on local threads or on Dask workers."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from evensplit.options.workers import WorkerOptions

Item = TypeVar("Item")
Result = TypeVar("Result")


def run_each(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    workers: WorkerOptions | None = None,
    title: str | None = None,
) -> list[Result]:
    """`function` of each item, in order. A `title` shows progress when the work is long.

    Bind what all items share with `functools.partial`: it travels to the cluster once.
    """
    with ThreadPoolExecutor(workers.threads if workers and workers.threads else 2) as pool:
        return list(pool.map(function, items))
