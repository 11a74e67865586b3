"""What the search for entities concluded."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from evensplit.errors import quoted

Use = Literal["kept", "likely", "input", "position"]


@dataclass(frozen=True)
class Entity:
    """A column, a pair of columns or a part of one, whose values a model could memorise."""

    columns: Sequence[str]
    pattern: str | None
    """What captures the part."""
    use: Use
    """`kept` is a group, and `likely` is only named in the verdict. An `input` is an id that a
    model is meant to see in train, as in a log of ratings. A `position` is an id that starts
    again in each centre, and so gave way to the pair of both."""
    evidence: str = ""

    @property
    def name(self) -> str:
        """As the options write it: `column`, `centre&id` or `column=pattern`."""
        return "&".join(self.columns) + (f"={self.pattern}" if self.pattern else "")

    @property
    def title(self) -> str:
        return f"part of {quoted(self.columns[0])}" if self.pattern else quoted(self.name)


def options_that_keep(entities: Sequence[Entity]) -> str:
    """What to paste into a command to make groups of these, and of no others."""
    columns = ",".join(it.name for it in entities if not it.pattern)
    options = [f"--groups {shlex.quote(columns)}"] if columns else []
    parts = {it.columns[0]: it.name for it in entities if it.pattern}  # A column takes one.
    options += [f"--group-pattern {shlex.quote(name)}" for name in parts.values()]
    return " ".join(options)
