"""Where the work on partitions and trials runs."""

from typing import Annotated

from pydantic import PositiveFloat, PositiveInt

from evensplit.options.marks import Flag
from evensplit.options.validated import Options


class WorkerOptions(Options):
    scheduler: Annotated[
        str | None, Flag("Work on this Dask scheduler, or on 'local'.", "ADDRESS")
    ] = None
    """`local` starts a cluster on this machine. None uses threads."""
    threads: PositiveInt | None = None
    """Local threads. None uses one per core."""
    connect_timeout: PositiveFloat = 5
    """Seconds to wait for the scheduler."""
