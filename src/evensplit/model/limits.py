"""Sizes past which input is refused, all well above real use."""

from evensplit.errors import InputError

MAX_ROWS = 2**31 - 1
MAX_LABELS = 5_000_000
"""More labels or tags are refused. Higher lets a mistaken column take more memory first."""
MAX_COUNT = 2**31 - 1


def require_within(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise InputError(f"There are {size:,} {what}, and the limit is {limit:,}.")
