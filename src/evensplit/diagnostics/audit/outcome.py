"""What a check hands back. The verdict then decides how grave each observation is."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.errors import counted, first_few, quoted


@dataclass(frozen=True)
class Cases:
    """The faulty values of one column, those with most rows first."""

    column: str
    values: Sequence[str]
    preposition: str
    """How a value stands to its subsets: `in` or `not in`."""
    subsets: Sequence[str]
    rows: NDArray
    copies: Sequence[str] | None = None
    """Where a value is a row: one of its copies in another subset."""

    def first_few(self) -> str:
        if self.copies:
            pairs = zip(self.values, self.copies, strict=True)
            return first_few(
                (f"{quoted(copy)} with {quoted(row)}" for row, copy in pairs), len(self.values), 2
            )
        pairs = zip(self.values, self.subsets, strict=True)
        named = (f"{quoted(value)} ({self.preposition} {subsets})" for value, subsets in pairs)
        return first_few(named, len(self.values))


class Remedy(NamedTuple):
    words: str = ""
    changes: dict[str, Any] | None = None
    """Splitting again with these parameters changed mends it, as in `{"split.seed": 1}`. The
    finding then carries that command. None when no command does."""


@dataclass(frozen=True)
class Observation:
    check: str
    """Its name in `options.audit.CHECKS`. Under any other name it is a note, which cannot fail."""
    message: str
    """What happened, and how much it matters."""
    remedy: Remedy = field(default_factory=Remedy)
    cases: Cases | None = None
    only_warns: bool = False
    """It is too slight, or too far beyond mending, to fail even if its check is in `fail_on`."""
    leak: str = ""
    """A leak and its size, as a sentence that opens the verdict even if the gate stays open."""
    is_minor: bool = False
    """Nobody need act on it, so it is only a note unless its check is in `fail_on`."""


@dataclass(frozen=True)
class Outcome:
    observations: Sequence[Observation]
    fields: Mapping[str, Any] = field(default_factory=dict)
    """The fields of `Audit` that this check fills."""
    notes: Sequence[str] = ()
    """The samples and cuts that it applied."""


def of_cases(
    check: str, subjects: tuple[str, str], fault: str, found: Iterable[Cases], remedy: Remedy
) -> Iterable[Observation]:
    """A sentence for each column that has cases. `subjects` are for one case, and for several."""
    for cases in found:
        if cases.values:
            place = f"In {quoted(cases.column)}, " if cases.column else ""
            subject = place + counted(len(cases.values), *subjects)
            yield Observation(check, f"{subject} {fault}: {cases.first_few()}.", remedy, cases)


def subset_lists(chosen: NDArray[np.bool_], names: Sequence[str]) -> list[str]:
    """For each row of `chosen`, the names of its subsets."""
    patterns, places = np.unique(chosen, axis=0, return_inverse=True)
    lists = [", ".join(compress(names, row)) for row in patterns]
    return [lists[place] for place in places]
