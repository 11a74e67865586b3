"""Id columns that were detected in the data, such as a patient or a user, and how each is used."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from evensplit.errors import quoted

Use = Literal["kept", "likely", "input", "position"]


@dataclass(frozen=True)
class Entity:
    """A detected id, such as a patient, from a column, a pair of columns or a part of a column."""

    columns: Sequence[str]
    pattern: str | None
    """A regex whose capture is the id, if that is only a part of the column's text."""
    use: Use
    """How the id is used.

    kept: as a group, so its rows stay together.
    likely: not used, but named in the verdict as a possible leak.
    input: a model should see it in train, as with the users in a log of ratings.
    position: its numbering restarts within another id (patient 1 of each centre), so the pair of
    both columns is used instead.
    """
    evidence: str = ""

    @property
    def name(self) -> str:
        """The id as the options write it: `column`, `centre&id` or `column=pattern`."""
        return "&".join(self.columns) + (f"={self.pattern}" if self.pattern else "")

    @property
    def title(self) -> str:
        return f"part of {quoted(self.columns[0])}" if self.pattern else quoted(self.name)


def options_that_keep(entities: Sequence[Entity]) -> str:
    """The command-line options that make these ids the groups.

    Of several ids that are parts of the same column, only the last is included.
    """
    columns = ",".join(it.name for it in entities if not it.pattern)
    options = [f"--groups {shlex.quote(columns)}"] if columns else []
    parts = {it.columns[0]: it.name for it in entities if it.pattern}  # One pattern per column.
    options += [f"--group-pattern {shlex.quote(name)}" for name in parts.values()]
    return " ".join(options)
