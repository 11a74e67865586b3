"""Lengths of time and of space as people write them: 7d, 12h, 1km."""

import re
from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, Any

from pydantic import BeforeValidator

from evensplit.errors import InputError

SECONDS = {"ms": 0.001, "s": 1, "min": 60, "h": 3600, "d": 86_400, "w": 604_800}
METRES = {"m": 1, "km": 1000, "mi": 1609.344}

_LENGTH = re.compile(r"((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d\d?)?) *([a-z]*)")
_SPELT_OUT = {"sec": "s", "second": "s", "minute": "min", "hour": "h", "day": "d", "week": "w"}


def _as_length(value: Any) -> str | None:
    if value is None or value == "":
        return value
    if hasattr(value, "dtype") and value.dtype.kind == "m":
        value = value.astype("timedelta64[us]").item()
    text = f"{value.total_seconds():.15g}s" if isinstance(value, timedelta) else str(value)
    if not (found := _LENGTH.fullmatch(text.strip().lower())):
        raise InputError(f"Cannot read {text!r}. Write a number and a unit, such as 7d or 1km.")
    return found[1] + _SPELT_OUT.get(found[2].removesuffix("s"), found[2])


Length = Annotated[str | None, BeforeValidator(_as_length)]
"""A duration or distance as text, such as 7d, 1km or 100.

The unit is checked later, since only the data can tell which units make sense.
"""


def measure(name: str, length: str | None, units: Mapping[str, float]) -> float:
    """Convert a length such as `2h` to a number, given each unit's size. None and '' give 0.

    >>> measure("gap", "2h", SECONDS), measure("gap", "3", {"": 1})
    (7200.0, 3.0)
    """
    found = _LENGTH.fullmatch(length or "0")
    assert found
    if float(found[1]) and found[2] not in units:
        named = ", ".join(filter(None, units))
        wanted = f"one of the units {named}" if named else "a bare number, with no unit"
        raise InputError(f"{name} is {length!r}, but here it takes {wanted}.")
    return float(found[1]) * units.get(found[2], 0)
