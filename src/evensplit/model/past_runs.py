"""Counts from earlier runs that the audit of this run needs."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class PastRuns:
    """Counts of new rows, and of rows that earlier runs left linked to another subset.

    Rows are linked by a shared group or by being copies. The counts are saved for later audits.
    """

    fixed_once_in_train: dict[str, int] = field(default_factory=dict)
    """For each fixed subset, how many of its rows were once in train, or had a group or copy there.
    """
    n_torn: int = 0
    """The number of rows set aside because they are linked to two different subsets."""
    n_new: int = 0
    """The number of rows that this run added, plus `n_torn`."""
