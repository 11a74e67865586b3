"""What a digest says of its partition, besides its columns."""

import json
from dataclasses import asdict, dataclass

import pyarrow as pa

from evensplit.model.fixed_subsets import FixedFile

_ENTRY = b"evensplit.digest"


@dataclass(frozen=True)
class DigestNotes:
    """Columns are under their identities, but for `names`. The last six fields are `Hints`."""

    names: list[str]
    left_out: dict[str, str]
    """Why the digest does not hold a column."""
    ignored: list[str]
    with_gaps: list[str]
    hinted_roles: dict[str, str]
    """The `key` and the `labels` that the file's format brings."""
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
