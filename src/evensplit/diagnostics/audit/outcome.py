"""What a check hands back. The verdict then decides how grave each observation is."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evensplit.errors import counted, first_few

MOST_LISTED = 10_000


@dataclass(frozen=True)
class Cases:
    """The faulty values of one column. The lists hold those with most rows, up to `MOST_LISTED`."""

    column: str
    total: int
    values: Sequence[str]
    preposition: str
    """How a value stands to its subsets: `in` or `not in`."""
    subsets: Sequence[str]
    rows: NDArray


@dataclass(frozen=True)
class Observation:
    check: str
    """Its name in `options.audit.CHECKS`. Under any other name it is a note, which cannot fail."""
    message: str
    remedy: str = ""
    cases: Cases | None = None


@dataclass(frozen=True)
class Outcome:
    observations: Sequence[Observation]
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """The fields of `Audit` that this check measures."""
    notes: Sequence[str] = ()
    """The samples and cuts that it applied."""


def of_cases(
    check: str, subjects: tuple[str, str], fault: str, found: Iterable[Cases]
) -> Iterable[Observation]:
    """A sentence for each column that has cases. `subjects` are for one case, and for several."""
    for cases in found:
        if cases.total:
            pairs = zip(cases.values, cases.subsets, strict=True)
            named = (f"{value!r} ({cases.preposition} {subsets})" for value, subsets in pairs)
            place = f"In {cases.column!r}, " if cases.column else ""
            subject = place + counted(cases.total, *subjects)
            yield Observation(
                check, f"{subject} {fault}: {first_few(named, cases.total)}.", cases=cases
            )


def subset_lists(chosen: NDArray[np.bool_], names: Sequence[str]) -> list[str]:
    """For each row of `chosen`, the names of its subsets."""
    patterns, places = np.unique(chosen, axis=0, return_inverse=True)
    lists = [", ".join(compress(names, row)) for row in patterns]
    return [lists[place] for place in places]
