"""Names and joins the digest columns that hold sketches: per-row data for finding links."""

from collections.abc import Sequence

import pyarrow as pa

SKETCH_PREFIX = "sketch:"


def sketch_name(kind: str, identity: str) -> str:
    """The digest's column for the sketches of one `kind`, such as `text`, of an input column."""
    return f"{SKETCH_PREFIX}{kind}:{identity}"


def kind_and_identity(name: str) -> tuple[str, str]:
    kind, _, identity = name.removeprefix(SKETCH_PREFIX).partition(":")
    return kind, identity


def end_to_end(pieces: Sequence[pa.Array]) -> pa.ChunkedArray:
    """The partitions' sketches as one column. A partition that has none gives untyped nulls."""
    kind = next((piece.type for piece in pieces if piece.type != pa.null()), pa.null())
    return pa.chunked_array([piece.cast(kind) for piece in pieces], kind)
