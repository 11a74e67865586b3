"""Everything that a report shows."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from evensplit.diagnostics.results import Audit, Sweep
from evensplit.history.store.manifest import Manifest
from evensplit.model.compact import Schema


@dataclass(frozen=True, eq=False)
class Content:
    """An audit of a split made elsewhere has only the first three."""

    audit: Audit
    roles: Schema
    parameters: dict[str, Any]
    sweep: Sweep | None = None
    manifest: Manifest | None = None
    drift: pd.DataFrame | None = None
    """New rows against old, laid out like `Audit.variables`. No rows on a first run."""
    set_aside_rows: pd.DataFrame | None = None
    """Rows in no subset: partition, row, key, groups, subsets."""
