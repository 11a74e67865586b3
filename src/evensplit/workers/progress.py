"""Progress of long steps: a bar on a terminal, and plain log lines elsewhere."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

SECONDS_BETWEEN_LINES = 5

logger = logging.getLogger(__name__)

_terminal = threading.Lock()


@contextmanager
def progress(title: str | None, total: int) -> Iterator[Callable[[], None]]:
    """Gives the function to call after each of `total` items. Without a title it shows nothing."""
    if title is None:
        yield lambda: None
    elif sys.stderr.isatty() and _terminal.acquire(blocking=False):
        try:
            yield from _bar(title, total)
        finally:
            _terminal.release()
    else:
        yield _log_lines(title, total)


def _bar(title: str, total: int) -> Iterator[Callable[[], None]]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bars:
        task = bars.add_task(escape(title), total=total)
        yield lambda: bars.advance(task)


def _log_lines(title: str, total: int) -> Callable[[], None]:
    done, last_line = 0, time.monotonic()

    def advance() -> None:
        nonlocal done, last_line
        done += 1
        if time.monotonic() - last_line >= SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            logger.info("%s: %d of %d", title, done, total)

    return advance
