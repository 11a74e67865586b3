"""The promises that a split did not keep, and whether any split could have."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Gap:
    promise: Literal["size", "coverage", "share"]
    label: str | None
    """None for a size."""
    proven: bool
    """True when no split could keep the promise; False when the search ran out."""
    message: str
