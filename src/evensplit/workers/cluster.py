"""Connects to a Dask cluster and runs tasks on it."""

import atexit
import functools
import logging
import os
import pickle
import threading
import traceback
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from queue import Empty, SimpleQueue
from typing import Any

from evensplit.errors import InputError, TransientError
from evensplit.options.workers import WorkerOptions
from evensplit.store_faults import naming_store_faults

LOCAL_CLUSTER = "local"
SECONDS_WITHOUT_WORKERS = 30
"""How long to wait for a worker: long enough for a lost one to restart."""

_connecting = threading.Lock()


def run_on_cluster(
    function: Callable[[Any], Any], items: Sequence[Any], workers: WorkerOptions
) -> Generator[tuple[int, Any]]:
    """Run `function` on Dask, and yield each item's position and result as it finishes."""
    # Dask rewrites the containers that it finds in arguments, so they travel as bytes.
    packed = pickle.dumps(function), [pickle.dumps(item) for item in items]
    with closing(_outcomes(connect(workers), *packed)) as outcomes:
        for position, outcome in outcomes:
            if isinstance(outcome, Exception):
                raise outcome
            yield position, outcome


def connect(workers: WorkerOptions) -> Any:
    """Return a Dask client for the scheduler in `workers`, cached for this process."""
    with _connecting:
        return _client(workers, os.getpid())


def _outcomes(client: Any, function: bytes, items: list[bytes]) -> Generator[tuple[int, Any]]:
    """Yield each task's position and its result or exception.

    Tasks return their exceptions, so anything raised here is a failure of the cluster.
    """
    try:
        # The function is a task, not scattered data, so that it survives the loss of any worker.
        shared = client.submit(pickle.loads, function, pure=False)
        futures = client.map(_call, items, function=shared, pure=False)
        positions = {future.key: position for position, future in enumerate(futures)}
        done: SimpleQueue[Any] = SimpleQueue()
        try:
            for future in futures:
                future.add_done_callback(done.put)
            for _ in futures:
                future = _while_staffed(client, done.get)
                yield positions[future.key], _while_staffed(client, future.result)
        finally:
            with suppress(Exception):
                client.cancel([shared, *futures])
    except Exception as error:
        _client.cache_clear()
        cause = str(error).partition("\n")[0]
        raise TransientError(
            f"The Dask cluster failed during the run ({type(error).__name__}: {cause}), so nothing "
            "was published. See its logs, and run again."
        ) from error


def _while_staffed(client: Any, wait: Callable[..., Any]) -> Any:
    """Call `wait(timeout=...)` until it returns, and return its result.

    Raises a timeout if the cluster stays without workers, where Dask would wait for ever.
    """
    while True:
        with suppress(Empty, TimeoutError):
            return wait(timeout=SECONDS_WITHOUT_WORKERS)
        client.wait_for_workers(1, timeout=SECONDS_WITHOUT_WORKERS)


def _call(item: bytes, function: Callable[[Any], Any]) -> Any:
    try:
        with naming_store_faults():  # Done here, since pickling drops an error's causes.
            return function(pickle.loads(item))
    except Exception as error:
        error.add_note(f"On a Dask worker:\n{traceback.format_exc()}")
        return error


@functools.cache
def _client(workers: WorkerOptions, process_id: int) -> Any:
    """Create a Dask client, cached per process because a fork cannot use its parent's."""
    try:
        import dask
        from distributed import Client
    except ImportError:
        raise InputError(
            "workers.scheduler needs Dask. Install evensplit with its dask extra."
        ) from None

    logging.getLogger("distributed").setLevel(logging.ERROR)
    # Dask would log a traceback for a lost scheduler, which the run reports in one line.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"})
    address = _local_cluster() if workers.scheduler == LOCAL_CLUSTER else workers.scheduler
    try:
        client = Client(address, timeout=workers.connect_timeout, set_as_default=False)
        atexit.register(client.close)
        client.wait_for_workers(1, timeout=workers.connect_timeout)
    except (OSError, ValueError) as error:
        failure = TransientError if isinstance(error, OSError) else InputError
        raise failure(
            f"No Dask scheduler with a worker answers at {workers.scheduler!r} ({error}). "
            "Check the address, or leave workers.scheduler unset to work on local threads."
        ) from None
    return client


def _local_cluster() -> Any:
    from distributed import LocalCluster

    cluster = LocalCluster(
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.ERROR,
    )
    atexit.register(cluster.close)
    return cluster
