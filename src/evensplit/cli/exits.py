"""Turns the errors that explain themselves into a message and an exit status."""

import logging
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

import click

from evensplit.errors import EvensplitError

UNEXPECTED = 3
INTERRUPTED = 130


@contextmanager
def short_errors() -> Iterator[None]:
    # Kedro's advice on resuming does not hold: a failed run is removed, and starts again.
    for runner in ("sequential", "thread", "parallel"):
        logger = logging.getLogger(f"kedro.runner.{runner}_runner")
        logger.addFilter(lambda record: record.funcName != "_suggest_resume_scenario")
    logging.getLogger("kedro.pipeline.node").setLevel(logging.CRITICAL)
    try:
        yield
    except click.ClickException:
        raise
    except KeyboardInterrupt:
        click.echo("\nInterrupted.", err=True)
        # A run survives a kill at any point, so there is no need to wait for busy threads.
        os._exit(INTERRUPTED)
    except Exception as error:
        if not _explains_itself(error):
            traceback.print_exc()
            sys.exit(UNEXPECTED)
        click.echo(f"Error: {error}", err=True)
        sys.exit(getattr(error, "exit_status", EvensplitError.exit_status))


def _explains_itself(error: Exception) -> bool:
    from kedro.io import DatasetError
    from omegaconf.errors import OmegaConfBaseException
    from yaml import YAMLError

    return isinstance(
        error, EvensplitError | DatasetError | OSError | OmegaConfBaseException | YAMLError
    )
