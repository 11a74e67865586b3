"""What earlier runs mean for the verdict on this one."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class PastRuns:
    """What the ledger showed of a run's rows. The manifest stores it, for later audits."""

    fixed_once_in_train: dict[str, int] = field(default_factory=dict)
    """By fixed subset: the rows that were in train, or whose groups or copies were."""
    n_torn: int = 0
    """Rows that are set aside because two subsets claim them."""
    n_new: int = 0
    """Those rows, and the ones that this run added."""
