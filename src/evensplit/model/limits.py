"""Sizes past which input is refused, all well above real use."""

from evensplit.errors import InputError

MAX_ROWS = 2**31 - 1
MAX_LABELS = 5_000_000
"""The most distinct labels or tags allowed.

Higher lets a column that was mistaken for labels take more memory before it is refused.
"""
MAX_COUNT = 2**31 - 1


def require_within(size: int, limit: int, what: str) -> None:
    """Raise `InputError` if `size`, a count of `what`, is over `limit`."""
    if size > limit:
        raise InputError(f"There are {size:,} {what}, and the limit is {limit:,}.")
