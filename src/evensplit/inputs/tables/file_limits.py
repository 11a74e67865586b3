"""Limits far above real use, which turn a runaway file into a quick refusal."""

MAX_COLUMNS = 100_000
MAX_ROW_BYTES = 64 << 20
MAX_NESTING = 32
MAX_EXPANSION = 200
"""Bytes of content for each byte of a compressed file, beyond the first `UNCHECKED_BYTES`.

Higher accepts more repetitive files, and lets a zip bomb take more memory.
"""
UNCHECKED_BYTES = 512 << 20
