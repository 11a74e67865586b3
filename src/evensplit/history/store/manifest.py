"""The record of one run: what it read, how, and what changed since the run before."""

import hashlib
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from evensplit.model.compact import Schema
from evensplit.model.fixed_subsets import FixedFiles, fixed_among
from evensplit.model.past_runs import PastRuns
from evensplit.options.audit import AuditOptions
from evensplit.options.columns import ColumnOptions
from evensplit.options.parameters import RerunOptions
from evensplit.options.reading import ReadOptions
from evensplit.options.sizes import Size
from evensplit.options.split import SplitOptions

FORMAT_VERSION = 3
"""Covers the manifest, the ledger and the layout of a run's folder."""


def assignment_checksum(names: Sequence[str], subsets: NDArray) -> str:
    """Hash the subsets' `names` and each row's subset number, to detect a changed assignment."""
    return hashlib.sha256(repr(list(names)).encode() + subsets.astype("<i2").tobytes()).hexdigest()


class _Record(BaseModel):
    model_config = ConfigDict(
        frozen=True, defer_build=True, validate_by_name=True, serialize_by_alias=True
    )


class Fingerprint(_Record):
    """A file's name, with the metadata and checksum that show whether it has changed."""

    name: str
    stamp: str
    """The file's metadata as text: cheap to get, and different after any write."""
    checksum: str = Field(validation_alias="digest", serialization_alias="digest")
    """A hash of the file's bytes."""


class Sources(_Record):
    """The partitions that a run reads."""

    partitions: list[Fingerprint]
    reading: dict[str, Any]
    """The settings that affect how a partition is parsed."""
    skipped: Sequence[str] = ()
    """The files in the input that were not read as partitions."""
    image_patterns: tuple[str, ...] | None = None
    """The `partitions` patterns that selected images within a folder, which is one partition."""
    folders: dict[str, str] = Field(default_factory=dict)
    """The folder of each local source, by fixed subset's name, or "" for the input."""

    @property
    def load_args(self) -> ReadOptions:
        return ReadOptions.of(**self.reading["load_args"])

    @property
    def checksums(self) -> dict[str, str]:
        return {partition.name: partition.checksum for partition in self.partitions}

    def unchanged_since(self, before: "Sources") -> set[str]:
        """The names of the partitions whose checksum is as in `before`.

        It is empty if the options for reading them have changed.
        """
        same = self.checksums.items() & before.checksums.items()
        return {name for name, _ in same} if self.reading == before.reading else set()


class Settings(_Record):
    """A run's subset sizes, seed, key column and group columns.

    A rerun may change them only with --fresh or --keep-rows.
    """

    fractions: dict[str, Size]
    seed: int
    key: str | None
    groups: list[str]


class Changes(_Record):
    """How many rows were added, removed or changed since the last run. At first, all are added."""

    added: int
    removed: int = 0
    returned: int = 0
    """Rows that an earlier run saw deleted, and that are now back in their old subsets."""
    relabelled: int = 0
    edited: int = 0
    """Rows with the same key and labels as before, but a change in another cell."""
    rekeyed: int = 0
    """Rows whose key changed, and that were recognised by its normalised form or their cells."""
    set_aside: int = 0
    """Rows that are in no subset, for whatever reason."""
    moved: dict[str, int] = Field(default_factory=dict)
    """Rows that moved in a rerun of a split by time or place, under keys such as `val to dev`.

    Being set aside counts as a move, as in `val to set aside`.
    """
    fresh: bool = False
    """Whether the run ignored an existing published split and started over (--fresh)."""
    held_out_once_in_train: int | None = 0
    """Held-out rows that an earlier run had in train. None if rows could not be matched."""


class Manifest(_Record):
    """The stored record of a run: its parameters, inputs, column roles, row counts and changes."""

    format_version: int = FORMAT_VERSION
    package_version: str
    run_id: str
    previous_run_id: str | None
    created: datetime
    parameters: dict[str, Any]
    """The run's parameters as plain JSON, as the release that made it wrote them.

    The properties `columns`, `split` and `audit` parse them into options.
    """
    settings: Settings
    roles: Schema
    sources: Sources
    partition_rows: dict[str, int]
    subset_rows: dict[str, int]
    ledger_rows: int
    changes: Changes
    past: PastRuns = Field(default_factory=PastRuns)
    gaps: list[str]
    """A message for each target, such as a size or a label count, that was missed."""
    cuts: tuple[float, ...] = ()
    """Of a split by time: where each later subset begins. Dates are seconds since 1970 in UTC."""
    assignment_checksums: dict[str, str] = Field(default_factory=dict)
    """For each partition, a hash of where its rows went."""

    @property
    def fixed(self) -> FixedFiles:
        return fixed_among(self.partition_rows)

    @property
    def drawn_rows(self) -> dict[str, int]:
        """The number of rows in each subset, leaving out the fixed ones that were given whole."""
        fixed = {file.subset for file in self.fixed.values()}
        return {name: rows for name, rows in self.subset_rows.items() if name not in fixed}

    @property
    def columns(self) -> ColumnOptions:
        return ColumnOptions.of(**self.parameters["columns"])

    @property
    def split(self) -> SplitOptions:
        return SplitOptions.of(**self.parameters["split"])

    @property
    def audit(self) -> AuditOptions:
        return AuditOptions.of(**self.parameters["audit"])

    @property
    def partitions(self) -> tuple[str, ...] | None:
        """The names or glob patterns with which the user chose input partitions, if any."""
        return RerunOptions.of(partitions=self.parameters["partitions"]).partitions
