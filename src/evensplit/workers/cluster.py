"""The connection to Dask, and tasks on it."""

import atexit
import functools
import logging
import os
import pickle
import threading
from collections.abc import Callable, Generator, Sequence
from typing import Any

from evensplit.errors import EvensplitError, InputError
from evensplit.options.workers import WorkerOptions

LOCAL_CLUSTER = "local"

_connecting = threading.Lock()


def run_on_cluster(
    function: Callable[[Any], Any], items: Sequence[Any], workers: WorkerOptions
) -> Generator[tuple[int, Any]]:
    """Each item's position and result, as they finish."""
    client = connect(workers)
    from distributed import as_completed

    # Dask rewrites the containers that it finds in arguments, so they travel as bytes. The
    # function is a task, not scattered data, so that it survives the loss of any worker.
    shared = client.submit(pickle.loads, pickle.dumps(function), pure=False)
    futures = client.map(_call, [pickle.dumps(item) for item in items], function=shared, pure=False)
    positions = {future.key: position for position, future in enumerate(futures)}
    try:
        for future in as_completed(futures, loop=client.loop):
            if isinstance(result := future.result(), EvensplitError):
                raise result
            yield positions[future.key], result
    finally:
        client.cancel([shared, *futures])


def connect(workers: WorkerOptions) -> Any:
    """This process's client for the scheduler that `workers` names."""
    with _connecting:
        return _client(workers, os.getpid())


def _call(item: bytes, function: Callable[[Any], Any]) -> Any:
    try:
        return function(pickle.loads(item))
    except EvensplitError as error:  # The user's to read, not a fault for the worker to log.
        return error


@functools.cache
def _client(workers: WorkerOptions, process_id: int) -> Any:
    """A forked process cannot use its parent's client, hence the id among the cache's keys."""
    try:
        import dask
        from distributed import Client
    except ImportError:
        raise InputError(
            "workers.scheduler needs Dask. Install evensplit with its dask extra."
        ) from None

    logging.getLogger("distributed").setLevel(logging.ERROR)
    dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"})
    address = _local_cluster() if workers.scheduler == LOCAL_CLUSTER else workers.scheduler
    try:
        client = Client(address, timeout=workers.connect_timeout, set_as_default=False)
        atexit.register(client.close)
        client.wait_for_workers(1, timeout=workers.connect_timeout)
    except (OSError, ValueError) as error:
        raise InputError(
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
