"""The types that a check returns. `verdict.py` then decides the severity of each observation."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.errors import counted, first_few, quoted


@dataclass(frozen=True)
class Cases:
    """The values of one column that a check found at fault, those with most rows first."""

    column: str
    values: Sequence[str]
    preposition: str
    """`in` if `subsets` lists where each value occurs, and `not in` if where it is missing."""
    subsets: Sequence[str]
    rows: NDArray
    copies: Sequence[str] | None = None
    """If the values name rows: for each, one of its copies in another subset."""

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
    """What the user can do about a fault that the audit found."""

    words: str = ""
    changes: dict[str, Any] | None = None
    """The parameter changes for a new split that would fix it, such as `{"split.seed": 1}`.

    The finding then offers that command. None if no new split would.
    """


@dataclass(frozen=True)
class Observation:
    """A fault or note that a check reports, before the audit decides its severity."""

    check: str
    """The check's name in `options.audit.CHECKS`. Another name makes a note, which cannot fail."""
    message: str
    """What happened, and how much it matters."""
    remedy: Remedy = field(default_factory=Remedy)
    cases: Cases | None = None
    only_warns: bool = False
    """Never fail the audit, even if the check is in `fail_on`: the fault is small or unfixable."""
    leak: str = ""
    """For a leak: a sentence on its size, for the audit's headline even if the audit passes."""
    is_minor: bool = False
    """Report this as a note instead of a warning. It still fails if its check is in `fail_on`."""


@dataclass(frozen=True)
class Outcome:
    """All that one audit check returns."""

    observations: Sequence[Observation]
    fields: Mapping[str, Any] = field(default_factory=dict)
    """The fields of `Audit` that this check fills."""
    notes: Sequence[str] = ()
    """Sentences on any sampling or truncation that the check applied."""


def of_cases(
    check: str, subjects: tuple[str, str], fault: str, found: Iterable[Cases], remedy: Remedy
) -> Iterable[Observation]:
    """Yield an audit `Observation` for each column in `found` that has faulty values.

    Its message reads like "2 labels are missing: ...". `subjects` is the singular and plural, such
    as ("label is", "labels are"), and `fault` the words after it. `check` names the audit check.
    """
    for cases in found:
        if cases.values:
            place = f"In {quoted(cases.column)}, " if cases.column else ""
            subject = place + counted(len(cases.values), *subjects)
            yield Observation(check, f"{subject} {fault}: {cases.first_few()}.", remedy, cases)


def subset_lists(chosen: NDArray[np.bool_], names: Sequence[str]) -> list[str]:
    """For each row of the mask `chosen`, join the `names` that it marks with commas."""
    patterns, places = np.unique(chosen, axis=0, return_inverse=True)
    lists = [", ".join(compress(names, row)) for row in patterns]
    return [lists[place] for place in places]
