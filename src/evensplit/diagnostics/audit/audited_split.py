"""`AuditedSplit`, the input of every audit check."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from evensplit.diagnostics.audit.comparison import CountedSplit
from evensplit.engine.gaps import Gap
from evensplit.engine.quotas import Quotas
from evensplit.links.link_sets import Links
from evensplit.model.compact import CompactTable
from evensplit.model.counts import Counts, Totals
from evensplit.model.past_runs import PastRuns
from evensplit.options.split import SplitOptions


@dataclass(frozen=True)
class Origin:
    """How a split was made: its options, any sizes or label shares it missed, and earlier runs."""

    options: SplitOptions
    gaps: Sequence[Gap] = ()
    is_pinned: NDArray[np.bool_] | None = None
    """A mask of the rows whose subset was fixed in advance. None if there were none."""
    past: PastRuns = field(default_factory=PastRuns)
    totals: Totals | None = None
    """The counts of all rows, if the audit gets only a sample plus the rows that may leak."""


@dataclass(frozen=True)
class AuditedSplit:
    """The input of every audit check: a split's data, its counts, and which rows are related."""

    table: CompactTable
    links: Links
    split: CountedSplit
    is_own: bool
    """Whether evensplit made the split. If not, `origin` holds only the observed fractions."""
    origin: Origin
    quotas: Quotas
    threads: int | None
    counts: Counts
    """The subset sizes and label counts of all rows, even if `split` has only a sample."""
    n_groups: NDArray[np.int64]
    """The number of groups in each subset."""

    @property
    def drifting(self) -> list[str]:
        """The names of the subsets whose distribution is expected to differ from train's.

        Usually these are the subsets that the user supplied ready-made. In a split by time or
        place, or if train itself was supplied ready-made, they are all the subsets.
        """
        fixed = self.table.fixed_subsets
        is_any = self.table.schema.expects_drift or self.split.names[self.split.reference] in fixed
        return list(self.split.names) if is_any else fixed
