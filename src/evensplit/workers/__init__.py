"""Runs one function over many items, on local threads or on Dask workers."""

import os
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from threading import Event
from typing import Any, TypeVar

from evensplit.options.workers import WorkerOptions
from evensplit.workers.cluster import run_on_cluster
from evensplit.workers.progress_display import progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_BATCHES_PER_THREAD, _LONGEST_BATCH = 50, 256
"""The batches of items to aim for per thread, and the most items in one batch.

Smaller batches share the work among threads more evenly, with more overhead.
"""


def run_each(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    workers: WorkerOptions | None = None,
    title: str | None = None,
) -> list[Result]:
    """Call `function` on each item in parallel, and return the results in order.

    A `title` shows progress when the work is long. Bind what all items share with
    `functools.partial`, so that it is sent to the cluster only once.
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
    """Call `function` on each item in a thread pool, and yield (position, result) in any order.

    Items run in batches, to cut the overhead per task.
    """
    n_threads, is_over = threads or _usable_cores(), Event()
    size = min(len(items) // (_BATCHES_PER_THREAD * n_threads) + 1, _LONGEST_BATCH)

    def work(first: int) -> list[tuple[int, Result]]:
        places = range(first, min(first + size, len(items)))
        return [(place, function(items[place])) for place in places if not is_over.is_set()]

    pool = ThreadPoolExecutor(n_threads)
    try:
        for batch in as_completed([pool.submit(work, it) for it in range(0, len(items), size)]):
            yield from batch.result()
    except Exception:
        # Wait for running tasks, so that none is still writing while the caller cleans up.
        is_over.set()
        pool.shutdown(cancel_futures=True)
        raise
    finally:
        is_over.set()
        pool.shutdown(wait=False, cancel_futures=True)


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
