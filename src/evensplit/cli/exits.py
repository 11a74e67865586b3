"""Turns expected errors into a short message and an exit status, with no traceback."""

import logging
import multiprocessing
import os
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import click

from evensplit.errors import EvensplitError, without_queries
from evensplit.store_faults import naming_store_faults

UNEXPECTED = 3
INTERRUPTED = 130
_SHOW_CURSOR = b"\x1b[?25h"
"""The terminal code that shows the cursor again after a progress bar has hidden it."""


@contextmanager
def short_errors(reword: Callable[[str], str] = str) -> Iterator[None]:
    # Hide Kedro's hint on how to resume: a failed run is deleted, so it cannot resume.
    for runner in ("sequential", "thread", "parallel"):
        logging.getLogger(f"kedro.runner.{runner}_runner").addFilter(_is_no_warning)
    logging.getLogger("kedro.pipeline.node").setLevel(logging.CRITICAL)
    handler = signal.signal(signal.SIGINT, partial(_stop_at_once, os.getpid()))
    try:
        with naming_store_faults():
            yield
    except click.ClickException:
        raise
    except Exception as error:
        if not _explains_itself(error):
            traceback.print_exc()
            sys.exit(UNEXPECTED)
        click.echo(without_queries(f"Error: {reword(str(error))}{_remedy(error)}"), err=True)
        sys.exit(getattr(error, "exit_status", EvensplitError.exit_status))
    finally:
        signal.signal(signal.SIGINT, handler)


def _is_no_warning(record: logging.LogRecord) -> bool:
    return record.levelno != logging.WARNING


def _stop_at_once(process_id: int, *_: object) -> None:
    """Handle Ctrl-C by exiting at once. The main process, `process_id`, first kills its children.

    Threads are not waited for, since a run can safely be killed at any point.
    """
    if os.getpid() == process_id:  # The parallel runner's processes inherit this handler.
        for child in multiprocessing.active_children():
            child.kill()
        os.write(2, (_SHOW_CURSOR if os.isatty(2) else b"") + b"\nInterrupted.\n")
    os._exit(INTERRUPTED)


def _explains_itself(error: Exception) -> bool:
    from kedro.config import MissingConfigException
    from kedro.io import DatasetError
    from omegaconf.errors import OmegaConfBaseException
    from yaml import YAMLError

    in_configuration = MissingConfigException | OmegaConfBaseException | YAMLError
    return isinstance(error, EvensplitError | DatasetError | OSError | in_configuration)


def _remedy(error: Exception) -> str:
    from kedro.config import MissingConfigException

    if isinstance(error, MissingConfigException):
        return "\nGive --env the name of a folder in conf/, such as local, or make that folder."
    return ""
