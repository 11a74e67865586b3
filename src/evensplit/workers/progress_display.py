"""Progress of long steps: a bar on a terminal, and plain log lines elsewhere."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

SECONDS_BETWEEN_LINES = 30
"""The least time between progress lines in a log. Lower shows progress sooner, in a longer log."""

logger = logging.getLogger(__name__)

_terminal = threading.Lock()


@contextmanager
def progress(title: str | None, total: int) -> Iterator[Callable[[], None]]:
    """Show a step's progress, yielding a function to call after each of its `total` items.

    Without a title, nothing is shown.
    """
    if title is None:
        yield lambda: None
    elif sys.stderr.isatty():
        yield from _bar(title, total)
    else:
        yield _log_lines(title, total)


def _bar(title: str, total: int) -> Iterator[Callable[[], None]]:
    """Show a progress bar. Nested and concurrent steps each get a line of one shared display."""
    from rich.markup import escape

    with _terminal:
        bars = _display()
        task = bars.add_task(escape(title), total=total)
        bars.start()
    try:
        yield lambda: bars.advance(task)
    finally:
        with _terminal:
            if len(bars.task_ids) == 1:
                bars.stop()
                _display.cache_clear()
            bars.remove_task(task)


@cache
def _display() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress

    return Progress(console=Console(stderr=True), transient=True)


def _log_lines(title: str, total: int) -> Callable[[], None]:
    done, last_line = 0, time.monotonic()

    def advance() -> None:
        nonlocal done, last_line
        done += 1
        if time.monotonic() - last_line >= SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            logger.info("%s: %d of %d", title, done, total)

    return advance
