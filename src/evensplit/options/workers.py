"""Where the work on partitions and trials runs."""

from pydantic import PositiveFloat, PositiveInt

from evensplit.options.validated import Options


class WorkerOptions(Options):
    scheduler: str | None = None
    """A Dask scheduler's address, or `local` for a cluster on this machine. None uses threads."""
    threads: PositiveInt | None = None
    """Local threads. None uses one per core."""
    connect_timeout: PositiveFloat = 5
    """Seconds to wait for the scheduler."""
