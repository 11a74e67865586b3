"""The metadata of a digest, which is the reduced table that is kept of one input file."""

import json
from dataclasses import asdict, dataclass

import pyarrow as pa

from evensplit.model.fixed_subsets import FixedFile

_ENTRY = b"evensplit.digest"


@dataclass(frozen=True)
class DigestNotes:
    """Metadata stored with one input file's digest: the file reduced to what a split needs.

    It records the columns' names, which were left out and why, and what the file's reader reported
    (the fields from `omits_gaps` on). `names` holds the original names, and other fields mostly use
    normalised ones.
    """

    names: list[str]
    left_out: dict[str, str]
    """For each column that the digest does not hold, the reason."""
    ignored: list[str]
    with_gaps: list[str]
    hinted_roles: dict[str, str]
    """The `key` and `labels` columns that the file's format implies."""
    omits_gaps: bool
    key_is_local: bool
    class_numbers: dict[str, str]
    row_unit: str
    has_semicolons: bool
    fixed: FixedFile | None

    @classmethod
    def of(cls, digest: pa.Table) -> "DigestNotes":
        fields = json.loads(digest.schema.metadata[_ENTRY])
        return cls(**fields | {"fixed": fields["fixed"] and FixedFile(**fields["fixed"])})

    def as_metadata(self) -> dict[bytes, str]:
        return {_ENTRY: json.dumps(asdict(self))}
