"""Names and joins the stored columns of sketches: per-row data for finding groups and copies."""

from collections.abc import Sequence

import pyarrow as pa

SKETCH_PREFIX = "sketch:"


def sketch_name(kind: str, identity: str) -> str:
    """The storage name for data derived from a column, such as its signatures for finding copies.

    `kind` says which data, such as `text`, and `identity` is the column's normalised name.
    """
    return f"{SKETCH_PREFIX}{kind}:{identity}"


def kind_and_identity(name: str) -> tuple[str, str]:
    kind, _, identity = name.removeprefix(SKETCH_PREFIX).partition(":")
    return kind, identity


def end_to_end(pieces: Sequence[pa.Array]) -> pa.ChunkedArray:
    """Concatenate the partitions' arrays, casting those of null type to the type of the others."""
    kind = next((piece.type for piece in pieces if piece.type != pa.null()), pa.null())
    return pa.chunked_array([piece.cast(kind) for piece in pieces], kind)
