"""Everything that a report shows."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import pandas as pd

from evensplit.diagnostics.overlap import Overlap
from evensplit.diagnostics.results import Audit, Sweep
from evensplit.history.store.manifest import Manifest
from evensplit.model.compact import Schema


@dataclass(frozen=True)
class AuditRecord:
    """The id, time, evensplit version and files of a stand-alone audit, which has no manifest."""

    id: str
    created: datetime
    package_version: str
    files: dict[str, int]
    """Rows per file."""


@dataclass(frozen=True, eq=False)
class Content:
    """All the data that a report shows.

    A stand-alone audit sets only `audit`, `roles`, `parameters`, `audit_record` and `overlap`.
    """

    audit: Audit
    roles: Schema
    parameters: dict[str, Any]
    sweep: Sweep | None = None
    manifest: Manifest | None = None
    drift: pd.DataFrame | None = None
    """The comparison of new rows with old, shaped like `Audit.variables`. Empty on a first run."""
    set_aside_rows: pd.DataFrame | None = None
    """A row for each input row in no subset: partition, row, key, groups, subsets, reason."""
    partitions: pd.DataFrame | None = None
    """Each partition's state and new rows, from `partition_changes`."""
    audit_record: AuditRecord | None = None
    overlap: Overlap = field(default_factory=Overlap)
    advised_command: str = ""
    """The command that splits again at the advised fractions, if those in use are not enough."""
