"""The metadata of a digest, which is the reduced table that is kept of one input file."""

import json
from dataclasses import asdict, dataclass

import pyarrow as pa

from evensplit.model.fixed_subsets import FixedFile

_ENTRY = b"evensplit.digest"


@dataclass(frozen=True)
class DigestNotes:
    """Metadata of the reduced table (digest) that is kept of one input file.

    `names` holds the columns' original names, and other fields mostly use normalised ones. The
    fields from `omits_gaps` on are copied from the reader's `Hints`.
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
