"""Limits far above real use, which turn a runaway file into a quick refusal."""

MAX_COLUMNS = 100_000
MAX_ROW_BYTES = 64 << 20
MAX_NESTING = 32
