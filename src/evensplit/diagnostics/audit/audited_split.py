"""What every check is given."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from evensplit.diagnostics.audit.comparison import CountedSplit
from evensplit.engine.gaps import Gap
from evensplit.engine.quotas import Quotas
from evensplit.links.link_sets import Links
from evensplit.model.compact import CompactTable
from evensplit.model.past_runs import PastRuns
from evensplit.options.split import SplitOptions


@dataclass(frozen=True)
class Origin:
    """How a split was made: what the engine was given, and what it said."""

    options: SplitOptions
    gaps: Sequence[Gap] = ()
    is_pinned: NDArray[np.bool_] | None = None
    """Per row. None when no row was."""
    past: PastRuns = field(default_factory=PastRuns)


@dataclass(frozen=True)
class AuditedSplit:
    table: CompactTable
    links: Links
    split: CountedSplit
    is_own: bool
    """evensplit made it. Otherwise the `origin` has only the fractions, as they turned out."""
    origin: Origin
    quotas: Quotas
    threads: int | None

    @property
    def drifting(self) -> list[str]:
        """The subsets that may differ from train: all, if split by time or place, or the fixed."""
        fixed = self.table.fixed_subsets
        is_any = self.table.schema.expects_drift or self.split.names[self.split.reference] in fixed
        return list(self.split.names) if is_any else fixed
