"""The options that choose between local threads and a Dask cluster."""

from typing import Annotated

from pydantic import PositiveFloat, PositiveInt

from evensplit.options.marks import Flag
from evensplit.options.validated import Options


class WorkerOptions(Options):
    scheduler: Annotated[
        str | None, Flag("Work on this Dask scheduler, or on 'local'.", "ADDRESS")
    ] = None
    """A Dask scheduler's address, or `local` to start a cluster here. None uses threads."""
    threads: PositiveInt | None = None
    """Local threads. None uses one per core."""
    connect_timeout: PositiveFloat = 5
    """Seconds to wait for the scheduler."""
