"""Runs one function over many items, on local threads or on Dask workers."""

import os
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from typing import Any, TypeVar

from evensplit.options.workers import WorkerOptions
from evensplit.workers.cluster import run_on_cluster
from evensplit.workers.progress_display import progress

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
    if workers and workers.scheduler:
        finished = run_on_cluster(function, items, workers)
    else:
        finished = _run_on_threads(function, items, workers.threads if workers else None)
    results: list[Any] = [None] * len(items)
    with closing(finished), progress(title, len(items)) as advance:
        for position, result in finished:
            results[position] = result
            advance()
    return results


def _run_on_threads(
    function: Callable[[Item], Result], items: Sequence[Item], threads: int | None
) -> Generator[tuple[int, Result]]:
    pool = ThreadPoolExecutor(threads or _usable_cores())
    try:
        positions = {pool.submit(function, item): place for place, item in enumerate(items)}
        for future in as_completed(positions):
            yield positions.pop(future), future.result()
    except Exception:
        # Nothing may still be writing while the caller clears up.
        pool.shutdown(cancel_futures=True)
        raise
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
