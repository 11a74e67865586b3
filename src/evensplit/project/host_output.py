"""Shortens evensplit's log lines and errors when it runs inside another Kedro project."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import click

from evensplit.errors import EvensplitError, without_queries
from evensplit.options.kedro_words import as_launched, for_kedro

_LOGGERS = (
    "kedro.io.data_catalog",
    "kedro.pipeline.node",
    *(f"kedro.runner.{runner}_runner" for runner in ("sequential", "thread", "parallel")),
)


@contextmanager
def quiet_steps(names: set[str]) -> Iterator[None]:
    """Suppress Kedro's log lines about these nodes and datasets, of which a run has over 200."""
    was_ours = False

    def is_wanted(record: logging.LogRecord) -> bool:
        nonlocal was_ours
        subject = record.args[0] if isinstance(record.args, tuple) and record.args else None
        if not isinstance(subject, int):  # "Completed 3 out of 9" belongs to the line before it.
            # A node is spelt as `name: function([inputs]) -> [outputs]`.
            was_ours = str(subject).rpartition("[")[2].rstrip("]").split(";")[0] in names
        return not was_ours

    loggers = list(map(logging.getLogger, _LOGGERS))
    for logger in loggers:
        logger.addFilter(is_wanted)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(is_wanted)


@contextmanager
def in_kedros_words(namespace: str | None) -> Iterator[None]:
    """Reword evensplit's errors in the block to name Kedro parameters, not command-line flags.

    It does so only with a `namespace`. Under `kedro run`, they are shown without a traceback.
    """
    try:
        yield
    except EvensplitError as error:
        if not namespace:
            raise
        error.args = (for_kedro(without_queries(str(error)), namespace),)
        if (command := click.get_current_context(silent=True)) is None:
            raise
        text = as_launched(str(error), {"runtime_params": command.params.get("params")})
        short = click.ClickException(without_queries(text))
        short.exit_code = error.exit_status  # type: ignore[misc]
        raise short from None
