"""evensplit's exception classes, and helpers that format their messages."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import islice

_QUERY = re.compile(r"""(https?://[^\s?]*)\?[^\s"]*[^\s"'.,:)]""")
_STEERING = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class EvensplitError(Exception):
    """The base of evensplit's errors. The command line prints the message, with no traceback."""

    exit_status = 2


class InputError(EvensplitError, ValueError):
    """Raised when the data or the parameters cannot be used. The message gives cause and remedy.

    Examples:
        >>> import evensplit
        >>> try:
        ...     evensplit.assign([0, 1] * 50, seed=-1)
        ... except evensplit.InputError as error:
        ...     print(error)
        seed is -1. Input should be greater than or equal to 0.
    """


class GateError(EvensplitError):
    """The audit found a fault, so the split was not published."""

    exit_status = 1


class TransientError(EvensplitError):
    """A temporary fault: the same command may succeed later."""

    exit_status = 75  # EX_TEMPFAIL in sysexits.h.


class StoreError(TransientError):
    """Raised when storage such as S3 is busy or unreachable. The request may still take effect."""


class OutOfMemoryError(EvensplitError, MemoryError):
    """Raised when memory runs out, though the input and the parameters may be valid."""

    exit_status = 71  # EX_OSERR in sysexits.h.


def without_queries(text: str) -> str:
    """`text` with the query string cut from each URL, since it may hold a secret signature."""
    return _QUERY.sub(r"\1", text)


def quoted(name: object) -> str:
    """A name in quotes for a message, with control and text-direction characters escaped."""
    text = _STEERING.sub(lambda found: ascii(found[0])[1:-1], str(name))
    return f'"{text}"' if "'" in text and '"' not in text else f"'{text}'"


def some_of(names: Sequence[object], limit: int = 5) -> str:
    """The first few names, quoted, and how many more there are."""
    return first_few((quoted(name) for name in names[:limit]), len(names), limit)


def first_few(cases: Iterable[str], total: int, limit: int = 3) -> str:
    """Join the first `limit` of `total` cases for a message, as in "a, b, c and 4 more"."""
    shown = ", ".join(islice(cases, limit))
    return shown if total <= limit else f"{shown} and {total - limit:,} more"


def counted(count: int, one: str, many: str = "") -> str:
    """A count with its noun, as in `1 row` or `2,000 rows`. `many` is an irregular plural."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def suggestion(name: str, known: Iterable[str]) -> str:
    """Return a hint for a misspelt name: "Did you mean ...?", or else a list of known names."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    if nearest := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    return f"Choose from {some_of(list(by_folded.values()), limit=12)}."
